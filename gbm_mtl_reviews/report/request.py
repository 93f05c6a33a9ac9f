"""What a user asks of a report."""

from collections.abc import Sequence
from dataclasses import dataclass

from modeling_gbm_mtl.runtime.topics import Topics


@dataclass(frozen=True, kw_only=True)
class Request:
    title: str = "Report"
    topics: Topics | None = None
    rating: str | None = None  # This, `date` and `by` name columns of the input.
    date: str | None = None
    by: Sequence[str] = ()
    rating_scale: tuple[float, float] | None = None
    date_order: str | None = None  # "dmy" or "mdy".
    language: str = "en"
    keep_repeats: bool = False
    row_name: str = "Row"  # What the input's numbers count.
