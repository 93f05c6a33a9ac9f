"""The ratings, dates and groups in the reviews' other cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from data_scripts.headers import cell_text, find_column

from ..reviews import Note, Review
from .dates import Dates, read_dates
from .groups import Groups, read_groups
from .options import ColumnOptions
from .ratings import Ratings, read_ratings


@dataclass(frozen=True)
class Columns:
    ratings: Ratings | None
    dates: Dates | None
    groups: list[Groups]
    rating_candidates: Sequence[str] = ()
    date_candidates: Sequence[str] = ()
    group_candidates: Sequence[str] = ()
    notes: Sequence[Note] = ()


def read_columns(reviews: Sequence[Review], options: ColumnOptions | None = None) -> Columns:
    asked = options or ColumnOptions()

    def cells(name: str) -> list[str]:
        return [cell_text(review.cells.get(name)).strip() for review in reviews]

    return Columns(
        read_ratings(asked.rating, cells(asked.rating), asked.rating_scale) if asked.rating else None,
        read_dates(asked.date, cells(asked.date), asked.date_order) if asked.date else None,
        [read_groups(name, cells(name)) for name in asked.by],
    )


def cell_of(cells: Mapping[str, Any], name: str) -> Any:
    return cells.get(find_column(cells, name) or name)
