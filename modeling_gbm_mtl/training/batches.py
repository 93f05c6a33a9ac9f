"""Encoded rows to padded batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

UNLABELLED = -100  # Float targets use NaN.


@dataclass(frozen=True)
class Target:
    values: Tensor
    count: int  # Of its labelled entries.
    piece_dimensions: int  # How many of its first dimensions run over the row's pieces, and so grow with padding.


@dataclass(frozen=True)
class TrainingRow:
    input_ids: Sequence[int]
    token_type_ids: Sequence[int]
    targets: Mapping[str, Target]  # Only of the tasks that the row has labels for.


@dataclass(frozen=True)
class Collator:
    """Pads one process's share of a batch. Every process sees the whole batch, and so the same source and tasks."""

    pad_id: int
    rank: int = 0
    world_size: int = 1

    def __call__(self, rows: Sequence[TrainingRow]) -> dict[str, Any]:
        # A process that a short batch leaves without a row still has to take part in the step.
        share = rows[self.rank :: self.world_size] or [TrainingRow(rows[0].input_ids, rows[0].token_type_ids, {})]
        length = max(len(row.input_ids) for row in share)
        labels, label_counts = {}, {}
        for task in dict.fromkeys(task for row in rows for task in row.targets):
            known = [row.targets[task] for row in rows if task in row.targets]
            label_counts[task] = sum(target.count for target in known) / self.world_size
            labels[task] = _padded([row.targets.get(task) for row in share], known=known, length=length)

        def stacked(sequences: Sequence[Sequence[int]], padding: int) -> Tensor:
            return torch.tensor([[*ids, *[padding] * (length - len(ids))] for ids in sequences])

        return {
            "input_ids": stacked([row.input_ids for row in share], self.pad_id),
            "attention_mask": stacked([[1] * len(row.input_ids) for row in share], 0),
            "token_type_ids": stacked([row.token_type_ids for row in share], 0),
            "labels": labels,
            "label_counts": label_counts,
        }


def _padded(targets: Sequence[Target | None], *, known: Sequence[Target], length: int) -> Tensor:
    like, largest = known[0], [max(sizes) for sizes in zip(*(each.values.shape for each in known), strict=True)]
    shape = [*[length] * like.piece_dimensions, *largest[like.piece_dimensions :]]
    padding = torch.nan if like.values.is_floating_point() else UNLABELLED
    batch = like.values.new_full((len(targets), *shape), padding)
    for row, target in enumerate(targets):
        if target is not None:
            batch[row][tuple(slice(size) for size in target.values.shape)] = target.values
    return batch
