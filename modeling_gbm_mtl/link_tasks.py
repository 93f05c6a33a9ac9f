"""The `links` kind: which spans of the task `to` belong to each span of the task `of`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .annotations import Mark, Prediction, Text, Words
from .encoding import EncodedText, Window
from .task import Decoding, Result, Task, is_labelled, quoted


class LinkHead(nn.Module):
    """logit[i, j] = w . gelu(A H[i] + B H[j] + D[j - i]) + Q H[i] . K H[j] / sqrt(WIDTH), over pieces i and j."""

    WIDTH = 64
    FARTHEST = 16  # Greater distances, in pieces, share one embedding.

    def __init__(self, width: int) -> None:
        super().__init__()
        self.source = nn.Linear(width, self.WIDTH)
        self.target = nn.Linear(width, self.WIDTH, bias=False)
        self.distance = nn.Embedding(2 * self.FARTHEST + 1, self.WIDTH)
        self.output = nn.Linear(self.WIDTH, 1)
        self.query = nn.Linear(width, self.WIDTH)
        self.key = nn.Linear(width, self.WIDTH)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        position = torch.arange(states.shape[1], device=states.device)
        distance = (position[None, :] - position[:, None]).clamp(-self.FARTHEST, self.FARTHEST) + self.FARTHEST
        pairs = self.source(states)[:, :, None] + self.target(states)[:, None, :] + self.distance(distance)
        return self.output(functional.gelu(pairs))[..., 0] + self.query(states) @ self.key(states).mT / self.WIDTH**0.5


class Links(Task):
    """Every pair of spans in a sentence is judged apart, so a span can have several links in either direction."""

    settings = ("of", "to")
    required = ("of", "to")

    def fitted(self, seen: Sequence[str | None]) -> dict[str, Any]:
        return {}

    def head(self, width: int) -> nn.Module:
        return LinkHead(width)

    def targets(self, source: Text, encoded: EncodedText) -> list[Tensor]:
        of, to = self.config.parents
        links = {(mark.span, mark.target) for mark in source.marks[self.name]}
        annotated = set(encoded.words.inside(source.annotated.get(self.name)))
        starts = [mark for mark in source.marks.get(of, ()) if encoded.words.touched_by(mark.span).start in annotated]
        targets = []
        for window in encoded.windows[self.view]:
            target = torch.full((len(window.input_ids),) * 2, torch.nan)
            pairs = self._pairs(starts, source.marks.get(to, ()), window, encoded.words)
            # Links go last, and so win where spans overlap.
            for start, end, cells in sorted(pairs, key=lambda pair: (pair[0].span, pair[1].span) in links):
                target[cells] = float((start.span, end.span) in links)
            targets.append(target)
        return targets

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = is_labelled(targets)
        return functional.binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")

    def decode(self, decoding: Decoding) -> list[Prediction]:
        starts, ends = (decoding.found[parent] for parent in self.config.parents)
        threshold = 0.5 if decoding.threshold is None else decoding.threshold
        found = []
        for window, logits in zip(decoding.encoded.windows[self.view], decoding.logits, strict=True):
            for start, end, cells in self._pairs(starts, ends, window, decoding.encoded.words):
                score = logits[cells].mean().sigmoid().item()
                if score >= threshold:
                    found.append(Prediction(span=start.span, target=end.span, score=score))
        return found

    def write(self, result: Result, predictions: Sequence[Prediction]) -> None:
        linked = defaultdict(list)
        for link in predictions:
            linked[link.span].append(quoted(result["text"], link.target) | {"score": link.score})
        for parent in result[self.config.parents[0]]:
            parent[self.name] = linked[parent["start"], parent["end"]]

    def _pairs(
        self, starts: Sequence[Mark], ends: Sequence[Mark], window: Window, words: Words
    ) -> Iterator[tuple[Mark, Mark, tuple[Tensor, Tensor]]]:
        """The pairs of spans that this window judges, each with the cells of its words' first pieces."""

        def located(marks: Sequence[Mark], among: range) -> list[tuple[Mark, Tensor]]:
            touched = ((mark, words.touched_by(mark.span)) for mark in marks)
            return [
                (mark, torch.tensor([window.piece_of(word) for word in span if word in window.words]))
                for mark, span in touched
                if span and span.start in among
            ]

        for (start, rows), (end, columns) in product(located(starts, window.owned), located(ends, window.words)):
            if start is not end:
                yield start, end, (rows[:, None], columns)
