"""Which columns the customer wrote, judged by their headings and their first cells."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from data_scripts.headers import cell_text, find_column, is_blank
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.errors import suggest
from modeling_gbm_mtl.runtime.non_answers import is_non_answer
from modeling_gbm_mtl.runtime.own_words import TITLE

from .headings import COMPANY, REPLY, REVIEW, Names, is_unnamed, words_of

_FEWEST_TO_JUDGE = 20
_MOST_COMPARED = 30  # Each with each, which a very wide table could not afford.
_TEXT = Names(
    "text review comment feedback body content message verbatim sentence snippet tweet opinion testimonial "
    "narrative complaint suggestion advice pro con liked disliked like dislike positive negative improvement "
    "kommentar commentaire avis comentario resena texto testo commento recensione ulasan komentar отзыв комментарий "
    "内容 评论 评价 本文 コメント レビュー 리뷰 내용"
)
_VAGUE = Names("description detail note remark reason answer response experience why issue problem other")
_ANSWER = Names("response answer note")
_TITLE_MAY_HAVE = Names("ticket post short im title headline heading summary subject text line of the data field")
_NO_TEXT = Names(
    "id name url uri link href address location city country email phone date time at count number num type kind "
    "status category subcategory label tag topic theme sentiment language lang source author user username bio image "
    "photo avatar code rating score star length version device agent question resolution 名称 时间 地址"
)
_THING = Names("product item listing vehicle employee job hotel app book movie place business company author parent")
_CODE = re.compile(r"[\w:.+/#-]*\d[\w:.+/#-]*|\w+://\S+|\S+@\S+|true|false|yes|no", re.IGNORECASE | re.ASCII)
_WORD = re.compile(r"[\u2e80-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,4}|[^\W\d_]+(?:['’]\w+)?")
_OPEN_QUESTION = re.compile(
    r"\b(why|what|anything|any other|tell us|describe|explain|how (can|could))\b", re.IGNORECASE
)
_ASKS_FOR_FACT = re.compile(r"\b(your|full|first|last) (name|e-?mail|address|phone|job|role|company)\b", re.IGNORECASE)
_COURTESY = re.compile(
    r"\bthank(s| you)\b.{0,30}\b(review|feedback|rating|sharing|taking the time)|\bsorry (to hear|for the|about your)"
    r"|\bwe( are|['’]re) (\w+ )?(sorry|glad|delighted)\b|\bwe apologi",
    re.IGNORECASE,
)


class NoTextError(DataError):
    """No column plainly holds reviews."""


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def text_of(cell: Any) -> str:
    """A list of points, as some sites give the pros, has one on each line."""
    return "\n".join(map(cell_text, cell)) if isinstance(cell, list) else cell_text(cell)


@dataclass
class _Column:
    name: str
    heading: str
    cells: Sequence[Any]  # One for each sampled row.

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.heading)

    @cached_property
    def filled(self) -> list[Any]:
        return [cell for cell in self.cells if not is_blank(cell) and cell != []]

    @cached_property
    def holds_words(self) -> bool:
        return sum(map(_is_words, self.filled)) > len(self.filled) / 4

    @cached_property
    def answers(self) -> list[str]:
        return [text for cell in self.filled if not is_non_answer(text := text_of(cell).strip()[:400])]

    @cached_property
    def length(self) -> float:
        """In words."""
        return sum(map(word_count, self.answers)) / max(len(self.answers), 1)

    @cached_property
    def variety(self) -> float:
        """Near 1 for free text, and near 0 for choices from a list, or combinations of them."""
        vocabulary = {word for text in self.answers for word in _WORD.findall(text)}
        return min(len(set(self.answers)), len(vocabulary)) / max(len(self.answers), 1)

    def share(self, pattern: str | re.Pattern[str]) -> float:
        return sum(bool(re.search(pattern, text)) for text in self.answers) / max(len(self.answers), 1)

    @property
    def is_question(self) -> bool:
        return "?" in self.heading or (len(self.words) > 4 and " " in self.heading)

    @property
    def is_title(self) -> bool:
        others = [word for word in self.words if not (word in _TITLE_MAY_HAVE or word in REVIEW or TITLE.search(word))]
        return bool(TITLE.search(self.heading)) and not others

    @property
    def is_ruled_out(self) -> bool:
        """The company's reply, or a fact about the review, its writer or the product."""
        if self.is_question or not self.words:
            return bool(_ASKS_FOR_FACT.search(self.heading))
        is_company = COMPANY.among(self.words) and not {"to", "about", "on", "for"} & {*self.words}
        answers = {"response", "responses", "answer", "note", "notes", "comment", "comments", "message"} & {*self.words}
        if REPLY.among(self.words) or (is_company and answers) or self.heading.startswith("parent."):
            return True
        if _THING.among(self.words) and not (_TEXT.among(self.words) or REVIEW.among(self.words)):
            return True
        head = self.words[0] if self.words[1:2] == ["of"] else self.words[-1]
        return head in _NO_TEXT and not self.is_title

    @property
    def is_named(self) -> bool:
        return _TEXT.among(self.words) and not self.is_question and not self.is_title

    @property
    def is_choice(self) -> bool:
        return len(self.answers) > 4 and self.length < 3 and self.variety <= 0.4 and len(set(self.answers)) < 12

    @property
    def is_stock(self) -> bool:
        """A product's title stands over each of its reviews, and a site's own follows a pattern."""
        if len(self.answers) < _FEWEST_TO_JUDGE:
            return False
        if self.length > 7 and self.share(r"\d") > 0.4:  # Sizes and models.
            return True
        recurring = sum(count for text, count in Counter(self.answers).items() if count > 1 and word_count(text) > 3)
        words = Counter(word for text in self.answers for word in {*_WORD.findall(text)} if len(word) > 3)
        return max([recurring, *words.values()]) > len(self.answers) / 2

    @property
    def is_prose(self) -> bool:
        """Names and addresses are in capitals, and dates and ratings in words have figures."""
        is_stamp = self.length < 12 and self.share(r"\d") > 0.8
        is_running = self.share(r"(?<!\S)[^\W\dA-Z]\w* [^\W\dA-Z]|[\u0e00-\u0e7f\u2e80-\u9fff]{6}") > 0.4
        is_free = self.variety > 0.4 or self.share(r"[.!?。]$") > 0.6
        return self.length >= 3 and is_free and not is_stamp and (is_running or self.share(r"[.!?。]$") > 0.5)

    @property
    def is_written(self) -> bool:
        if self.is_named:
            return not self.is_choice
        if self.is_title:
            return REVIEW.among(self.words) or (self.variety > 0.4 and not self.is_stock)
        is_open = _OPEN_QUESTION.search(self.heading) or (self.is_question and _TEXT.among(self.words))
        is_asked = is_open or (not self.is_question and _VAGUE.among(self.words[-1:]) and self.length >= 2)
        return self.is_prose or (bool(is_asked) and self.variety > 0.4 and self.length > 1.3)


