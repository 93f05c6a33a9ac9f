"""An uploaded export: what she may choose about it, how it would be read, and its reviews."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from data_scripts.grids import GridOptions
from data_scripts.headers import cell_text, leaves
from data_scripts.problems import DataError
from data_scripts.tables import open_table
from modeling_gbm_mtl.model.errors import UsageError

from ...intake import ColumnOptions, Reader, ReadOptions
from ...intake.columns import Columns, read_columns
from ...reviews import Note, Review

_JUDGED, _SHOWN = 2000, 6  # Rows.
_LONGEST_CELL = 160


class ColumnChoices(BaseModel):
    """None takes the one plain choice."""

    rating: str | None = None
    rating_scale: tuple[float, float] | None = None
    rating_order: list[str] = []
    date: str | None = None
    date_order: Literal["dmy", "mdy", "ymd", "ym"] | None = None
    today: Any = None
    by: list[str] = []

    def column_options(self) -> ColumnOptions:
        try:
            today = date.fromisoformat(self.today) if self.today else None
        except (TypeError, ValueError):
            raise UsageError(f"{self.today!r:.40} is no day.") from None
        return ColumnOptions(today=today, **self.model_dump(include={*ColumnChoices.model_fields} - {"today"}))


class Choices(ColumnChoices):
    text_columns: list[str] = []
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip_rows: NonNegativeInt | None = None

    def read_options(self) -> ReadOptions:
        chosen = self.model_dump(exclude={*ColumnChoices.model_fields}, exclude_none=True)
        return ReadOptions(**chosen, results="replace")


def preview(file: Path, choices: Choices) -> dict[str, Any]:
    """As much as can be shown. Beside an error, the file's own columns let her choose others."""
    shown: dict[str, Any] = {"columns": [], "rows": [], "text": choices.text_columns, "notes": [], "error": None}
    try:
        with _named(file):
            with suppress(UsageError, DataError):  # The reader words it better.
                shown |= _head(file, choices.read_options())
            reader = Reader(file, choices.read_options())
            shown["text"] = reader.text_columns
            reviews = list(islice(reader, _JUDGED))
            shown["notes"] = [note.text for note in reader.notes if note.is_omission]
            shown |= described(read_columns(reviews, choices.column_options()))
    except UsageError as error:
        shown["error"] = str(error)
    return shown


def whole(file: Path, choices: Choices) -> tuple[list[Review], list[Note], list[str], ColumnOptions]:
    """Its reviews, the notes on them, its columns of text, and its others. What could fail later fails now."""
    with _named(file):
        reader = Reader(file, choices.read_options())
        reviews = list(reader)
        read = read_columns(reviews, options := choices.column_options())
    if not any(review.text.strip() for review in reviews):
        raise UsageError(f"{file.name}: every text in it is empty. Choose another column for the reviews.")
    # By name, or a later export with a second likely column would leave the project with none.
    rating = read.ratings.column if read.ratings else options.rating
    day = read.dates.column if read.dates else options.date
    named = replace(options, rating=rating, date=day, today=options.today or date.today())
    return reviews, reader.notes, reader.text_columns, named


def described(columns: Columns) -> dict[str, Any]:
    ratings, dates = columns.ratings, columns.dates
    days = dates.days[~np.isnat(dates.days)] if dates else []
    return {
        "rating": ratings and {"column": ratings.column, "scale": ratings.scale},
        "date": dates and {"column": dates.column, "span": len(days) and [str(min(days)), str(max(days))]},
        "groupCandidates": columns.group_candidates,
        "doubts": [note.text for note in columns.notes if "--date_order" in note.text or "--rating_order" in note.text],
    }


def without_flags(columns: Columns) -> Columns:
    """The app has a form for what these sentences tell a user of the commands."""
    kept = (
        ". ".join(part for part in note.text.split(". ") if "give --" not in part.lower()) for note in columns.notes
    )
    return replace(columns, notes=[Note(text.removesuffix(".") + ".") for text in kept if text])


def column_names(rows: Sequence[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for cells in rows for name in cells))


def _head(file: Path, asked: ReadOptions) -> dict[str, Any]:
    grid = GridOptions(lambda _: None, lambda _: None, asked.sheet, needs_header=False)
    table = open_table(file, format=asked.format, encoding=asked.encoding, skip_rows=asked.skip_rows, options=grid)
    rows = [dict(leaves(record.cells)) for record in table.head]
    names = column_names(rows)
    cells = [[cell_text(row.get(name))[:_LONGEST_CELL] for name in names] for row in rows[:_SHOWN]]
    return {"columns": names, "rows": cells}


@contextmanager
def _named(file: Path) -> Iterator[None]:
    """She knows the file by its name, and not by where its copy lies."""
    try:
        yield
    except (UsageError, DataError) as error:
        raise UsageError(str(error).replace(str(file), file.name)) from error
