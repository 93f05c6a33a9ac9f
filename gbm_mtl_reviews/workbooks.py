"""The one writer of Excel workbooks. Text stays text, numbers and dates keep their types, and a cut is marked."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from itertools import chain, count, islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, cast

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import scratch_folder

MOST_ROWS = 1_048_575  # Below a sheet's header.
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767  # Of a cell, in UTF-16 units.
CUT_MARK = " [cut: too long for an Excel cell]"

_MOST_EXACT = 10**15  # Excel rounds a longer number, such as an id.
_FIRST_YEAR = 1900
_NUMBER_FORMATS = {
    "count": "#,##0",
    "share": "0.0%",
    "points": "0.00",
    "small": "0.000",
    "date": "yyyy-mm-dd",
    "moment": "yyyy-mm-dd hh:mm:ss",
}
_RICH_TEXT = re.compile(r"<r>.*</r>", re.DOTALL)
# XML holds none of these, and drops a carriage return. A space for each keeps a text's offsets true.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_SURROGATES = re.compile("[\ud800-\udfff]")


class Column(NamedTuple):
    name: str
    width: int = 13
    format: str | None = None  # "count", "share", "points", "small", "wrapped" or "right".


@contextmanager
def new_workbook(path: Path) -> Iterator["Book"]:
    """Rows wait in files beside `path`, so memory does not grow with them, and no other disk can be full."""
    with scratch_folder(path.parent) as scratch:
        workbook = Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": str(scratch)})
        yield Book(workbook)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.


class Book:
    def __init__(self, workbook: Workbook) -> None:
        self.cut_cells = 0
        self._book = workbook
        self._formats = {name: workbook.add_format({"num_format": code}) for name, code in _NUMBER_FORMATS.items()}
        self._formats["wrapped"] = workbook.add_format({"text_wrap": True, "valign": "top"})
        self._formats["right"] = workbook.add_format({"align": "right"})
        heading = {"bold": True, "bg_color": "#EEF1F5", "bottom": 1, "text_wrap": True, "valign": "top"}
        self._heading = workbook.add_format(heading)

    def table(self, name: str, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> list[Any]:
        """Returns its sheets: rows that do not fit go on in "Name 2", and so on."""
        if len(columns) > MOST_COLUMNS:
            raise UsageError(f"A sheet holds {MOST_COLUMNS:,} columns, and there are {len(columns):,}.")
        remaining = iter(rows)
        sheets: list[Any] = []
        for number in count(1):
            first = list(islice(remaining, 1))
            if sheets and not first:
                break
            its_rows = chain(first, islice(remaining, MOST_ROWS - 1))
            sheets.append(self._sheet(f"{name} {number}" if sheets else name, columns, its_rows))
        return sheets

    def chart(
        self, sheet: Any, kind: str, title: str, series: Mapping[int, Any], rows: int, at: tuple[int, int]
    ) -> None:
        """Of the first `rows` rows of the columns in `series`, against the first column. `at` is a row and a column."""
        chart = self._book.add_chart({"type": kind})
        for column, options in series.items():
            ranges = {"categories": [sheet.name, 1, 0, rows, 0], "values": [sheet.name, 1, column, rows, column]}
            chart.add_series({"name": [sheet.name, 0, column], **ranges, **options})
        chart.set_title({"name": title, "name_font": {"size": 13}})
        chart.set_legend({"position": "bottom", "none": len(series) == 1})
        chart.set_size({"width": 760, "height": 140 + 26 * rows if kind == "bar" else 380})
        if kind == "bar":
            chart.set_y_axis({"reverse": True, "label_position": "low"})
        sheet.insert_chart(*at, chart)

    def _sheet(self, name: str, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> Any:
        sheet, last = self._book.add_worksheet(name), 0
        for place, column in enumerate(columns):
            sheet.set_column(place, place, column.width, self._formats.get(column.format or ""))
            sheet.write_string(0, place, self._text(column.name), self._heading)
        for last, row in enumerate(rows, 1):
            for place, cell in enumerate(row):
                if cell is not None and cell != "":
                    self._write(sheet, last, place, cell)
        sheet.autofilter(0, 0, last, len(columns) - 1)
        sheet.freeze_panes(1, 0)
        return sheet

    def _write(self, sheet: Any, row: int, column: int, cell: Any) -> None:
        if isinstance(cell, str):
            sheet.write_string(row, column, self._text(cell))
        elif isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif isinstance(cell, Real) and abs(cast(float, cell)) < _MOST_EXACT:
            sheet.write_number(row, column, cell)
        elif isinstance(cell, date) and cell.year >= _FIRST_YEAR and not getattr(cell, "tzinfo", None):
            has_time = isinstance(cell, datetime) and cell.time() != time()
            sheet.write_datetime(row, column, cell, self._formats["moment" if has_time else "date"])
        elif isinstance(cell, list | dict):
            sheet.write_string(row, column, self._text(json.dumps(cell, ensure_ascii=False, default=str)))
        elif not (isinstance(cell, float) and math.isnan(cell)):
            sheet.write_string(row, column, self._text(str(cell)))

    def _text(self, text: str) -> str:
        text = _NOT_IN_XML.sub(" ", text)
        if not text.isascii():
            text = _SURROGATES.sub("\ufffd", text)
        if _RICH_TEXT.fullmatch(text):
            text += " "  # XlsxWriter would take it for its own XML.
        if len(text) > MOST_CHARACTERS // 2 and len(units := text.encode("utf-16-le")) > 2 * MOST_CHARACTERS:
            self.cut_cells += 1
            return units[: 2 * (MOST_CHARACTERS - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK
        return text
