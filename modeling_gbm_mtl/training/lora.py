"""Training with PEFT's adapters: those of `lora_rank`, and those that a caller has added."""

from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import nn

from ..model.adapters import has_adapters
from ..model.errors import UsageError
from ..model.towers import module_key
from ..runtime.extras import require_extra

# A checkpoint's model has its adapters merged in, and cannot be taken apart again to go on training.
ADAPTED_FILE = "adapted.safetensors"


def unwrapped(model: Any) -> Any:
    """The gbm-mtl model inside a `PeftModel`. It holds the adapters."""
    if not hasattr(type(model), "get_base_model"):
        return model
    if model.active_peft_config.is_prompt_learning:
        raise UsageError("Prompt tuning shifts the tokens that the labels stand on. Take an adapter such as LoRA.")
    return model.get_base_model()


def add_lora(model: Any, rank: int) -> None:
    require_extra("lora")
    from peft import LoraConfig, inject_adapter_in_model

    if has_adapters(model):
        raise UsageError("This model has adapters already. Leave lora_rank out.")
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"), model.encoder)


def unfreeze_new_tasks(model: Any) -> None:
    """PEFT freezes all but its adapters, which would leave the tower and the head of a new task random."""
    for key in map(module_key, model.untrained_tasks):
        for module in (part[key] for part in (model.towers, model.heads) if key in part):
            if "modules_to_save" not in module._modules:
                module.requires_grad_(True)


def save_adapted(model: nn.Module, checkpoint: Path) -> None:
    trained = {name: each.detach().contiguous() for name, each in model.named_parameters() if each.requires_grad}
    save_file(trained, checkpoint / ADAPTED_FILE)


def load_adapted(model: nn.Module, checkpoint: Path) -> None:
    path = checkpoint / ADAPTED_FILE
    if not path.is_file() or model.load_state_dict(load_file(path), strict=False).unexpected_keys:
        raise UsageError(f"{checkpoint} was not trained with this model's adapters. Build the model as that run did.")
