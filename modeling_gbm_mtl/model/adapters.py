"""The weights of a model that PEFT has adapted, as a plain model has them. PEFT itself is not imported."""

import copy
from typing import Any

from torch import Tensor, nn


def has_adapters(model: nn.Module) -> bool:
    return any("base_layer" in module._modules or "modules_to_save" in module._modules for module in model.modules())


def merged_weights(module: nn.Module, prefix: str = "") -> dict[str, Tensor]:
    """Each adapter is added to a copy of its layer, so training can go on."""
    adapted: Any = module
    if "base_layer" in module._modules:
        layer = copy.deepcopy(adapted)
        if not layer.merged:
            layer.merge()
        return merged_weights(layer.get_base_layer(), prefix)
    if "modules_to_save" in module._modules:
        copies = [adapted.modules_to_save[name] for name in adapted.active_adapters if name in adapted.modules_to_save]
        return merged_weights(copies[0] if copies else adapted.original_module, prefix)
    if hasattr(type(module), "get_base_model"):
        return merged_weights(adapted.get_base_model(), prefix)
    weights = {prefix + name: value for name, value in module.state_dict().items() if "." not in name}
    for name, child in module.named_children():
        weights |= merged_weights(child, f"{prefix}{name}.")
    return weights
