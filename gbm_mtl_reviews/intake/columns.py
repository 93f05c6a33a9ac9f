"""The ratings, dates and groups in the reviews' other cells: those that were named, or the one plain choice."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from data_scripts.headers import cell_of, cell_text, fold, leaves
from modeling_gbm_mtl.model.errors import UsageError, suggest

from ..reviews import Note, Review
from .column_ranks import date_rank, rating_rank
from .dates import AmbiguousDatesError, Dates, read_dates
from .groups import Groups, group_key, read_groups
from .options import ColumnOptions
from .ratings import RatingKind, Ratings, UnorderedWordsError, read_ratings

__all__ = ["Columns", "cell_of", "read_columns"]

NO_COLUMN = "none"
_SAMPLED = 300
_MOST_TRIED = 30  # Of a very wide table's likely columns.
_MOST_LISTED = 8
_FEWEST_FOR_SCALE = 6

Read = TypeVar("Read", bound=Ratings | Dates)


@dataclass(frozen=True)
class Columns:
    ratings: Ratings | None
    dates: Dates | None
    groups: list[Groups]
    group_candidates: Sequence[str] = ()
    notes: Sequence[Note] = ()


def read_columns(reviews: Sequence[Review], options: ColumnOptions | None = None) -> Columns:
    """Takes every review at once, since a whole column decides its scale and its order of day and month."""
    asked, table = options or ColumnOptions(), _Cells(reviews)
    if not reviews:
        return Columns(None, None, [])
    ratings, rating_candidates, rating_notes = table.choose(
        "rating",
        asked.rating,
        lambda name, cells: rating_rank(name, cells, asked.rating_order),
        lambda name, cells: read_ratings(name, cells, asked.rating_scale, asked.rating_order),
    )
    if ratings and not asked.rating_scale and (clash := _clash_of_scales(reviews, ratings)):
        if asked.rating:
            raise UsageError(f"--rating: {clash}")
        ratings, rating_candidates, rating_notes = None, [], [f"No ratings were taken, as {clash}"]
    dates, date_candidates, date_notes = table.choose(
        "date", asked.date, date_rank, lambda name, cells: read_dates(name, cells, asked.date_order, asked.today)
    )
    by = dict.fromkeys(table.named(name, "--by") for name in asked.by)
    used = {*rating_candidates, *date_candidates, *(each.column for each in (ratings, dates) if each)}
    group_candidates = [name for name, cells in table.sample.items() if name not in used and _may_group(cells)]
    notes = [*rating_notes, *date_notes]
    if dates and dates.counted_from:
        notes.append(
            f"Dates such as '5 days ago' or 'Mar 4' count from {dates.counted_from}."
            + " If the export was made on another day, give it with --today." * (asked.today is None)
        )
    if group_candidates and not by:
        notes.append(f"To compare groups, give {_flags('by', group_candidates)}.")
    groups = [read_groups(name, table.cells(name)) for name in by]
    return Columns(ratings, dates, groups, group_candidates, [*map(Note, notes)])


class _Cells:
    def __init__(self, reviews: Sequence[Review]) -> None:
        self._reviews = reviews
        self.sample: dict[str, list[str]] = {}  # Filled cells, from all over the input.
        spellings: dict[str, str] = {}
        for review in reviews[:: len(reviews) // _SAMPLED + 1]:
            for name, cell in leaves(review.cells):
                filled = self.sample.setdefault(spellings.setdefault(name.casefold(), name), [])
                if not isinstance(cell, list | dict) and (text := _text(cell)):
                    filled.append(text)

    def cells(self, name: str) -> list[str]:
        return [_text(cell_of(review.cells, name)) for review in self._reviews]

    def named(self, name: str, flag: str) -> str:
        """An object stands for its value, as "im:rating" does for "im:rating.label"."""
        spellings = {fold(column): column for column in self.sample}
        found = next(filter(None, (spellings.get(fold(name + end)) for end in ("", ".label", ".value"))), None)
        if found is None and not any(self.cells(name)):
            others = suggest(name, self.sample) or "The input has no column besides the text."
            raise UsageError(f"{flag} names '{name}', which is not a column beside the text. {others}")
        return found or name

    def choose(
        self,
        what: str,
        wanted: str | None,
        rank: Callable[[str, Sequence[str]], int | None],
        read: Callable[[str, Sequence[str]], Read],
    ) -> tuple[Read | None, list[str], list[str]]:
        """What is read, the columns that could be, and what to say of it. A rank of 0 is never a plain choice."""
        if wanted and fold(wanted) == NO_COLUMN and NO_COLUMN not in map(fold, self.sample):
            return None, [], []
        ranks = {name: own for name, cells in self.sample.items() if cells and (own := rank(name, cells)) is not None}
        if wanted:
            name = self.named(wanted, f"--{what}")
            return read(name, self.cells(name)), [name], []
        found, doubts = self._tried(sorted(ranks, key=lambda name: -ranks[name])[:_MOST_TRIED], read)
        best = max((ranks[name] for name in (*found, *doubts)), default=0)
        leading = [name for name in (*found, *doubts) if ranks[name] == best]
        chosen = self._as_one(leading, found, read) if best and found.keys() >= {*leading} else None
        if chosen:
            others = [name for name in found if name not in leading]
            instead = f" For another column, give {_flags(what, others)}." if others else ""
            return chosen, list(found), [f"The {what}s are taken from '{chosen.column}'{_reading(chosen)}.{instead}"]
        notes = [f"No {what}s were taken, as no column is the plain choice. Give {_flags(what, list(found))}."] * bool(
            found
        )
        for name in (name for name in leading if name in doubts):
            notes.append(
                f"{doubts[name]} Give {_flags(what, [name])} with it." if len(leading) > 1 or not best else doubts[name]
            )
        return None, list(found), notes

    def _tried(
        self, names: Sequence[str], read: Callable[[str, Sequence[str]], Read]
    ) -> tuple[dict[str, Read], dict[str, str]]:
        """The columns that can mostly be read, and why others need a word from the user."""
        found, doubts = {}, {}
        for name in names:
            cells = self.cells(name)
            try:
                each = read(name, cells)
            except (AmbiguousDatesError, UnorderedWordsError) as doubt:
                doubts[name] = str(doubt)
            except UsageError:
                continue
            else:
                if not (isinstance(each, Dates) and 2 * each.unreadable.total() > sum(map(bool, cells))):
                    found[name] = each
        return found, doubts

    def _as_one(
        self, names: Sequence[str], found: Mapping[str, Read], read: Callable[[str, Sequence[str]], Read]
    ) -> Read | None:
        """Columns that say the same are one choice. So are those of different files, which no row has both of."""
        first, *others = (found[name] for name in names)
        if all(np.array_equal(_values(first), _values(other), equal_nan=True) for other in others):
            return first
        rows = [[*filter(None, row)] for row in zip(*map(self.cells, names), strict=True)]
        scales = {getattr(each, "scale", None) for each in (first, *others)}
        if len(scales) > 1 or any(len(row) > 1 for row in rows):
            return None
        try:
            return read(" or ".join(names), ["".join(row) for row in rows])
        except UsageError:
            return None


def _clash_of_scales(reviews: Sequence[Review], ratings: Ratings) -> str | None:
    """4 is good on one site and poor on another, so their ratings cannot be pooled."""
    by_source = defaultdict(list)
    for review in reviews if len({review.source for review in reviews}) > 1 else ():
        if cell := _text(cell_of(review.cells, ratings.column)):
            by_source[review.source].append(cell)
    tops = {}
    for source, cells in by_source.items():
        with suppress(UsageError):
            if len(cells) >= _FEWEST_FOR_SCALE and (scale := read_ratings(ratings.column, cells).scale):
                tops[scale[1]] = source
    if len(tops) < 2:
        return None
    listed = " and ".join(f"up to {top:g} in {source}" for top, source in tops.items())
    return f"'{ratings.column}' goes {listed}. Report on them apart, or give --rating_scale if they share a scale."


def _text(cell: object) -> str:
    return cell_text(cell).strip()


def _values(read: Ratings | Dates) -> np.ndarray:
    return read.values if isinstance(read, Ratings) else read.days


def _reading(read: Ratings | Dates) -> str:
    if isinstance(read, Dates):
        return ""
    if read.scale is None:
        return ", whose scale is not plain (--rating_scale gives it)"
    kinds = {RatingKind.NPS: ", as NPS", RatingKind.YES_NO: ", as yes or no"}
    return kinds.get(read.kind, f", on a scale of {read.scale[0]:g} to {read.scale[1]:g}")


def _flags(flag: str, columns: Sequence[str]) -> str:
    return " or ".join(f"--{flag} {shlex.quote(column)}" for column in columns[:_MOST_LISTED])


def _may_group(cells: Sequence[str]) -> bool:
    """A few values that recur, and are no counts or amounts."""
    sizes = Counter(map(group_key, cells))
    is_counted = all(re.fullmatch(r"-?\d+|-?\d+\.\d{3,}", value) for value in sizes)
    return 1 < len(sizes) <= min(len(cells) / 2, 110) and max(map(len, sizes)) <= 120 and not is_counted