def choose_text_columns(
    sample: Mapping[str, Sequence[Any]], questions: Mapping[str, str], place: str, *, only_one: bool = False
) -> list[str]:
    """`sample` has each column's first cells. A title comes first, and the others in the table's order."""
    columns = [_Column(name, heading_of(name, questions), cells) for name, cells in sample.items()]
    if len(columns) == 1 and (columns[0].holds_words or not columns[0].filled or columns[0].name == "text"):
        return [columns[0].name]
    worded = [column for column in columns if column.holds_words]
    possible = [column for column in worded if not column.is_ruled_out]
    written = [column for column in possible if column.is_written] or [each for each in possible if each.is_named]
    written = written or _alone([each for each in possible if each.length >= 2 and each.share(r"\d") < 0.8])
    written = [column for column in written if not _is_reply(column, written[:_MOST_COMPARED])] or written
    copies = {column.name for column in written[:_MOST_COMPARED] if _is_copy(column, written[:_MOST_COMPARED])}
    written = [column for column in written if column.name not in copies] or written
    if not written and not any(column.name == "text" and not column.filled for column in columns):
        listed = ", ".join(repr(column.name[:40]) for column in worded[:30]) or "none"
        raise NoTextError(
            f"{place}: no column plainly holds what customers wrote, judged by the rows at the top. Name it with "
            f"--text_column. These hold words: {listed}."
        )
    if only_one and written:
        return [max(written, key=lambda each: (each.name.casefold() == "text", each.is_named, each.length)).name]
    taken = {column.name for column in written}
    for column, following in zip(columns, [*columns[1:], None], strict=True):
        is_awaited = not column.filled and not column.is_ruled_out and (column.is_named or column.is_title)
        if (is_awaited and not _is_translation(column)) or (following and following.name in taken and _heads(column)):
            taken.add(column.name)
    return [column.name for column in sorted(columns, key=lambda each: not each.is_title) if column.name in taken]


