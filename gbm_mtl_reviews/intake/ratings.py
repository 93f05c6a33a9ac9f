"""A column of ratings, as people write them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from modeling_gbm_mtl.model.errors import UsageError

_NUMBER = r"\d+(?:[.,]\d+)?(?:e[-+]?\d\d?)?"
_RATING = re.compile(rf"[^\d-]*(-?{_NUMBER})(?:[^\d/]*(?:/|\b(?:of|von|sur|de)\b)\s*({_NUMBER}))?\D*", re.IGNORECASE)
_STARS = re.compile(r"([★⭐*]+)([☆✩]*)")
_USUAL_SCALES = ((1, 5), (0, 5), (0, 10), (0, 100))
_MOST_OFF_SCALE = 0.1


class RatingKind(StrEnum):
    SCALE = "scale"
    NPS = "nps"  # From 0 to 10, on how likely one is to recommend.
    YES_NO = "yes_no"  # 1 or 0.


@dataclass(frozen=True)
class Ratings:
    column: str
    values: np.ndarray  # NaN where a review has no usable rating.
    scale: tuple[float, float] | None  # None where the values fit no known scale.
    unreadable: Counter[str]
    off_scale: Counter[str]
    kind: RatingKind = RatingKind.SCALE


def read_ratings(column: str, cells: Sequence[str], scale: tuple[float, float] | None = None) -> Ratings:
    counts = Counter(filter(None, cells))
    read = {cell: found for cell in counts if (found := _read(cell))}
    if cells and not read:
        raise UsageError(
            f"--rating: expected ratings such as 4, 4/5 or 4 stars in '{column}', found {next(iter(counts), '')!r:.80}."
        )
    scale = scale or _scale([read[cell] for cell in cells if cell in read])
    usable = {cell: value for cell, (value, top) in read.items() if _is_on(value, scale) and top in (None, scale[1])}
    return Ratings(
        column,
        np.array([usable.get(cell, np.nan) for cell in cells], dtype=float),
        scale,
        unreadable=Counter({cell: count for cell, count in counts.items() if cell not in read}),
        off_scale=Counter({cell: counts[cell] for cell in read if cell not in usable}),
    )


def _read(cell: str) -> tuple[float, float | None] | None:
    """The rating, and the top of its scale if the cell gives it."""
    if stars := _STARS.fullmatch(cell.replace("\ufe0f", "").replace(" ", "")):
        return len(stars[1]), len(stars[0]) if stars[2] else None
    if match := _RATING.fullmatch(cell):
        return float(match[1].replace(",", ".")), float(match[2].replace(",", ".")) if match[2] else None
    return None


def _is_on(value: float, scale: tuple[float, float]) -> bool:
    """Half a star is a rating. On a scale from 1, a 0 stands for none."""
    return (0.5 if scale[0] == 1 else scale[0]) <= value <= scale[1]


def _scale(ratings: list[tuple[float, float | None]]) -> tuple[float, float]:
    """The one that most cells state, or else the smallest usual one that holds nearly all."""
    tops, values = Counter(top for _, top in ratings), Counter(value for value, _ in ratings)
    stated = tops.most_common(1)[0][0] if tops else None
    for scale in ((1, stated), (0, stated)) if stated else _USUAL_SCALES:
        off = sum(count for value, count in values.items() if not _is_on(value, scale))
        if off <= max(_MOST_OFF_SCALE * len(ratings), len(ratings) > 3):
            return scale
    return min(values), stated or max(values)
