"""Prodigy's JSON Lines, as `db-out` writes it: spans, relations and choices of the accepted tasks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from data_scripts.formats import regions
from data_scripts.formats.documents import Document, Region, trimmed, validated
from data_scripts.formats.reading import Reading, Request
from data_scripts.lines import Record, json_records
from data_scripts.problems import DataError, counted_warning
from modeling_gbm_mtl.model.annotations import Example, Range

ANSWERS = ("accept", "reject", "ignore")
OWN_KEYS = {"spans", "relations", "accept", "_input_hash", "_task_hash", "_view_id"}


class Span(BaseModel):
    start: int
    end: int
    label: str | None = None
    text: str | None = None
    answer: str = "accept"


class Relation(BaseModel):
    head_span: Span
    child_span: Span
    label: str = ""


class ProdigyTask(BaseModel):
    spans: list[Span] = []
    relations: list[Relation] = []
    accept: list[str | int] = []
    label: str | None = None
    meta: dict[str, Any] = {}


def is_prodigy(cells: Mapping[str, Any]) -> bool:
    return cells.get("answer") in ANSWERS and bool(cells.keys() & OWN_KEYS)


def read(path: Path, request: Request) -> Reading:
    reading, documents, declined = Reading(), [], []
    for record in reading.sound(json_records(path, request.encoding)):
        if record.cells.get("answer") != "accept":
            declined.append(record.place)
            continue
        with reading.record(record.place):
            documents.append(_document(record, reading, request))
    if declined:
        reading.problems.append(
            counted_warning(declined, "task(s) were rejected, ignored or left open, and are left out")
        )
    return regions.read(documents, reading, str(path), request.aliased({request.column("text").casefold(): "text"}))


def _document(record: Record, reading: Reading, request: Request) -> Document:
    task, text = validated(ProdigyTask, record.cells), record.cells.get(request.column("text"))
    if not isinstance(text, str) or not text.strip():
        raise DataError(f"there is no text under '{request.column('text')}'. Add it, or remove the record.")
    document = Document(Example(text, meta=task.meta, place=record.place))
    passage = reading.passage(document.example, request)

    def place(span: Span) -> Range:
        return trimmed(text, passage.span(span.start, span.end, span.text))

    accepted = (span for span in task.spans if span.answer == "accept")
    document.regions = [Region("spans", span.label or "", place(span)) for span in accepted]
    document.relations = [(each.label, place(each.head_span), place(each.child_span)) for each in task.relations]
    if "accept" in task.model_fields_set or task.label:
        document.choices["label"] = [str(choice) for choice in task.accept or filter(None, [task.label])]
    return document
