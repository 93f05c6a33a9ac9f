"""What a report holds. Every count is of reviews, unless its name says statements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modeling_gbm_mtl.model.annotations import Range

from ..intake.columns import Columns
from ..problems.grouping import Grouping
from ..reviews import Label, LeftOut, Note, Review

if TYPE_CHECKING:
    from .statement_table import StatementTable

FEW = 10  # Reviews. A count below it is marked as small, and gets no cost and no trend.


class Trend(StrEnum):
    RISING = "rising"
    FALLING = "falling"
    STEADY = "steady"  # A large change is ruled out.
    UNCLEAR = "unclear"  # The data cannot tell.


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    """The share of some reviews that say a thing, beside the share of others."""

    count: int
    reviews: int
    other_count: int
    other_reviews: int
    difference: Interval | None  # None where there is too little data.
    p_value: float | None = None  # Corrected for the number of tests; None if it was not tested.

    @property
    def share(self) -> float:
        return self.count / max(self.reviews, 1)

    @property
    def other_share(self) -> float:
        return self.other_count / max(self.other_reviews, 1)


@dataclass(frozen=True)
class Quotation:
    text: str
    source: str
    row: int
    statement: int  # Its number in the grouping.


@dataclass(frozen=True)
class Change:
    """The slow trend, with the later half of the dated reviews beside the earlier."""

    trend: Trend = Trend.UNCLEAR
    halves: Comparison | None = None


@dataclass(frozen=True)
class Burden:
    """How the complaints of a problem or a topic weigh. Each part needs its column."""

    cost: Interval | None = None  # In rating points, for a review that has the complaint.
    points_lost: float | None = None  # Off the mean rating.
    trend: Trend | None = None  # That of `change`, or rising after an alert.
    change: Change | None = None
    by_period: Sequence[int] | None = None
    by_group: Mapping[str, Sequence[int]] | None = None


@dataclass(frozen=True)
class GroupFigures:
    """A problem, a strength or a request."""

    place: int  # In the grouping.
    name: str
    label: Label
    topic: str | None
    members: np.ndarray  # Places in the report's reviews.
    quotations: Callable[[], Sequence[Quotation]]  # Found only when asked for, since a page finds its own.
    is_new: bool  # It is not among the saved groups.
    rest: Comparison | None  # With a focus.
    burden: Burden

    @property
    def reviews(self) -> int:
        return len(self.members)


@dataclass(frozen=True)
class TopicFigures:
    place: int  # In the grouping. Bare verdicts, and then what has no topic, follow its topics.
    name: str
    counts: Mapping[Label, int]
    quotations: Mapping[Label, Quotation | None]
    rest: Comparison | None
    burden: Burden


@dataclass(frozen=True)
class Coverage:
    """Where the complaints went, in statements."""

    in_a_problem: int
    in_no_problem: int
    bare_verdicts: int
    reviews_in_no_problem: int  # The reviews that hold those of `in_no_problem`.


@dataclass(frozen=True)
class Period:
    name: str
    first: date
    last: date


@dataclass(frozen=True)
class Alert:
    kind: str  # "spike" or "new".
    topic: str | None
    problem: str | None  # None for a whole topic.
    period: Period  # Its name is as in "2025-12".
    shares: Comparison  # In the period, and before it.
    quotation: Quotation | None


@dataclass(frozen=True)
class Difference:
    """A complaint that is more common, or less, in one group of reviews than in the others."""

    column: str
    group: str
    topic: str | None
    problem: str | None
    shares: Comparison
    quotation: Quotation | None


@dataclass(frozen=True)
class Part:
    """The reviews of one period or one group."""

    name: str
    reviews: int
    mean_rating: float | None
    nps: float | None


@dataclass(frozen=True)
class Focus:
    column: str
    value: str
    is_inside: np.ndarray  # For each review.


@dataclass(frozen=True)
class Bar:
    name: str
    count: int
    labels: Mapping[str, int]
    example: int | None  # A place in the report's reviews.


@dataclass(frozen=True)
class TaskFigures:
    """A task that finds neither statements nor opinions. It counts marks."""

    title: str
    count: int
    unit: str  # "text" or "word": what a rate is taken of.
    units: int
    mean: float | None
    bars: Sequence[Bar]
    is_marking: bool = False  # It marks some words, or spans.


class Use(NamedTuple):
    """One place of a word or a phrase."""

    text: int  # A place in the report's reviews.
    span: Range
    label: str | None = None  # None where it is not marked.
    score: float | None = None


@dataclass(frozen=True)
class Entry:
    """A word or a phrase in the concordance."""

    word: str
    marked: Sequence[Use]
    unmarked: Sequence[Use]


@dataclass(frozen=True)
class Rate:
    name: str
    texts: int
    words: int
    marked: int
    interval: tuple[float, float] | None  # Of 95%, per thousand words. One text has none.

    @property
    def per_thousand(self) -> float | None:
        return 1000 * self.marked / self.words if self.words else None


@dataclass(frozen=True)
class Partition:
    """The texts by a column's groups, or by period."""

    column: str
    rates: Sequence[Rate]
    group_of: np.ndarray  # For each review, a place in `rates`, or -1.


