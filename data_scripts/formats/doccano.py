"""doccano's JSON Lines: sequence labelling with or without relations, and text classification."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from data_scripts.formats import regions
from data_scripts.formats.documents import Document, Region, trimmed, validated
from data_scripts.formats.reading import Reading, Request
from data_scripts.formats.units import UNITS, Passage
from data_scripts.lines import Record, json_records
from data_scripts.problems import DataError, counted_warning
from modeling_gbm_mtl.model.annotations import Example

LAYERS = ("label", "labels", "entities", "cats")
# The editor counts UTF-16 units, or graphemes if a project asks. Scripts that write the format count characters.
POSSIBLE_UNITS = ("utf16", "characters", "graphemes")


class Entity(BaseModel):
    start_offset: int
    end_offset: int
    label: str | int
    id: int | str | None = None


class Relation(BaseModel):
    from_id: int | str
    to_id: int | str
    type: str | int | None = None


Labelled = tuple[Document, list[tuple[str, Entity]], list[Relation]]  # Each entity follows the name of its layer.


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
    reading, labelled, documents = Reading(), [], []
    for record in reading.sound(json_records(path, request.encoding)):
        with reading.record(record.place):
            labelled.append(_parsed(record, request))
    unit = request.offset_unit or _likeliest_unit(labelled, reading)
    for document, entities, relations in labelled:
        with reading.record(document.example.place):
            passage = reading.passage(document.example, request)
            passage.unit = unit
            _add_spans(document, passage, entities, relations)
            documents.append(document)
    bare = [document.example.place for document in documents if not document.regions]
    if 0 < len(bare) < len(documents):
        message = "text(s) with no span are learnt as having none. If some were never opened, export only approved ones"
        reading.problems.append(counted_warning(bare, message))
    return regions.read(documents, reading, str(path), request.aliased({request.column("text").casefold(): "text"}))


def _parsed(record: Record, request: Request) -> Labelled:
    cells = dict(record.cells)
    text = cells.pop(request.column("text"), None) or cells.pop("data", None)
    if not isinstance(text, str) or not text.strip():
        raise DataError(f"there is no text under '{request.column('text')}'. Add it, or remove the record.")
    document, entities = Document(Example(text, place=record.place)), []
    for layer in LAYERS:
        found = cells.pop(layer, None) or []
        for item in found if isinstance(found, list) else [found]:
            if isinstance(item, str | int):
                document.choices.setdefault(layer, []).append(str(item))
                continue
            is_triple = isinstance(item, list) and len(item) == 3
            keyed = dict(zip(Entity.model_fields, item, strict=False)) if is_triple else item
            entities.append((layer, validated(Entity, keyed, layer)))
    relations = validated(list[Relation], cells.pop("relations", None) or [], "relations")
    if not cells.get("Comments"):
        cells.pop("Comments", None)
    document.example.meta = cells
    return document, entities, relations


def _likeliest_unit(labelled: Sequence[Labelled], reading: Reading) -> str:
    """The unit in which most spans hold whole words. Where the choice matters, a warning says what it was."""
    spans = [
        (Passage(document.example), (entity.start_offset, entity.end_offset))
        for document, entities, _ in labelled
        if not document.example.text.isascii()
        for _, entity in entities
        if entity.start_offset >= 0
    ]
    unit = max(POSSIBLE_UNITS, key=lambda unit: sum(passage.fits(written, unit) for passage, written in spans))
    if doubtful := [
        each for each, written in spans if len({each.converted(written, other) for other in POSSIBLE_UNITS}) > 1
    ]:
        others = " or ".join(other for other in POSSIBLE_UNITS if other != unit)
        message = f"span(s) depend on what offsets count, read as {UNITS[unit]}. If not, give --offset_unit {others}"
        reading.problems.append(counted_warning([passage.example.place for passage in doubtful], message))
    return unit


def _add_spans(
    document: Document, passage: Passage, entities: Sequence[tuple[str, Entity]], relations: Sequence[Relation]
) -> None:
    by_id = {}
    for layer, entity in entities:
        span = by_id[entity.id] = trimmed(passage.text, passage.span(entity.start_offset, entity.end_offset))
        document.regions.append(Region(layer, str(entity.label), span))
    for relation in relations:
        if missing := [end for end in (relation.from_id, relation.to_id) if end not in by_id]:
            raise DataError(f"a relation names entity {missing[0]}, which is not there. Remove the relation.")
        document.relations.append((str(relation.type or ""), by_id[relation.from_id], by_id[relation.to_id]))
