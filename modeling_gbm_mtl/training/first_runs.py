"""The runs that come before the one that was asked for: that of the model it starts from, and its teacher's."""

from pathlib import Path
from typing import Any

from ..corpora.corpus import checked_corpus
from ..corpora.recipe_file import RECIPE_FILE
from ..corpora.schema import ARCHITECTURE, RUN_ARGUMENTS, SELF_TAUGHT, Recipe
from ..model.errors import UsageError
from .request import RunRequest, resolve_request

# The flags that also apply to a first run with a recipe of its own.
_SHARED_FLAGS = {"data_dir", "seed", "data_seed", "bf16", "fp16", "use_cpu", "disable_tqdm", "save_steps"}
_SHARED_FLAGS |= {"max_steps", "max_train_examples", "skip_bad_rows", "score_test"}


def starts_request(request: RunRequest, folder: Path) -> RunRequest:
    """For a built-in recipe in `init_from`. That run builds the model, so the encoder and the sizes are its to take."""
    model = request.recipe.model_dump(include={"encoder", "preset", *ARCHITECTURE}, exclude_none=True)
    return _resumed(request, folder) or resolve_request(request.recipe.init_from, _flags(request, folder) | model)


def teachers_request(student: RunRequest, folder: Path, start: str | None) -> RunRequest:
    if resumed := _resumed(student, folder):
        return resumed
    if student.recipe.teacher == SELF_TAUGHT:
        return RunRequest(_without_teaching(student, start), {}, student.name, folder, earlier_recipe=None)
    return resolve_request(student.recipe.teacher, _flags(student, folder))


def _flags(request: RunRequest, folder: Path) -> dict[str, Any]:
    return {name: value for name, value in request.flags.items() if name in _SHARED_FLAGS} | {"output_dir": folder}


def _resumed(request: RunRequest, folder: Path) -> RunRequest | None:
    """The run in `folder`, if one was begun there."""
    flags = _flags(request, folder) | {"resume_from_checkpoint": True}
    return resolve_request(None, flags) if (folder / RECIPE_FILE).exists() else None


def _without_teaching(student: RunRequest, start: str | None) -> Recipe:
    """All the data is read, so that a fault in the unlabelled text shows before the teacher is trained."""
    recipe, corpus = checked_corpus(student.recipe, adapt_tasks=student.adapts_tasks, start=start)
    unlabelled = {source.name for source in corpus.sources if source.is_for_teacher}
    if not any(corpus.split("train").get(name) for name in unlabelled):
        raise UsageError(
            "Self-training needs text without labels, other than that of the validation and test data. "
            "Give `gbm-mtl distill self` an --unlabelled FILE."
        )
    return recipe.starting_from(start).but(
        teacher=None,
        unlabelled=[],
        sources={name: source for name, source in recipe.sources.items() if name not in unlabelled},
        training={name: value for name, value in recipe.training.items() if name not in RUN_ARGUMENTS},
    )
