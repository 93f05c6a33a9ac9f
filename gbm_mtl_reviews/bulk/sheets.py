"""Tables as the sheets of an Excel workbook, in constant memory."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.finding_tables import MOST_CELL_CHARACTERS

MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384  # The rows are those below the header.
CUT = " … [cut]"
_EXACT_IN_EXCEL = 10**15
_FIRST_YEAR = 1901  # Excel has no earlier dates, and miscounts the days of 1900.
_NUMBER_FORMATS = {"count": "#,##0", "share": "0.0%", "points": "0.00", "small": "0.000"}
_DATE_FORMATS = {"date": "yyyy-mm-dd", "moment": "yyyy-mm-dd hh:mm:ss"}
# XML holds none of these, and drops a carriage return. A space for each keeps the offsets true.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_RICH_TEXT = re.compile(r"<r>.*</r>", re.DOTALL)


class Column(NamedTuple):
    name: str
    width: int = 13
    format: str | None = None  # count, share, points, small, date or wrapped.


class Book:
    """Each cell keeps its type, so no text becomes a formula, a link or a number. `path` is a draft of `replacing`."""

    def __init__(self, path: Path) -> None:
        # Beside the draft, the rows that wait are on the output's disk, and are cleared away after a kill.
        self.workbook = Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": str(path.parent)})
        self.cut_cells = 0
        codes = _NUMBER_FORMATS | _DATE_FORMATS
        self._formats = {name: self.workbook.add_format({"num_format": code}) for name, code in codes.items()}
        self._formats["wrapped"] = self.workbook.add_format({"text_wrap": True, "valign": "top"})
        heading = {"bold": True, "bg_color": "#EEF1F5", "bottom": 1, "text_wrap": True, "valign": "top"}
        self._heading = self.workbook.add_format(heading)

    def table(self, name: str, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> Any:
        """Returns XlsxWriter's sheet. Rows that it has no room for go on in "name 2", and so on."""
        require_sheet_width(len(columns))
        rows = iter(rows)
        first = self._sheet(name, columns, islice(rows, MOST_ROWS))
        for number in count(2):
            if not (more := list(islice(rows, 1))):
                break
            self._sheet(f"{name} {number}", columns, chain(more, islice(rows, MOST_ROWS - 1)))
        return first

    def close(self) -> None:
        try:
            self.workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.

    def _sheet(self, name: str, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> Any:
        sheet, last = self.workbook.add_worksheet(name), 0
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
        if isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif isinstance(cell, date) and cell.year >= _FIRST_YEAR and getattr(cell, "tzinfo", None) is None:
            sheet.write_datetime(row, column, cell, self._formats["moment" if isinstance(cell, datetime) else "date"])
        elif isinstance(cell, str | date) or (isinstance(cell, int) and abs(cell) >= _EXACT_IN_EXCEL):
            sheet.write_string(row, column, self._text(str(cell)))
        elif math.isfinite(cell):
            sheet.write_number(row, column, cell)

    def _text(self, cell: str) -> str:
        text = _NOT_IN_XML.sub(" ", cell)
        text += " " * bool(_RICH_TEXT.fullmatch(text))  # XlsxWriter would take it for its own XML.
        if len(units := text.encode("utf-16-le")) > 2 * MOST_CELL_CHARACTERS:
            self.cut_cells += 1
            return units[: 2 * (MOST_CELL_CHARACTERS - len(CUT))].decode("utf-16-le", "ignore") + CUT
        return text


def require_sheet_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UsageError(f"Excel holds {MOST_COLUMNS:,} columns, not {columns:,}. Write .jsonl or .parquet instead.")
