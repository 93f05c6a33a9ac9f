"""A task's learnt weight in the loss (Kendall, Gal and Cipolla 2018)."""

import torch
from torch import Tensor, nn


class Uncertainty(nn.Module):
    """exp(-s) * loss + s, which is least where the weight exp(-s) is 1 / loss."""

    def __init__(self) -> None:
        super().__init__()
        self.log_variance = nn.Parameter(torch.zeros(1))

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.log_variance)

    @property
    def weight(self) -> float:
        return (-self.log_variance).exp().item()

    def forward(self, loss: Tensor) -> Tensor:
        return ((-self.log_variance).exp() * loss + self.log_variance)[0]
