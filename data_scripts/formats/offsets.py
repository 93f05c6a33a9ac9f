"""From quoted strings and tag sequences to ranges of characters."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from data_scripts.headers import cell_text
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Range, join_words

TAG = re.compile(r"O|([BIESLUMT])(?:[-_](.+))?")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean do not set every word apart.
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
# A spreadsheet curls the quotes and dashes that a user types, and leaves those that are pasted.
ALIKE = {
    mark: f"[{marks}]" for marks in ("'\u2018\u2019", '"\u201c\u201d', "-\u2010\u2011\u2013\u2014") for mark in marks
}


def whole_number(cell: Any, name: str) -> int:
    written = cell_text(cell).strip().removesuffix(".0")
    if not re.fullmatch(r"\d{1,12}", written):
        raise DataError(f"{name} must be a whole number from 0, but is {cell!r}.")
    return int(written)


def occurrences(text: str, phrase: str) -> list[Range]:
    """Every place where the phrase stands as whole words, whatever its case, spacing and typography."""
    parts = unicodedata.normalize("NFC", phrase).split()
    if not parts:
        return []
    before, after = (
        guard if edge.isalnum() and not UNSPACED.match(edge) else ""
        for guard, edge in ((r"(?<!\w)", parts[0][0]), (r"(?!\w)", parts[-1][-1]))
    )
    pattern = before + r"\s+".join("".join(map(_either_form, part)) for part in parts) + after
    return [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]


def _either_form(character: str) -> str:
    decomposed = unicodedata.normalize("NFD", character)
    return ALIKE.get(character) or (
        re.escape(character) if decomposed == character else f"(?:{character}|{decomposed})"
    )


def plain_spelling(text: str) -> str:
    """The same for copies of a text that differ only in what a reader cannot see."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def find_spans(text: str, phrase: str) -> list[Range]:
    if found := occurrences(text, phrase):
        return found
    raise DataError(f"{phrase!r} is not in the text as whole words. Write it as the text does, or give offsets.")


def nth_occurrence(text: str, phrase: str, ordinal: int) -> Range:
    """As SetFit counts: from 0, by exact match, inside longer words too."""
    starts = [match.start() for match in re.finditer(f"(?={re.escape(phrase)})", text)]
    if ordinal >= len(starts):
        raise DataError(f"ordinal {ordinal} counts from 0, but {phrase!r} is in the text {len(starts)} times.")
    return starts[ordinal], starts[ordinal] + len(phrase)


def place_words(words: Sequence[str], text: str | None = None) -> tuple[str, list[Range]]:
    """Where the words lie in `text`, if they spell it; else in the words joined by spaces."""
    if not all(word.strip() for word in words):
        raise DataError("a word is empty. Remove it and its tags.")
    if text is None or "".join(text.split()) != "".join("".join(words).split()):
        return join_words(words)
    visible = [index for index, character in enumerate(text) if not character.isspace()]
    ranges, done = [], 0
    for word in words:
        length = len("".join(word.split()))
        ranges.append((visible[done], visible[done + length - 1] + 1))
        done += length
    return text, ranges


def spaced_words(text: str) -> list[Range]:
    return [match.span() for match in re.finditer(r"\S+", text)]


def tagged_spans(tags: Sequence[str], words: Sequence[Range]) -> list[tuple[Range, str | None]]:
    """The spans of BIO, IOB1, BIOES or BILOU tags, each with its type if it has one."""
    spans: list[tuple[Range, str | None]] = []
    is_open = False
    for tag, (start, end) in zip(tags, words, strict=True):
        if not (match := TAG.fullmatch(tag)):
            raise DataError(f"{tag!r} is not a span tag. Write O, or B-, I-, E- or S- before the type.")
        prefix, label = match.groups()
        if prefix and is_open and prefix not in "BSU" and spans[-1][1] == label:
            spans[-1] = ((spans[-1][0][0], end), label)
        elif prefix:
            spans.append(((start, end), label))
        is_open = prefix is not None and prefix in "BIMT"
    return spans
