"""CSV, TSV and Excel: grids of cells, in which the header has to be found."""

import csv
import logging
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from data_scripts.headers import cell_text, column_names, find_column, find_header, named_header, width
from data_scripts.lines import Record, json_value, open_archive, read_lines, source_name
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.errors import suggest

logger = logging.getLogger(__name__)

HEAD_ROWS = 30  # The header is looked for among these.
MAX_CELL_CHARACTERS = 20_000_000
_MERGED_RANGE = re.compile(rb"mergeCell ref=[\"']([A-Z]+\d+:[A-Z]+\d+)[\"']")

Say = Callable[[str], None]  # Tells the user what was left out.


class GridRow(NamedTuple):
    line: int
    row: int  # Less than the line once a cell has held a line break.
    cells: Sequence[Any]


def _records(
    rows: Iterator[GridRow], name: str, text_column: str | None, say: Say, *, delimited: bool
) -> Iterator[Record]:
    """The rows below the header. An empty row is skipped, unless it is an empty cell of the only column."""
    top = next((row for row in rows if width(row.cells)), None)
    head = [top, *islice(rows, HEAD_ROWS)] if top else []
    index = find_header([row.cells for row in head], text_column)
    if index is None:
        return
    header, unit = head[index].cells, "line" if delimited else "row"
    names = column_names(header if delimited else header[: width(header)])
    if index:
        title = " ".join(map(cell_text, head[0].cells)).strip()
        say(f"{name}: the header is {unit} {head[index].line}. Left out what is above it, from {title[:60]!r}.")
    empty: list[GridRow] = []  # Held back, since those that end the file are not rows.
    skipped = short = first_short = 0
    for each in chain(head[index + 1 :], rows):
        line, row, cells = each
        filled, place = width(cells), f"{name}, {unit} {line}"
        if not filled and (len(names) > 1 or not cells or cells[0] is None):
            empty.append(each)
            continue
        if len(names) == 1:
            yield from (Record(f"{name}, {unit} {blank.line}", {names[0]: ""}, row=blank.row) for blank in empty)
        else:
            skipped += len(empty)
        empty.clear()
        if filled > len(names) and delimited:
            fault = f"{filled} cells under a header of {len(names)}. Put quotes around a cell that holds the separator"
            yield Record(place, {}, fault + (", or give --format text." if len(names) == 1 else "."))
            continue
        if delimited and len(cells) < width(header):
            short, first_short = short + 1, first_short or line
        keys = column_names([*names, *[None] * (filled - len(names))]) if filled > len(names) else names
        yield Record(place, dict(zip(keys, chain(cells, repeat("" if delimited else None)), strict=False)), row=row)
    if skipped:
        say(f"{name}: left out {skipped:,} empty {'row' if skipped == 1 else 'rows'}.")
    if short:
        say(
            f"{name}, line {first_short}: fewer cells than the header has (rows like it: {short:,}). If a text holds a "
            "line break, put quotes around it, or the cells after it land in the wrong columns."
        )


def _delimiter(head: Sequence[str], preferred: str, text_column: str | None) -> str:
    """The separator under which the first row names a text column, or else the one that gives most rows of a kind."""

    def fit(delimiter: str) -> tuple[bool, int, int]:
        rows = [row for row in csv.reader(head, delimiter=delimiter) if width(row)] or [[]]
        named = named_header(rows, text_column)
        cells = len(rows[find_header(rows, text_column) or 0])
        if named is None:
            return False, sum(len(row) == cells > 1 for row in rows), 0
        return named == 0, sum(len(row) == cells for row in rows[named:]) if named else 0, cells

    return max((preferred, ",", "\t", ";", "|"), key=fit)


def _split(
    lines: Iterable[str], name: str, delimiter: str, quotes: bool, is_spaced: bool
) -> Iterator[tuple[int, Sequence[str]]]:
    taken: list[str] = []  # The lines of the row that is being read.

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    def unquoted(number: int) -> list[tuple[int, list[str]]]:
        """Most tab-separated files do not quote, so a text may open a quotation, and a later row may close it."""
        rows = [line.rstrip("\r\n").split("\t") for line in taken]
        widths = {len(row) for row in rows if row != [""]}
        is_table = delimiter == "\t" and len(widths) == 1 and (len(rows) == 1 or widths == {columns} != {1})
        return list(enumerate(rows, number)) if is_table else []

    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(remembered(), delimiter=delimiter, quoting=quoting, skipinitialspace=is_spaced, strict=True)
    columns = 0
    while True:
        number = reader.line_num + 1
        taken.clear()
        try:
            cells = next(reader)
            yield from (len(taken) > 1 and unquoted(number)) or [(number, cells)]
            columns = max(columns, len(cells))
        except StopIteration:
            return
        except csv.Error:
            if rows := unquoted(number):
                yield from rows
                continue
            raise DataError(
                f"{name}, line {number}: a quoted cell that starts in this row is not closed where it should end. "
                'Put quotes around the whole cell, and double each one inside it ("").'
            ) from None


