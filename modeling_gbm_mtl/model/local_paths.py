"""A checkpoint's files name the folders of the machine that made it. What is published keeps only the last name."""

import json
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import yaml

_JSON_FILES = ("config.json", "tokenizer_config.json", "trainer_state.json")
_OWN_WORDS = ("tasks", "id2label", "label2id", "columns", "rename_labels")  # A label may look like a path.


def remove_local_paths(folder: Path) -> None:
    """Rewrites the files in `folder`, which should be a copy."""
    for path in (path for name in _JSON_FILES for path in folder.rglob(name)):
        path.write_text(json.dumps(_without_paths(json.loads(path.read_bytes())), indent=2) + "\n")
    for path in folder.rglob("recipe.yaml"):
        recipe = yaml.safe_load(path.read_bytes())
        recipe.pop("data_dir", None)
        if (cleaned := _without_paths(recipe)) != yaml.safe_load(path.read_bytes()):
            path.write_text(yaml.dump(cleaned, Dumper=_QuotingDumper, sort_keys=False), encoding="utf-8")


def _without_paths(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: each if name in _OWN_WORDS else _without_paths(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_paths(each) for each in value]
    if not isinstance(value, str):
        return value
    path = PureWindowsPath(value)  # It knows both kinds of slash.
    is_local = path.is_absolute() or PurePosixPath(value).is_absolute() or key == "best_model_checkpoint"
    return path.name if is_local and path.name else value


class _QuotingDumper(yaml.SafeDumper):
    """Recipes are read as YAML 1.2, in which a label such as 1e5 is a number unless it is quoted."""

    def represent_data(self, data: Any) -> Any:
        if isinstance(data, str) and not data[:1].isalpha():
            return self.represent_scalar("tag:yaml.org,2002:str", data, style="'")
        return super().represent_data(data)
