"""The one type that every reader produces, and what a reader is told about the tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Range = tuple[int, int]


@dataclass(frozen=True)
class Mark:
    """One annotation. Ranges count characters (code points) of the example's text, end excluded.

    spans       `span`, and `label` if the spans are typed
    tags        `label`, for every word in `span`; words without a mark have the task's background label
    span_label  `label`, for the other task's span at `span`; a span without a mark is not annotated
    links       from the span at `span` to the one at `target`; a `label` is scored instead of that span's own
    label       `label` alone; `labels` has any number of such marks, and `value` has its number as `label`
    """

    label: str | None = None
    span: Range | None = None
    target: Range | None = None


@dataclass
class Example:
    """A text and its annotations.

    A task that is absent from `marks` is not annotated; an empty list means there is nothing to find. `annotated`
    limits a task to some ranges (for links: to the spans that they start from). Given `words` keep a tokenisation, and
    make the text one sentence.
    """

    text: str
    marks: dict[str, list[Mark]] = field(default_factory=dict)
    annotated: dict[str, list[Range]] = field(default_factory=dict)
    words: list[Range] | None = None
    text_pair: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    place: str = ""  # Such as "reviews.csv, line 12".


@dataclass(frozen=True)
class Field:
    """A task as a reader sees it: its kind fixes the shape of its marks."""

    task: str
    kind: str
    of: str | None = None
    to: str | None = None
    background: str | None = None


def join_words(words: Sequence[str]) -> tuple[str, list[Range]]:
    """The words with a space between them, and where each one lies."""
    ranges, start = [], 0
    for word in words:
        ranges.append((start, start + len(word)))
        start += len(word) + 1
    return " ".join(words), ranges
