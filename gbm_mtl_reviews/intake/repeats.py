"""Which rows are no reviews to count: the empty, those without an answer, and the repeated."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from data_scripts.headers import cell_text, fold, leaves
from modeling_gbm_mtl.runtime.own_words import own_words

from ..reviews import LeftOut, Reason, Review
from .headings import Names, words_of
from .text_columns import word_count

_UNIQUE_WORDS = 20  # Two people do not write the same text of this length.
_RARE_WORDS = 6  # Nor one of this length with the same other cells,
_RARE_WORDS_IN_A_DAY = 4  # nor one of this length on the same day.
_MOST_WAITING = 200
_MOST_EDITED = 0.1  # The share of reviews whose text may change between exports.
_CLOCK_TIME = re.compile(r"(?<![\d:+-])(?!0?0:00|12:00(?::00)? ?AM)\d\d?:\d\d|\b1\d{9}(?:\d{3})?\b")
_DAY = re.compile(r"\d[-/.]\d\d?[-/.]\d|\b\d\d?\b.{1,16}\b(?:19|20)\d\d\b")
_ID = re.compile(r"(?:(?:review|response|respondent|ticket|recommendation|comment|feedback) ?)?(?:id|uuid)")
_WRITER = Names("author user username reviewer email userid steamid")
_POSITION = re.compile(r"file|column 1|unnamed: 0|(?:row[ _]?)?(?:index|no\.?|number)|row|#")
_LATER = frozenset(("reply", "replied", "votes", "helpful", "likes"))

Place = tuple[str, int]


def screen(reviews: Iterable[Review], *, keep_repeats: bool = False) -> Iterator[Review | LeftOut]:
    """Each review in turn, or why it is left out.

    Many people write "Great", so such a row may equal another by chance. It is a repeat only among sure repeats, as
    where an export holds a page twice.
    """
    copies = _Copies()
    waiting: list[Review | LeftOut] = []  # From a doubtful repeat on, until a row settles it.
    is_after_repeat = False
    for review in reviews:
        words = fold(own_words(review.text, review.skipped))
        reason = _unread(review, words)
        first, is_sure = (None, False) if reason or keep_repeats else copies.first_of(review, words)
        outcome = LeftOut(review, Reason.REPEATED, first) if first else LeftOut(review, reason) if reason else review
        if not is_sure and (first or waiting) and len(waiting) < _MOST_WAITING:
            waiting.append(outcome)
            continue
        waiting += [] if is_sure else [outcome]
        yield from _settled(waiting, among_repeats=is_after_repeat or (is_sure and first is not None))
        waiting = []
        if is_sure:
            is_after_repeat = first is not None
            yield outcome
    yield from _settled(waiting, among_repeats=is_after_repeat)


def _settled(waiting: Iterable[Review | LeftOut], *, among_repeats: bool) -> Iterator[Review | LeftOut]:
    for each in waiting:
        yield each.review if isinstance(each, LeftOut) and each.repeats and not among_repeats else each


def _unread(review: Review, words: str) -> Reason | None:
    if not review.text.strip():
        return Reason.EMPTY
    if not words and not (review.is_checked and review.statements):
        return Reason.NO_ANSWER
    return Reason.OTHER_LANGUAGE if review.unknown_language else None


class _Copies:
    def __init__(self) -> None:
        self._first: dict[int, Place] = {}
        self._text_of_id: dict[str, int] = {}
        self._shared_ids = 0  # Rows whose id stood beside another text: many if it is a product's, few after edits.

    def first_of(self, review: Review, words: str) -> tuple[Place | None, bool]:
        """The earlier row that it equals, and whether that cannot be chance."""
        length, text = word_count(words[:400]), hash((words, review.text_pair))
        cells = {name: cell_text(cell).strip() for name, cell in leaves(review.cells) if _role(name) != "passing"}
        ids = [cell for name, cell in cells.items() if cell and _role(name) == "id"]
        self._shared_ids += bool(ids) and self._text_of_id.setdefault(ids[0], text) != text
        has_id = bool(ids) and self._shared_ids <= _MOST_EDITED * len(self._text_of_id)
        others = "\n".join(sorted(filter(None, cells.values())))
        keys = [text] if length >= _UNIQUE_WORDS else [hash((text, others)), *[hash((text, *ids[:1]))] * has_id]
        first = next((self._first[key] for key in keys if key in self._first), None)
        if first is None:
            self._first |= dict.fromkeys(keys, (review.source, review.row))
            return None, True
        is_signed = has_id or any(cell and _role(name) == "writer" for name, cell in cells.items())
        least = _RARE_WORDS_IN_A_DAY if _DAY.search(others) else _RARE_WORDS
        return first, length >= least or is_signed or bool(_CLOCK_TIME.search(others))


@lru_cache(maxsize=100_000)
def _role(column: str) -> str | None:
    words = words_of(column)
    if _POSITION.fullmatch(column.casefold()) or not _LATER.isdisjoint(words):
        return "passing"  # It may differ between two exports of one review.
    if _ID.fullmatch(" ".join(words)):
        return "id"
    is_writer = _WRITER.among(words[:1]) and (len(words) == 1 or words[-1] in ("name", "id", "steamid", "email"))
    return "writer" if is_writer else None
