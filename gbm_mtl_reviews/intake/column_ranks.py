"""How likely a column is to hold the reviews' ratings or dates.

The one column of the highest rank is the plain choice. One of rank 0 is only offered, and None rules a column out.
"""

import re
from collections.abc import Sequence

from modeling_gbm_mtl.model.errors import UsageError

from .date_spellings import figures_of
from .headings import COMPANY, REPLY, REVIEW, Names, is_unnamed, words_of
from .rating_words import plain
from .ratings import RatingKind, UnorderedWordsError, read_ratings

_RATING = Names(
    "rating rate star starrating bewertung stern etoil puntuacion calificacion valoracion estrella estrela avaliacao "
    "valutazione stell beoordeling ocena оценка рейтинг 评分 打分 星级 評価 평점 별점"
)
_SCORE = Names("score grade note nota overall nps csat satisfaction satisfied recommend recommended voted thumb")
_PLAIN = Names("im value overall out of up given the")
_NO_RATING = Names(
    "average avg mean total count number num id helpful helpfulness vote like weighted confidence sentiment predicted "
    "date time version price quantity qty size age day month year picture photo index length priority parent "
    "总 数 等级"
)
_DATE = Names(
    "date time timestamp datetime day month at on when datum fecha data tanggal дата 时间 日期 日時 日付 날짜"
)
_WRITTEN = Names(
    "created create creation posted published publish submit submitted submission recorded received written"
)
_OTHER_EVENT = Names(
    "updated update modified edited stay stayed visit visited travel trip experience purchase order start end flown "
    "closed solved 购买"
)
_NO_DATE = Names(
    "birth dob joined since scraped crawled exported fetched retrieved release response responded id count number "
    "version playtime duration parent 间隔"
)


def rating_rank(heading: str, cells: Sequence[str], order: Sequence[str]) -> int | None:
    words = words_of(heading)
    is_question = "?" in heading or len(words) > 5
    is_named = _RATING.among(words) or _SCORE.among(words)
    if (_NO_RATING.among(words) or REPLY.among(words)) and not is_question:
        return None
    if len(set(cells)) > (110 if is_named else 11):
        return None
    if order:
        return 1 + is_named if {*map(plain, order)} & {*map(plain, cells)} else None
    try:
        ratings = read_ratings(heading, cells)
    except UnorderedWordsError:
        return 1 if is_named and not is_question else None
    except UsageError:
        return None
    values = {value for value in ratings.values.tolist() if value == value}
    if not is_named:
        if "level" in words:
            return None
        is_bare = all(re.fullmatch(r"[\d.,eE+]+|.*(?:star|[★⭐/]).*", cell) for cell in cells)
        is_counter = len(values) == len(cells) > 2 and list(ratings.values) == sorted(values)
        fits = any(values <= {*scale} for scale in (range(1, 6), range(10, 51, 10))) and len(values) > 2
        if fits and is_bare and not is_counter and (is_unnamed(heading) or len(cells) >= 20):
            return 1
        is_likely = ratings.scale and ratings.kind is not RatingKind.YES_NO and len(values) > 2 and not is_counter
        return 0 if is_likely and not ratings.off_scale else None
    if ratings.scale is None and len(values) > 11:
        return 0
    if is_question:
        return 2 + ("overall" in words)
    is_general = all(word in _RATING or word in _SCORE or word in REVIEW or word in _PLAIN for word in words)
    is_mean = any(2 * value % 1 for value in values)  # As a product's is, beside the review's own.
    return 2 + 4 * is_general + 2 * (not is_mean) + _RATING.among(words) if is_general else 2


def date_rank(heading: str, cells: Sequence[str]) -> int | None:
    words = words_of(heading)
    is_survey = words[:1] == ["response"] and not COMPANY.among(words)
    if REPLY.among(words) or (_NO_DATE.among(words[is_survey:]) and "epoch" not in words):
        return None
    is_named = _DATE.among(words) or _WRITTEN.among(words) or "updated" in words
    if is_named and not all(re.fullmatch(r"-?\d{1,3}(\.\d+)?|True|False", cell) for cell in cells):
        return 1 if _OTHER_EVENT.among(words) else 3 + (REVIEW.among(words) or _WRITTEN.among(words)) - 2 * is_survey
    dated = sum(map(_looks_dated, cells[:50])) > 0.7 * len(cells[:50])
    return 1 if dated and not is_named else None


def _looks_dated(cell: str) -> bool:
    """Without a heading to say so, a version or a plain number is no date."""
    has_year = re.search(r"\b(?:19|20)\d\d(?!\d)", cell) and not re.fullmatch(r"[\d.]{1,7}|\d+", cell)
    is_worded = len(cell) < 60 and (re.search(r"\d,? (?:19|20)\d\d\b|\b\d\d?\.? \w+ (?:19|20)\d\d\b", cell))
    return bool((has_year and (figures_of(cell) or is_worded)) or re.fullmatch(r"\d\d?/\d\d?/\d\d|.{1,30} ago", cell))
