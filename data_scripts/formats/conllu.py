"""CoNLL-U, the ten columns of Universal Dependencies."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from data_scripts.formats import records
from data_scripts.formats.conll import NOT_A_WORD, Line, blocks
from data_scripts.formats.reading import STANDARD_FIELDS, Reading, Request, inferred_task, renamed
from data_scripts.lines import Record
from modeling_gbm_mtl.model.task_config import Shape

COLUMNS = ("id", "words", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")


def read(path: Path, request: Request) -> Reading:
    sentences = [record for block in blocks(path, request.encoding) if (record := _sentence(block))]
    if not request.fields:
        mapped = [task for task in request.columns if task not in ("text", "words", request.task("pos"))]
        fields = [renamed(STANDARD_FIELDS["pos"], request), *(inferred_task(task, Shape.TAGS) for task in mapped)]
        request = replace(request, fields=fields)
    reading = records.read(sentences, str(path), request)
    for example in reading.examples:
        example.meta = {key: value for key, value in example.meta.items() if not isinstance(value, list)}
    return reading


def _sentence(block: list[Line]) -> Record | None:
    """The sentence as `words` with a tag column for each of the format's columns, and for each key in MISC."""
    comments: dict[str, Any] = {}
    rows = []
    for place, line in block:
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            comments[key.strip()] = value.strip()
            continue
        row = line.strip().split("\t")
        if len(row) != len(COLUMNS):
            return Record(place, {}, f"{len(row)} columns, where CoNLL-U has 10 parted by tabs. Mend the line.")
        if not NOT_A_WORD.fullmatch(row[0]):
            rows.append(row)
    if not rows:
        return None
    cells: dict[str, Any] = {name: [row[index] for row in rows] for index, name in enumerate(COLUMNS)}
    misc = [dict(pair.split("=", 1) for pair in cell.split("|") if "=" in pair) for cell in cells["misc"]]
    keyed = {key: [pairs.get(key, "O") for pairs in misc] for found in misc for key in found}
    meta = {key: value for key, value in comments.items() if key in ("sent_id", "text")}
    return Record(block[0][0], {**keyed, **cells, "pos": cells["upos"], **meta})
