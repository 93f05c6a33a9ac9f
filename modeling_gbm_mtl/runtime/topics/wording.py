"""The words of a finding that decide its topic."""

import re
from typing import NamedTuple

from modeling_gbm_mtl.model.annotations import Mark

_CONTEXT = 40  # Characters on each side of a finding's spans.
_LONGEST = 240
_SENTENCE_END = re.compile(r"[.!?;\n]")


class Wording(NamedTuple):
    """Each part is in lower case, and empty if the finding lacks it."""

    aspect: str
    opinion: str
    context: str


def wording_of(text: str, mark: Mark) -> Wording:
    spans = [span for span in (mark.span, mark.target) if span]
    first, last = mark.sentence or (0, len(text))
    context = text[first : min(last, first + _LONGEST)]
    if spans:
        start, end = min(spans)[0], max(end for _, end in spans)
        before, after = text[max(first, start - _CONTEXT) : start], text[end : min(last, end + _CONTEXT)]
        before = before.partition(" ")[2] if len(before) == _CONTEXT else before  # Whole words only.
        after = after.rpartition(" ")[0] if len(after) == _CONTEXT else after
        context = _SENTENCE_END.split(before)[-1] + text[start:end] + _SENTENCE_END.split(after)[0]
    aspect, opinion = (text[span[0] : span[1]] if span else "" for span in (mark.span, mark.target))
    return Wording(plain(aspect), plain(opinion), plain(context))


def plain(phrase: str) -> str:
    return " ".join(phrase[:_LONGEST].lower().replace("’", "'").split())
