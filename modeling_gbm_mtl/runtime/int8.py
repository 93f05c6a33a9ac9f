"""A linear layer in 8-bit integers. Each token is scaled by its own range, so no other text can change its result."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .kernels import Int8Product, as_bytes

# The layers learn the usual size of each channel from these.
SAMPLE_TEXTS = (
    "We booked two nights in March, and paid 240 euros in advance. The room was spotless and the staff could not have "
    "been kinder! Sadly the shower leaked, and nobody came when I rang the desk twice. Breakfast is good, though "
    "there isn't much for vegans. I would stay again if they mended the lift.",
    "Since the last update the app crashes whenever I open my account. I have written to support three times and am "
    "still waiting for a refund. Why is there no phone number? Please bring back the old search, it was much faster.",
    "Bought this for my son's birthday. It arrived a day early, feels solid, and the battery lasts all week.",
    "Terrible service, cold food and far too expensive.",
    "Works as described.",
)


class Edges(NamedTuple):
    """The first and the last token of each window."""

    rows: Tensor
    sides: Tensor  # 0 for a first token, and 1 for a last.


class Int8Linear(nn.Module):
    """Its first call, which must be on the sample texts, fits it and is exact.

    Only a token's distance from the sample's mean is rounded. An encoder gives the tokens at a window's edges values
    that are many times those of words, so these have means of their own. Half of each channel's size moves into the
    weights (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor, gelu: bool = False, overwrites: bool = False) -> None:
        """With `overwrites`, it works in the memory of its input, which is quicker."""
        super().__init__()
        self._unfitted: tuple[Tensor, Tensor] | None = weight, bias
        self._gelu, self._overwrites = gelu, overwrites

    def forward(self, states: Tensor, edges: Edges) -> Tensor:
        outputs = self._fit(*self._unfitted, states, edges) if self._unfitted else self._rounded(states, edges)
        return torch.ops.aten.gelu_(outputs) if self._gelu else outputs

    def _fit(self, weight: Tensor, bias: Tensor, states: Tensor, edges: Edges) -> Tensor:
        kinds = torch.zeros(len(states), dtype=torch.long).index_put_((edges.rows,), edges.sides + 1)
        means = torch.stack([states[kinds == kind].mean(0) for kind in range(3)])
        sizes = (states - means[kinds]).square().mean(0).sqrt()
        sizes = sizes.hypot(sizes.median() + 1e-4)  # A channel that is quiet on the sample may not stay so.
        gains = functional.normalize(weight).abs().amax(0)  # A row's largest weight sets its scale.
        self._factors = (gains.clamp(min=1e-6) / sizes).sqrt()
        self._product = Int8Product(weight / self._factors)
        self._shift, self._edge_shifts = _usual_and_others(-means * self._factors)
        self._bias, self._edge_biases = _usual_and_others(functional.linear(means, weight, bias))
        self._unfitted = None
        return functional.linear(states, weight, bias)

    def _rounded(self, states: Tensor, edges: Edges) -> Tensor:
        even = torch.addcmul(self._shift, states, self._factors, out=states if self._overwrites else None)
        even.index_add_(0, edges.rows, self._edge_shifts.index_select(0, edges.sides))
        levels, step, least = as_bytes(even)
        outputs = self._product(levels)
        torch.addcmul(self._bias, outputs, step, out=outputs).addcmul_(least, self._product.row_sums)
        return outputs.index_add_(0, edges.rows, self._edge_biases.index_select(0, edges.sides))


def _usual_and_others(by_kind: Tensor) -> tuple[Tensor, Tensor]:
    return by_kind[0], by_kind[1:] - by_kind[0]
