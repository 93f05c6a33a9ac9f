"""Which column holds the texts to analyse, and which rows hold none, judged by their cells as well as their names."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from data_scripts.headers import OTHER_TEXT_NAMES, cell_text, find_text_column, fold, is_blank, is_named_like_text
from data_scripts.problems import DataError

Cells = Mapping[str, Any]

_CODE = re.compile(r"[\w:.+/#-]*")


def choose_text_column(columns: Sequence[str], sample: Sequence[Cells], wanted: str | None, place: str) -> str:
    """The wanted column, or else one that is named like a text and holds words."""
    if wanted:
        return find_text_column(columns, wanted, place, "--text_column")
    worded = [column for column in columns if _holds_words(column, sample)]
    named = list(filter(is_named_like_text, worded))
    wordless = None if named else next(filter(is_named_like_text, columns), None)
    if wordless and (worded or (fold(wordless) != "text" and _filled(wordless, sample))):
        raise DataError(
            f"{place}: the column {wordless!r} holds only numbers or blanks in the rows at the top. Name the text's "
            f"column with --text_column. These hold words: {', '.join(map(repr, worded)) or 'none'}."
        )
    column = find_text_column(named or columns, None, place, "--text_column")
    longest = max(named, key=lambda each: sum(len(cell_text(cells.get(each))) for cells in sample), default=column)
    if fold(column) in OTHER_TEXT_NAMES and longest != column:
        raise DataError(f"{place}: the text may be in {column!r} or in {longest!r}. Name it with --text_column.")
    return column


def holds_prose(column: str, sample: Sequence[Cells]) -> bool:
    """Whether its cells are mostly different, and of several words, as names and categories are not."""
    filled = _filled(column, sample)
    return len({cell for cell in filled if isinstance(cell, str) and len(cell.split()) > 3}) > len(filled) / 2


def question_rows(first_rows: Sequence[Cells]) -> int:
    """How many of the first two rows carry on the header, as in the exports of Qualtrics and SurveyMonkey."""
    for count, cells in enumerate(first_rows, 1):
        if any(cell_text(cell).startswith('{"ImportId"') for cell in cells.values()):
            return count
    first = first_rows[0] if first_rows else {}
    return int("Open-Ended Response" in first.values() or _echoed_headings(first) > 1)


def repeats_header(cells: Cells) -> bool:
    """As where several exports were joined into one file."""
    return len(cells) > 1 and all(cell_text(cell).strip("\ufeff ") == name for name, cell in cells.items())


def _echoed_headings(cells: Cells) -> int:
    return sum(fold(cell_text(cell)).replace(" ", "") == fold(name).replace(" ", "") for name, cell in cells.items())


def _filled(column: str, sample: Sequence[Cells]) -> list[Any]:
    return [cell for cells in sample if not is_blank(cell := cells.get(column))]


def _holds_words(column: str, sample: Sequence[Cells]) -> bool:
    filled = _filled(column, sample)
    return sum(map(_is_words, filled)) > len(filled) / 4


def _is_words(cell: Any) -> bool:
    """Letters or emoji, but no code or date such as R_17 or 2024-05-01T10:00."""
    if not isinstance(cell, str) or (cell.isascii() and _CODE.fullmatch(cell) and any(map(str.isdigit, cell))):
        return False
    return any(character.isalpha() or unicodedata.category(character) == "So" for character in cell)
