"""The word-level scores as `evaluate` metrics. They take a list of tags for each sentence, and work offline."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, ClassVar

import datasets
import evaluate

from ..model.annotations import Range
from ..model.word_tasks import OUTSIDE, bio_spans
from . import metrics
from .outcomes import Key, Outcome, paired

Sentences = Sequence[Sequence[str]]


class _TagMetric(evaluate.Metric):
    description: ClassVar[str]

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        features = datasets.Features({"predictions": tags, "references": tags})
        return evaluate.MetricInfo(description=self.description, citation="", features=features)


class SpanF1(_TagMetric):
    description = "F1 of exact spans, from the tags O, B and I, or B-type and I-type. An I after no B is ignored."

    def _compute(self, predictions: Sentences, references: Sentences) -> dict[str, Any]:
        outcomes = [o for found, gold in _aligned(predictions, references) for o in paired(_spans(gold), _spans(found))]
        return metrics.micro(outcomes).scores()


class SpanLabelF1(_TagMetric):
    description = (
        "For tags such as B-positive, where a span has the label of its first word. f1 is the published ABSA-F1, "
        "span_f1 its AE-F1 and label_f1 its SC-F1. Gold spans with a label in `ignore` count for span_f1 alone."
    )

    def _compute(
        self, predictions: Sentences, references: Sentences, ignore: Collection[str] = ("conflict",)
    ) -> dict[str, Any]:
        outcomes = [
            outcome
            for found, gold in _aligned(predictions, references)
            for outcome in paired(_spans(gold, typed=False), _spans(found, typed=False))
        ]
        scored = [outcome for outcome in outcomes if outcome.gold not in ignore]
        found, every = metrics.matched(scored), metrics.micro(outcomes)
        return metrics.micro(scored).scores() | {
            "span_f1": metrics.Tally(len(metrics.matched(outcomes)), every.gold, every.predicted).f1,
            "label_f1": metrics.f1_of_macro_averages(found),
            "label_macro_f1": metrics.macro_f1(found),
        }


class TagF1(_TagMetric):
    description = "Accuracy over every word, and the F1 of the labels other than `background`."

    def _compute(self, predictions: Sentences, references: Sentences, background: str = "O") -> dict[str, Any]:
        pairs = _aligned(predictions, references)
        outcomes = [Outcome(g, p) for found, gold in pairs for g, p in zip(gold, found, strict=True)]
        return metrics.micro(outcomes, background).scores() | {"accuracy": metrics.accuracy(outcomes)}


def _aligned(predictions: Sentences, references: Sentences) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    for index, (found, gold) in enumerate(zip(predictions, references, strict=True)):
        if len(found) != len(gold):
            raise ValueError(f"Sentence {index}: expected {len(gold)} predicted tags, found {len(found)}.")
        yield found, gold


def _spans(tags: Sequence[str], *, typed: bool = True) -> list[tuple[Key, str]]:
    """Where spans are not `typed`, an I continues a B of any label."""
    if strange := [tag for tag in tags if tag.partition("-")[0] not in ("O", "B", "I")]:
        raise ValueError(f"Expected the tags O, B, I, B-label and I-label, found '{strange[0]}'.")
    labels = [tag[2:] for tag in tags]
    types = [labels.index(label) if typed else 0 for label in labels]
    classes = [
        OUTSIDE if tag[0] == "O" else 1 + 2 * each + (tag[0] == "I") for tag, each in zip(tags, types, strict=True)
    ]
    spans: Iterator[Range] = bio_spans(classes)
    return [((span, None), labels[span[0]] or "span") for span in spans]
