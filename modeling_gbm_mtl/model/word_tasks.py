"""The kinds that label words: `spans`, `tags` and `span_label`. A word's label sits on its first piece."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from .agreement import contradicts, detail_tasks, statement_task, statements_at
from .annotations import Example, Mark, Range, Words
from .deferred import torch
from .encoding import EncodedText
from .errors import UsageError
from .task import UNLABELLED, Decoding, Task, most_likely, softmax
from .task_config import Shape, TaskConfig

if TYPE_CHECKING:
    from torch import Tensor

OUTSIDE = 0  # Then B and I of each type in turn: B is odd, and its I follows it.


def bio_spans(classes: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first and last index of each span. A span starts at a B; an I that follows no B of its type is ignored."""
    for first, begin in enumerate(classes):
        if begin % 2 == 1:
            last = first
            while last + 1 < len(classes) and classes[last + 1] == begin + 1:
                last += 1
            yield first, last


def longest_first(marks: Sequence[Mark], words: Words) -> Iterator[tuple[Mark, range]]:
    """Marks with the whole words that they touch. Of those that share a word, only the longest is kept."""
    taken: set[int] = set()
    for mark in sorted(marks, key=lambda mark: -len(range(*mark.span or (0, 0)))):
        touched = words.touched_by(mark.span)
        if touched and taken.isdisjoint(touched):
            taken.update(touched)
            yield mark, touched


class WordTask(Task):
    piece_dimensions = 1

    @abstractmethod
    def word_classes(self, source: Example, words: Words) -> list[int]:
        """The class of each word."""

    def targets(self, source: Example, encoded: EncodedText) -> list[Tensor]:
        classes = self.word_classes(source, encoded.words)
        annotated = set(encoded.words.inside(source.annotated.get(self.name)))
        targets = []
        for window in encoded.windows[self.view]:
            target = [UNLABELLED] * len(window.input_ids)
            for word in annotated.intersection(window.owned):
                target[window.piece_of(word)] = classes[word]
            targets.append(torch.tensor(target))
        return targets

    def taught_targets(self, source: Example, encoded: EncodedText, teacher: Decoding) -> list[Tensor]:
        probabilities = torch.tensor(self.word_probabilities(teacher))
        targets = []
        for window in encoded.windows[self.view]:
            target = torch.full((len(window.input_ids), len(self.classes)), torch.nan)
            for word in window.owned:
                if same := teacher.encoded.words.touched_by(encoded.words.ranges[word]):
                    target[window.piece_of(word)] = probabilities[same.start]
            targets.append(target)
        return targets

    def class_of(self, label: str | None) -> int:
        return self.config.labels.index(label) if label in self.config.labels else UNLABELLED

    def word_probabilities(self, decoding: Decoding) -> list[list[float]]:
        """A word that no window owns has none."""
        probabilities: list[list[float]] = [[]] * len(decoding.encoded.words)
        for window, logits in zip(decoding.encoded.windows[self.view], decoding.logits, strict=True):
            pieces = softmax(logits).tolist()
            probabilities[window.owned.start : window.owned.stop] = (pieces[first] for first in window.owned_pieces)
        return probabilities