def delimited_records(
    source: Path | None,
    encoding: str,
    text_column: str | None,
    *,
    preferred: str = ",",
    quotes: bool = True,
    say: Say = logger.warning,
) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    name, lines = source_name(source), read_lines(source, encoding)
    head = list(islice(lines, HEAD_ROWS))
    try:
        delimiter = _delimiter(head, preferred, text_column)
    except csv.Error:
        raise DataError(f"{name}: a cell has over {MAX_CELL_CHARACTERS:,} characters. Split it into rows.") from None
    first = next((line for line in head if delimiter in line), "")
    is_spaced = first.count(delimiter) == first.count(f"{delimiter} ") > 0  # Typed by hand, as in `id, text`.
    rows = enumerate(_split(chain(head, lines), name, delimiter, quotes, is_spaced), 1)
    yield from _records(
        (GridRow(line, row, cells) for row, (line, cells) in rows), name, text_column, say, delimited=True
    )


def excel_records(
    source: Path | None, encoding: str, text_column: str | None, *, sheet: str | None = None, say: Say = logger.warning
) -> Iterator[Record]:
    """The named sheet, or the first visible one that names a text column, or else the first that is not empty."""
    from openpyxl import load_workbook

    def fit(worksheet: Any) -> tuple[bool, bool, bool]:
        head = [row.cells for row in islice(_sheet_rows(worksheet), HEAD_ROWS)]
        return worksheet.sheet_state == "visible", named_header(head, text_column) is not None, any(map(width, head))

    name = source_name(source)
    with open_archive(source, "an Excel workbook", "Save it as .xlsx or CSV, without a password.") as stream:
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            workbook = load_workbook(stream, read_only=True, data_only=True)
        with closing(workbook):
            fits = {each.title: fit(each) for each in workbook.worksheets}
            title = find_column(fits, sheet) if sheet else max(fits, key=fits.__getitem__)
            if title is None:
                raise DataError(f"{name}: --sheet {sheet} is not among its sheets. {suggest(sheet or '', fits)}")
            others = ", ".join(repr(other) for other, (*_, is_filled) in fits.items() if is_filled and other != title)
            left_out = f" Left out {others}; name another with --sheet." if others else ""
            say(f"{name}: reading the sheet {title!r}.{left_out}")
            rows = _with_merged_cells(_sheet_rows(workbook[title]), _merged_ranges(workbook[title]))
            yield from _records(rows, name, text_column, say, delimited=False)


def _sheet_rows(worksheet: Any) -> Iterator[GridRow]:
    from openpyxl.utils.escape import unescape

    def value(cell: Any) -> Any:
        if not isinstance(cell, str):
            return json_value(cell)
        # An escaped emoji comes as its two UTF-16 halves.
        return unescape(cell).encode("utf-16", "surrogatepass").decode("utf-16", "replace") if "_x" in cell else cell

    worksheet.reset_dimensions()  # Some programs record a wrong size, which would cut the sheet short.
    for number, cells in enumerate(worksheet.iter_rows(values_only=True), 1):
        yield GridRow(number, number, list(map(value, cells)))


def _merged_ranges(worksheet: Any) -> set[str]:
    """openpyxl lists them only if it may hold the whole sheet in memory."""
    ranges: set[str] = set()
    tail = b""
    with worksheet._get_source() as xml:
        while block := xml.read(1 << 20):
            ranges.update(found.decode() for found in _MERGED_RANGE.findall(tail + block))
            tail = block[-64:]
    return ranges


def _with_merged_cells(rows: Iterator[GridRow], ranges: Iterable[str]) -> Iterator[GridRow]:
    """A cell that is merged downwards gives its value to each of its rows that holds anything else."""
    from openpyxl.utils import range_boundaries

    starting = defaultdict(list)
    boundaries: Iterable[Any] = map(range_boundaries, ranges)
    for column, first_row, _, last_row in boundaries:
        starting[first_row].append((column - 1, last_row))
    running: list[tuple[int, int, Any]] = []
    for row in rows:
        cells = list(row.cells)
        running = [(column, last_row, value) for column, last_row, value in running if last_row >= row.row]
        for column, _, value in running if width(cells) else ():
            cells += [None] * (column + 1 - len(cells))
            cells[column] = value
        running += [
            (column, last_row, cells[column]) for column, last_row in starting.pop(row.row, ()) if column < len(cells)
        ]
        yield row._replace(cells=cells)
