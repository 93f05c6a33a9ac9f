"""Loading a recipe: its preset, its own settings and the flags are merged, then checked."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from data_scripts.public import SPLITS

from ..model.errors import UsageError, require_known, suggest
from ..model.kinds import check_tasks
from ..model.migrations import upgraded_recipe
from ..model.task_config import Shape
from .recipe_file import read_yaml, saved_recipe
from .schema import ARCHITECTURE, READING_OPTIONS, TEXT_COLUMNS, Recipe, SourceRecipe
from .training_arguments import ARGUMENT_NAMES, checked_arguments

BUILT_IN = Path(__file__).parents[1] / "recipes"
ALIASES = {"absa": "absa-restaurant"}
FINE_TUNING_STEPS = 150  # A preset's epochs make only a few dozen steps of a small file.


def built_in_names() -> list[str]:
    return sorted([*ALIASES, *(path.stem for path in BUILT_IN.glob("*.yaml"))])


def preset_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("presets/*.yaml"))


def load_recipe(task: str | Path | Mapping[str, Any] | None, **flags: Any) -> Recipe:
    """A flag beats the recipe, which beats the preset. `flags` are recipe settings, training arguments or files."""
    own, place = _own_settings(task)
    own = upgraded_recipe(own, place)
    given = _nested({name: str(value) if isinstance(value, Path) else value for name, value in flags.items()})
    if "train_file" in flags:
        own.pop("sources", None)
    elif "sources" in given:
        given["sources"] = _onto_only_source(own, given["sources"])
    if given["training"].get("balancer") == "pcgrad":  # The flag beats the recipe's schedule too.
        given["training"] = {"schedule": "summed", "sampling_temperature": 1.0} | given["training"]

    settings = _merged(*_preset_layers(own, given), given)
    try:
        recipe = Recipe.model_validate(settings)
    except ValidationError as error:
        raise UsageError("\n".join(f"{place}: {_explained(each)}" for each in error.errors())) from error
    _check(recipe, place)
    if not recipe.resolved and any(source.weight != 1 for source in recipe.sources.values()):
        weighing = {} if recipe.training.get("balancer") == "pcgrad" else {"schedule": "sampled"}
        recipe = recipe.but(training=weighing | recipe.training)  # The only schedule that heeds weights.
    return recipe.but(training=checked_arguments(recipe.training))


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
    source_keys = {f"{split}_file": split for split in SPLITS} | {key: key for key in READING_OPTIONS}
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
            "--validation_file, --test_file, --format, --encoding, --offset_unit and --columns go with --train_file, "
            "or with a recipe that has one source of files. To score a trained model, use: gbm-mtl evaluate MODEL "
            "--test_file F"
        )
    return {next(iter(sources)): given["own"]}


def _preset_layers(own: dict[str, Any], given: dict[str, Any]) -> list[dict[str, Any]]:
    sections = own.pop("presets", None) or {}
    if own.get("resolved"):
        if given.get("preset", own.get("preset")) != own.get("preset"):
            raise UsageError("A saved recipe holds every setting, so --preset would change nothing. Leave it out.")
        return [own | {"encoder": None} if "init_from" in given else own]
    checkpoint = given.get("init_from") or own.get("init_from")
    # Fine-tuning takes the learning rates that suited the checkpoint's encoder.
    saved = _starts_settings(str(checkpoint)) if checkpoint else {}
    name = given.get("preset") or own.get("preset") or saved.get("preset") or "small"
    for each in (name, *sections):
        require_known(str(each), preset_names(), "The preset")
    preset = read_yaml(BUILT_IN / "presets" / f"{name}.yaml")
    layers: list[dict[str, Any]] = [preset | {"preset": name}, sections.get(name) or {}]
    presets, chosen = dict(preset["training"]), {**(own.get("training") or {}), **given["training"]}
    if checkpoint:
        layers = [{k: v for k, v in layer.items() if k not in ("encoder", *ARCHITECTURE)} for layer in layers]
        layers[0] = _merged(layers[0], _fine_tuning_layer(saved.get("fine_tuning")))
        if "num_train_epochs" in chosen:
            del layers[0]["min_steps"]
        if "tower_learning_rate" not in chosen:  # The checkpoint's gentle rate is for what it has learnt.
            layers[0]["training"]["fresh_learning_rate"] = presets["tower_learning_rate"]
    if chosen.get("lora_rank") and not saved.get("fine_tuning"):  # Adapters start fresh, as the towers do.
        layers[0]["training"]["learning_rate"] = presets["tower_learning_rate"]
    return [layers[0], own, layers[1]]


def _starts_settings(start: str) -> dict[str, Any]:
    return _own_settings(start)[0] if start in built_in_names() else saved_recipe(start)


def _fine_tuning_layer(advice: Any) -> dict[str, Any]:
    """What the checkpoint's recipe has under `fine_tuning`. The new model passes it on."""
    if not isinstance(advice, dict):
        return {"min_steps": FINE_TUNING_STEPS}
    rates = {name: advice.get(name) for name in ("learning_rate", "tower_learning_rate")}
    return {"fine_tuning": advice, "min_steps": advice.get("min_steps"), "training": rates}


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
        held = get_args(Recipe.model_fields[error["loc"][0]].annotation) if len(error["loc"]) > 1 else ()
        owner = next((each for each in held if hasattr(each, "model_fields")), Recipe)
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
    if recipe.replay and not recipe.init_from:
        raise UsageError(f"{place} has `replay`, but no `init_from` whose answers it would replay.")
    if not recipe.sources:
        raise UsageError(f"{place} has no data. Give --task a recipe with `sources:`, or give --train_file.")
    for name, source in recipe.sources.items():
        _check_source(source, recipe, f"{place}: sources.{name}")


def _check_source(source: SourceRecipe, recipe: Recipe, place: str) -> None:
    if source.dataset is None and not source.data:
        raise UsageError(f"{place} needs `train:`, `validation:`, `test:` or `dataset:`.")
    for split, data in source.data.items():
        if not (isinstance(data, str) or hasattr(data, "features")):
            raise UsageError(f"{place}.{split} should be one file, not {data!r}.")
    for name in (*source.columns, *source.rename_labels) if recipe.tasks else ():
        require_known(name, [*recipe.tasks, *TEXT_COLUMNS], f"{place} names a task")
    for name in source.tasks:
        require_known(name, recipe.tasks, f"{place}.tasks takes the recipe's tasks")
    for task in recipe.task_configs:
        if task.shape is Shape.LINKS and task.name in source.tasks and not {*task.parents} <= {*source.tasks}:
            raise UsageError(f"{place}.tasks has '{task.name}', so it needs {' and '.join(task.parents)} too.")
