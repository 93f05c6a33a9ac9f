import copy
import os
from dataclasses import dataclass, field, fields
from typing import Any, Self, get_type_hints

from pydantic import TypeAdapter, ValidationError
from transformers import TrainingArguments
from transformers.integrations import get_available_reporting_integrations

from ..model.errors import UsageError, require_known

_LEAST: dict[str, float] = dict.fromkeys(
    ["per_device_train_batch_size", "per_device_eval_batch_size", "gradient_accumulation_steps"], 1
)
_LEAST |= dict.fromkeys(["seed", "learning_rate", "tower_learning_rate", "weight_decay", "step_decay_epochs"], 0)
_LEAST |= {"freeze_layers": 0, "average_epochs": 0, "uncertainty_learning_rate": 0, "sampling_temperature": 0.01}
_LEAST |= {"fresh_learning_rate": 0, "lora_rank": 0}
# The stock arguments that would be ignored, with the reason.
_UNSUPPORTED = {
    "label_smoothing_factor": "the tasks have their own losses",
    "optim_target_modules": "the optimiser has a learning rate for the encoder and one for the towers",
    **dict.fromkeys(["dataloader_drop_last", "train_sampling_strategy", "length_column_name"], "see `schedule`"),
    **dict.fromkeys(["batch_eval_metrics", "eval_do_concat_batches"], "compute_metrics gets all examples at once"),
    **dict.fromkeys(["bf16_full_eval", "fp16_full_eval"], "evaluation runs in the precision of training"),
}
SCHEDULES = ("round_robin", "sampled", "summed")
BALANCERS = ("fixed", "uncertainty", "pcgrad")
_CHOICES = {"schedule": SCHEDULES, "balancer": BALANCERS}


@dataclass
class GbmMtlTrainingArguments(TrainingArguments):
    """`TrainingArguments`, where `learning_rate` is the encoder's, and a few more."""

    tower_learning_rate: float | None = field(
        default=None, metadata={"help": "For the towers, bridges and heads. By default, --learning_rate."}
    )
    fresh_learning_rate: float | None = field(
        default=None, metadata={"help": "For weights that --init_from lacks. By default, --tower_learning_rate."}
    )
    lora_rank: int = field(
        default=0, metadata={"help": "Train the encoder through LoRA adapters of this rank, which saving merges in."}
    )
    step_decay_epochs: int | None = field(
        default=None,
        metadata={"help": "Decay the learning rates in steps of this many epochs, not by --lr_scheduler_type."},
    )
    step_decay_factor: float = field(default=0.5, metadata={"help": "What each such step multiplies them by."})
    batch_by_length: bool = field(default=True, metadata={"help": "Put sentences of like length into one batch."})
    freeze_embeddings: bool = field(
        default=False, metadata={"help": "Leave the encoder's token embeddings as they are."}
    )
    freeze_encoder: bool = field(default=False, metadata={"help": "Train only the towers, bridges and heads."})
    freeze_layers: int = field(
        default=0, metadata={"help": "Leave this many of the encoder's lowest layers, and all below them, as they are."}
    )
    average_epochs: int = field(
        default=0, metadata={"help": "End with the mean weights of this many last epochs, not the best checkpoint."}
    )
    pull_back: float = field(
        default=0.0, metadata={"help": "End this share of the way back to the weights that the run began with."}
    )
    schedule: str | None = field(
        default=None, metadata={"help": "How sources share the steps: round_robin (default), sampled or summed."}
    )
    sampling_temperature: float = field(
        default=1.0, metadata={"help": "A sampled source's share follows its size to the power of 1 / this."}
    )
    balancer: str = field(default="fixed", metadata={"help": "How tasks share a step: fixed, uncertainty or pcgrad."})
    uncertainty_learning_rate: float = field(default=0.01, metadata={"help": "For that balancer's task weights."})
    log_gradient_cosines: bool = field(
        default=False, metadata={"help": "With each loss, log the cosine between every two tasks' gradients."}
    )

    @property
    def schedule_in_use(self) -> str:
        return self.schedule or ("summed" if self.balancer == "pcgrad" else "round_robin")

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            if getattr(self, name) is not None and getattr(self, name) < least:
                raise UsageError(f"{name} must be at least {least}, not {getattr(self, name)}.")
        self._refuse_what_is_ignored()
        if self.load_best_model_at_end and vars(self)["metric_for_best_model"] is None:
            self.metric_for_best_model: str | None = "score"  # The stock default is the loss.
        self._check_balancing()
        self._check_sharding()
        super().__post_init__()
        is_reentrant = (self.activation_checkpointing_kwargs or {}).get("use_reentrant")
        self._refuse_with_task_gradients("use_reentrant checkpointing", is_reentrant)
        self._refuse_with_task_gradients("torch_compile", self.torch_compile)
        if is_reentrant and self.freeze_layers:
            raise UsageError("use_reentrant checkpointing would train no layer above frozen ones. Leave it out.")
        for name in self.report_to:
            require_known(name, get_available_reporting_integrations(), "report_to takes an installed tracker")

    def __getstate__(self) -> dict[str, Any]:
        """The Trainer pickles its arguments into a file that it uploads, so a pickle never holds the Hub token."""
        return vars(self) | {"hub_token": None}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = copy.deepcopy(self.__dict__, memo)
        return twin

    def _refuse_what_is_ignored(self) -> None:
        for name, reason in _UNSUPPORTED.items():
            if getattr(self, name) != getattr(TrainingArguments, name):
                raise UsageError(f"{name} is not supported: {reason}.")
        if self.include_for_metrics:
            raise UsageError("include_for_metrics is not supported: compute_metrics gets logits and labels.")
        if self.label_names not in (None, ["labels"]):
            raise UsageError("label_names is not supported: a task's labels are in the column of its name.")
        if self.lora_rank and self.freeze_encoder:
            raise UsageError("freeze_encoder would freeze the adapters of lora_rank. Leave one of them out.")

    def _check_balancing(self) -> None:
        require_known(self.balancer, BALANCERS, "balancer")
        require_known(self.schedule_in_use, SCHEDULES, "schedule")
        if self.sampling_temperature != 1 and self.schedule_in_use != "sampled":
            raise UsageError("sampling_temperature would change nothing without --schedule sampled.")
        if self.balancer == "pcgrad" and self.schedule_in_use != "summed":
            raise UsageError(
                f"The balancer pcgrad needs every task in each step, which the schedule {self.schedule} does not give. "
                "Take --schedule summed."
            )

    def _check_sharding(self) -> None:
        for name, setting in (("DeepSpeed", self.deepspeed), ("FSDP", self.fsdp)):
            is_on = setting or os.getenv(f"ACCELERATE_USE_{name.upper()}") == "true"
            self._refuse_with_task_gradients(name, is_on)
            if is_on and self.average_epochs:
                raise UsageError(f"average_epochs needs whole weights, which {name} splits. Give --average_epochs 0.")
            if is_on and self.pull_back:
                raise UsageError(f"pull_back needs whole weights, which {name} splits. Give --pull_back 0.")
        if not 0 <= self.pull_back < 1:
            raise UsageError(f"pull_back is a share, from 0 to below 1, not {self.pull_back}.")

    def _refuse_with_task_gradients(self, name: str, is_on: object) -> None:
        if is_on and (self.balancer == "pcgrad" or self.log_gradient_cosines):
            raise UsageError(f"pcgrad and log_gradient_cosines take each task's gradient apart, which {name} prevents.")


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
        if name in _CHOICES and value is not None:
            require_known(str(value), _CHOICES[name], name)
        checked[name] = getattr(value, "value", value)  # An enum's name.
    return checked
