"""The heads that give logits for each token, or for every two."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Head(nn.Linear):
    """Equation 5. Row i of the weight belongs to the task's class i."""

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(states)


class LinkHead(nn.Module):
    """logit[i, j] = w . gelu(A H[i] + B H[j] + D[j - i]) + Q H[i] . K H[j] / sqrt(WIDTH), over tokens i and j."""

    WIDTH = 64
    FARTHEST = 16  # Greater distances, in tokens, share one embedding.

    def __init__(self, width: int) -> None:
        super().__init__()
        self.source = nn.Linear(width, self.WIDTH)
        self.target = nn.Linear(width, self.WIDTH, bias=False)
        self.distance = nn.Embedding(2 * self.FARTHEST + 1, self.WIDTH)
        self.output = nn.Linear(self.WIDTH, 1)
        self.query = nn.Linear(width, self.WIDTH)
        self.key = nn.Linear(width, self.WIDTH)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        position = torch.arange(states.shape[1], device=states.device)
        distance = (position[None, :] - position[:, None]).clamp(-self.FARTHEST, self.FARTHEST) + self.FARTHEST
        pairs = self.source(states)[:, :, None] + self.target(states)[:, None, :] + self.distance(distance)
        return self.output(functional.gelu(pairs))[..., 0] + self.query(states) @ self.key(states).mT / self.WIDTH**0.5
