"""ASQP, OATS and M-ABSA: `text####[['aspect', 'category', 'polarity', 'opinion'], ...]`, the opinion being optional.

The published files misquote a few spans. Those tuples are kept, with a warning, so that no gold set shrinks.
"""

import re
from pathlib import Path
from typing import Any

from data_scripts.formats.aste import SEPARATOR
from data_scripts.formats.literals import literal
from data_scripts.formats.offsets import occurrences, spaced_words
from data_scripts.formats.reading import TUPLES_TASK, Reading, Request, spell_polarity
from data_scripts.formats.tuples import nearest_pair
from data_scripts.lines import placed_lines
from data_scripts.problems import DataError, counted_warning
from modeling_gbm_mtl.model.annotations import Choice, Example, Mark, Range

UNSTATED = ("", "NULL", "null", "T_NULL", "O_NULL")
REPEATED = "stand more than once in their text; the aspect and opinion that are nearest each other are read"
INEXACT = "are not in their text as whole words; each is read where its letters stand"


def read(path: Path, request: Request) -> Reading:
    reading = Reading()
    doubts: dict[str, list[tuple[str, str]]] = {REPEATED: [], INEXACT: []}

    def places(example: Example, quotation: str) -> list[Range]:
        if quotation.strip() in UNSTATED:
            return []
        exact = occurrences(example.text, quotation)
        found = exact or _same_letters(example.text, quotation)
        if not found:
            reading.warn(example.place, f"{quotation!r} is not in the text, so that part is read as unstated.")
        elif len(found) > 1 or not exact:
            doubts[REPEATED if exact else INEXACT].append((example.place, quotation))
        return found

    for place, line in placed_lines(path, request.encoding):
        if not line.strip():
            continue
        with reading.record(place):
            text, _, written = line.rpartition(SEPARATOR)
            items = literal(written)
            if not text.strip() or not isinstance(items, list) or not all(map(_is_quoted_tuple, items)):
                raise DataError("expected a text, ####, and a list such as [['soup', 'food', 'negative', 'cold']].")
            marks: list[Mark] = []
            example = Example(text, {TUPLES_TASK: marks}, place=place)
            for aspect, category, polarity, *opinion in items:
                label, choice = spell_polarity(polarity), Choice(category.strip()) if category.strip() else None
                # A tuple that is listed twice means the next place where it stands.
                taken = {(mark.span, mark.target) for mark in marks if (mark.label, mark.category) == (label, choice)}
                pair = nearest_pair(places(example, aspect), places(example, "".join(opinion)), taken)
                marks.append(Mark(label, *pair, category=choice))
            reading.examples.append(example)
    for doubt, found in doubts.items():
        if found:
            message = f"quotation(s), such as {found[0][1]!r}, {doubt}"
            reading.problems.append(counted_warning([place for place, _ in found], message))
    if _is_tokenised("\n".join(example.text for example in reading.examples)):
        for example in reading.examples:
            example.words = spaced_words(example.text)
    return reading.bind(request, str(path))


def _is_quoted_tuple(item: Any) -> bool:
    return isinstance(item, list) and len(item) in (3, 4) and all(isinstance(part, str) for part in item)


def _same_letters(text: str, quotation: str) -> list[Range]:
    """Where the quotation stands if spaces and punctuation do not count, inside longer words too."""
    pattern = r"[\W_]*".join(filter(str.isalnum, quotation))
    return [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)] if pattern else []


def _is_tokenised(text: str) -> bool:
    """Whether most punctuation is set apart from its word."""
    return len(re.findall(r" [.,!?](?!\S)", text)) > len(re.findall(r"\w(?:[.,!?](?!\S)|[。，！？])", text))
