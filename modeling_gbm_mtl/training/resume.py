"""Output folders, and the checkpoint that a stopped run goes on from."""

import json
import logging
import re
from itertools import count
from pathlib import Path

from transformers.trainer import TRAINER_STATE_NAME

from ..errors import UsageError

logger = logging.getLogger(__name__)

_CHECKPOINT = re.compile(r"checkpoint-(\d+)")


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


def fresh_folder(name: str) -> Path:
    """runs/<name>-<n>, created here so that two runs cannot both take it."""
    for number in count(1):
        folder = Path("runs", f"{name}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        return folder
    raise AssertionError


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(
            f"--output_dir {folder} is not empty, and nothing in it is overwritten. Choose another folder or, to go on "
            f"with the run in it, add: --resume_from_checkpoint {folder}"
        )
