"""Prepared sentences written out again as people type them."""

import re
from dataclasses import replace

from modeling_gbm_mtl.model.annotations import Example, Range

_JOINS_LEFT = re.compile(r"[.,;:!?%)\]]+|n't|'(s|d|m|re|ve|ll)", re.IGNORECASE)


def as_raw_text(example: Example) -> Example:
    """Punctuation and contractions joined, a capital letter and a full stop, and no given tokenisation."""
    if not example.words:
        return example
    text = ""
    moved: dict[int, int] = {}
    for start, end in example.words:
        word = example.text[start:end]
        text += " " * bool(text and not _JOINS_LEFT.fullmatch(word) and text[-1] not in "([$")
        moved[start], moved[end] = len(text), len(text) + len(word)
        text += word[0].upper()[0] + word[1:] if not text or word == "i" else word

    def shifted(span: Range | None) -> Range | None:
        return span and (moved[span[0]], moved[span[1]])

    marks = {
        task: [replace(mark, span=shifted(mark.span), target=shifted(mark.target)) for mark in each]
        for task, each in example.marks.items()
    }
    return Example(text + "." * text[-1].isalnum(), marks)
