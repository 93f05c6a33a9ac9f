"""A recipe's `training:` as the Trainer's arguments, with defaults that suit the machine."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psutil
import torch

from ..corpora.training_arguments import GbmMtlTrainingArguments
from ..model.errors import UsageError
from ..runtime.hardware import best_precision

_DEFAULTS: dict[str, Any] = {
    "output_dir": "runs",
    "eval_strategy": "epoch",
    "save_strategy": "epoch",
    "save_total_limit": 2,
    "logging_steps": 50,
    "per_device_eval_batch_size": 32,
    "hub_strategy": "end",
    "report_to": "none",
    "disable_tqdm": False,
}
_HALF_PRECISIONS = ("fp16", "bf16")


def trainer_arguments(given: Mapping[str, Any]) -> GbmMtlTrainingArguments:
    values: dict[str, Any] = _DEFAULTS | {"use_cpu": not torch.accelerator.is_available()}
    values |= {f"{event}_strategy": "steps" for event in ("eval", "save") if f"{event}_steps" in given}
    precision = _precision(given)
    values |= {name: name == precision for name in _HALF_PRECISIONS} | dict(given)
    if "metric_for_best_model" in given:
        raise UsageError(
            "The best checkpoint is chosen by select_by, not by metric_for_best_model. Give --select_by KEY."
        )
    if given.get("step_decay_epochs") and "lr_scheduler_type" in given:
        raise UsageError("Step decay replaces --lr_scheduler_type. Turn it off with --step_decay_epochs 0.")
    if values["use_cpu"] and values["fp16"]:
        raise UsageError("--fp16 needs a GPU. Leave it out, and the precision is chosen for this machine.")
    try:
        arguments = GbmMtlTrainingArguments(**values)
    except UsageError:
        raise
    except (ValueError, TypeError) as error:
        raise UsageError(f"The training arguments do not fit: {error}") from error
    arguments.mixed_precision = precision  # Else the launcher's would beat --bf16 false.
    return arguments


def _precision(given: Mapping[str, Any]) -> str:
    """A flag beats the launcher, which beats the choice for the hardware. `no` is Accelerate's name for fp32."""
    if asked := [name for name in _HALF_PRECISIONS if given.get(name)]:
        return asked[0]
    launchers = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    if launchers != "no":
        return "no" if launchers in given else launchers
    if given.keys() & _HALF_PRECISIONS or _launcher_was_given_precision():
        return "no"
    return best_precision(use_cpu=given.get("use_cpu", False)).replace("fp32", "no")


def _launcher_was_given_precision() -> bool:
    """`accelerate launch` passes on `no` both when the user chose it and when they chose nothing."""
    with suppress(psutil.Error):
        words = psutil.Process(os.getppid()).cmdline() if "ACCELERATE_MIXED_PRECISION" in os.environ else []
        return any(word.replace("-", "_").startswith("__mixed_precision") for word in words)
    return False
