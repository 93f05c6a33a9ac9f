"""CSV, TSV and other grids of cells, in which the header has to be found."""

import csv
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from data_scripts.headers import cell_text, column_names, find_header, is_blank, is_data, is_number, named_header, width
from data_scripts.lines import Record, read_lines, source_name
from data_scripts.problems import DataError

logger = logging.getLogger(__name__)

HEAD_ROWS = 30  # The header is looked for among these.
MAX_CELL_CHARACTERS = 20_000_000
_FOOTER = re.compile(r"(grand |sub)?totals?:?|sum:?|`{3}", re.IGNORECASE)

Say = Callable[[str], None]


@dataclass(frozen=True)
class GridOptions:
    say: Say = logger.warning  # Is told what was read, and which rows were no records.
    say_omitted: Say = logger.warning  # Is told of records that were not read.
    sheet: str | None = None
    needs_header: bool = True


class GridRow(NamedTuple):
    line: int
    row: int  # Less than the line once a cell has held a line break.
    cells: Sequence[Any]


def grid_records(
    rows: Iterator[GridRow], name: str, text_column: str | None, options: GridOptions, *, delimited: bool
) -> Iterator[Record]:
    """The rows below the header."""
    top = next((row for row in rows if width(row.cells)), None)
    head = [top, *islice(rows, HEAD_ROWS)] if top else []
    cells = [row.cells for row in head]
    index = find_header(cells, text_column)
    if index is None:
        return
    header, unit, below = (
        cells[index],
        "line" if delimited else "row",
        [row for row in cells[index + 1 :] if width(row)],
    )
    is_named = options.needs_header or named_header(cells, text_column) is not None
    if index:
        title = " ".join(map(cell_text, cells[0])).strip()
        options.say(
            f"{name}: the table starts at {unit} {head[index].line}. Left out what is above, from {title[:60]!r}."
        )
    if is_named or not is_data(header, below):
        names, index = column_names(header if delimited else header[: width(header)]), index + 1
    else:
        names = column_names([None] * (len(header) if delimited else width(header)))
        options.say(f"{name}: there is no header, so the columns are called 'column 1' and so on.")
    body = _body(chain(head[index:], rows), names, name, options.say)
    if not delimited:
        for line, row, each in body:
            keys = column_names([*names, *[None] * (width(each) - len(names))]) if width(each) > len(names) else names
            yield Record(f"{name}, row {line}", dict(zip(keys, chain(each, repeat(None)), strict=False)), row=row)
        return
    yield from _checked(body, names, width(header), [row for row in below if len(row) >= width(header)], name)


def _body(rows: Iterator[GridRow], names: Sequence[str], name: str, say: Say) -> Iterator[GridRow]:
    """Without repeats of the header, a footer, and empty rows, unless those are empty cells of the only column."""
    held: list[GridRow] = []  # Empty rows, and what is a footer if nothing follows.
    empty = headers = 0
    for row in rows:
        filled = [cell for cell in row.cells if not is_blank(cell)]
        if len(filled) > 1 and _repeats(row.cells, names):
            headers += 1
        elif (not filled and (len(names) > 1 or not row.cells or row.cells[0] is None)) or (
            filled and _may_be_footer(row, filled, names, is_set_apart=bool(held))
        ):
            held.append(row)
        else:
            kept = [each for each in held if len(names) == 1 or width(each.cells)]
            empty += len(held) - len(kept)
            held.clear()
            yield from (each if width(each.cells) else each._replace(cells=[""]) for each in kept)
            yield row
    if footer := next((row for row in held if width(row.cells)), None):
        say(f"{name}: left out the footer, from {' '.join(map(cell_text, footer.cells)).strip()[:60]!r}.")
    if empty:
        say(f"{name}: left out {counted(empty, 'empty row')}.")
    if headers:
        say(f"{name}: left out {counted(headers, 'row')} that repeated the header.")


def _repeats(cells: Sequence[Any], names: Sequence[str]) -> bool:
    """As where several exports were joined into one file."""
    return all(is_blank(c) or cell_text(c).strip('\ufeff" ') == name for c, name in zip(cells, names, strict=False))


def _may_be_footer(row: GridRow, filled: Sequence[Any], names: Sequence[str], *, is_set_apart: bool) -> bool:
    if _FOOTER.fullmatch(cell_text(filled[0]).strip()):
        return len(names) > 1 and all(map(is_number, filled[1:]))
    return is_set_apart and len(row.cells) == 1 < len(names)


def _checked(
    rows: Iterator[GridRow], names: Sequence[str], least: int, whole: Sequence[Sequence[str]], name: str
) -> Iterator[Record]:
    """Some programs leave off a row's empty last cells. A short row whose cells do not suit their columns is broken."""
    shapes = [{is_number(cell) for cell in column if cell.strip()} for column in zip(*whole, strict=False)]
    after_short = None
    for line, row, cells in rows:
        fault, place = None, f"{name}, line {line}"
        if width(cells) > len(names):
            fault = f"{width(cells)} cells under a header of {len(names)}. Put quotes around a cell that holds the "
            fault += "separator, or give --format text." if len(names) == 1 else "separator."
        elif len(cells) < least and (len(cells) == 1 or _misfits(cells, shapes, after_short, least)):
            place = f"{name}, line {after_short.line if after_short else line}"
            fault = (
                f"{counted(len(after_short.cells if after_short else cells), 'cell')} under a header of {len(names)}. "
                "Put quotes around a text that holds a line break, or add the missing separators."
            )
        after_short = GridRow(line, row, cells) if len(cells) < least and not fault else None
        yield Record(place, {} if fault else dict(zip(names, chain(cells, repeat("")), strict=False)), fault, row)


def _misfits(cells: Sequence[str], shapes: Sequence[set[bool]], before: GridRow | None, least: int) -> bool:
    if any(cell.strip() and shape and is_number(cell) not in shape for cell, shape in zip(cells, shapes, strict=False)):
        return True
    completes = before is not None and len(before.cells) + len(cells) - 1 == least
    return completes and not (is_number(cells[0]) and before is not None and is_number(before.cells[0]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _delimiter(head: Sequence[str], preferred: str, text_column: str | None) -> str:
    """The separator under which the first row names a text column, or else the one that gives most rows of a kind."""

    def fit(delimiter: str) -> tuple[bool, int, int]:
        rows = [row for row in csv.reader(head, delimiter=delimiter) if width(row)] or [[]]
        named = named_header(rows, text_column)
        cells = len(rows[find_header(rows, text_column) or 0])
        if named is None:
            return False, sum(len(row) == cells > 1 for row in rows), cells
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
    options: GridOptions | None = None,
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
    grid = (GridRow(line, row, cells) for row, (line, cells) in rows)
    yield from grid_records(grid, name, text_column, options or GridOptions(), delimited=True)
