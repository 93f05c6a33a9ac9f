from dataclasses import dataclass, field, fields
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError
from transformers import TrainingArguments
from transformers.integrations import get_available_reporting_integrations

from ..errors import UsageError
from ..kinds import require_known

_LEAST = dict.fromkeys(["per_device_train_batch_size", "per_device_eval_batch_size", "gradient_accumulation_steps"], 1)
_LEAST |= dict.fromkeys(["seed", "learning_rate", "tower_learning_rate", "weight_decay", "step_decay_epochs"], 0)
_UNSUPPORTED = ("label_smoothing_factor", "dataloader_drop_last", "train_sampling_strategy")


@dataclass
class GbmMtlTrainingArguments(TrainingArguments):
    """`TrainingArguments`, where `learning_rate` is the encoder's, and a few more."""

    tower_learning_rate: float | None = field(
        default=None, metadata={"help": "For the towers, bridges and heads. By default, --learning_rate."}
    )
    step_decay_epochs: int | None = field(
        default=None, metadata={"help": "Decay the rates in steps of this many epochs, not by --lr_scheduler_type."}
    )
    step_decay_factor: float = field(default=0.5, metadata={"help": "What each such step multiplies the rates by."})
    batch_by_length: bool = field(default=True, metadata={"help": "Put sentences of like length into one batch."})
    freeze_embeddings: bool = field(
        default=False, metadata={"help": "Leave the encoder's piece embeddings as they are."}
    )
    freeze_encoder: bool = field(default=False, metadata={"help": "Train only the towers, bridges and heads."})

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            if getattr(self, name) is not None and getattr(self, name) < least:
                raise UsageError(f"{name} must be at least {least}, not {getattr(self, name)}.")
        for name in _UNSUPPORTED:
            if getattr(self, name) != getattr(TrainingArguments, name):
                raise UsageError(f"{name} is not supported: the tasks have their own losses and their own sampler.")
        super().__post_init__()
        for name in self.report_to:
            require_known(name, get_available_reporting_integrations(), "report_to takes an installed tracker")


ARGUMENT_NAMES = [argument.name for argument in fields(GbmMtlTrainingArguments) if argument.init]


def checked_arguments(values: dict[str, Any]) -> dict[str, Any]:
    """The values in their declared types, as plain data."""
    hints = get_type_hints(GbmMtlTrainingArguments)
    checked = {}
    for name, value in values.items():
        require_known(name, ARGUMENT_NAMES, "A training argument")
        if hints[name] in (bool, int, float, int | None, float | None):
            try:
                value = TypeAdapter(hints[name]).validate_python(value)
            except ValidationError as error:
                raise UsageError(f"{name}: {error.errors()[0]['msg']}, not {value!r}.") from error
        checked[name] = getattr(value, "value", value)  # An enum's name.
    return checked
