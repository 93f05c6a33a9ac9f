"""The rows that a report counts, with the columns that it was asked to use."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from data_scripts.headers import cell_text, find_column, fold
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import UsageError, suggest

from ..intake.dates import Dates, read_dates
from ..intake.groups import Groups, read_groups
from ..intake.ratings import Ratings, read_ratings
from ..intake.screening import Screen
from .request import Request

MOST_LISTED = 200  # Rows for each reason to leave one out.
_SURROGATES = re.compile("[\ud800-\udfff]")


class Columns(NamedTuple):
    ratings: Ratings | None
    dates: Dates | None
    groups: list[Groups]


class Reviews:
    def __init__(self, request: Request, screen: Screen | None) -> None:
        self.request = request
        self.rows: list[int] = []
        self.texts: list[str] = []
        self.column_names: dict[str, None] = {}
        self.left_out: Counter[str] = Counter()
        self.listed: dict[str, list[tuple[int, str]]] = {}
        self._screen = screen
        self._cells: dict[str, list[str]] = {name: [] for name in (request.rating, request.date, *request.by) if name}

    def __len__(self) -> int:
        return len(self.rows)

    def keep(self, numbered: Iterable[tuple[int, Example]]) -> Iterator[Example]:
        """Records each row, and passes on those that are to be analysed."""
        for row, example in numbered:
            self.column_names.update(dict.fromkeys(example.meta))
            if self._screen and (reason := self._screen.reason(example)):
                self.left_out[reason] += 1
                if self.left_out[reason] <= MOST_LISTED:
                    self.listed.setdefault(reason, []).append((row, storable(example.text[:120])))
                continue
            self.rows.append(row)
            self.texts.append(storable(example.text + (f"\n{example.text_pair}" if example.text_pair else "")))
            for name, cells in self._cells.items():
                cells.append(storable(cell_text(example.meta.get(find_column(example.meta, name) or "")).strip()))
            yield example

    @cached_property
    def columns(self) -> Columns:
        """To be read once every row is in, since a whole column decides its scale and its order of day and month."""
        asked = self.request
        by = {fold(name): name for name in asked.by}.values()
        return Columns(
            read_ratings(*self._column(asked.rating, "--rating"), asked.rating_scale) if asked.rating else None,
            read_dates(*self._column(asked.date, "--date"), asked.date_order) if asked.date else None,
            [read_groups(*self._column(name, "--by")) for name in by],
        )

    def _column(self, name: str, flag: str) -> tuple[str, list[str]]:
        found = find_column(self.column_names, name)
        if found is None and self.rows:
            others = suggest(name, self.column_names) or "The input has no column besides the text."
            raise UsageError(f"{flag} names '{name}', which is not a column. {others}")
        return found or name, self._cells[name]


def storable(text: str) -> str:
    """With U+FFFD for half a surrogate pair, which no file can hold. Offsets stay as they are."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)
