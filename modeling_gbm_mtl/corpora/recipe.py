"""Recipes: tasks, the sources that label them, and settings. docs/recipes.md is their reference."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError
from ruamel.yaml import YAML, YAMLError
from transformers.utils import cached_file

from data_scripts.public import SPLITS

from ..errors import UsageError, require_known, suggest
from ..kinds import check_tasks
from ..task_config import TaskConfig
from ..training_arguments import ARGUMENT_NAMES, checked_arguments

RECIPE_FORMAT_VERSION = 4
RECIPE_FILE = "recipe.yaml"
BUILT_IN = Path(__file__).parents[1] / "recipes"
ALIASES = {"absa": "absa-restaurant"}

ARCHITECTURE = ("num_blocks", "bridge", "block_pooling", "tower_width", "tower_heads", "tower_feedforward")
_READING_TEXT = ("window_length", "language", "lowercase", "keep_hyphens")
MODEL_SETTINGS = (*ARCHITECTURE, "tower_dropout", "random_neighbours", *_READING_TEXT)
# These say where a run goes, not what it is, and one is a secret: a saved recipe leaves them out.
RUN_ARGUMENTS = ("output_dir", "resume_from_checkpoint", "push_to_hub", *(n for n in ARGUMENT_NAMES if "hub_" in n))

Name = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class TaskRecipe(_Strict):
    kind: str
    labels: tuple[Name, ...] = ()
    neighbours: tuple[Name, ...] | None = None
    weight: float = Field(1.0, ge=0, allow_inf_nan=False)
    of: Name | None = None
    to: Name | None = None
    background: Name | None = None
    ignore: tuple[Name, ...] = ()
    pooling: str = "mean"
    pair: bool | str = Field(False, union_mode="left_to_right")
    value_range: tuple[float, float] | None = None
    losses: tuple[str, ...] = ()
    both_orders: bool = False
    all_words: bool = False
    joint_threshold: float | None = Field(None, ge=0, le=1)
    strongest_only: bool = False
    tune_threshold: bool = False
    categories: tuple[Name, ...] = ()


class SourceRecipe(_Strict):
    dataset: str | None = None
    subset: str | None = None
    train: Any = None  # A file, a `datasets.Dataset` or, with `dataset`, the name of a split.
    validation: Any = None
    test: Any = None
    hold_out: float = Field(0.1, gt=0, lt=1)
    format: str | None = None
    encoding: str = "utf-8"
    columns: dict[Name, Name] = {}
    rename_labels: dict[Name, dict[Name, Name]] = {}

    @property
    def splits(self) -> dict[str, Any]:
        return {split: getattr(self, split) for split in SPLITS if getattr(self, split) is not None}


class Recipe(_Strict):
    format_version: int = RECIPE_FORMAT_VERSION
    resolved: bool = False  # A saved recipe takes nothing from its preset, whose values may change.
    preset: str = "small"
    tasks: dict[Name, TaskRecipe] = {}
    main_task: Name | None = None
    select_by: list[str] = []
    sources: dict[Name, SourceRecipe] = {}
    data_dir: str | None = None
    max_train_examples: PositiveInt | None = None
    drop_leaks: bool = False
    skip_bad_rows: bool = False
    score_test: bool = True
    pos_tags: Literal["auto", "file", "universal", "penn", "universal_if_installed"] = "auto"
    spacy_model: str | None = None
    encoder: str | None = None
    init_from: str | None = None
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
    language: str | None = None
    lowercase: bool | None = None
    keep_hyphens: bool | None = None
    training: dict[str, Any] = {}

    @property
    def task_configs(self) -> list[TaskConfig]:
        return [TaskConfig(name=name, **task.model_dump()) for name, task in self.tasks.items()]

    def save(self, folder: Path) -> None:
        """Whole or not at all: a run cannot resume without it."""
        draft = folder / f"{RECIPE_FILE}.partial"
        draft.write_text(self.as_yaml(), encoding="utf-8")
        draft.replace(folder / RECIPE_FILE)

    def as_yaml(self) -> str:
        plain = self.model_dump(exclude={"sources", "tasks"}, exclude_none=True, mode="json")
        plain["training"] = {name: value for name, value in plain["training"].items() if name not in RUN_ARGUMENTS}
        tasks = {name: task.model_dump(exclude_defaults=True, mode="json") for name, task in self.tasks.items()}
        sources = {
            name: source.model_dump(exclude_defaults=True, exclude=set(SPLITS))
            | {split: data if isinstance(data, str) else "<datasets.Dataset>" for split, data in source.splits.items()}
            for name, source in self.sources.items()
        }
        return yaml.safe_dump({"tasks": tasks, "sources": sources} | plain, sort_keys=False, allow_unicode=True)


def built_in_names() -> list[str]:
    return sorted([*ALIASES, *(path.stem for path in BUILT_IN.glob("*.yaml"))])


def preset_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("presets/*.yaml"))


def load_recipe(task: str | Path | Mapping[str, Any] | None, **flags: Any) -> Recipe:
    """A flag beats the recipe, which beats the preset. `flags` are recipe settings, training arguments or files."""
    own, place = _own_settings(task)
    given = _nested({name: str(value) if isinstance(value, Path) else value for name, value in flags.items()})
    if "train_file" in flags:
        own.pop("sources", None)
    elif "sources" in given:
        given["sources"] = _onto_only_source(own, given["sources"])
    if given["training"].get("balancer") == "pcgrad":  # The flag beats the recipe's schedule too.
        given["training"] = {"schedule": "summed", "sampling_temperature": 1.0} | given["training"]
    if not isinstance(version := own.get("format_version", 0), int) or version > RECIPE_FORMAT_VERSION:
        raise UsageError(f"{place} has format version {version}. Upgrade gbm-mtl to read it.")

    settings = _merged(*_preset_layers(own, given), given)
    try:
        recipe = Recipe.model_validate(settings)
    except ValidationError as error:
        raise UsageError("\n".join(f"{place}: {_explained(each)}" for each in error.errors())) from error
    recipe.training = checked_arguments(recipe.training)
    _check(recipe, place)
    return recipe


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        # YAML 1.2, in which `no` is a word, 1e-5 is a number, and a key that stands twice is an error.
        settings = YAML(typ="safe", pure=True).load(path)
    except (OSError, YAMLError) as error:
        raise UsageError(f"The recipe {path} cannot be read: {error}") from error
    if not isinstance(settings, dict):
        raise UsageError(f"The recipe {path} should hold `tasks:` and `sources:`.")
    return settings


def saved_recipe_path(checkpoint: str) -> str | None:
    """That of a folder or a Hub id, if it has one."""
    return cached_file(checkpoint, RECIPE_FILE, _raise_exceptions_for_missing_entries=False)


def saved_recipe(checkpoint: str) -> dict[str, Any]:
    path = saved_recipe_path(checkpoint)
    return read_yaml(Path(path)) if path else {}


def _own_settings(task: str | Path | Mapping[str, Any] | None) -> tuple[dict[str, Any], str]:
    if task is None or isinstance(task, Mapping):
        return _anchored(_merged(task or {}), Path.cwd()), "The recipe"
    path = Path(task)
    if str(task) in built_in_names():
        path = BUILT_IN / f"{ALIASES.get(str(task), task)}.yaml"
    elif not path.is_file():
        raise UsageError(
            f"--task {task} is no recipe file and no built-in recipe. {suggest(str(task), built_in_names())}"
        )
    return _anchored(read_yaml(path), path.parent), str(task)


def _anchored(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The settings with their paths made absolute. An encoder or a checkpoint is a path only if it is there."""
    places = [(settings, "data_dir")]
    places += [
        (settings, key) for key in ("encoder", "init_from", "teacher") if (folder / str(settings.get(key))).is_dir()
    ]
    sources = settings.get("sources")
    for source in sources.values() if isinstance(sources, dict) else ():
        if isinstance(source, dict) and "dataset" not in source:
            places += [(source, split) for split in SPLITS]
    for owner, key in places:
        if isinstance(owner.get(key), str | Path):
            owner[key] = str((folder / Path(owner[key]).expanduser()).resolve())
    if files := settings.get("unlabelled"):
        files = files if isinstance(files, list | tuple) else [files]
        settings["unlabelled"] = [str((folder / Path(str(file)).expanduser()).resolve()) for file in files]
    if settings.get("resolved") and not Path(settings.get("data_dir") or "").is_dir():
        del settings["data_dir"]  # It was saved on another machine.
    return settings


