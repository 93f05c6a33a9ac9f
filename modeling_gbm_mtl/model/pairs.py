"""Pairs whose two texts are read apart: the split, and the losses on two embeddings."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from .deferred import torch

if TYPE_CHECKING:
    from torch import Tensor

READ_APART = ("combined", "cosine")
PAIR_READINGS = ("joint", *READ_APART)
RANKING_SCALE = 20.0

Sides: TypeAlias = "tuple[Tensor, Tensor]"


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


def cosine_embedding_loss(first: Tensor, second: Tensor, alike: Tensor) -> Tensor:
    """The sum of 1 - cosine over the pairs that are alike, and of any positive cosine over the others."""
    return torch.nn.functional.cosine_embedding_loss(first, second, torch.where(alike, 1, -1), reduction="sum")


def ranking_loss(first: Tensor, second: Tensor, alike: Tensor) -> Tensor:
    """Multiple-negatives ranking: the first text of a pair that is alike picks its own among the second texts."""
    cosines = torch.nn.functional.normalize(first[alike]) @ torch.nn.functional.normalize(second).T
    return torch.nn.functional.cross_entropy(RANKING_SCALE * cosines, alike.nonzero()[:, 0], reduction="sum")


EMBEDDING_LOSSES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "cosine_embedding": cosine_embedding_loss,
    "ranking": ranking_loss,
}
