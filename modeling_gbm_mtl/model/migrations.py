"""What earlier releases stored, as this one reads it. tests/compatibility has a sample of each format version.

2  Pairs, balancers, calibration and `random_neighbours`
3  Thresholds and averaged weights
4  Tuples, teachers and `name_emoji`
5  Statements and `known_languages`. A study's runs are named by the code and the encoder too
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from .errors import UsageError

FORMAT_VERSION = 5


def require_known_format(version: Any, what: str = "This checkpoint") -> None:
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise UsageError(f"{what} has format version {version}. Upgrade gbm-mtl to open it.")


def upgraded_config(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A config.json, of a checkpoint or an export."""
    require_known_format(settings.get("format_version", FORMAT_VERSION))
    return {"calibration": {}, "thresholds": {}} | _added_model_settings() | dict(settings)


def without_unused_additions(task: Mapping[str, Any]) -> dict[str, Any]:
    """An older checkpoint's own pipeline may be handed this release's config, and knows no later setting of a task."""
    return {name: value for name, value in task.items() if value or name != "category_apart"}


def upgraded_recipe(settings: Mapping[str, Any], place: str) -> dict[str, Any]:
    """A saved recipe holds every setting of its model, so one that it lacks was off."""
    version = settings.get("format_version", FORMAT_VERSION)
    require_known_format(version, place)
    return (_added_model_settings() if settings.get("resolved") and version < 5 else {}) | dict(settings)


def study_run_name_before_5(data_digest: bytes, recipe: Mapping[str, Any]) -> str:
    identity = [list(recipe["tasks"]), {**recipe, "data_dir": None, "format_version": 2}]
    return hashlib.sha256(data_digest + json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]


def _added_model_settings() -> dict[str, Any]:
    return {"random_neighbours": False, "name_emoji": False, "known_languages": []}
