"""What a file's offsets count, and the checks that keep a miscounted span from being learnt."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import Any

import regex

from data_scripts.formats.offsets import UNSPACED, whole_number
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Range

UNITS = {
    "characters": "characters (code points)",
    "utf16": "UTF-16 units, in which an emoji is two",
    "crlf": "a Windows line break (CRLF) as one character",
    "graphemes": "graphemes, in which a composed emoji is one",
    "utf8": "UTF-8 bytes",
    "tokens": "tokens, from the first to the last",
}


@dataclass
class Passage:
    """A text that offsets point into. Unless the user named the unit, a span that fits only another is an error."""

    example: Example
    unit: str = "characters"
    is_unit_named: bool = False
    unquoted: list[Range] = field(default_factory=list)  # The offsets, as written, that no quotation confirmed.

    @property
    def text(self) -> str:
        return self.example.text

    def span(self, start: Any, end: Any, quoted: Any = None, *, any_spacing: bool = False) -> Range:
        """The range in characters, once it is known to lie in the text and to hold what the record quotes."""
        written = whole_number(start, "an offset"), whole_number(end, "an offset")
        found = self.converted(written, self.unit)
        if quoted is not None:

            def is_quoted(span: Range | None) -> bool:
                held = "" if span is None else self.text[span[0] : span[1]]
                return bool(held) and _comparable(held, any_spacing) == _comparable(str(quoted), any_spacing)

            if found and is_quoted(found):
                return found
            fitting = (_advice(unit) for unit in UNITS if is_quoted(self.converted(written, unit)))
            fix = next(fitting, "Correct the offsets or the text.")
            raise DataError(f"{self._held(written)}, but the record quotes {quoted!r}. {fix}")
        if not self.is_unit_named and not self.fits(written, self.unit):
            for unit in ("utf16", "crlf"):
                if self.fits(written, unit) and (meant := self.converted(written, unit)):
                    raise DataError(
                        f"{self._held(written)}, but seem to mean {self.text[slice(*meant)]!r}. {_advice(unit)}"
                    )
        if found is None or self.text[found[0] : found[1]].isspace():
            raise DataError(f"{self._held(written)}, and so no word. Correct them.")
        self.unquoted.append(written)
        return found

    def converted(self, written: Range, unit: str) -> Range | None:
        """In characters; None if the offsets are not a range of this text in that unit."""
        start, end = written
        if unit == "tokens":
            words = self.example.words or []
            return (words[start][0], words[end][1]) if start <= end < len(words) else None
        if unit == "characters":
            return written if start < end <= len(self.text) else None
        positions = _positions(self.text, unit)
        return (positions[start], positions[end]) if start < end and start in positions and end in positions else None

    def fits(self, written: Range, unit: str) -> bool:
        """Whether the offsets hold whole words in that unit."""
        span = self.converted(written, unit)
        if span is None or self.cuts_word(span):
            return False
        return self.text[span[0]].isalnum() and not self.text[span[1] - 1].isspace()

    def cuts_word(self, span: Range | None) -> bool:
        sides = (self.text[edge - 1 : edge + 1] for edge in span or () if 0 < edge < len(self.text))
        return any(side.isalnum() and not UNSPACED.search(side) for side in sides)

    def _held(self, written: Range) -> str:
        span = self.converted(written, self.unit)
        offsets = f"offsets {written[0]} to {written[1]}"
        if span:
            return f"{offsets} hold {self.text[span[0] : span[1]]!r}"
        fault = "reach past the end of" if written[1] > len(self.text) else "are no range of"
        return f"{offsets} {fault} this text of {len(self.text)} characters"


def refuse_miscounted(passages: Iterable[Passage]) -> None:
    """Stop at a file in which most spans cut words: one such span is a slip, but these were counted in another way."""
    spans = [(passage, written) for passage in passages if not passage.is_unit_named for written in passage.unquoted]
    cutting = [(each, written) for each, written in spans if each.cuts_word(each.converted(written, each.unit))]
    if len(cutting) < 2 or 2 * len(cutting) <= len(spans):
        return
    causes = [
        *((_advice(unit), unit, 0, 0) for unit in UNITS),
        ("The end seems to be included. Add 1 to each end.", "characters", 0, 1),
        ("The offsets seem to count from 1. Subtract 1 from each.", "characters", -1, -1),
        ("The offsets seem to count from 1, with the end included. Subtract 1 from each start.", "characters", -1, 0),
    ]
    fitting = (
        cause
        for cause, unit, before, after in causes
        if 2 * sum(each.fits((max(0, start + before), end + after), unit) for each, (start, end) in cutting)
        > len(cutting)
    )
    unknown = "They may count tokens or another text's characters. If they are meant so, give --offset_unit characters."
    first, (start, end) = cutting[0]
    raise DataError(
        f"{first.example.place}: {len(cutting)} of the file's {len(spans)} spans cut words, such as "
        f"{first.text[start:end]!r} at {start} to {end}. {next(fitting, unknown)}"
    )


def _advice(unit: str) -> str:
    return f"The offsets seem to count {UNITS[unit]}. If they do, give --offset_unit {unit}."


def _comparable(text: str, any_spacing: bool) -> Sequence[str]:
    return text.replace("\\n", " ").casefold().split() if any_spacing else text.casefold()


@lru_cache(maxsize=16)
def _positions(text: str, unit: str) -> dict[int, int]:
    """For each offset in the unit that falls between two characters, the same in characters."""
    if unit in ("utf16", "utf8"):
        encoding, width = ("utf-16-le", 2) if unit == "utf16" else ("utf-8", 1)
        sizes = (len(character.encode(encoding, "surrogatepass")) // width for character in text)
        return {offset: index for index, offset in enumerate(accumulate(sizes, initial=0))}
    parts = regex.findall(r"\X", text) if unit == "graphemes" else re.findall(r"\r\n|.", text, re.DOTALL)
    return dict(enumerate(accumulate(map(len, parts), initial=0)))
