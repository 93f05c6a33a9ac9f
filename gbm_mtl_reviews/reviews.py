"""The objects that pass between the product's steps. Ranges count characters of a review's text, end excluded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from modeling_gbm_mtl.model.annotations import Field, Mark, Range


class Label(StrEnum):
    COMPLAINT = "complaint"
    PRAISE = "praise"
    REQUEST = "request"


class Reason(StrEnum):
    """Why a row is not counted."""

    EMPTY = "empty"
    NO_ANSWER = "no_answer"  # Such as "N/A", or nothing but a quoted reply.
    REPEATED = "repeated"
    OTHER_LANGUAGE = "other_language"


@dataclass(frozen=True, slots=True)
class Opinion:
    aspect: Range | None
    words: Range | None
    polarity: str
    score: float = 1.0
    category: str | None = None


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence, clause or list item that complains, praises or requests."""

    label: Label
    span: Range
    score: float = 1.0
    opinions: tuple[Opinion, ...] = ()
    topic: str | None = None  # One that came with it: from saved results, a model's category, or a correction.


@dataclass(frozen=True, slots=True)
class Review:
    """One row of feedback. It has statements once a model has read it."""

    source: str  # The name of its file.
    row: int  # As a spreadsheet shows it; in a text or JSON file, the line or the item.
    text: str  # Its fields, with a blank line between them.
    fields: Sequence[Field] = ()
    cells: Mapping[str, Any] = field(default_factory=dict)  # The row's other columns.
    skipped: Sequence[Range] = ()  # What is not the customer's own words.
    statements: Sequence[Statement] = ()
    marks: Mapping[str, list[Mark]] = field(default_factory=dict)  # By task: given spans, then all that a model found.
    text_pair: str | None = None
    unknown_language: str | None = None  # The code of its language, if the model could not read it.
    sentences: Sequence[Range] = ()  # As the model split it. Saved results have none.
    is_checked: bool = False  # A person vouches for all its marks.

    def quote(self, span: Range) -> str:
        return self.text[span[0] : span[1]]


@dataclass(frozen=True, slots=True)
class LeftOut:
    review: Review
    reason: Reason
    repeats: tuple[str, int] | None = None  # The source and the row of its first copy.


@dataclass(frozen=True, slots=True)
class Note:
    """A sentence on how the input was read."""

    text: str
    is_omission: bool = False  # Reviews may be missing, so a report must not look whole.
