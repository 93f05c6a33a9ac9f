"""What a recipe may hold: tasks, the sources that label them, and settings. docs/recipes.md is the reference."""

from collections.abc import Iterable
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt, create_model

from data_scripts.public import SPLITS

from ..model.migrations import FORMAT_VERSION
from ..model.task_config import TaskConfig
from .training_arguments import ARGUMENT_NAMES

ARCHITECTURE = ("num_blocks", "bridge", "block_pooling", "tower_width", "tower_heads", "tower_feedforward")
_READING_TEXT = ("window_length", "language", "known_languages", "lowercase", "keep_hyphens", "name_emoji")
MODEL_SETTINGS = (*ARCHITECTURE, "tower_dropout", "random_neighbours", *_READING_TEXT)
# These say where a run goes, not what it is, and one is a secret: a saved recipe leaves them out.
RUN_ARGUMENTS = ("output_dir", "resume_from_checkpoint", "push_to_hub", *(n for n in ARGUMENT_NAMES if "hub_" in n))
READING_OPTIONS = ("format", "encoding", "offset_unit", "columns")  # Keys of a source that are also flags.
SELF_TAUGHT = "self"  # As a `teacher`: the same recipe, trained first on its labelled sources alone.
TEXT_COLUMNS = ("text", "text_pair", "words")
_DEFAULT_DATA_SEED = 42  # Not --seed: runs that differ in their seed should share their validation set.

Name = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


_WITH_NAMES: dict[Any, Any] = {
    str | None: Name | None,
    tuple[str, ...]: tuple[Name, ...],
    tuple[str, ...] | None: tuple[Name, ...] | None,
}
_TASK_LIMITS: dict[str, dict[str, Any]] = {
    "weight": {"ge": 0, "allow_inf_nan": False},
    "pair": {"union_mode": "left_to_right"},
    "joint_threshold": {"ge": 0, "le": 1},
    "polarity_threshold": {"ge": 0, "le": 1},
}
_TASK_FIELDS: dict[str, Any] = {
    each.name: (
        _WITH_NAMES.get(each.type, each.type),
        Field(... if each.default is MISSING else each.default, **_TASK_LIMITS.get(each.name, {})),
    )
    for each in fields(TaskConfig)
    if each.name != "name"
}
TaskRecipe: Any = create_model("TaskRecipe", __base__=_Strict, __module__=__name__, **_TASK_FIELDS)


class SourceRecipe(_Strict):
    dataset: str | None = None
    subset: str | None = None
    train: Any = None  # A file, a `datasets.Dataset` or, with `dataset`, the name of a split.
    validation: Any = None
    test: Any = None
    splits: list[Literal["train", "validation", "test"]] = Field(default=["train", "validation", "test"], min_length=1)
    hold_out: float = Field(default=0.1, gt=0, lt=1)
    format: str | None = None
    encoding: str = "utf-8"
    offset_unit: str | None = None
    columns: dict[Name, Name] = {}
    rename_labels: dict[Name, dict[Name, Name]] = {}
    tasks: list[Name] = []
    weight: float = Field(default=1.0, gt=0, allow_inf_nan=False)
    max_examples: PositiveInt | None = None
    rating: Name | None = None

    @property
    def data(self) -> dict[str, Any]:
        return {split: getattr(self, split) for split in SPLITS if getattr(self, split) is not None}


class FineTuning(_Strict):
    """The defaults that a checkpoint sets for runs that start from it. It may be a stranger's, so they are few."""

    learning_rate: float = Field(gt=0)
    tower_learning_rate: float = Field(gt=0)
    min_steps: NonNegativeInt


