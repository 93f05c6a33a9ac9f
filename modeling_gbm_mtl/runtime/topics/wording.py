"""The words that the encoder is given."""

from collections.abc import Iterable

import regex

from modeling_gbm_mtl.model.annotations import Mark

LONGEST = 400  # Characters. The encoder would not read more.
_CONTEXT = 40  # Characters on each side of an opinion's spans.
_CLAUSE_END = regex.compile(r"[.!?;,\n。！？，；]")
_EDGES = ' .,;:!-–—…*"“”()。，！、'
_NUMBER = regex.compile(r"[£$€₹]?(?<![\p{L}\d])\d+(?:[.,:/]\d+)*(?![\p{L}\d])[%€]?")
_JOINT = regex.compile(r"^(?:(?:and|but|so|also|however|plus)\b,? )+")
_WORD = regex.compile(r"\p{Katakana}[\p{Katakana}ー]+|\p{Han}{2}|[\p{L}\p{M}--\p{Han}--\p{Hiragana}]+", regex.V1)


def tidy(phrase: str) -> str:
    """On one line, and no longer than the encoder reads."""
    return " ".join(phrase[:LONGEST].encode(errors="replace").decode().split())


def plain(phrase: str, ignored: regex.Pattern[str] | None = None) -> str:
    """In lower case, without numbers and `ignored` words, which would make unlike statements look alike."""
    phrase = _NUMBER.sub(" ", tidy(phrase).replace("’", "'"))
    phrase = ignored.sub(" ", phrase) if ignored else phrase
    return _JOINT.sub("", " ".join(phrase.lower().split()).strip(_EDGES))


def any_of(phrases: Iterable[str]) -> regex.Pattern[str]:
    """Finds them as whole words, in any case. An empty list would by itself match at the edge of every word."""
    if not (listed := sorted(filter(None, phrases))):
        return regex.compile("(*FAIL)")
    return regex.compile(r"\b(\L<phrases>)(?:'s)?\b", regex.IGNORECASE, phrases=listed)


def words_of(phrase: str) -> list[str]:
    """Chinese characters, which stand without spaces, are taken in pairs."""
    return _WORD.findall(phrase)


def stem(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


def clause_of(text: str, mark: Mark) -> str:
    """An opinion with the words around it."""
    spans = [span for span in (mark.span, mark.target) if span]
    first, last = mark.sentence or (0, len(text))
    if not spans:
        return text[first : min(last, first + LONGEST)]
    start, end = min(spans)[0], max(end for _, end in spans)
    before, after = text[max(first, start - _CONTEXT) : start], text[end : min(last, end + _CONTEXT)]
    before = before.partition(" ")[2] if len(before) == _CONTEXT else before  # Whole words only.
    after = after.rpartition(" ")[0] if len(after) == _CONTEXT else after
    return _CLAUSE_END.split(before)[-1] + text[start:end] + _CLAUSE_END.split(after)[0]
