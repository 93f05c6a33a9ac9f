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
_RANGE_BYTES = 8  # Two floats that follow each row's levels. Weights of zero for them cost less than a copy without.
_POINTWISE = [1, 1], [0, 0], [1, 1], 1  # A convolution's stride, padding, dilation and groups.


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

    def forward(self, states: Tensor, *_: Any) -> Tensor:
        if self._is_prepared:
            activation: tuple[Any, ...] = ("gelu", [], "none") if self._gelu else ("none", [], "")
            return torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, *activation)
        states = functional.linear(states, self.weight, self.bias)
        return functional.gelu(states) if self._gelu else states


def as_bytes(states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Levels, and each row's step and least value, so that `states` is nearest to levels * step + least.

    Each row of levels ends in some more bytes, which `Int8Product` passes over.
    """
    packed = torch.ops.quantized.embedding_bag_byte_prepack(states)  # One pass, where plain operations take four.
    ranges = torch.from_numpy(packed.numpy()[:, -_RANGE_BYTES:].copy().view("float32"))
    return packed, ranges[:, :1], ranges[:, 1:]


class Int8Product:
    """Unsigned bytes times the transpose of `weight`, which is rounded to signed bytes with a scale for each row.

    A CPU without VNNI adds each two neighbouring products in 16 bits, and saturates. So no two neighbouring weights
    add up to more than 128, which is finer than giving each 7 bits. It runs as a convolution over one row of pixels,
    which gives the same sums as oneDNN's linear layer, 5% sooner.
    """

    def __init__(self, weight: Tensor) -> None:
        pairs = functional.pad(weight, (0, weight.shape[1] % 2)).unflatten(1, (-1, 2))
        largest = torch.maximum((pairs[..., 0] + pairs[..., 1]).abs().amax(1), weight.abs().amax(1))
        scales = largest.clamp(min=1e-12) / 127
        self.__setstate__(((weight / scales[:, None]).round_().to(torch.int8), scales))

    def __getstate__(self) -> tuple[Tensor, Tensor]:
        return self._levels, self._scales

    def __setstate__(self, state: tuple[Tensor, Tensor]) -> None:
        self._levels, self._scales = state
        filters = functional.pad(self._levels, (0, _RANGE_BYTES))[..., None, None]
        shape = [1, filters.shape[1], 1, _USUAL_ROWS]
        self._prepared = torch.ops.onednn.qconv_prepack(filters, self._scales, 1.0, 0, *_POINTWISE, shape)
        self._zeros = torch.zeros(len(self._scales), dtype=torch.long)
        self.row_sums = self._levels.sum(1, dtype=torch.int32) * self._scales

    def __call__(self, levels: Tensor) -> Tensor:
        pixels = levels.view(1, 1, *levels.shape).permute(0, 3, 1, 2)
        weights = self._prepared, self._scales, self._zeros, None
        sums = torch.ops.onednn.qconv_pointwise(
            pixels, 1.0, 0, *weights, *_POINTWISE, 1.0, 0, torch.float32, "none", [], ""
        )
        return sums[0, :, 0].T


def prepare_linear_layers(network: nn.Module) -> None:
    for module in list(network.modules()):
        for name, layer in module.named_children():
            if type(layer) is nn.Linear:
                setattr(module, name, PreparedLinear(layer.weight, layer.bias))
