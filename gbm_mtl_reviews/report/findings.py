"""From grouped statements to the figures of each problem, request, strength and topic."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..intake.columns import Columns
from ..problems.grouping import NONE
from ..reviews import Label
from .changes import Jump, jumps, trends
from .costs import ranked, rating_costs
from .figures import (
    Alert,
    Burden,
    Change,
    Comparison,
    Coverage,
    Difference,
    Findings,
    Focus,
    GroupFigures,
    Interval,
    Quotation,
    TopicFigures,
    Trend,
)
from .focus import compared_groups
from .periods import latest_periods
from .shares import compare, counts_by, unlike_groups
from .statement_table import StatementTable

_QUOTATIONS = 3
_MOST_QUOTED_DIFFERENCES = 100


class Tally:
    """Its subjects are what can be complained of: the problems, then the topics. They are tested together."""

    def __init__(self, table: StatementTable, columns: Columns, focus: Focus | None) -> None:
        self._table, self._columns, self._focus = table, columns, focus
        self._is_counted = focus.is_inside if focus else np.ones(len(table.reviews), dtype=bool)
        self._groups = table.grouping.groups
        self._problems = [place for place, group in enumerate(self._groups) if group.label is Label.COMPLAINT]
        self._of_groups = table.group_flags()
        self._of_topics = {label: table.topic_flags(table.has(label)) for label in Label}
        self._flags = sparse.hstack([self._of_groups[:, self._problems], self._of_topics[Label.COMPLAINT]], "csc")
        self._tested = self._flags[:, :-2]  # Not bare verdicts, nor what has no topic.
        undated = np.datetime64("NaT", "D")
        self._days = np.where(self._is_counted, columns.dates.days if columns.dates else undated, undated)

    def findings(self) -> Findings:
        dates = self._columns.dates
        jumped = jumps(self._days, latest_periods(self._days, dates.unit), self._tested) if dates else []
        burdens = self._burdens({jump.subject for jump in jumped})
        of_problems = dict(zip(self._problems, burdens, strict=False))
        groups = [self._group(place, of_problems.get(place, Burden())) for place in range(len(self._groups))]
        groups = sorted((group for group in groups if group.reviews), key=lambda group: -group.reviews)
        problems, strengths, requests = ([group for group in groups if group.label is label] for label in Label)
        *topics, verdicts, no_topic = map(self._topic, range(len(self._table.topics)), burdens[len(self._problems) :])
        topics.sort(key=lambda topic: -topic.counts[Label.PRAISE])
        topic_order = ranked([each.counts[Label.COMPLAINT] for each in topics], [each.burden.cost for each in topics])
        order = ranked([each.reviews for each in problems], [each.burden.cost for each in problems])
        return Findings(
            reviews_with={label: self._reviews_with(self._table.has(label)) for label in Label},
            problems=[problems[place] for place in order],
            requests=requests,
            strengths=strengths,
            topics=[topics[place] for place in topic_order],
            verdicts=verdicts,
            no_topic=no_topic,
            coverage=self._coverage(),
            alerts=self._alerts(jumped),
            differences=self._differences(),
        )

    def _group(self, place: int, burden: Burden) -> GroupFigures:
        group, members = self._groups[place], _members(self._of_groups, place)

        def quotations() -> list[Quotation]:
            return self._table.quotations(self._table.group_of == place, self._is_counted, _QUOTATIONS)

        counted, topic = members[self._is_counted[members]], self._topic_name(group.topic)
        rest = self._beside_rest(members)
        return GroupFigures(place, group.name, group.label, topic, counted, quotations, group.is_new, rest, burden)

    def _topic(self, place: int, burden: Burden) -> TopicFigures:
        members = {label: _members(self._of_topics[label], place) for label in Label}
        counts = {label: int(self._is_counted[members[label]].sum()) for label in Label}
        is_its = self._table.topic_of == place
        quotations = {label: self._quotation(is_its & self._table.has(label), self._is_counted) for label in Label}
        rest = self._beside_rest(members[Label.COMPLAINT])
        return TopicFigures(place, self._table.topics[place], counts, quotations, rest, burden)

    def _burdens(self, jumped: set[int]) -> list[Burden]:
        dates, costs = self._columns.dates, self._costs()
        changes: Sequence[Change | None] = [None] * len(costs)
        by_period = None
        if dates:
            changes = [*trends(self._days, self._tested), None, None]
            by_period = counts_by(np.where(self._is_counted, dates.period_of, -1), len(dates.periods), self._flags)
        by_group = {
            by.column: counts_by(compared_groups(by, self._focus), len(by.names), self._flags)
            for by in self._columns.groups
        }
        shares = self._is_counted @ self._flags / max(self._is_counted.sum(), 1)
        return [
            Burden(
                cost=cost,
                points_lost=cost.estimate * float(shares[subject]) if cost else None,
                trend=Trend.RISING if subject in jumped else change.trend if change else None,
                change=change,
                by_period=None if by_period is None else by_period[:, subject].tolist(),
                by_group={column: counts[:, subject].tolist() for column, counts in by_group.items()},
            )
            for subject, (cost, change) in enumerate(zip(costs, changes, strict=True))
        ]

    def _costs(self) -> list[Interval | None]:
        if not self._columns.ratings:
            return [None] * self._flags.shape[1]
        ratings, table = np.where(self._is_counted, self._columns.ratings.values, np.nan), self._table
        # A bare verdict is the rating in other words. Held fixed, it would hide what the complaints cost.
        held = [*range(len(table.topics) - 2), len(table.topics) - 1]
        praise = self._of_topics[Label.PRAISE][:, held]
        unfitted = table.topic_flags(table.has(Label.COMPLAINT) & (table.group_of == NONE))[:, held]
        of_problems = rating_costs(ratings, self._of_groups[:, self._problems], sparse.hstack([unfitted, praise]))
        of_topics = rating_costs(ratings, self._of_topics[Label.COMPLAINT][:, held], praise)
        return [*of_problems, *of_topics[:-1], None, None]

    def _coverage(self) -> Coverage:
        table = self._table
        is_complaint = table.has(Label.COMPLAINT) & self._is_counted[table.review_of]
        is_loose = is_complaint & (table.group_of == NONE)
        is_unfitted = is_loose & ~table.grouping.is_verdict
        counts = (int(each.sum()) for each in (is_complaint & ~is_loose, is_unfitted, is_loose & ~is_unfitted))
        return Coverage(*counts, reviews_in_no_problem=self._reviews_with(is_unfitted))  # type: ignore[misc]

    def _alerts(self, jumped: Sequence[Jump]) -> list[Alert]:
        """A topic has none where one of its problems has."""
        alerts = []
        for jump in jumped:
            is_recent = (self._days >= np.datetime64(jump.period.first)) & (
                self._days <= np.datetime64(jump.period.last)
            )
            quotation = self._quotation(self._statements_of(jump.subject), is_recent)
            topic, problem = self._names(jump.subject)
            alerts.append(Alert("new" if jump.is_new else "spike", topic, problem, jump.period, jump.shares, quotation))
        explained = {alert.topic for alert in alerts if alert.problem}
        return [alert for alert in alerts if alert.problem or alert.topic not in explained]

    def _differences(self) -> list[Difference]:
        groups, found = self._columns.groups, []
        columns = [(compared_groups(by, self._focus), by.named) for by in groups]
        for rank, (column, group, subject, shares) in enumerate(unlike_groups(columns, self._tested)):
            is_quoted = rank < _MOST_QUOTED_DIFFERENCES and shares.share > shares.other_share
            quotation = (
                self._quotation(self._statements_of(subject), columns[column][0] == group) if is_quoted else None
            )
            by, (topic, problem) = groups[column], self._names(subject)
            found.append(Difference(by.column, by.names[group], topic, problem, shares, quotation))
        return found

    def _beside_rest(self, members: np.ndarray) -> Comparison | None:
        if not self._focus:
            return None
        count, size = self._is_counted[members].sum(), self._is_counted.sum()
        return compare(count, size, len(members) - count, len(self._is_counted) - size)

    def _reviews_with(self, is_chosen: np.ndarray) -> int:
        return int(self._is_counted[np.unique(self._table.review_of[is_chosen])].sum())

    def _quotation(self, is_chosen: np.ndarray, among: np.ndarray) -> Quotation | None:
        return next(iter(self._table.quotations(is_chosen, among)), None)

    def _statements_of(self, subject: int) -> np.ndarray:
        if subject < len(self._problems):
            return self._table.group_of == self._problems[subject]
        return (self._table.topic_of == subject - len(self._problems)) & self._table.has(Label.COMPLAINT)

    def _names(self, subject: int) -> tuple[str | None, str | None]:
        """Its topic, and its problem."""
        if subject >= len(self._problems):
            return self._table.topics[subject - len(self._problems)], None
        group = self._groups[self._problems[subject]]
        return self._topic_name(group.topic), group.name

    def _topic_name(self, place: int) -> str | None:
        return None if place == NONE else self._table.topics[place]


def _members(flags: sparse.csc_array, column: int) -> np.ndarray:
    return np.sort(flags.indices[flags.indptr[column] : flags.indptr[column + 1]])
