"""The checkpoint that a stopped run goes on from, and the settings that it must keep."""

import json
import logging
import re
from pathlib import Path
from typing import Any

from transformers.trainer import TRAINER_STATE_NAME

from ..corpora.recipe_file import read_yaml
from ..corpora.schema import Recipe
from ..model.errors import UsageError
from ..model.migrations import upgraded_recipe
from ..runtime.files import write_atomically

logger = logging.getLogger(__name__)

_PRECISION_FILE = "_precision.txt"
_CHECKPOINT = re.compile(r"checkpoint-(\d+)")
# A resumed run may change the settings that start with these: they do not alter a step that it takes.
_REPORTING = ("logging_", "log_", "save_", "eval_", "per_device_eval", "report_to", "disable_tqdm", "score_test")
_FREE_ON_RESUME = (*_REPORTING, "use_cpu", "data_dir", "format_version", "min_steps")


def is_resuming(resume: str | bool | None) -> bool:
    return str(resume).lower() not in ("none", "false", "")


def _names_latest(resume: str | bool | None) -> bool:
    return str(resume).lower() in ("true", "last", "latest")


def run_folder(resume: str | bool | None, output_dir: str | None) -> Path:
    """The folder of the run that `resume` names: the run itself, one of its checkpoints, or `output_dir`'s latest."""
    if _names_latest(resume):
        if output_dir is None:
            raise UsageError("--resume_from_checkpoint needs a run's folder, or --output_dir beside it.")
        return Path(output_dir)
    path = Path(str(resume))
    if not path.is_dir():
        raise UsageError(f"--resume_from_checkpoint {path}: there is no such folder.")
    return path.parent if _CHECKPOINT.fullmatch(path.name) else path


def complete_checkpoint(resume: str | bool | None, output_dir: Path) -> str | None:
    """The checkpoint that `resume` names or, if that was cut off while it was saved, the last whole one before it."""
    if not is_resuming(resume):
        return None
    named = _CHECKPOINT.fullmatch(Path(str(resume)).name)
    steps = {
        int(match[1]): path
        for path in run_folder(resume, str(output_dir)).glob("checkpoint-*")
        if (match := _CHECKPOINT.fullmatch(path.name)) and _is_whole(path)
    }
    usable = [step for step in steps if named is None or step <= int(named[1])]
    if not usable:
        logger.warning("The run has no whole checkpoint yet, so it starts from its first step.")
        return None
    logger.info("Resuming from %s.", steps[max(usable)])
    return str(steps[max(usable)])


def _is_whole(checkpoint: Path) -> bool:
    try:  # The Trainer writes its state last.
        json.loads((checkpoint / TRAINER_STATE_NAME).read_bytes())
    except (OSError, ValueError):
        return False
    return True


def save_precision(arguments: Any) -> None:
    """The recipe has it only where it was given, since a repeat on other hardware should choose its own."""
    write_atomically(Path(arguments.output_dir, _PRECISION_FILE), arguments.mixed_precision)


def require_same_run(recipe: Recipe, precision: str, saved_path: Path) -> None:
    record = saved_path.with_name(_PRECISION_FILE)
    free = (*_FREE_ON_RESUME, *(("bf16", "fp16") if record.exists() else ()))
    if record.exists() and (began := record.read_text()) != precision:
        flag = "--bf16 false --fp16 false" if began == "no" else f"--{began}"
        raise UsageError(
            f"The run in {saved_path.parent} was begun in {began.replace('no', 'fp32')}, and would go on in "
            f"{precision.replace('no', 'fp32')}. Resume it with {flag}, or start a new run with --init_from."
        )

    def fixed_settings(each: Recipe) -> dict[str, Any]:
        merged = each.as_saved() | each.as_saved()["training"]
        return {key: value for key, value in merged.items() if not key.startswith(("training", *free))}

    earlier = Recipe(**upgraded_recipe(read_yaml(saved_path), str(saved_path)))
    if not earlier.resolved:  # It stopped while its teacher was trained, and took no step of its own.
        return
    saved, now = fixed_settings(earlier), fixed_settings(recipe)
    if changed := [key for key in saved | now if saved.get(key) != now.get(key)]:
        raise UsageError(
            f"The run in {saved_path.parent} has other settings for: {', '.join(changed)}. Resume it with no flag but "
            f"--resume_from_checkpoint {saved_path.parent}, or start a new run from its weights with --init_from."
        )
