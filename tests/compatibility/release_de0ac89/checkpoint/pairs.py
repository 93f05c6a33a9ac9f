"""Pairs whose two texts are read apart: the split, the cosine head, and the losses on two embeddings."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization

READ_APART = ("combined", "cosine")
PAIR_READINGS = ("joint", *READ_APART)
RANKING_SCALE = 20.0

Sides = tuple[Tensor, Tensor]


def split_pair(input_ids: Tensor, mask: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Ids and masks of `[CLS] A [SEP]` and of `[CLS] B [SEP]`, from `[CLS] A [SEP] B [SEP]` padded on the right.

    Splitting here keeps the model's input what the tokenizer gives. A single text has an empty B.
    """
    position = torch.arange(input_ids.shape[1], device=input_ids.device)
    length = mask.sum(1, keepdim=True)
    is_separator = (input_ids == input_ids.gather(1, length - 1)) & mask
    first_end = is_separator.int().argmax(1, keepdim=True)
    between = is_separator.sum(1, keepdim=True) - 1  # RoBERTa has two.
    second = torch.where(position == 0, 0, position + first_end + between - 1)
    sides = [(input_ids, position <= first_end), (input_ids.gather(1, second.minimum(length - 1)), second < length)]
    if torch.compiler.is_compiling():  # A graph's shapes cannot depend on the ids.
        return sides
    return [(ids[:, kept.any(0)], kept[:, kept.any(0)]) for ids, kept in sides]


def combined(first: Tensor, second: Tensor) -> Tensor:
    """[u; v; |u - v|; u * v]. A linear layer could not compare u and v without the last two."""
    return torch.cat([first, second, (first - second).abs(), first * second], dim=-1)


class Cosine(nn.Module):
    """gain * cosine(u, v) + shift, of shape (pairs, 1), which starts as the cosine itself."""

    def __init__(self) -> None:
        super().__init__()
        self.gain, self.shift = nn.Parameter(torch.empty(1)), nn.Parameter(torch.empty(1))

    def reset_parameters(self) -> None:
        initialization.ones_(self.gain)
        initialization.zeros_(self.shift)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return self.gain * functional.cosine_similarity(first, second, eps=1e-8)[:, None] + self.shift


def cosine_embedding_loss(first: Tensor, second: Tensor, alike: Tensor) -> Tensor:
    """The sum of 1 - cosine over the pairs that are alike, and of any positive cosine over the others."""
    return functional.cosine_embedding_loss(first, second, torch.where(alike, 1, -1), reduction="sum")


def ranking_loss(first: Tensor, second: Tensor, alike: Tensor) -> Tensor:
    """Multiple-negatives ranking: the first text of a pair that is alike picks its own among the second texts."""
    cosines = functional.normalize(first[alike]) @ functional.normalize(second).T
    return functional.cross_entropy(RANKING_SCALE * cosines, alike.nonzero()[:, 0], reduction="sum")


EMBEDDING_LOSSES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "cosine_embedding": cosine_embedding_loss,
    "ranking": ranking_loss,
}
