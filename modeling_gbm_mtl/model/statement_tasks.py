"""The `statements` kind: sentences, clauses and list items, each judged in the light of the text around it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from .annotations import Mark
from .encoding import EncodedText
from .task import Decoding, softmax
from .word_tasks import Spans

_DEFAULT_THRESHOLD = 0.4
_SURE_START = 0.5  # From this chance that a statement starts at a word, it stands apart from one of its own label.
_POSSIBLE_START = 0.15
_PAUSES = frozenset(",;:，、；：،؛-–—/")


class Statements(Spans):
    """Trained like BIO spans, but decoded a clause at a time, so that doubt about its edges loses no statement."""

    @property
    def view(self) -> str:
        return "passage"

    def decode(self, decoding: Decoding) -> list[Mark]:
        encoded = decoding.encoded
        if decoding.given is not None or not encoded.sentences:
            return super().decode(decoding)
        classes = np.concatenate(
            [
                softmax(logits[list(window.owned_pieces)])
                for window, logits in zip(encoded.windows[self.view], decoding.logits, strict=True)
            ]
        )
        labels, starts = classes[:, 1::2] + classes[:, 2::2], classes[:, 1::2].sum(1)
        least = _DEFAULT_THRESHOLD if decoding.threshold is None else decoding.threshold
        return [
            Mark(self.config.labels[label], encoded.words.span(words[0], words[-1]), score=score)
            for sentence in encoded.sentences
            for words, label in _statements(list(_clauses(sentence, starts, encoded)), labels, starts, least)
            for score in [min(1.0, labels[words.start : words.stop, label].mean().item())]
        ]


def _clauses(sentence: range, starts: np.ndarray, encoded: EncodedText) -> Iterator[range]:
    """The sentence, cut after each pause and wherever a statement may start. Punctuation is no clause of its own."""
    words = [encoded.text[start:end] for start, end in encoded.words.ranges[sentence.start : sentence.stop]]
    is_content = [word.isalnum() or any(map(str.isalnum, word)) for word in words]
    chances = starts[sentence.start : sentence.stop]
    is_peak = ((chances >= _POSSIBLE_START) & (chances >= np.append(chances[1:], 0))).tolist()
    cuts, has_content = [sentence.start], False
    for place, word in enumerate(sentence[1:], start=1):
        has_content |= is_content[place - 1]
        may_start = is_peak[place] and (word - 1 != cuts[-1] or chances[place] >= _SURE_START)
        if (may_start or words[place - 1] in _PAUSES) and has_content and is_content[place]:
            cuts.append(word)
            has_content = False
    return (range(*edges) for edges in pairwise([*cuts, sentence.stop]))


def _statements(
    clauses: Sequence[range], labels: np.ndarray, starts: np.ndarray, least: float
) -> list[tuple[range, int]]:
    """Each clause takes its likeliest label, and joins the clause before it if it goes on with the same statement."""
    found: list[tuple[range, int]] = []
    for clause in clauses:
        chances = labels[clause.start : clause.stop].mean(0)
        label = int(chances.argmax())
        if chances[label] < least:
            continue
        goes_on = found and (found[-1][0].stop, found[-1][1]) == (clause.start, label)
        if goes_on and starts[clause.start] < _SURE_START * chances.sum():
            found[-1] = range(found[-1][0].start, clause.stop), label
        else:
            found.append((clause, label))
    return found
