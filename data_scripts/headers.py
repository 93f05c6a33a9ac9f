"""Which row of a table is its header, and which column is which."""

import re
from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import Any

from data_scripts.problems import DataError
from modeling_gbm_mtl.model.errors import suggest

OTHER_TEXT_NAMES = ("review", "sentence", "comment", "content", "body")
TOKEN_NAMES = ("tokens", "words")
# Such as Comments, Review Text, reviewText, review_body and reviews.text.
_TEXT_LIKE = re.compile(
    r"((full|customer|user)[ _.-]?)?(text|review|comment|feedback|message|verbatim)s?([ _./-]?(text|body|content))?"
)


def fold(name: str) -> str:
    return " ".join(name.split()).casefold()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def cell_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it: nothing for null, and 4 for 4.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The column of that name, or else the first that differs only in case or spaces."""
    names = list(columns)
    if name in names:
        return name
    folded = fold(name)
    return next((column for column in names if fold(column) == folded), None)


def is_named_like_text(column: str) -> bool:
    return fold(column) in OTHER_TEXT_NAMES or bool(_TEXT_LIKE.fullmatch(fold(column)))


def find_text_column(columns: Sequence[str], wanted: str | None, place: str, option: str) -> str:
    """The column that holds the text. `option` is how the user can name another."""
    if (found := find_column(columns, wanted or "text")) is not None:
        return found
    if wanted:
        raise DataError(f"{place}: {option} names '{wanted}', which is not a column. {suggest(wanted, columns)}")
    likely = [column for column in columns if fold(column) in OTHER_TEXT_NAMES]
    likely = likely or list(filter(is_named_like_text, columns)) or list(columns)
    if len(likely) != 1:
        listed = ", ".join(repr(column[:40]) for column in columns)
        raise DataError(f"{place}: cannot tell which column holds the text: {listed}. Name it with {option}.")
    return likely[0]


def width(row: Sequence[Any]) -> int:
    """The number of cells up to the last filled one."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if not is_blank(cell)), 0)


def named_header(rows: Sequence[Sequence[Any]], text_column: str | None) -> int | None:
    """The index of the first row that names a text column, if the rows above it can only be a title."""
    wanted = {fold(text_column)} if text_column else {"text", *OTHER_TEXT_NAMES, *TOKEN_NAMES}
    above: list[int] = []
    for index, row in enumerate(rows):
        names = {fold(cell) for cell in row if isinstance(cell, str)}
        # A cell of data may well read "review", but then the real header above it is as wide.
        is_below_title = width(row) > max(above, default=0) or (names - {""} == {"text"} and above in ([1], [1, 1]))
        # Alone in its row, "Feedback" may be the title.
        is_named = names & wanted or (not text_column and width(row) > 1 and any(map(is_named_like_text, names)))
        if is_named and (text_column or is_below_title):
            return index
        if width(row):
            above.append(width(row))
    return None


def find_header(rows: Sequence[Sequence[Any]], text_column: str | None) -> int | None:
    """The index of the header among a table's first rows; None if they are all empty."""
    if (named := named_header(rows, text_column)) is not None:
        return named
    widths = [width(row) for row in rows]
    if not any(widths):
        return None
    least = min(2, median_low(filter(None, widths)))
    return next(index for index, cells in enumerate(widths) if cells >= least)


def column_names(header: Sequence[Any]) -> list[str]:
    """A distinct name for each column, so that a blank or repeated heading loses nothing."""
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell_text(cell).strip() or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names.append(name)
    return names
