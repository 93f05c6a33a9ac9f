"""The column by which a report is broken down."""

import re
from collections import Counter
from dataclasses import dataclass

from data_scripts.headers import cell_text, find_column

from ..errors import UsageError
from .rows import Row

MOST_VALUES = 30
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass(frozen=True)
class Slices:
    """What the page can be narrowed to: the column's commonest values, then all the others as one."""

    names: list[str]
    rows: list[int]
    index: dict[str, int]


class Breakdown:
    """Counts the rows of each value. Without a column, every row has the same value."""

    def __init__(self, column: str | None) -> None:
        self.column = column
        self.rows: Counter[str] = Counter()
        self._is_found = False

    def add(self, row: Row) -> str:
        """The row's value."""
        value = ""
        if self.column is not None and row.meta:
            cells = {str(name): cell for name, cell in row.meta.items()}
            if (found := find_column(cells, self.column)) is not None:
                self.column, self._is_found = found, True
                value = cell_text(cells[found]).strip()
            elif not self._is_found:
                raise UsageError(
                    f"--by names '{self.column}', which is not a column of row {row.number}. "
                    f"Choose from: {', '.join(cells)}."
                )
        self.rows[value] += 1
        return value

    def slices(self) -> Slices:
        if self.column is not None and self.rows and not self._is_found:
            raise UsageError(f"--by names '{self.column}', but the input has no column besides the text. Leave it out.")
        kept = [value for value, _ in self.rows.most_common(MOST_VALUES)]
        if all(_NUMBER.fullmatch(value) for value in kept if value):
            kept.sort(key=lambda value: float(value or "inf"))
        names = [value[:100] or "(blank)" for value in kept]
        rows = [self.rows[value] for value in kept]
        if others := len(self.rows) - len(kept):
            names.append(f"({others:,} more)")
            rows.append(self.rows.total() - sum(rows))
        index = dict.fromkeys(self.rows, len(kept)) | {value: place for place, value in enumerate(kept)}
        return Slices(names, rows, index)
