"""The heads of the kinds that judge a whole text or a pair. Each embeds a text, and gives (texts, classes)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from .token_heads import Head

Pooling = Callable[[Tensor, Tensor], Tensor]


def combined(first: Tensor, second: Tensor) -> Tensor:
    """[u; v; |u - v|; u * v]. A linear layer could not compare u and v without the last two."""
    return torch.cat([first, second, (first - second).abs(), first * second], dim=-1)


class Cosine(nn.Module):
    """gain * cosine(u, v) + shift, of shape (pairs, 1), which starts as the cosine itself."""

    def __init__(self) -> None:
        super().__init__()
        self.gain, self.shift = nn.Parameter(torch.empty(1)), nn.Parameter(torch.empty(1))

    def reset_parameters(self) -> None:
        nn.init.ones_(self.gain)
        nn.init.zeros_(self.shift)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return self.gain * functional.cosine_similarity(first, second, eps=1e-8)[:, None] + self.shift


class TextHead(Head):
    """centre + unit * Linear(pooled states)."""

    def __init__(self, width: int, classes: int, *, pooling: Pooling, centre: float = 0.0, unit: float = 1.0) -> None:
        super().__init__(width, classes)
        self.pooling, self.centre, self.unit = pooling, centre, unit

    def embed(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.pooling(states, mask)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        return self.scaled(self.embed(states, mask))

    def scaled(self, features: Tensor) -> Tensor:
        return self.centre + self.unit * nn.Linear.forward(self, features).float()


class CombinedHead(TextHead):
    """As `TextHead`, over the combined embeddings of two texts."""

    def __init__(self, width: int, classes: int, *, pooling: Pooling, centre: float = 0.0, unit: float = 1.0) -> None:
        super().__init__(4 * width, classes, pooling=pooling, centre=centre, unit=unit)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:  # type: ignore[override]
        return self.scaled(combined(first, second))


class CosineHead(nn.Module):
    """The cosine of two projected embeddings, as the logits of two classes: unlike, then alike."""

    STEEPNESS = 10.0

    def __init__(self, width: int, *, pooling: Pooling) -> None:
        super().__init__()
        self.pooling = pooling
        self.projection = nn.Linear(width, width, bias=False)
        self.cosine = Cosine()

    def embed(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.projection(self.pooling(states, mask)).float()

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        alike = self.STEEPNESS * (self.cosine(first, second) - 0.5)
        return torch.cat([-alike, alike], dim=-1) / 2


class CosineValueHead(CosineHead):
    """Cosines from 0 to 1 span the range. Many unrelated texts can all be at right angles, but not all opposite."""

    def __init__(self, width: int, *, pooling: Pooling, low: float, high: float) -> None:
        super().__init__(width, pooling=pooling)
        self.low, self.high = low, high

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        share = self.cosine(first, second)
        # Clipping in training would leave the pairs beyond either end without a gradient.
        return self.low + (self.high - self.low) * (share if self.training else share.clamp(0, 1))