@dataclass(frozen=True)
class MarkedText:
    place: int  # In the report's reviews.
    words: int
    marks: Sequence[Use]


@dataclass(frozen=True)
class MarkFigures:
    """A task that marks some words, or spans. It counts marks."""

    task: str
    overall: Rate
    by: Sequence[Partition]
    texts: Sequence[MarkedText]
    concordance: Sequence[Entry]


@dataclass(frozen=True)
class Findings:
    """What the reviews say. Each list is in the order of rank."""

    reviews_with: Mapping[Label, int]
    problems: Sequence[GroupFigures]
    requests: Sequence[GroupFigures]
    strengths: Sequence[GroupFigures]
    topics: Sequence[TopicFigures]
    verdicts: TopicFigures
    no_topic: TopicFigures
    coverage: Coverage
    alerts: Sequence[Alert]
    differences: Sequence[Difference]


@dataclass(frozen=True)
class Corrected:
    """A share of the reviews, corrected for the mistakes that the random sample showed."""

    name: str
    label: Label
    counted: float  # The share that the report's lists show.
    share: Interval
    checked: int  # The reviews that it rests on.


@dataclass(frozen=True)
class Accuracy:
    """Of the model, on the random sample. None where the sample has no case."""

    precision: Interval | None
    recall: Interval | None


@dataclass(frozen=True)
class Checks:
    reviews: int
    labels: Sequence[Corrected]
    groups: Sequence[Corrected]
    topics: Sequence[Corrected]  # Of their complaints.
    accuracy: Mapping[str, Accuracy]  # By label, and for "problem" over all pairs of a review and a problem.


@dataclass(frozen=True)
class Figures:
    """With a focus, they are those of its reviews."""

    title: str
    overall: Part
    nps: Interval | None
    periods: Sequence[Period]
    by_period: Sequence[Part]
    by_group: Mapping[str, Sequence[Part]]
    findings: Findings | None  # None if the model finds neither statements nor opinions.
    tasks: Sequence[TaskFigures]
    checks: Checks | None = None  # If a person checked a random sample.
    marks: Sequence[MarkFigures] = ()  # Only without `findings`. The report is then about these.


@dataclass(frozen=True)
class Report:
    figures: Figures
    reviews: Sequence[Review]
    statements: "StatementTable | None"
    columns: Columns
    focus: Focus | None
    left_out: Sequence[LeftOut]
    notes: Sequence[Note]

    @property
    def grouping(self) -> Grouping | None:
        return self.statements.grouping if self.statements else None

    @property
    def is_counted(self) -> np.ndarray:
        return self.focus.is_inside if self.focus else np.ones(len(self.reviews), dtype=bool)

    @property
    def sources(self) -> list[str]:
        reviews = (*self.reviews, *(each.review for each in self.left_out))
        return list(dict.fromkeys(review.source for review in reviews))
