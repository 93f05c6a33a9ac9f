"""Which model reads a project: the first one, or one that was taught on it and lies in a folder beside it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from modeling_gbm_mtl.model.errors import UsageError

from ...bulk.finder import Finder, ModelOptions
from ...pipeline import report_finder
from ...store import Project

_SETTING = "models"


@dataclass(frozen=True)
class Lesson:
    """One teaching. Its scores are the F1 of statements on checked reviews that neither model learnt from."""

    folder: str
    over: str | None  # The folder of the model that was in use, or None for the first.
    learnt_from: int
    held_out: int
    before: float
    after: float
    low: float  # With `high`, the 95% interval of the gain.
    high: float

    @property
    def is_better(self) -> bool:
        return self.low > 0


@dataclass
class Models:
    first: str | None = None  # Its name, once another may have taken its place.
    in_use: str | None = None
    lessons: list[Lesson] = field(default_factory=list)

    @classmethod
    def of(cls, project: Project) -> Self:
        saved = project.shapes.setting(_SETTING) or {"lessons": []}
        return cls(**saved | {"lessons": [Lesson(**each) for each in saved["lessons"]]})

    def as_setting(self) -> dict[str, object]:
        return {_SETTING: asdict(self)}


def models_folder(project: Path) -> Path:
    return project.with_name(f"{project.name}.models")


def finder_of(project: Project, first: str, folder: str | None) -> Finder:
    """The taught model in `folder`, or else `first`, with the tasks and options that the project was made with."""
    origin = project.origin
    model = str(models_folder(project.path) / folder) if folder else first
    if origin is None:
        return report_finder(ModelOptions(model=model))
    known = {task.name for task in Finder(ModelOptions(model=model)).tasks}
    tasks = [task.name for task in origin.tasks if task.name in known]
    finder = Finder(ModelOptions(model=model, tasks=tasks, threshold=origin.threshold, topics=origin.topics))
    name = Models.of(project).first or origin.model
    if not folder and finder.origin.model != name and finder.origin.digest != origin.digest:
        raise UsageError(
            f"This project was read by another model ({name or 'an unknown one'}), and findings are not mixed. "
            "Start the app with --model and that model, or bring the export as a new project."
        )
    return finder
