"""Recipes as YAML, and the one that a checkpoint carries."""

from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ..model.errors import UsageError
from ..runtime.checkpoints import opening, read_config
from ..runtime.files import write_atomically
from .schema import Recipe

RECIPE_FILE = "recipe.yaml"


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        # YAML 1.2, in which `no` is a word, 1e-5 is a number, and a key that stands twice is an error.
        settings = YAML(typ="safe", pure=True).load(path)
    except (OSError, YAMLError) as error:
        raise UsageError(f"The recipe {path} cannot be read: {error}") from error
    if not isinstance(settings, dict):
        raise UsageError(f"The recipe {path} should hold `tasks:` and `sources:`.")
    return settings


def save_recipe(recipe: Recipe, folder: Path) -> None:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.version = (1, 1)  # Its stricter quoting reads the same in either version.
    yaml.default_flow_style = yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(recipe.as_saved(), text)
    write_atomically(folder / RECIPE_FILE, text.getvalue().removeprefix("%YAML 1.1\n---\n"))


def saved_recipe_path(checkpoint: str) -> str | None:
    with opening(checkpoint, "checkpoint"):
        path = read_config(checkpoint).file(RECIPE_FILE)
    return str(path) if path else None


def saved_recipe(checkpoint: str) -> dict[str, Any]:
    """Empty for a checkpoint that has none."""
    path = saved_recipe_path(checkpoint)
    return read_yaml(Path(path)) if path else {}
