"""The `links` kind: which spans of the task `to` belong to each span of the task `of`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import TYPE_CHECKING, Any

import numpy as np

from .annotations import Example, Mark, Range, Words
from .deferred import torch
from .encoding import EncodedText, Window
from .task import Decoding, Task, is_labelled, sigmoid
from .task_config import Shape, TaskConfig

if TYPE_CHECKING:
    from torch import Tensor, nn


class Links(Task):
    """Every pair of spans in a sentence is judged apart, so a span can have several links in either direction."""

    shape = Shape.LINKS
    settings = ("of", "to", "all_words", "joint_threshold", "strongest_only", "tune_threshold")
    required = ("of", "to")
    piece_dimensions = 2

    def fitted(self, seen: Sequence[Mark]) -> dict[str, Any]:
        return {}

    def head(self, width: int) -> nn.Module:
        from .token_heads import LinkHead

        return LinkHead(width)

    def targets(self, source: Example, encoded: EncodedText) -> list[Tensor]:
        of, to = self.config.parents
        links = {(mark.span, mark.target) for mark in source.marks[self.name]}
        annotated = set(encoded.words.inside(source.annotated.get(self.name)))
        starts = [mark for mark in source.marks.get(of, ()) if encoded.words.touched_by(mark.span).start in annotated]
        from_words = annotated.intersection(encoded.words.inside(source.annotated.get(of)))
        to_words = set(encoded.words.inside(source.annotated.get(to)))
        targets = []
        for window, pairs in _pairs(starts, source.marks.get(to, ()), encoded):
            target = torch.full((len(window.input_ids),) * 2, torch.nan)
            if self.config.all_words and pairs:
                sources, sinks = _pieces(window, from_words.intersection(window.owned)), _pieces(window, to_words)
                for _, _, (rows, columns) in pairs:
                    target[rows, sinks] = target[sources[:, None], columns] = 0
            # Links go last, and so win where spans overlap.
            for start, end, cells in sorted(pairs, key=lambda pair: (pair[0].span, pair[1].span) in links):
                target[cells] = float((start.span, end.span) in links)
            targets.append(target)
        return targets

    def taught_targets(self, source: Example, encoded: EncodedText, teacher: Decoding) -> list[Tensor]:
        scores = {(link.span, link.target): link.score for link in self._candidates(teacher)}
        starts, ends = (source.marks.get(parent, ()) for parent in self.config.parents)
        targets = []
        for window, pairs in _pairs(starts, ends, encoded):
            target = torch.full((len(window.input_ids),) * 2, torch.nan)
            for start, end, cells in pairs:
                target[cells] = scores.get((start.span, end.span), torch.nan)
            targets.append(target)
        return targets

    def softened(self, target: Tensor, taught: Tensor, share: float) -> Tensor:
        """The teacher judges only pairs of spans, so the other cells of `all_words` keep their gold."""
        return torch.where(is_labelled(taught), target.lerp(taught, share), target)

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = is_labelled(targets)
        return torch.nn.functional.binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")

    def needs(self, others: Sequence[TaskConfig]) -> tuple[str, ...]:
        ends = self.config.parents
        labelling = (other.name for other in others if other.shape is Shape.SPAN_LABEL and other.of in ends)
        return (*ends, *(labelling if self.config.joint_threshold is not None else ()))

    def decode(self, decoding: Decoding) -> list[Mark]:
        links, least = list(self._candidates(decoding)), self.config.joint_threshold
        if self.config.strongest_only:
            links = _strongest(links)
        if least is not None:
            sure: dict[Range | None, float] = defaultdict(lambda: 1.0)
            for found in chain.from_iterable(decoding.found.values()):
                sure[found.span] *= found.score
            links = [replace(link, score=link.score * sure[link.span] * sure[link.target]) for link in links]
        least = next(each for each in (decoding.threshold, least, 0.5) if each is not None)
        return [link for link in links if link.score >= least]

    def _candidates(self, decoding: Decoding) -> Iterator[Mark]:
        starts, ends = (decoding.found[parent] for parent in self.config.parents)
        for (_, pairs), logits in zip(_pairs(starts, ends, decoding.encoded), decoding.logits, strict=True):
            for start, end, cells in pairs:
                yield Mark(span=start.span, target=end.span, score=sigmoid(logits[cells].mean()).item())


def _strongest(links: Sequence[Mark]) -> list[Mark]:
    """Those that are the likeliest link of at least one of their two spans."""
    from_span: dict[Range | None, float] = {}
    to_span: dict[Range | None, float] = {}
    for link in sorted(links, key=lambda link: link.score):
        from_span[link.span] = to_span[link.target] = link.score
    return [link for link in links if link.score in (from_span[link.span], to_span[link.target])]


def _pairs(
    starts: Sequence[Mark], ends: Sequence[Mark], encoded: EncodedText
) -> Iterator[tuple[Window, list[tuple[Mark, Mark, tuple[np.ndarray, np.ndarray]]]]]:
    """Each window and the pairs of spans that it judges, with the cells of their words' first pieces."""
    starts_at, ends_at = _by_first_word(starts, encoded.words), _by_first_word(ends, encoded.words)
    for window in encoded.windows["words"]:
        rows, columns = (
            [
                (mark, np.array([window.piece_of(word) for word in span if word in window.words]))
                for first in among
                for mark, span in marks_at.get(first, ())
            ]
            for marks_at, among in ((starts_at, window.owned), (ends_at, window.words))
        )
        yield window, [(a, b, (row[:, None], column)) for (a, row), (b, column) in product(rows, columns) if a is not b]


def _pieces(window: Window, words: set[int]) -> np.ndarray:
    return np.array([window.piece_of(word) for word in window.words if word in words], dtype=np.int64)


def _by_first_word(marks: Sequence[Mark], words: Words) -> dict[int, list[tuple[Mark, range]]]:
    found = defaultdict(list)
    for mark in marks:
        if span := words.touched_by(mark.span):
            found[span.start].append((mark, span))
    return found
