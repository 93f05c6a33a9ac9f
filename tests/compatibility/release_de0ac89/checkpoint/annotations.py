"""What the task kinds exchange with the rest: a task's settings, gold marks and predictions."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

Range = tuple[int, int]

RESERVED_NAMES = ("text", "text_pair", "start", "end", "label", "score", "value", "meta", "words", "annotated")


@dataclass(frozen=True, kw_only=True)
class TaskConfig:
    """One task of a model. docs/recipes.md describes each setting."""

    name: str
    kind: str
    labels: tuple[str, ...] = ()
    neighbours: tuple[str, ...] | None = None  # None, for every other task, is resolved by the model's config.
    weight: float = 1.0
    of: str | None = None
    to: str | None = None
    background: str | None = None
    ignore: tuple[str, ...] = ()
    pooling: str = "mean"
    pair: bool | str = False  # True is the joint reading.
    value_range: tuple[float, float] | None = None
    losses: tuple[str, ...] = ()
    both_orders: bool = False
    all_words: bool = False
    joint_threshold: float | None = None
    strongest_only: bool = False
    tune_threshold: bool = False

    def __post_init__(self) -> None:
        for name in ("labels", "neighbours", "ignore", "value_range", "losses"):  # JSON gives lists.
            if getattr(self, name) is not None:
                object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def parents(self) -> tuple[str, ...]:
        """The tasks whose spans this one describes."""
        return tuple(name for name in (self.of, self.to) if name is not None)


class Mark(Protocol):
    """An annotation, gold or predicted: a label for the text or for `span`, or a link from `span` to `target`."""

    @property
    def label(self) -> str | None: ...
    @property
    def span(self) -> Range | None: ...
    @property
    def target(self) -> Range | None: ...


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str | None = None
    span: Range | None = None
    target: Range | None = None
    score: float = 1.0


class Text(Protocol):
    """What the model reads of an example. Marks are targets in training, and given spans in prediction."""

    @property
    def text(self) -> str: ...
    @property
    def text_pair(self) -> str | None: ...
    @property
    def words(self) -> Sequence[Range] | None: ...
    @property
    def marks(self) -> Mapping[str, Sequence[Mark]]: ...
    @property
    def annotated(self) -> Mapping[str, Sequence[Range]]: ...


@dataclass(frozen=True)
class Query:
    """A text to analyse, with any spans that the caller supplies."""

    text: str
    text_pair: str | None = None
    words: Sequence[Range] | None = None
    marks: Mapping[str, Sequence[Mark]] = field(default_factory=dict)
    annotated: Mapping[str, Sequence[Range]] = field(default_factory=dict)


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