class Spans(WordTask):
    """BIO spans. Untyped spans have the task's name as their one label."""

    shape = Shape.SPANS
    settings = ("labels", "tune_threshold")

    @property
    def classes(self) -> list[str]:
        return ["O", *(f"{prefix}-{label}" for label in self.config.labels for prefix in "BI")]

    def needs(self, others: Sequence[TaskConfig]) -> tuple[str, ...]:
        return statement_task(others) if self.name in detail_tasks(others) else ()

    def fitted(self, seen: Sequence[Mark]) -> dict[str, Any]:
        return super().fitted(seen or [Mark()])

    def label_of(self, mark: Mark) -> str:
        return mark.label or self.name

    def word_classes(self, source: Example, words: Words) -> list[int]:
        classes = [OUTSIDE] * len(words)
        for mark, touched in longest_first(source.marks[self.name], words):
            type_index = self.class_of(self.label_of(mark))
            for word in touched:
                is_inside = word != touched.start
                classes[word] = UNLABELLED if type_index == UNLABELLED else 1 + 2 * type_index + is_inside
        return classes

    def decode(self, decoding: Decoding) -> list[Mark]:
        probabilities = self.word_probabilities(decoding)
        words = decoding.encoded.words
        if decoding.given is not None:
            return [self._typed(mark.span, probabilities, words) for mark in decoding.given]
        found = []
        for sentence in decoding.encoded.sentences:
            rows = probabilities[sentence.start : sentence.stop]
            classes = [most_likely(row) for row in rows]
            for first, last in bio_spans(classes):
                score = fmean(rows[word][classes[word]] for word in range(first, last + 1))
                if decoding.keeps(score):
                    span = words.span(sentence[first], sentence[last])
                    found.append(Mark(self.config.labels[classes[first] // 2], span, score=score))
        return found

    def _typed(self, span: Range | None, probabilities: Sequence[Sequence[float]], words: Words) -> Mark:
        """A given span, which is certain but for its type."""
        row = probabilities[words.touched_by(span).start]
        types = [begin + inside + 1e-12 for begin, inside in zip(row[1::2], row[2::2], strict=True)]
        best = most_likely(types)
        return Mark(self.config.labels[best], span, score=types[best] / sum(types))


class Tags(WordTask):
    """A label for each word. The `background` label is that of unmarked words, and is not reported."""

    shape = Shape.TAGS
    settings = ("labels", "background", "ignore", "tune_threshold")

    def check_settings(self) -> None:
        if self.config.tune_threshold and self.config.background is None:
            raise UsageError(
                f"Task '{self.name}' gives every word a label, so it has no threshold to tune. Give it a `background`."
            )

    def word_classes(self, source: Example, words: Words) -> list[int]:
        classes = [self.class_of(self.config.background)] * len(words)
        for mark, touched in longest_first(source.marks[self.name], words):
            classes[touched.start : touched.stop] = [self.class_of(self.label_of(mark))] * len(touched)
        return classes

    def label_of(self, mark: Mark) -> str:
        return mark.label or self.name

    def decode(self, decoding: Decoding) -> list[Mark]:
        labels = self.config.labels
        reported = [index for index, label in enumerate(labels) if label != self.config.background]
        found = []
        for span, row in zip(decoding.encoded.words.ranges, self.word_probabilities(decoding), strict=True):
            # With a threshold the background does not compete, so that 0 gives every word's probability.
            best = most_likely(row, None if decoding.threshold is None else reported)
            if best in reported and decoding.keeps(row[best]):
                found.append(Mark(labels[best], span, score=row[best]))
        return found


class SpanLabel(WordTask):
    """A label for each span of the task `of`: trained on the span's words, and read from its first."""

    shape = Shape.SPAN_LABEL
    settings = ("labels", "of", "background", "ignore")
    required = ("of",)

    def needs(self, others: Sequence[TaskConfig]) -> tuple[str, ...]:
        is_polarity = {"negative", "positive"} <= {*self.config.labels}
        return tuple(dict.fromkeys([*self.config.parents, *(statement_task(others) if is_polarity else ())]))

    def word_classes(self, source: Example, words: Words) -> list[int]:
        classes = [self.class_of(self.config.background)] * len(words)
        own = source.marks[self.name]
        for mark, touched in longest_first([*own, *source.marks.get(self.config.parents[0], ())], words):
            # A span without a label is not annotated, which is not the same as background.
            classes[touched.start : touched.stop] = [self.class_of(mark.label if mark in own else None)] * len(touched)
        return classes

    @property
    def stock_classes(self) -> list[str]:
        return self.classes

    def decode(self, decoding: Decoding) -> list[Mark]:
        spans, *statements = decoding.found.values()
        probabilities = self.word_probabilities(decoding) if spans else []
        found = []
        for parent in spans:
            row = probabilities[decoding.encoded.words.touched_by(parent.span).start]
            around = statements_at(parent.span, statements[0]) if statements else ()
            agreeing = [index for index, label in enumerate(self.config.labels) if not contradicts(label, around)]
            best = most_likely(row, agreeing or None)
            found.append(Mark(self.config.labels[best], parent.span, score=row[best]))
        return found
