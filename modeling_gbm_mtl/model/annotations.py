"""A text and its marks: the one form in which readers, task kinds, scorers and writers exchange annotations."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

Range = tuple[int, int]


class Choice(NamedTuple):
    """A further label of a tuple. The label is None where none fits."""

    label: str | None
    score: float = 1.0


class Field(NamedTuple):
    """The part of a text that was written under one heading, such as a column's name or a survey's question."""

    name: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Mark:
    """One annotation, gold or predicted. Ranges count characters (code points) of the text, end excluded.

    LABEL, LABELS  `label` alone
    NUMBER         `value`; in gold, `label` is that number as its file wrote it
    SPANS          `span`, and `label` if the spans are typed
    TAGS           `label`, for every word in `span`; words without a mark have the task's background label
    SPAN_LABEL     `label`, for the other task's span at `span`; a span without a mark is not annotated
    LINKS          from the span at `span` to the one at `target`
    TUPLES         the aspect at `span` and the opinion at `target`, each None if unstated, and the polarity as `label`
    """

    label: str | None = None
    span: Range | None = None
    target: Range | None = None
    _: KW_ONLY
    score: float = 1.0
    value: float | None = None
    topic: Choice | None = None  # Of a statement or a tuple.
    label_score: float = 1.0  # This and the rest belong to tuples.
    category: Choice | None = None
    sentence: Range | None = None


@dataclass
class Example:
    """A text and its marks, which are targets in training, and given spans in prediction.

    A task that is absent from `marks` is not annotated; an empty list means there is nothing to find. `annotated`
    limits a task to some ranges (for links: to the spans that they start from). `unknown` has, by task, what the
    example's source never labels, such as the classes of another source. Given `words` keep a tokenisation, and make
    the text one sentence.
    """

    text: str
    marks: dict[str, list[Mark]] = field(default_factory=dict)
    annotated: dict[str, list[Range]] = field(default_factory=dict)
    words: list[Range] | None = None
    text_pair: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    place: str = ""  # Such as "reviews.csv, line 12".
    unknown: dict[str, frozenset[str]] = field(default_factory=dict)
    fields: Sequence[Field] = ()
    skipped: Sequence[Range] = ()  # Not to be read, such as a quoted reply. An empty one within ends a sentence.
    unknown_language: str | None = None  # The code of its language, if it has no marks because the model lacks that.

    def unmarked(self) -> "Example":
        """What a model may see of it when it is scored."""
        return Example(self.text, words=self.words, text_pair=self.text_pair, fields=self.fields, skipped=self.skipped)


class Words:
    """The words of a text in order, which turns ranges of characters into ranges of words and back."""

    def __init__(self, ranges: Sequence[Range]) -> None:
        self.ranges = ranges
        self._starts = [start for start, _ in ranges]
        self._ends = [end for _, end in ranges]

    def __len__(self) -> int:
        return len(self.ranges)

    def touched_by(self, span: Range | None) -> range:
        """The indices of the words that share a character with `span`."""
        if span is None:
            return range(0)
        return range(bisect_right(self._ends, span[0]), bisect_left(self._starts, span[1]))

    def inside(self, spans: Sequence[Range] | None) -> Sequence[int]:
        """The indices of the words that any of `spans` touches; every word for None."""
        if spans is None:
            return range(len(self))
        return sorted({index for span in spans for index in self.touched_by(span)})

    def span(self, first: int, last: int) -> Range:
        return self._starts[first], self._ends[last]


def join_fields(texts: Mapping[str, str]) -> tuple[str, list[Field]]:
    """The texts, which are keyed by heading, with a blank line between them. Empty ones are left out."""
    written = {name: text for name, text in texts.items() if text.strip()}
    fields, start = [], 0
    for name, text in written.items():
        fields.append(Field(name, start, start + len(text)))
        start += len(text) + 2
    return "\n\n".join(written.values()), fields


def join_words(words: Sequence[str]) -> tuple[str, list[Range]]:
    """The words with a space between them, and where each one lies."""
    ranges, start = [], 0
    for word in words:
        ranges.append((start, start + len(word)))
        start += len(word) + 1
    return " ".join(words), ranges
