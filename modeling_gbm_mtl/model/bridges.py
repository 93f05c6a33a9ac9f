"""Bridges: what a tower takes from its neighbours between two blocks. States are (texts, pieces, width).

Numbers in brackets are the equations of Mao and Li (2021), listed in docs/architecture.md.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class Fusion(NamedTuple):
    fused: Tensor
    update: Tensor
    reset: Tensor


class GatedFusion(nn.Module):
    """F of one neighbour: equations 7 to 10."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reset = nn.Linear(width, width)
        self.candidate = nn.Linear(width, width)
        self.update_from_own = nn.Linear(width, width)
        self.update_from_candidate = nn.Linear(width, width)

    def forward(self, own: Tensor, neighbour: Tensor) -> Fusion:
        reset = torch.sigmoid(self.reset(neighbour))  # (7)
        candidate = torch.tanh(self.candidate(reset * neighbour))  # (8)
        update = torch.sigmoid(self.update_from_own(own) + self.update_from_candidate(candidate))  # (9)
        return Fusion(update * own + (1 - update) * candidate, update, reset)  # (10)


class VanillaFusion(nn.Module):
    """Z = sigmoid(W [own; neighbour] + b), F = Z * own + (1 - Z) * neighbour."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.update = nn.Linear(2 * width, width)

    def forward(self, own: Tensor, neighbour: Tensor) -> Fusion:
        update = torch.sigmoid(self.update(torch.cat([own, neighbour], dim=-1)))
        return Fusion(update * own + (1 - update) * neighbour, update, torch.ones_like(update))


class ZeroLinear(nn.Linear):
    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


class Scale(nn.Module):
    """Multiplies by one learnt scalar."""

    def __init__(self, start: float) -> None:
        super().__init__()
        self.start = start
        self.factor = nn.Parameter(torch.empty(1))

    def reset_parameters(self) -> None:
        nn.init.constant_(self.factor, self.start)

    def forward(self, states: Tensor) -> Tensor:
        return self.factor * states


class GatedBridge(nn.Module):
    """G = sigmoid(WG (sum of F over the neighbours) + bG): equation 11."""

    fusion_class: type[nn.Module] = GatedFusion
    output_class: type[nn.Linear] = nn.Linear

    def __init__(self, *, width: int, neighbours: Sequence[str]) -> None:
        super().__init__()
        self.fusions = nn.ModuleDict({name: self.fusion_class(width) for name in neighbours})
        self.output = self.output_class(width, width)

    def project_fused(self, own: Tensor, states: Mapping[str, Tensor]) -> Tensor:
        return self.output(sum(fuse(own, states[name]).fused for name, fuse in self.fusions.items()))

    def forward(self, own: Tensor, states: Mapping[str, Tensor], mask: Tensor) -> Tensor:
        return torch.sigmoid(self.project_fused(own, states))  # (11)

    def gates(self, own: Tensor, states: Mapping[str, Tensor]) -> dict[str, dict[str, Tensor]]:
        """By neighbour, each of shape (texts, pieces): the means of 1 - Z and of R, and cosine(own, F)."""
        fusions = {name: fuse(own, states[name]) for name, fuse in self.fusions.items()}
        return {
            name: {
                "taken": 1 - update.mean(-1),
                "reset": reset.mean(-1),
                "similarity": functional.cosine_similarity(own, fused, dim=-1),
            }
            for name, (fused, update, reset) in fusions.items()
        }


class ResidualGatedBridge(GatedBridge):
    """G = own + WG (sum of F) + bG, where WG and bG start at zero."""

    output_class = ZeroLinear

    def forward(self, own: Tensor, states: Mapping[str, Tensor], mask: Tensor) -> Tensor:
        return own + self.project_fused(own, states)


class VanillaGateBridge(GatedBridge):
    """Equation 11 over fusions with no reset gate and no projection."""

    fusion_class = VanillaFusion


class CrossStitchBridge(nn.Module):
    """G = a * own + sum of a_m * neighbour_m, with learnt scalars."""

    def __init__(self, *, width: int, neighbours: Sequence[str]) -> None:
        super().__init__()
        self.own = Scale(0.9)
        self.neighbours = nn.ModuleDict({name: Scale(0.1 / len(neighbours)) for name in neighbours})

    def forward(self, own: Tensor, states: Mapping[str, Tensor], mask: Tensor) -> Tensor:
        return self.own(own) + sum(scale(states[name]) for name, scale in self.neighbours.items())


class AttentionBridge(nn.Module):
    """A_m = softmax(own W_m neighbour_m' / sqrt(width)) neighbour_m, G = sigmoid(W [own; A_1; ...] + b).

    W is held in blocks, one for each part of the concatenation, so that its weights are keyed by neighbour.
    """

    def __init__(self, *, width: int, neighbours: Sequence[str]) -> None:
        super().__init__()
        self.queries = nn.ModuleDict({name: nn.Linear(width, width, bias=False) for name in neighbours})
        self.from_own = nn.Linear(width, width)
        self.from_attended = nn.ModuleDict({name: nn.Linear(width, width, bias=False) for name in neighbours})

    def forward(self, own: Tensor, states: Mapping[str, Tensor], mask: Tensor) -> Tensor:
        mixed = self.from_own(own)
        for name, query in self.queries.items():
            neighbour = states[name][:, None]  # One attention head.
            attended = functional.scaled_dot_product_attention(
                query(own)[:, None], neighbour, neighbour, attn_mask=mask[:, None, None, :]
            )
            mixed = mixed + self.from_attended[name](attended[:, 0])
        return torch.sigmoid(mixed)


BRIDGES: dict[str, type[nn.Module] | None] = {
    "gbm": GatedBridge,
    "gbm_residual": ResidualGatedBridge,
    "none": None,
    "cross_stitch": CrossStitchBridge,
    "attention": AttentionBridge,
    "gate": VanillaGateBridge,
}