def _nested(flags: dict[str, Any]) -> dict[str, Any]:
    source_keys = {f"{split}_file": split for split in SPLITS} | {key: key for key in ("format", "encoding", "columns")}
    source = {key: flags.pop(flag) for flag, key in source_keys.items() if flag in flags}
    for name in flags:
        require_known(name, [*Recipe.model_fields, *ARGUMENT_NAMES, *source_keys], "A setting")
    training = {name: flags.pop(name) for name in ARGUMENT_NAMES if name in flags}
    return _anchored(_merged(flags, {"training": training}, {"sources": {"own": source}} if source else {}), Path.cwd())


def _onto_only_source(own: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """--test_file and the like, without --train_file, amend the recipe's one source of files."""
    if set(given) != {"own"}:
        return given
    sources = own.get("sources") or {}
    if len(sources) != 1 or "dataset" in next(iter(sources.values())):
        raise UsageError(
            "--validation_file, --test_file, --format, --encoding and --columns go with --train_file, or with a recipe "
            "that has one source of files. To score a trained model, use: gbm-mtl evaluate MODEL --test_file F"
        )
    return {next(iter(sources)): given["own"]}


def _preset_layers(own: dict[str, Any], given: dict[str, Any]) -> list[dict[str, Any]]:
    sections = own.pop("presets", None) or {}
    if own.get("resolved"):
        if given.get("preset", own.get("preset")) != own.get("preset"):
            raise UsageError("A saved recipe holds every setting, so --preset would change nothing. Leave it out.")
        return [own | {"encoder": None} if "init_from" in given else own]
    checkpoint = given.get("init_from") or own.get("init_from")
    saved = Path(str(checkpoint), RECIPE_FILE)
    # Fine-tuning takes the rates that suited the checkpoint's encoder.
    inherited = read_yaml(saved).get("preset") if checkpoint and saved.is_file() else None
    name = given.get("preset") or own.get("preset") or inherited or "small"
    for each in (name, *sections):
        require_known(str(each), preset_names(), "The preset")
    layers = [read_yaml(BUILT_IN / "presets" / f"{name}.yaml") | {"preset": name}, sections.get(name) or {}]
    if checkpoint:
        layers = [{k: v for k, v in layer.items() if k not in ("encoder", *ARCHITECTURE)} for layer in layers]
    return [layers[0], own, layers[1]]


def _merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if type(value) is dict:
                merged[key] = _merged(merged[key] if type(merged.get(key)) is dict else {}, value)
            else:
                merged[key] = copy.copy(value) if isinstance(value, list) else value
    return merged


def _explained(error: Any) -> str:
    where = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        owner = get_args(Recipe.model_fields[error["loc"][0]].annotation)[1] if len(error["loc"]) > 1 else Recipe
        if owner is Recipe and where in ARGUMENT_NAMES:
            return f"'{where}' belongs under `training:`."
        return f"unknown key '{where}'. {suggest(str(error['loc'][-1]), owner.model_fields)}"
    return f"{where}: {error['msg']}" + ("." if error["type"] == "missing" else f", not {error['input']!r}.")


def _check(recipe: Recipe, place: str) -> None:
    # A checkpoint may bring the towers that a task names; that is checked when it is opened.
    named = [name for task in recipe.tasks.values() for name in task.neighbours or ()]
    check_tasks(recipe.task_configs, other_towers=named if recipe.init_from else ())
    if recipe.tasks and recipe.main_task:
        require_known(recipe.main_task, recipe.tasks, f"{place}: main_task")
    if recipe.unlabelled and not recipe.teacher:
        raise UsageError(f"{place} has `unlabelled` text, but no `teacher` to label it.")
    if not recipe.sources:
        raise UsageError(f"{place} has no data. Give --task a recipe with `sources:`, or give --train_file.")
    for name, source in recipe.sources.items():
        if source.dataset is None and not source.splits:
            raise UsageError(f"{place}: the source '{name}' needs `train:`, `validation:`, `test:` or `dataset:`.")
        for split, data in source.splits.items():
            if not (isinstance(data, str) or hasattr(data, "features")):
                raise UsageError(f"{place}: sources.{name}.{split} should be one file, not {data!r}.")
        for task in (*source.columns, *source.rename_labels) if recipe.tasks else ():
            require_known(task, [*recipe.tasks, "text", "text_pair", "words"], f"{place}: a task of source '{name}'")
