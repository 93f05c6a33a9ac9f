"""doccano's JSON Lines: sequence labelling with or without relations, and text classification."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_scripts.formats import regions
from data_scripts.formats.offsets import checked_span
from data_scripts.formats.reading import Reading, Request
from data_scripts.formats.regions import Document, Region, trimmed
from data_scripts.lines import Record, json_records
from data_scripts.problems import DataError
from modeling_gbm_mtl.annotations import Example

LAYERS = ("label", "labels", "entities", "cats")


def is_doccano(cells: Mapping[str, Any]) -> bool:
    """Whether a record has something that the native format never does."""
    lists = {key: cells[key] for key in LAYERS if isinstance(cells.get(key), list)}
    firsts = {key: found[0] for key, found in lists.items() if found}
    return (
        any(isinstance(first, dict) and "start_offset" in first for first in firsts.values())
        or any(isinstance(firsts.get(key), list) and len(firsts[key]) == 3 for key in ("label", "labels"))
        or (bool(lists) and isinstance(cells.get("Comments"), list))
    )


def read(path: Path, request: Request) -> Reading:
    reading, documents = Reading(), []
    for record in reading.sound(json_records(path, request.encoding)):
        with reading.record(record.place):
            documents.append(_document(record, request))
    if any(document.regions for document in documents) and (
        bare := [document.example.place for document in documents if not document.regions]
    ):
        reading.warn(
            bare[0],
            f"texts with no span are learnt as having none ({len(bare)} here). If some were never opened, export "
            "only the approved documents.",
        )
    return regions.read(documents, reading, str(path), request.aliased({request.column("text").casefold(): "text"}))


def _document(record: Record, request: Request) -> Document:
    cells = dict(record.cells)
    text = cells.pop(request.column("text"), None) or cells.pop("data", None)
    if not isinstance(text, str) or not text.strip():
        raise DataError(f"there is no text under '{request.column('text')}'. Add it, or remove the record.")
    document = Document(Example(text, place=record.place))
    by_id = {}
    for layer in LAYERS:
        found = cells.pop(layer, None) or []
        for item in found if isinstance(found, list) else [found]:
            if isinstance(item, str | int):
                document.choices.setdefault(layer, []).append(str(item))
                continue
            is_object = isinstance(item, dict)
            start, end, label = (item["start_offset"], item["end_offset"], item["label"]) if is_object else item
            span = trimmed(text, checked_span(text, start, end))
            document.regions.append(Region(layer, str(label), span))
            if is_object:
                by_id[item.get("id")] = span
    for relation in cells.pop("relations", None) or []:
        if missing := [relation[end] for end in ("from_id", "to_id") if relation[end] not in by_id]:
            raise DataError(f"a relation names entity {missing[0]}, which is not there. Remove the relation.")
        document.relations.append(
            (str(relation.get("type") or ""), by_id[relation["from_id"]], by_id[relation["to_id"]])
        )
    if not cells.get("Comments"):
        cells.pop("Comments", None)
    document.example.meta = cells
    return document
