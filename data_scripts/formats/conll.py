"""CoNLL: a word on each line, its tags in the columns after it, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from data_scripts.formats import regions
from data_scripts.formats.documents import Document, Region
from data_scripts.formats.offsets import TAG, place_words, tagged_spans
from data_scripts.formats.reading import Reading, Request
from data_scripts.lines import placed_lines
from data_scripts.problems import DataError, Problem
from modeling_gbm_mtl.model.annotations import Example

COMMENT = re.compile(r"#\s*(\w[\w .]* =( |$)|new(doc|par)\b)")
NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # The ID of a range or an empty node.

Line = tuple[str, str]  # Its place and its text.


def blocks(path: Path, encoding: str) -> Iterator[list[Line]]:
    block: list[Line] = []
    for place, line in placed_lines(path, encoding):
        if line.strip() and not line.startswith("-DOCSTART-"):
            block.append((place, line))
        elif block:
            yield block
            block = []
    if block:
        yield block


def split_line(line: str) -> list[str]:
    """By tabs if there are any, since a word may then hold a space."""
    return [cell.strip(" ") for cell in re.split("\t+" if "\t" in line.strip() else " +", line.strip(" \t"))]


def read(path: Path, request: Request) -> Reading:
    reading = Reading()
    found = list(blocks(path, request.encoding))
    widths = Counter(len(split_line(line)) for block in found for _, line in block if not line.startswith("#"))
    width = max(widths, key=lambda count: (widths[count], count), default=0)
    sentences = []
    for block in found:
        while block and _is_comment(block[0][1], width):
            block = block[1:]
        rows = [split_line(line) for _, line in block]
        faults = [(place, len(row)) for (place, _), row in zip(block, rows, strict=True) if len(row) != width]
        for place, count in faults:
            reading.problems.append(Problem(place, f"{count} columns, where most lines have {width}. Mend the line."))
        if rows and not faults:
            sentences.append((block[0][0], rows))
    has_ids = width > 2 and all(rows[0][0].partition("-")[0] in ("0", "0.1", "1") for _, rows in sentences)
    if has_ids:
        sentences = [(place, [row for row in rows if not NOT_A_WORD.fullmatch(row[0])]) for place, rows in sentences]
    numbers = {task: int(column) - 1 for task, column in request.columns.items() if column.isdecimal()}
    if any(not 0 <= number < width for number in numbers.values()) and sentences:
        raise DataError(f"{path}: `columns` names a column that is not there. They are numbered 1 to {width}.")
    word = numbers.get("words", numbers.get("text", int(has_ids)))
    every_row = [row for _, rows in sentences for row in rows]
    is_bio = {
        index: _is_bio([row[index] for row in every_row]) for index in range(int(has_ids), width) if index != word
    }
    layers = _layer_names(is_bio)
    documents = []
    for place, rows in sentences:
        with reading.record(place):
            text, words = place_words([row[word] for row in rows])
            document = Document(Example(text, words=words, place=place))
            for index, layer in layers.items():
                tags = [row[index] for row in rows]
                known = [(span, tag) for span, tag in zip(words, tags, strict=True) if tag != "_"]
                marked = tagged_spans(["O" if tag == "_" else tag for tag in tags], words) if is_bio[index] else known
                document.regions += [Region(layer, label or "", span) for span, label in marked]
                if len(known) < len(words):
                    document.annotated[layer] = [span for span, _ in known]
            documents.append(document)
    columns = {**request.columns, **{task: layers.get(number, "words") for task, number in numbers.items()}}
    tag_layers = [layer for index, layer in layers.items() if not is_bio[index]]
    return regions.read(documents, reading, str(path), replace(request, columns=columns), tag_layers)


def _is_comment(line: str, width: int) -> bool:
    """The word # has as many columns as any other word."""
    return line.startswith("#") and (len(split_line(line)) != width or bool(COMMENT.match(line)))


def _is_bio(tags: Sequence[str]) -> bool:
    filled = [tag for tag in tags if tag != "_"]
    return sum(bool(TAG.fullmatch(tag)) for tag in filled) > 0.6 * len(filled)


def _layer_names(is_bio: dict[int, bool]) -> dict[int, str]:
    """The usual meaning of each tag column, as in CoNLL-2003: word, pos, chunk, ner."""
    names = {index: f"column_{index + 1}" for index in is_bio}
    order = list(is_bio)
    if len(order) == 3 and list(is_bio.values()) == [False, True, True]:
        names[order[1]] = "chunk"
    if len(order) > 1 and not is_bio[order[0]] and is_bio[order[-1]] and sum(is_bio.values()) == len(order) - 1:
        names[order[0]] = "pos"
    if order:
        names[order[-1]] = "ner" if is_bio[order[-1]] else "tag"
    return names
