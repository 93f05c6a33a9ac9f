"""Linear layers on oneDNN, with weights laid out once for this CPU. PyTorch's own lay them out for every batch.

The operations are private to PyTorch, and are used only here. On a version that they were not tested on, the layers
are PyTorch's own.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

TESTED_TORCH = ("2.13",)
_USUAL_ROWS = 512


def has_onednn(dtype: torch.dtype) -> bool:
    if ".".join(torch.__version__.split(".")[:2]) not in TESTED_TORCH:
        return False
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return False
    return dtype != torch.bfloat16 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


class PreparedLinear(nn.Module):
    """For inference on a CPU. With `gelu`, that activation is applied in the same pass."""

    def __init__(self, weight: Tensor, bias: Tensor | None, gelu: bool = False) -> None:
        super().__init__()
        self._is_prepared, self._gelu = has_onednn(weight.dtype), gelu
        self.weight, self.bias = weight.detach(), None if bias is None else bias.detach()
        if self._is_prepared:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, _USUAL_ROWS)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weight.to_dense(), self.bias, self._gelu)

    def forward(self, states: Tensor) -> Tensor:
        if self._is_prepared:
            activation: tuple[Any, ...] = ("gelu", [], "none") if self._gelu else ("none", [], "")
            return torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, *activation)
        states = functional.linear(states, self.weight, self.bias)
        return functional.gelu(states) if self._gelu else states


def prepare_linear_layers(network: nn.Module) -> None:
    for module in list(network.modules()):
        for name, layer in module.named_children():
            if type(layer) is nn.Linear:
                setattr(module, name, PreparedLinear(layer.weight, layer.bias))
