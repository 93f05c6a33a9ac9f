"""The `tuples` kind: whole opinions, whose aspect, opinion or both may be unstated. Spans may overlap."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import nan
from typing import TYPE_CHECKING, Any

from .agreement import contradicts, statement_task, statements_at
from .annotations import Example, Mark, Range
from .deferred import torch
from .encoding import EncodedText, Window
from .task import Decoding, Task
from .task_config import Shape, TaskConfig
from .tuple_decoding import Candidates, candidates, sigmoid, tokens_of, tuples
from .tuple_layout import Channel, Column

if TYPE_CHECKING:
    from torch import Tensor, nn

UNSTATED = (0, 0)
DEFAULT_THRESHOLD = 0.4


class Tuples(Task):
    shape = Shape.TUPLES
    settings = ("labels", "categories", "joint_threshold", "polarity_threshold", "tune_threshold", "category_apart")
    longest_window = 128  # Its head has a cell for every two tokens.

    @property
    def given_task(self) -> str:
        return "aspect"

    def needs(self, others: Sequence[TaskConfig]) -> tuple[str, ...]:
        return statement_task(others)

    def fitted(self, seen: Sequence[Mark]) -> dict[str, Any]:
        categories = sorted({mark.category.label for mark in seen if mark.category and mark.category.label})
        return super().fitted(seen) | {"categories": self.config.categories or tuple(categories)}

    def unknown_to(self, own: Sequence[Mark], seen: Sequence[Mark]) -> frozenset[str]:
        """Where no source labels opinions, every tuple is learnt as one whose opinion is unstated."""
        has_opinions = any(mark.target for mark in own)
        lacks = {
            "opinion": not has_opinions,
            "category": not any(mark.category for mark in own),
            "unstated aspect": all(mark.span for mark in own),
            "unstated opinion": all(m.target for m in own) if has_opinions else any(m.target for m in seen),
        }
        return frozenset(part for part, is_lacking in lacks.items() if is_lacking and own)

    def head(self, width: int) -> nn.Module:
        from .tuple_head import TupleHead

        return TupleHead(width, polarities=len(self.config.labels), categories=len(self.config.categories))

    def label_count(self, targets: Tensor) -> Tensor:
        """Each window counts once."""
        return (~targets[..., 0, Column.LENGTH].isnan()).sum()

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        from .tuple_head import summed_tuple_loss

        sizes = {"polarities": len(self.config.labels), "categories": len(self.config.categories)}
        return summed_tuple_loss(logits, targets, **sizes)

    def targets(self, source: Example, encoded: EncodedText) -> list[Tensor]:
        annotated = set(encoded.words.inside(source.annotated.get(self.name)))
        return [
            self._table(window, self._gold_rows(source, encoded, window) if annotated >= {*window.owned} else iter(()))
            for window in encoded.windows[self.view]
        ]

    def _gold_rows(self, source: Example, encoded: EncodedText, window: Window) -> Iterator[list[float]]:
        unknown, words = source.unknown.get(self.name, frozenset()), encoded.words
        pairs: dict[tuple[Range, Range], list[Mark]] = defaultdict(list)
        is_placed = True
        for mark in source.marks[self.name]:
            aspect, opinion = tokens_of(mark.span, window, words), tokens_of(mark.target, window, words)
            if mark.span is None and mark.target is None and len(encoded.sentences) > 1:
                is_placed &= mark.sentence is not None
                touched = words.touched_by(mark.sentence)
                if not (touched.start < window.words.stop and window.words.start < touched.stop):
                    continue
            if opinion is not None and (aspect is not None or mark.target):
                pairs[aspect or UNSTATED, opinion].append(mark)  # An aspect in another sentence is unstated here.
        aspects, opinions = (dict.fromkeys([UNSTATED, *(pair[part] for pair in pairs)]) for part in (0, 1))
        for aspect, opinion in product(aspects, opinions):
            marks = pairs.get((aspect, opinion), [])
            is_unknown = (
                (aspect == UNSTATED and "unstated aspect" in unknown)
                or (opinion == UNSTATED and "unstated opinion" in unknown)
                or (aspect == opinion == UNSTATED and not is_placed)
            )
            is_link = nan if is_unknown else float(bool(marks))
            yield [*aspect, *opinion, 1, nan if "opinion" in unknown else 1, is_link, *self._label_columns(marks)]

    def _label_columns(self, marks: Sequence[Mark]) -> list[float]:
        polarities = [sum(mark.label == label for mark in marks) / max(len(marks), 1) for label in self.config.labels]
        named = {mark.category.label for mark in marks if mark.category}.intersection(self.config.categories)
        return polarities + [float(name in named) if named else nan for name in self.config.categories]

    def _table(self, window: Window, rows: Iterator[list[float]]) -> Tensor:
        unlabelled = [[nan] * (Column.LABELS + len(self.config.labels) + len(self.config.categories))]
        return torch.tensor([[len(window.input_ids), 1.0, *row] for row in rows] or unlabelled)

    def taught_targets(self, source: Example, encoded: EncodedText, teacher: Decoding) -> list[Tensor]:
        tokens, width = teacher.logits[0].shape
        has_categories = width > tokens * (Channel.POLARITY + len(self.config.labels))
        reader = self if has_categories else Tuples(replace(self.config, categories=()))
        taught = {
            word: found
            for window, found in reader._candidates(replace(teacher, given=None))
            for word in (teacher.encoded.words.ranges[index] for index in window.owned)
        }
        return [
            self._table(window, self._taught_rows(taught.get(middle), encoded, window))
            for window in encoded.windows[self.view]
            for middle in [encoded.words.ranges[window.owned[len(window.owned) // 2]]]
        ]

    def _taught_rows(self, found: Candidates | None, encoded: EncodedText, window: Window) -> Iterator[list[float]]:
        if found is None:
            return
        aspects, opinions = (
            [(index, tokens) for index, span in enumerate(spans) if (tokens := tokens_of(span, window, encoded.words))]
            for spans in (found.aspects, found.opinions)
        )
        for (a, aspect), (o, opinion) in product(aspects, opinions):
            chances = [found.is_aspect[a].item(), found.is_opinion[o].item(), found.is_link[a, o].item()]
            categories = sigmoid(2 * (found.category_logits[0][a] + found.category_logits[1][o]))
            named = categories.tolist() or [nan] * len(self.config.categories)  # The teacher may have none.
            yield [*aspect, *opinion, *chances, *found.polarities[a, o].tolist(), *named]

    def softened(self, target: Tensor, taught: Tensor, share: float) -> Tensor:
        """The rows of both, each weighted by its share."""
        if not (self.label_count(target) and self.label_count(taught)):
            return target if share < 1 else taught
        table = torch.cat([target, taught])
        table[: len(target), Column.WEIGHT], table[len(target) :, Column.WEIGHT] = 1 - share, share
        return table[table[:, Column.WEIGHT] > 0]

    def _candidates(self, decoding: Decoding) -> Iterator[tuple[Window, Candidates]]:
        for window, logits in zip(decoding.encoded.windows[self.view], decoding.logits, strict=True):
            yield window, candidates(logits, window, decoding.encoded.words, self.config, decoding.given)

    def decode(self, decoding: Decoding) -> list[Mark]:
        words = decoding.encoded.words
        least = next(
            each for each in (decoding.threshold, self.config.joint_threshold, DEFAULT_THRESHOLD) if each is not None
        )
        sentences, sentence, marks = iter(decoding.encoded.sentences), range(0), []
        for window, found in self._candidates(decoding):
            if window.owned.start not in sentence:
                sentence = next(sentences)
            for mark in tuples(found, self.config):
                anchor = mark.target or mark.span
                is_sure = mark.score >= least and mark.label_score >= (self.config.polarity_threshold or 0)
                if is_sure and (words.touched_by(anchor) if anchor else sentence).start in window.owned:
                    marks.append(replace(mark, sentence=words.span(sentence[0], sentence[-1])))
        for statements in decoding.found.values():
            placed = ((mark, statements_at(mark.target or mark.span or mark.sentence, statements)) for mark in marks)
            is_given = decoding.given is not None
            marks = [mark for mark, around in placed if (around or is_given) and not contradicts(mark.label, around)]
        return sorted(marks, key=lambda mark: (mark.target or mark.span or mark.sentence, mark.span or ()))