class Recipe(_Strict):
    """A key that is added must default to None, or it would change the folder names of finished studies."""

    format_version: int = FORMAT_VERSION
    resolved: bool = False  # A saved recipe takes nothing from its preset, whose values may change.
    preset: str = "small"
    tasks: dict[Name, TaskRecipe] = {}
    main_task: Name | None = None
    select_by: list[str] = []
    sources: dict[Name, SourceRecipe] = {}
    data_dir: str | None = None
    max_train_examples: PositiveInt | None = None
    min_steps: NonNegativeInt | None = None
    drop_leaks: bool = False
    keep_leaks: bool | None = None
    skip_bad_rows: bool = False
    score_test: bool = True
    pos_tags: Literal["auto", "file", "universal", "penn", "universal_if_installed"] = "auto"
    spacy_model: str | None = None
    encoder: str | None = None
    init_from: str | None = None
    fine_tuning: FineTuning | None = None
    replay: bool | None = None
    teacher: str | None = None
    teacher_share: float = Field(0.5, ge=0, le=1)
    unlabelled: list[str] = []
    text_column: Name | None = None
    unlabelled_encoding: str | None = None
    num_blocks: NonNegativeInt | None = None
    bridge: str | None = None
    block_pooling: str | None = None
    tower_width: PositiveInt | None = None
    tower_heads: PositiveInt | None = None
    tower_feedforward: PositiveInt | None = None
    tower_dropout: float | None = Field(None, ge=0, lt=1)
    random_neighbours: bool | None = None
    window_length: PositiveInt | None = None
    name_emoji: bool | None = None
    language: str | None = None
    known_languages: list[str] | None = None
    lowercase: bool | None = None
    keep_hyphens: bool | None = None
    training: dict[str, Any] = {}

    @property
    def task_configs(self) -> list[TaskConfig]:
        return [TaskConfig(name=name, **task.model_dump()) for name, task in self.tasks.items()]

    @property
    def data_seed(self) -> int:
        seed = self.training.get("data_seed")
        return _DEFAULT_DATA_SEED if seed is None else seed

    @property
    def pinned_encoder(self) -> tuple[str, str]:
        """Its name and its revision."""
        name, at, revision = str(self.encoder).rpartition("@")
        return (name, revision) if at and not Path(str(self.encoder)).is_dir() else (str(self.encoder), "main")

    def but(self, **changes: Any) -> "Recipe":
        return self.model_copy(update=changes)

    def starting_from(self, checkpoint: str | None) -> "Recipe":
        """With the checkpoint that its `init_from` was trained into, if that is a recipe."""
        return self if checkpoint == self.init_from else self.but(init_from=checkpoint, encoder=None)

    def with_tasks(self, tasks: Iterable[TaskConfig]) -> "Recipe":
        """What its sources say of any other task is left out, and so is a source that is limited to such tasks."""
        own = {name: TaskRecipe(**settings) for name, settings in task_settings(tasks).items()}
        sources = {}
        for name, source in self.sources.items():
            kept = {
                key: {task: value for task, value in getattr(source, key).items() if task in (*own, *TEXT_COLUMNS)}
                for key in ("columns", "rename_labels")
            }
            limited = [task for task in source.tasks if task in own]
            if limited or not source.tasks:
                sources[name] = source.model_copy(update=kept | {"tasks": limited})
        return self.but(tasks=own, sources=sources)

    def as_saved(self) -> dict[str, Any]:
        plain = self.model_dump(exclude={"sources", "tasks"}, exclude_none=True, mode="json")
        plain["training"] = {name: value for name, value in plain["training"].items() if name not in RUN_ARGUMENTS}
        tasks = {name: task.model_dump(exclude_defaults=True, mode="json") for name, task in self.tasks.items()}
        sources = {
            name: source.model_dump(exclude_defaults=True, exclude=set(SPLITS))
            | {split: data if isinstance(data, str) else "<datasets.Dataset>" for split, data in source.data.items()}
            for name, source in self.sources.items()
        }
        return {"tasks": tasks, "sources": sources} | plain


def task_settings(tasks: Iterable[TaskConfig]) -> dict[str, dict[str, Any]]:
    """The tasks as they stand under a recipe's `tasks:`."""
    return {task.name: {key: value for key, value in asdict(task).items() if key != "name"} for task in tasks}
