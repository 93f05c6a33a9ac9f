"""Logits and targets as the stock Trainer gives them to `compute_metrics`: arrays with a row for each example."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..model.annotations import Example
from ..model.prediction import Predictor, predicted_chunks
from ..model.task import UNLABELLED, Decoding, Task
from ..model.task_config import TEXT_SHAPES


def logits_and_targets(
    predictor: Predictor, examples: Sequence[Example], batch_size: int
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """By task. Links and tuples have a cell for every two tokens of a sentence, which no such row can hold."""
    tasks = [task for task in predictor.tasks.values() if task.shape in TEXT_SHAPES or task.piece_dimensions == 1]
    rows: dict[str, list[tuple[Tensor, Tensor]]] = {task.name: [] for task in tasks}
    queries = (example.unmarked() for example in examples)
    chunks = predicted_chunks(predictor, queries, tasks=list(rows), batch_size=batch_size, keep_logits=True)
    for example, analysis in zip(examples, (analysis for chunk in chunks for analysis in chunk), strict=True):
        for task in tasks:
            row = _text_row if task.shape in TEXT_SHAPES else _token_row
            rows[task.name].append(row(task, example, analysis.decodings[task.name]))
    logits = {name: _stacked([row[0] for row in own]) for name, own in rows.items()}
    return logits, {name: _stacked([row[1] for row in own]) for name, own in rows.items()}


def _text_row(task: Any, example: Example, decoding: Decoding) -> tuple[Tensor, Tensor]:
    logits = np.mean(decoding.logits, 0) if decoding.logits else np.zeros(len(task.classes), np.float32)
    unknown = example.unknown.get(task.name, ()) if task.name in example.marks else task.classes
    return torch.tensor(logits), task.target(example.marks.get(task.name, []), unknown)


def _token_row(task: Task, example: Example, decoding: Decoding) -> tuple[Tensor, Tensor]:
    """The text's windows, one after the other."""
    windows = decoding.encoded.windows[task.view]
    parts = [torch.tensor(each[: len(window.input_ids)]) for each, window in zip(decoding.logits, windows, strict=True)]
    logits = torch.cat(parts) if parts else torch.zeros(0, len(task.classes))
    if parts and task.name in example.marks:
        return logits, torch.cat(task.targets(example, decoding.encoded))
    return logits, torch.full((len(logits),), UNLABELLED)


def _stacked(rows: list[Tensor]) -> Tensor:
    return pad_sequence(rows, batch_first=True, padding_value=UNLABELLED) if rows[0].dim() else torch.stack(rows)


def by_task(values: Mapping[str, Tensor], tasks: Mapping[str, Task]) -> Any:
    """A model with one task has a plain tensor, as a stock model does."""
    return next(iter(values.values())) if len(tasks) == len(values) == 1 else values
