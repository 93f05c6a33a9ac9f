"""APC: three lines for each aspect. The sentence with $T$ in its place, the aspect, and its polarity."""

from collections.abc import Collection
from pathlib import Path

from data_scripts.formats.reading import Reading, Request, spell_polarity
from data_scripts.lines import placed_lines
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Mark, Range

PLACEHOLDER = "$T$"
NO_POLARITY = ("-100", "-999")
SIGNS = {"-1": "negative", "0": "neutral", "1": "positive"}


def polarity(label: str, used: Collection[str]) -> str:
    """Numbers have a known meaning only as signs, which a file shows by using -1."""
    return SIGNS.get(label, label) if "-1" in used and "2" not in used else spell_polarity(label)


def read(path: Path, request: Request) -> Reading:
    records: list[tuple[str, list[str]]] = []
    for place, line in placed_lines(path, request.encoding):
        if line.strip() and (PLACEHOLDER in line or not records or len(records[-1][1]) == 3):
            records.append((place, []))
        if line.strip():
            records[-1][1].append(line.strip())
    used = {lines[-1] for _, lines in records}
    reading = Reading()
    spellings: dict[str, str] = {}  # Converters put spaces around $T$, so the copies of a sentence differ in spacing.
    for place, lines in records:
        filled = lines[0].replace(PLACEHOLDER, lines[1]) if len(lines) > 1 else lines[0]
        text = spellings.setdefault("".join(filled.split()), filled)
        with reading.record(place, text):
            if len(lines) != 3 or PLACEHOLDER not in lines[0]:
                raise DataError("expected three lines: a sentence with $T$, the aspect, and its polarity.")
            spans = _spans(text, lines[0], lines[1])
            example = Example(text, {"aspect": [Mark(None, span) for span in spans]}, place=place)
            if lines[2] not in NO_POLARITY:
                example.marks["polarity"] = [Mark(polarity(lines[2], used), span) for span in spans]
            reading.examples.append(example)
    reading.merge_repeats()
    return reading.bind(request, str(path))


def _spans(text: str, template: str, aspect: str) -> list[Range]:
    """Where each $T$ falls in the text, counting only characters that are not spaces."""
    visible = [index for index, character in enumerate(text) if not character.isspace()]
    length, done, spans = len("".join(aspect.split())), 0, []
    for part in template.split(PLACEHOLDER)[:-1]:
        done += len("".join(part.split())) + length
        spans.append((visible[done - length], visible[done - 1] + 1))
    return spans
