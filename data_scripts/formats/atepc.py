"""ATEPC: a word, its aspect tag and a polarity on each line. The sentence is repeated for each aspect."""

from pathlib import Path

from data_scripts.formats.apc import NO_POLARITY, polarity
from data_scripts.formats.conll import blocks
from data_scripts.formats.offsets import tagged_spans
from data_scripts.formats.reading import Reading, Request
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Mark, join_words


def read(path: Path, request: Request) -> Reading:
    sentences = [
        [(place, line.rsplit(maxsplit=2)) for place, line in block] for block in blocks(path, request.encoding)
    ]
    every_row = [row for sentence in sentences for _, row in sentence if len(row) == 3]
    # Older files write -1 for no polarity, which shows on the words outside aspects.
    padding = {*NO_POLARITY, *(label for _, tag, label in every_row if tag == "O" and label == "-1")}
    used = {label for _, tag, label in every_row if tag != "O"} - padding
    reading = Reading()
    for sentence in sentences:
        rows = [row for _, row in sentence]
        text, words = join_words([row[0].strip() for row in rows])
        short = next((place for place, row in sentence if len(row) != 3), None)
        with reading.record(short or sentence[0][0], text):
            if short:
                raise DataError("expected a word, its tag and its polarity, such as `soup B-ASP Positive`.")
            spans = [span for span, _ in tagged_spans([row[1] for row in rows], words)]
            labels = {start: row[2] for (start, _), row in zip(words, rows, strict=True) if row[2] not in padding}
            example = Example(text, {"aspect": [Mark(None, span) for span in spans]}, words=words, place=sentence[0][0])
            if rated := [Mark(polarity(labels[span[0]], used), span) for span in spans if span[0] in labels]:
                example.marks["polarity"] = rated
            reading.examples.append(example)
    reading.merge_repeats()
    return reading.bind(request, str(path))
