"""Encoded rows to batches: each step takes the next source's batch, and a batch holds rows of like length."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from math import ceil
from typing import Any

import torch
from torch import Tensor

UNLABELLED = -100  # Float targets use NaN.
_BATCHES_SORTED_TOGETHER = 50  # More would pad less, but put the same rows together in every epoch.


@dataclass(frozen=True)
class Target:
    values: Tensor
    count: int  # Of its labelled entries.
    per_piece: bool  # Whether its dimensions run over the row's pieces, and so grow with padding.


@dataclass(frozen=True)
class TrainingRow:
    input_ids: Sequence[int]
    token_type_ids: Sequence[int]
    targets: Mapping[str, Target]  # Only of the tasks that the row has labels for.


class RoundRobinSampler:
    """Batches of indices into the sources' rows laid end to end. The order depends on the seed and the epoch alone.

    An epoch is one pass over the largest source. The others cycle, and carry on in the next epoch where they stopped.
    """

    def __init__(self, lengths: Sequence[Sequence[int]], *, rows_per_batch: int, seed: int, by_length: bool) -> None:
        self.lengths, self.rows_per_batch, self.seed, self.by_length = lengths, rows_per_batch, seed, by_length
        self.epoch = 0
        self._rounds = max(map(self._batches_per_pass, range(len(lengths))))

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self._rounds * len(self.lengths)

    def __iter__(self) -> Iterator[list[int]]:
        for one_of_each in zip(*map(self._epoch_of, range(len(self.lengths))), strict=True):
            yield from one_of_each

    def _batches_per_pass(self, source: int) -> int:
        return ceil(len(self.lengths[source]) / self.rows_per_batch)

    def _epoch_of(self, source: int) -> Iterator[list[int]]:
        first_pass, done = divmod(self.epoch * self._rounds, self._batches_per_pass(source))
        batches = (batch for number in count(first_pass) for batch in self._one_pass(source, number))
        return islice(batches, done, done + self._rounds)

    def _one_pass(self, source: int, number: int) -> list[list[int]]:
        lengths, size = self.lengths[source], self.rows_per_batch
        rng = random.Random(f"{self.seed}/{source}/{number}")
        rows = rng.sample(range(len(lengths)), len(lengths))
        if self.by_length:
            group = size * _BATCHES_SORTED_TOGETHER
            for start in range(0, len(rows), group):
                rows[start : start + group] = sorted(rows[start : start + group], key=lengths.__getitem__)
        offset = sum(map(len, self.lengths[:source]))
        batches = [[offset + row for row in rows[start : start + size]] for start in range(0, len(rows), size)]
        return rng.sample(batches, len(batches))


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
            labels[task] = _padded([row.targets.get(task) for row in share], like=known[0], length=length)

        def stacked(sequences: Sequence[Sequence[int]], padding: int) -> Tensor:
            return torch.tensor([[*ids, *[padding] * (length - len(ids))] for ids in sequences])

        return {
            "input_ids": stacked([row.input_ids for row in share], self.pad_id),
            "attention_mask": stacked([[1] * len(row.input_ids) for row in share], 0),
            "token_type_ids": stacked([row.token_type_ids for row in share], 0),
            "labels": labels,
            "label_counts": label_counts,
        }


def _padded(targets: Sequence[Target | None], *, like: Target, length: int) -> Tensor:
    shape = [length] * like.values.dim() if like.per_piece else like.values.shape
    padding = torch.nan if like.values.is_floating_point() else UNLABELLED
    batch = like.values.new_full((len(targets), *shape), padding)
    for row, target in enumerate(targets):
        if target is not None:
            batch[row][tuple(slice(size) for size in target.values.shape)] = target.values
    return batch