def named_text_columns(wanted: Sequence[str], columns: Sequence[str], place: str) -> list[str]:
    """An object stands for its text, as "content" does for "content.label"."""
    found = []
    for name in wanted:
        spellings = (find_column(columns, name + ending) for ending in ("", ".label", ".text", ".value"))
        if (column := next(filter(None, spellings), None)) is None:
            raise DataError(f"{place}: --text_column names '{name}', which is not a column. {suggest(name, columns)}")
        found.append(column)
    return list(dict.fromkeys(found))


def heading_of(column: str, questions: Mapping[str, str]) -> str:
    """The question, where the header has only its number."""
    return (questions.get(column) or column) if re.fullmatch(r"Q\w*\d\w*", column) else column


def _is_words(cell: Any) -> bool:
    """Letters or emoji, but no code, address or date such as R_17 or 2024-05-01T10:00."""
    if isinstance(cell, list):
        return all(isinstance(each, str) for each in cell) and any(map(_is_words, cell))
    if not isinstance(cell, str) or (len(cell) < 500 and _CODE.fullmatch(cell.strip())):
        return False
    return any(character.isalpha() or unicodedata.category(character) == "So" for character in cell)


def _alone(columns: list[_Column]) -> list[_Column]:
    return columns if len(columns) == 1 else []


def _heads(column: _Column) -> bool:
    """Without a header, a title shows by its place before the text, and by words that are no names."""
    return (
        is_unnamed(column.name)
        and column.holds_words
        and column.variety > 0.8
        and column.share(r" [a-z]") > 0.25 > column.share(r"\d")
    )


def _is_reply(column: _Column, written: Sequence[_Column]) -> bool:
    """A "response" or a "note" is a survey's answer, unless something else that a customer wrote stands beside it."""

    def may_answer(each: _Column) -> bool:
        is_customers = REVIEW.among(each.words[:1]) and each.words[0] != "review"
        return _ANSWER.among(each.words) and not (each.is_question or is_customers or "open" in each.words)

    is_beside_review = any(not (may_answer(each) or each.is_title) for each in written)
    return (may_answer(column) and is_beside_review) or column.share(_COURTESY) > 0.5


def _is_translation(column: _Column) -> bool:
    return any(
        word.startswith(("translat", "traduc", "ubersetz")) or word in ("en", "english") for word in column.words
    )


def _is_copy(column: _Column, written: Sequence[_Column]) -> bool:
    """A translation, a preview or a cleaned copy of another column."""
    others = [each for each in written if each is not column and not each.is_title]
    if column.is_title or not others:
        return False
    if _is_translation(column):
        return True
    rank = {each.name: (round(each.length), -place) for place, each in enumerate(written)}
    for other in (each for each in others if rank[each.name] > rank[column.name]):
        rows = zip(column.cells[:50], other.cells, strict=False)
        pairs = [[set(_WORD.findall(text_of(cell).casefold())) for cell in row] for row in rows]
        copied = [len(own & theirs) >= 0.8 * len(own) for own, theirs in pairs if own]
        if copied and sum(copied) >= 0.8 * len(copied):
            return True
    return False
