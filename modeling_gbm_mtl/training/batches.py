"""Encoded rows to padded batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..model.errors import UsageError
from ..model.task import UNLABELLED

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


@dataclass(frozen=True)
class Target:
    values: Tensor
    count: int  # Of its labelled entries.
    piece_dimensions: int  # How many of its first dimensions run over the row's pieces, and so grow with padding.


@dataclass(frozen=True)
class TrainingRow(Mapping[str, list[int]]):
    """As a mapping it is what a tokenizer gives, so a stock collator can pad it."""

    input_ids: Sequence[int]
    token_type_ids: Sequence[int]
    targets: Mapping[str, Target]  # Only of the tasks that the row has labels for.

    @property
    def attention_mask(self) -> Sequence[int]:
        return [1] * len(self.input_ids)

    def __getitem__(self, name: str) -> list[int]:
        if name not in _INPUTS:
            raise KeyError(name)
        return list(getattr(self, name))

    def __iter__(self) -> Iterator[str]:
        return iter(_INPUTS)

    def __len__(self) -> int:
        return len(_INPUTS)


@dataclass(frozen=True)
class GbmMtlCollator:
    """Pads one process's share of a batch. Every process sees the whole batch, and so the same source and tasks.

    `collate_inputs` pads the inputs in its place. The labels are padded to match, but for those that it gives by task.
    """

    pad_id: int
    rank: int = 0
    world_size: int = 1
    collate_inputs: Callable[[Sequence[TrainingRow]], Mapping[str, Any]] | None = None

    def __call__(self, rows: Sequence[TrainingRow]) -> dict[str, Any]:
        # A process that a short batch leaves without a row still has to take part in the step.
        share = rows[self.rank :: self.world_size] or [TrainingRow(rows[0].input_ids, rows[0].token_type_ids, {})]
        inputs = dict((self.collate_inputs or self._padded_inputs)(share))
        if not isinstance(inputs.get("labels", {}), Mapping) or not inputs["attention_mask"][:, 0].all():
            raise UsageError("A data_collator must pad on the right, and give labels as a dict by task or not at all.")
        labels, label_counts, length = {}, {}, inputs["input_ids"].shape[1]
        for task in dict.fromkeys(task for row in rows for task in row.targets):
            known = [row.targets[task] for row in rows if task in row.targets]
            label_counts[task] = sum(target.count for target in known) / self.world_size
            labels[task] = _padded([row.targets.get(task) for row in share], known=known, length=length)
        return inputs | {"labels": labels | dict(inputs.get("labels", {})), "label_counts": label_counts}

    def _padded_inputs(self, rows: Sequence[TrainingRow]) -> dict[str, Tensor]:
        length, paddings = max(len(row.input_ids) for row in rows), dict(zip(_INPUTS, (self.pad_id, 0, 0), strict=True))
        return {
            name: torch.tensor([row[name] + [padding] * (length - len(row.input_ids)) for row in rows])
            for name, padding in paddings.items()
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
