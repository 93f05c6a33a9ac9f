"""A column of ratings, as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from modeling_gbm_mtl.model.errors import UsageError

from .headings import words_of
from .rating_words import is_unrated, plain, rate_words

_NUMBER = re.compile(r"(?:(?<![\w.])-)?\d+(?:[.,]\d+)?(?:e[-+]?\d\d?)?", re.IGNORECASE)
_SPELT = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPELT_NUMBER = re.compile(rf"(?<![a-z])({'|'.join(_SPELT)})(?=[ _]*(?:stars?|out\b|$))")
_OUT_OF = re.compile(r"/|\b(?:of|von|sur|de|su|van|av|z|из)\b")
_STARS = re.compile(r"([★⭐🌟*]+)(1⁄2)?([☆✩]*)")
_MOST_UNKNOWN = 0.1

Scale = tuple[float, float]


class RatingKind(StrEnum):
    SCALE = "scale"
    NPS = "nps"  # From 0 to 10, on how likely one is to recommend.
    YES_NO = "yes_no"  # 1 or 0.


@dataclass(frozen=True)
class Ratings:
    column: str
    values: np.ndarray  # NaN where a review has no usable rating.
    scale: Scale | None  # None where the values fit no known scale.
    unreadable: Counter[str]
    off_scale: Counter[str]
    kind: RatingKind = RatingKind.SCALE


def read_ratings(column: str, cells: Sequence[str], scale: Scale | None = None, order: Sequence[str] = ()) -> Ratings:
    """`order` has the ratings in words, from the worst to the best."""
    counts = Counter(filter(None, cells))
    read = {} if order else {cell: found for cell in counts if (found := _figures(cell))}
    rated = sum(count for cell, count in counts.items() if cell in read or not is_unrated(plain(cell)))
    is_nps = False
    if order or 2 * sum(counts[cell] for cell in read) <= rated:
        values, of_words = _words(column, counts, order)
        read, scale = {cell: (value, None) for cell, value in values.items()}, scale or of_words
    else:
        words, numbers = words_of(column), Counter[float]()
        for cell, (value, _) in read.items():
            numbers[value] += counts[cell]
        if set(numbers) == {-1, 1} and not scale:
            read, scale = {cell: (max(value, 0), None) for cell, (value, _) in read.items()}, (0, 1)
        tops = Counter(read[cell][1] for cell in cells if cell in read)
        stated = tops.most_common(1)[0][0]
        is_nps = _is_nps(words, numbers, read) and (scale or (0, 10)) == (0, 10) and stated in (None, 10)
        scale = (0, 10) if is_nps else scale or _scale(numbers, stated, is_stars="star" in " ".join(words))
    usable = {
        cell: value
        for cell, (value, top) in read.items()
        if scale is None or (_is_on(value, scale) and top in (None, scale[1]))
    }
    is_yes_no = scale == (0, 1) and set(usable.values()) <= {0, 1}
    return Ratings(
        column,
        np.array([usable.get(cell, np.nan) for cell in cells], dtype=float),
        scale,
        unreadable=Counter({cell: count for cell, count in counts.items() if cell not in read}),
        off_scale=Counter({cell: counts[cell] for cell in read if cell not in usable}),
        kind=RatingKind.NPS if is_nps else RatingKind.YES_NO if is_yes_no else RatingKind.SCALE,
    )


class UnorderedWordsError(UsageError):
    """The ratings are a few words, which only the user can put in order."""


def _words(column: str, counts: Counter[str], order: Sequence[str]) -> tuple[dict[str, float], Scale | None]:
    word_of = {cell: plain(cell) for cell in counts}
    scale: Scale | None
    if order:
        lowest = int(len(order) > 2)
        values = {plain(word): float(rank) for rank, word in enumerate(order, lowest)}
        scale = lowest, lowest + len(order) - 1
    else:
        values, scale = rate_words(set(word_of.values()))
    read = {cell: values[word] for cell, word in word_of.items() if word in values}
    unknown = [cell for cell, word in word_of.items() if cell not in read and not is_unrated(word)]
    if read and (order or sum(counts[cell] for cell in unknown) <= _MOST_UNKNOWN * counts.total()):
        return read, scale
    distinct = list({word_of[cell]: cell for cell in (*read, *unknown)}.values())
    if 1 < len(distinct) <= 11 and max(map(len, distinct)) <= 40:
        listed = (";" if any("," in cell for cell in distinct) else ",").join(distinct)
        raise UnorderedWordsError(
            f"The ratings in '{column}' are words whose order is not known. List them from the worst to the best, as "
            f'in --rating_order "{listed}" if that is their order.'
        )
    raise UsageError(
        f"--rating: expected ratings such as 4, 4/5 or 4 stars in '{column}', found {next(iter(counts), '')!r:.80}."
    )


def _figures(cell: str) -> tuple[float, float | None] | None:
    """The rating, and the top of its scale if the cell gives it."""
    if len(cell) > 60 or cell.startswith("#"):  # A spreadsheet's error, such as #DIV/0!.
        return None
    text = re.sub("[−–—‐‑]", "-", unicodedata.normalize("NFKC", cell.replace("½", " ½" if "★" in cell else ".5")))
    if stars := _STARS.fullmatch(re.sub("[\ufe0f ]", "", text)):
        return len(stars[1]) + 0.5 * bool(stars[2]), len(stars[1]) + bool(stars[2]) + len(stars[3]) if stars[
            3
        ] else None
    text = _SPELT_NUMBER.sub(lambda word: str(_SPELT.index(word[1])), text.casefold())
    found = list(_NUMBER.finditer(text))
    numbers = [float(each[0].replace(",", ".")) for each in found]
    if len(found) != 2:
        return (numbers[0], 100 if "%" in text else None) if len(found) == 1 else None
    between = text[found[0].end() : found[1].start()]
    if _OUT_OF.search(between):
        return numbers[0], numbers[1]
    # Some languages name the top first, as in "5つ星のうち4.0".
    return (min(numbers), max(numbers)) if not between.isascii() and max(numbers) in (5, 10) else None


def _is_nps(heading: Sequence[str], numbers: Counter[float], read: Mapping[str, object]) -> bool:
    is_named = bool({"nps", "promoter"} & {*heading})
    is_asked = any(word.startswith("recomm") for word in heading) or any("likely" in cell.casefold() for cell in read)
    fitting = [value for value in numbers.elements() if value in range(11)]
    return len(fitting) >= 0.95 * numbers.total() and (is_named or (is_asked and max(fitting) > 7))


def _is_on(value: float, scale: Scale) -> bool:
    """Half a star is a rating. On a scale from 1, a 0 stands for none."""
    return (0.5 if scale[0] == 1 else scale[0]) <= value <= scale[1]


def _scale(numbers: Counter[float], stated: float | None, *, is_stars: bool) -> Scale | None:
    """The one that the cells state, or else a usual one whose top the values reach. A few strays do not count."""
    values = sorted(numbers.elements())
    strays = max(len(values) // 50, len(values) > 10)
    low, high = values[strays], values[-1 - strays]
    if values[-1] in (5, 10) and values[-1] - high <= 1:
        high = values[-1]
    if values[0] == -values[-1]:
        low, high = values[0], values[-1]
    if not stated and set(values) <= {0, 1} and not is_stars and (0 in numbers or len(values) > 10):
        return 0, 1
    if low < -1 or numbers[-1] > 2 * _MOST_UNKNOWN * len(values):  # A rare -1 stands for no rating.
        return (low, high) if low == -high else None
    is_few = len(values) < 30  # Then nobody may have given the top.
    if high <= 5 and (high > 4 or is_few or is_stars) and not (numbers[6] and numbers[7]):
        top = stated or 5
    elif 9 < high <= 10 or (is_few and 7 < high <= 10):
        top = stated or 10
    else:
        top = stated or (100 if 80 < high <= 100 else 0)
    zeros = numbers[0] > (_MOST_UNKNOWN * len(values) if top == 5 else 0)
    return (0 if zeros or top == 100 else 1, top) if top else None
