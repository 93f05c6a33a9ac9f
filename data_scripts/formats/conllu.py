"""CoNLL-U, the ten columns of Universal Dependencies."""

from dataclasses import replace
from operator import getitem
from pathlib import Path
from typing import Any

from conllu.exceptions import ParseException
from conllu.parser import parse_dict_value, parse_token_and_metadata

from data_scripts.formats import records
from data_scripts.formats.conll import Line, blocks
from data_scripts.formats.reading import STANDARD_FIELDS, Reading, Request, inferred_task, renamed
from data_scripts.lines import Record
from modeling_gbm_mtl.model.task_config import Shape

COLUMNS = ("id", "words", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_AS_WRITTEN: dict[str, Any] = dict.fromkeys(COLUMNS[1:], getitem)  # A tag is the whole cell, `_` too.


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
    for place, line in block:
        if not line.startswith("#") and (count := line.strip().count("\t") + 1) != len(COLUMNS):
            return Record(place, {}, f"{count} columns, where CoNLL-U has 10 parted by tabs. Mend the line.")
    try:
        sentence = parse_token_and_metadata("\n".join(line for _, line in block), COLUMNS, _AS_WRITTEN)
    except ParseException as error:
        return Record(block[0][0], {}, f"{error} Mend the sentence.")
    words = [token for token in sentence if not isinstance(token["id"], tuple)]  # Not a range, or an empty node.
    if not words:
        return None
    cells: dict[str, Any] = {name: [word[name] for word in words] for name in COLUMNS if name != "id"}
    misc = [
        {key: value for key, value in (parse_dict_value(cell) or {}).items() if value != ""} for cell in cells["misc"]
    ]
    keyed = {key: [pairs.get(key, "O") or "_" for pairs in misc] for found in misc for key in found}
    meta = {key: value for key, value in sentence.metadata.items() if key in ("sent_id", "text")}
    return Record(block[0][0], {**keyed, **cells, "pos": cells["upos"], **meta})
