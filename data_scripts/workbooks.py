"""A sheet of an Excel or OpenDocument workbook as a grid of cells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice, takewhile
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from data_scripts.grids import HEAD_ROWS, GridOptions, GridRow, grid_records
from data_scripts.headers import find_column, named_header, width
from data_scripts.lines import Record, json_value, open_archive, source_name
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.errors import suggest

_FINDINGS = "Findings"  # The sheet that predict writes. Past Excel's limit of rows it goes on in "Findings 2".


def excel_records(
    source: Path | None, encoding: str, text_column: str | None, *, options: GridOptions | None = None
) -> Iterator[Record]:
    """The named sheet, or the first visible one that names a text column, or else the longest."""
    name, options = source_name(source), options or GridOptions()
    with open_archive(source, "an Excel workbook", "Save it as .xlsx or CSV, without a password.") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        sheets = {each.name: book.get_sheet_by_name(each.name) for each in listed}
    hidden = {each.name for each in listed if each.visible != SheetVisibleEnum.Visible}

    def fit(title: str) -> tuple[bool, bool, int]:
        head = [row.cells for row in islice(_rows(sheets[title]), HEAD_ROWS)]
        is_named = named_header(head, text_column) is not None
        return title not in hidden, is_named, 0 if is_named else sheets[title].height

    title = find_column(sheets, options.sheet) if options.sheet else max(sheets, key=fit, default=None)
    if title is None:
        raise DataError(
            f"{name}: --sheet {options.sheet} is not among its sheets. {suggest(options.sheet or '', sheets)}"
        )
    further = takewhile(sheets.__contains__, (f"{title} {number}" for number in count(2)))
    taken = [title, *(further if title == _FINDINGS else ())]
    if others := [repr(other) for other, sheet in sheets.items() if sheet.height and other not in taken]:
        options.say_omitted(
            f"{name}: only the sheet {title!r} was read. Left out {', '.join(others)}; name another with --sheet."
        )
    for each in taken:
        rows = _with_merged_cells(_rows(sheets[each]), sheets[each].merged_cell_ranges or ())
        yield from grid_records(rows, name, text_column, options, delimited=False)


def _rows(sheet: CalamineSheet) -> Iterator[GridRow]:
    if sheet.start is None:
        return
    margin = [None] * sheet.start[1]
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield GridRow(number, number, [*margin, *map(_value, cells)])


def _value(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell or None
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else json_value(cell)


def _with_merged_cells(
    rows: Iterator[GridRow], ranges: Iterable[tuple[tuple[int, int], tuple[int, int]]]
) -> Iterator[GridRow]:
    """A cell that is merged downwards gives its value to each of its rows that holds anything else."""
    starting = defaultdict(list)
    for (first_row, column), (last_row, _) in ranges:
        starting[first_row + 1].append((column, last_row + 1))
    running: list[tuple[int, int, Any]] = []
    for row in rows:
        cells = list(row.cells)
        running = [(column, last_row, value) for column, last_row, value in running if last_row >= row.row]
        for column, _, value in running if width(cells) else ():
            cells[column] = value
        running += [
            (column, last_row, cells[column]) for column, last_row in starting.pop(row.row, ()) if column < len(cells)
        ]
        yield row._replace(cells=cells)
