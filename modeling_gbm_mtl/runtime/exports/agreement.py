"""How far an export's findings are those of its checkpoint."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import Analysis, Predictor, RunBatch
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

LEAST_FINDINGS = 50  # Among fewer, chance decides whether one that is near its threshold changes.
_SAME_NUMBER = 0.02  # As a share of the task's range.


@dataclass(frozen=True)
class Agreement:
    """Of one task."""

    findings: int  # The checkpoint's.
    f1: float  # Of the export's findings against those.
    logit_error: float  # As a share of the logits' size.

    @property
    def has_enough_findings(self) -> bool:
        return self.findings >= LEAST_FINDINGS


def agreements(
    config: Any, tokenizer: Any, original: RunBatch, exported: RunBatch, texts: Sequence[Example]
) -> dict[str, Agreement]:
    """By task. The last text runs alone, and the others in batches of other sizes and lengths than were traced."""

    def analysed(run: RunBatch) -> list[Analysis]:
        predictor = Predictor(config, tokenizer, run)
        return predictor(texts[:-1], keep_logits=True) + predictor(texts[-1:], batch_size=1, keep_logits=True)

    pairs = list(zip(analysed(original), analysed(exported), strict=True))
    return {task.name: _agreement(task, pairs) for task in config.task_configs}


def _agreement(task: TaskConfig, pairs: Sequence[tuple[Analysis, Analysis]]) -> Agreement:
    counts, squares = np.zeros(3, dtype=int), np.zeros(2)
    for pair in pairs:
        expected, found = (_findings(task, each) for each in pair)
        low, high = task.value_range or (0, 1)
        same = sum(key in found and abs(found[key] - x) <= _SAME_NUMBER * (high - low) for key, x in expected.items())
        counts += len(expected), len(found), same
        for exact, rough in zip(*(each.decodings[task.name].logits for each in pair), strict=True):
            squares += np.square(rough - exact).sum(), np.square(exact).sum()
    expected_count, found_count, same = counts.tolist()
    f1 = 2 * same / (expected_count + found_count) if expected_count + found_count else 1.0
    return Agreement(expected_count, f1, float(np.sqrt(squares[0] / max(squares[1], 1e-12))))


def _findings(task: TaskConfig, analysis: Analysis) -> Mapping[Hashable, float]:
    """Each with its number, or with 0 if it has none."""
    marks = analysis.marks[task.name]
    if task.shape is Shape.NUMBER:
        return {index: mark.value or 0 for index, mark in enumerate(marks)}
    return {(m.label, m.span, m.target, m.sentence, m.category and m.category.label): 0 for m in marks}
