"""The heads of the kinds that judge a whole text or a pair. Each embeds a text, and gives (texts, classes)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from .pairs import Cosine, combined
from .task import Head

TEXT_POOLINGS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mean": lambda states, mask: (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True),
    "first": lambda states, mask: states[:, 0],
}


class TextHead(Head):
    """centre + unit * Linear(pooled states)."""

    def __init__(self, width: int, classes: int, *, pooling: str, centre: float = 0.0, unit: float = 1.0) -> None:
        super().__init__(width, classes)
        self.pooling, self.centre, self.unit = pooling, centre, unit

    def embed(self, states: Tensor, mask: Tensor) -> Tensor:
        return TEXT_POOLINGS[self.pooling](states, mask)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        return self.scaled(self.embed(states, mask))

    def scaled(self, features: Tensor) -> Tensor:
        return self.centre + self.unit * nn.Linear.forward(self, features).float()


class CombinedHead(TextHead):
    """As `TextHead`, over the combined embeddings of two texts."""

    def __init__(self, width: int, classes: int, *, pooling: str, centre: float = 0.0, unit: float = 1.0) -> None:
        super().__init__(4 * width, classes, pooling=pooling, centre=centre, unit=unit)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:  # type: ignore[override]
        return self.scaled(combined(first, second))


class CosineHead(nn.Module):
    """The cosine of two projected embeddings, as the logits of two classes: unlike, then alike."""

    STEEPNESS = 10.0

    def __init__(self, width: int, *, pooling: str) -> None:
        super().__init__()
        self.pooling = pooling
        self.projection = nn.Linear(width, width, bias=False)
        self.cosine = Cosine()

    def embed(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.projection(TEXT_POOLINGS[self.pooling](states, mask)).float()

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        alike = self.STEEPNESS * (self.cosine(first, second) - 0.5)
        return torch.cat([-alike, alike], dim=-1) / 2


class CosineValueHead(CosineHead):
    """Cosines from 0 to 1 span the range. Many unrelated texts can all be at right angles, but not all opposite."""

    def __init__(self, width: int, *, pooling: str, low: float, high: float) -> None:
        super().__init__(width, pooling=pooling)
        self.low, self.high = low, high

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        share = self.cosine(first, second)
        # Clipping in training would leave the pairs beyond either end without a gradient.
        return self.low + (self.high - self.low) * (share if self.training else share.clamp(0, 1))
