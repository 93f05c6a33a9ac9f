"""Which row of a table is its header, and which column is which."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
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
_OPEN_ANSWER = "Open-Ended Response"  # In SurveyMonkey's second row.
_FIGURES = re.compile(r"[-+−]?\d[\d.,:/ TZeE+-]*")
_REQUEST = re.compile(
    r"(q?\d+\W+)?(please|tell|describe|share|explain|let us|give|what|why|how|any|if)\b", re.IGNORECASE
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
    names = columns if isinstance(columns, Collection) else list(columns)
    if name in names:
        return name
    folded = fold(name)
    return next((column for column in names if fold(column) == folded), None)


def leaves(cells: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The cells under their dotted names, such as author.name for nested JSON."""
    for key, cell in cells.items():
        if isinstance(cell, dict) and cell:
            yield from leaves(cell, f"{prefix}{key}.")
        else:
            yield prefix + key, cell


def path_to(cells: Mapping[str, Any], name: str) -> list[str]:
    """The keys that lead to a column, whose name may be dotted. Empty if there is no such column."""
    if (found := find_column(cells, name)) is not None:
        return [found]
    for dot in (place for place, character in enumerate(name) if character == "."):
        outer = find_column(cells, name[:dot])
        if outer is not None and isinstance(cells[outer], dict) and (inner := path_to(cells[outer], name[dot + 1 :])):
            return [outer, *inner]
    return []


def cell_of(cells: Mapping[str, Any], name: str) -> Any:
    """The cell of that column, whatever the case of its name, which may be dotted; None if there is none."""
    if name in cells:
        return cells[name]
    cell: Any = cells if (path := path_to(cells, name)) else None
    for key in path:
        cell = cell[key]
    return cell


def is_number(cell: Any) -> bool:
    """Or a date or a time in figures."""
    return bool(_FIGURES.fullmatch(cell_text(cell).strip()))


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
    usual = median_low(filter(None, widths))
    first = next(index for index, cells in enumerate(widths) if cells >= min(2, usual))
    # A title may fill two cells, as in "Exported on", "4 March", and a few names of groups may span the columns.
    filled = [sum(not is_blank(cell) for cell in row) for row in rows]
    full = next((index for index, cells in enumerate(filled) if cells >= usual), first)
    is_sparse = all(widths[index] < usual or 2 * filled[index] <= usual for index in range(first, full))
    is_header = usual > 2 and is_sparse and _OPEN_ANSWER not in rows[full] and not is_data(rows[full], rows[full + 1 :])
    return full if is_header else first


def is_data(row: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Whether a first row is no header: it holds a sentence that asks nothing, or figures above figures."""
    texts = [cell_text(cell).strip() for cell in row]
    if any(map(is_named_like_text, texts)):
        return False
    pairs = list(zip(texts, (cell_text(cell).strip() for each in below[:1] for cell in each), strict=False))
    said = {text for text in texts if " " in text and "?" not in text and not _REQUEST.match(text)}
    if any(text in said and _is_sentence(text) and _is_sentence(under) and text[-1] in ".!" for text, under in pairs):
        return True
    if any(is_number(under) and text and not is_number(text) for text, under in pairs):
        return False
    has_figures = any(is_number(text) and is_number(under) for text, under in pairs)
    has_name = any(re.fullmatch(r"[a-z]+(_[a-z]+)*", text) for text in texts)
    return (has_figures and (bool(said) or not has_name)) or any(map(_is_sentence, said))


def _is_sentence(text: str) -> bool:
    return (text.endswith((".", "!")) and len(text.split()[-1]) > 3) or len(text.split()) > 6


def column_names(header: Sequence[Any]) -> list[str]:
    """A distinct name for each column, so that a blank or repeated heading loses nothing."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell_text(cell).strip() or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def question_rows(first_rows: Sequence[Mapping[str, Any]]) -> int:
    """How many of the first two rows carry on the header, as in the exports of Qualtrics and SurveyMonkey."""
    for count, cells in enumerate(first_rows, 1):
        if any(cell_text(cell).startswith('{"ImportId"') for cell in cells.values()):
            return count
    first = first_rows[0] if first_rows else {}
    echoes = sum(fold(cell_text(cell)).replace(" ", "") == fold(name).replace(" ", "") for name, cell in first.items())
    return int(_OPEN_ANSWER in first.values() or echoes > 1)
