"""What a call of `train` asks for: which recipe, into which folder, and whether it goes on with an earlier run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from ..corpora.recipe import load_recipe
from ..corpora.recipe_file import RECIPE_FILE
from ..corpora.schema import SELF_TAUGHT, Recipe
from .distillation import students_recipe
from .fine_tuning import checkpoints_recipe
from .resume import is_resuming, run_folder

RecipeSource: TypeAlias = str | Path | Mapping[str, Any] | None


@dataclass(frozen=True)
class RunRequest:
    recipe: Recipe
    flags: Mapping[str, Any]
    name: str  # For a fresh folder.
    folder: Path | None
    earlier_recipe: Path | None  # That of the run which is resumed.

    @property
    def adapts_tasks(self) -> bool:
        """Whether tasks without labels are dropped. A run that stopped in its teacher has yet to drop them."""
        return "train_file" in self.flags or bool(self.earlier_recipe and not self.recipe.resolved)

    @property
    def goes_on_in_folder(self) -> bool:
        earlier = self.earlier_recipe
        return bool(earlier and self.folder and self.folder.resolve() == earlier.parent.resolve())


def resolve_request(task: RecipeSource, flags: Mapping[str, Any]) -> RunRequest:
    resume = flags.get("resume_from_checkpoint")
    earlier = run_folder(resume, flags.get("output_dir")) if is_resuming(resume) else None
    if task is None:
        if earlier and "train_file" not in flags:
            task = earlier / RECIPE_FILE
        elif "init_from" in flags and "train_file" in flags:
            task = checkpoints_recipe(str(flags["init_from"]))
        elif flags.get("teacher", SELF_TAUGHT) != SELF_TAUGHT:
            task = students_recipe(str(flags["teacher"]))
    recipe = load_recipe(task, **flags)
    folder = recipe.training.get("output_dir") or earlier
    return RunRequest(
        recipe,
        flags,
        name=Path(task).stem if isinstance(task, str | Path) else "model",
        folder=Path(folder) if folder else None,
        earlier_recipe=earlier / RECIPE_FILE if earlier and (earlier / RECIPE_FILE).exists() else None,
    )
