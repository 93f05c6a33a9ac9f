"""What a user may say about an input. Whatever is left unsaid is told from the input itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date as Day


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None
    encoding: str = "utf-8"
    text_columns: Sequence[str] = ()  # By default, every column that the customer wrote.
    sheet: str | None = None
    skip_rows: int = 0
    pair_column: str | None = None
    given: Mapping[str, str] = field(default_factory=dict)  # The column that holds each task's given spans.
    results: str | None = None  # "keep" demands saved results, and "replace" drops them.
    predicts_labelled: bool = False  # Labelled data, which has no scores, is then an export, and not results.


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    rating: str | None = None  # This and `date`: None takes the one plain choice, and "none" takes no column.
    rating_scale: tuple[float, float] | None = None
    rating_order: Sequence[str] = ()  # Words, from the worst to the best.
    date: str | None = None
    date_order: str | None = None  # "dmy", "mdy", "ymd", or "ym" for 202503.
    today: Day | None = None  # What "5 days ago" counts from.
    by: Sequence[str] = ()
