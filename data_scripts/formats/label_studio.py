"""Label Studio's JSON: reading its export, and writing predictions for it to show as pre-annotations.

Label Studio counts code points, as Python does.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from data_scripts.formats import regions
from data_scripts.formats.offsets import checked_span, whole_number
from data_scripts.formats.reading import Reading, Request
from data_scripts.formats.regions import Document, Region, trimmed
from data_scripts.headers import find_column, find_text_column
from data_scripts.lines import Record, json_records
from data_scripts.problems import DataError
from modeling_gbm_mtl.annotations import Example, Range
from modeling_gbm_mtl.task_config import TEXT_SHAPES, WORD_SHAPES, Shape, TaskConfig

# An export does not say which controls were on the screen, so a task with nothing marked would look unannotated.
OFFERED = "gbm_mtl_tasks"


def is_label_studio(cells: Mapping[str, Any]) -> bool:
    is_task = isinstance(cells.get("data"), dict) and bool(cells.keys() & {"annotations", "completions", "predictions"})
    return is_task or {"annotation_id", "annotator"} <= cells.keys()


def read(path: Path, request: Request) -> Reading:
    reading, documents = Reading(), []
    records = reading.sound(json_records(path, request.encoding))
    if records and not any(isinstance(record.cells.get("data"), dict) for record in records):
        raise DataError(f"{path}: no task has `data`. Export from Label Studio as JSON, not as JSON-MIN.")
    open_tasks, repeated = [], []
    for record in records:
        with reading.record(record.place):
            made = record.cells.get("annotations") or record.cells.get("completions") or []
            submitted = [one for one in made if not one.get("was_cancelled") and not one.get("skipped")]
            if not submitted:
                open_tasks.append(record.place)
                continue
            repeated += [record.place] if len(submitted) > 1 else []
            latest = max(
                reversed(submitted), key=lambda one: (bool(one.get("ground_truth")), str(one.get("updated_at", "")))
            )
            documents.append(_document(record, latest["result"], request))
    if open_tasks:
        reading.warn(open_tasks[0], f"tasks with no submitted annotation are left out ({len(open_tasks)} here).")
    if repeated:
        message = f"of several annotations, the ground truth or else the latest is read ({len(repeated)} tasks here)."
        reading.warn(repeated[0], message)
    texts = {request.column(name).casefold(): "text" for name in ("text", "text_pair")}
    return regions.read(documents, reading, str(path), request.aliased(texts))


def _document(record: Record, results: Sequence[Mapping[str, Any]], request: Request) -> Document:
    data = dict(record.cells["data"])
    offered, meta = data.pop(OFFERED, []), data.pop("meta") if isinstance(data.get("meta"), dict) else {}
    pair = data.pop(find_column(data, request.column("text_pair")) or "", None)
    text = data.pop(find_text_column(list(data), request.columns.get("text"), "data", "`columns: {text: NAME}`"))
    if not isinstance(text, str) or not text.strip():
        raise DataError("the task has no text. Import the texts themselves, not links to them.")
    document = Document(Example(text, text_pair=pair or None, meta=data | meta, place=record.place), offered=offered)
    by_id = {}
    for result in results:
        kind, value = result["type"], result.get("value") or {}
        if kind not in ("labels", "choices", "taxonomy", "number", "rating"):
            continue
        layer, said = str(result["from_name"]), value.get(kind, [])
        said = (
            [said] if not isinstance(said, list) else ["#".join(one) if isinstance(one, list) else one for one in said]
        )
        if "start" not in value:
            document.choices[layer] = [float(one) if kind == "number" else str(one) for one in said]
            continue
        span = by_id[result.get("id")] = _span(text, value)
        found = document.regions if kind == "labels" else document.attributes
        found += [Region(layer, str(label), span) for label in said]
    for result in results:
        if result["type"] == "relation":
            if missing := [result[end] for end in ("from_id", "to_id") if result[end] not in by_id]:
                raise DataError(f"a relation names region {missing[0]}, which is not there. Remove the relation.")
            source, target = by_id[result["from_id"]], by_id[result["to_id"]]
            ends = {"left": [(target, source)], "bi": [(source, target), (target, source)]}
            for start, end in ends.get(result.get("direction", ""), [(source, target)]):
                document.relations += [(str(name), start, end) for name in result.get("labels") or [""]]
    return document


def _span(text: str, value: Mapping[str, Any]) -> Range:
    start, end, quoted = whole_number(value["start"], "start"), whole_number(value["end"], "end"), value.get("text")
    # The editor quotes a line break as a backslash and an n, and drops the spaces at a selection's edges.
    if quoted is not None and quoted.replace("\\n", " ").split() == text[start:end].replace("\\n", " ").split():
        quoted = text[start:end]
    return trimmed(text, checked_span(text, start, end, quoted))


def pre_annotation(result: Mapping[str, Any], fields: Sequence[TaskConfig]) -> dict[str, Any]:
    """One result of the pipeline as a Label Studio task, with its predictions."""
    # The editor shows CRLF as one character. A space for the CR keeps every offset in step with it.
    text = re.sub("\r(?=\n)", " ", result["text"]).replace("\r", "\n")
    items: list[dict[str, Any]] = []
    links: list[dict[str, Any]] = []

    def add(given: TaskConfig, kind: str, value: Mapping[str, Any], said: Mapping[str, Any], identity: str) -> None:
        item = {"id": identity, "from_name": given.name, "to_name": "text", "type": kind, "value": value}
        items.append(item | ({"score": said["score"]} if "score" in said else {}))

    ids = {
        (given.name, span["start"], span["end"]): f"r{number}_{index}"
        for number, given in enumerate(fields)
        if given.shape in WORD_SHAPES
        for index, span in enumerate(result.get(given.name) or [])
    }
    for number, given in enumerate(fields):
        said = result.get(given.name)
        if not said:
            continue
        if given.shape is Shape.NUMBER:
            add(given, "number", {"number": said["value"]}, said, f"t{number}")
        elif given.shape is Shape.LABEL:
            add(given, "choices", {"choices": [said["label"]]}, said, f"t{number}")
        elif given.shape is Shape.LABELS:
            add(given, "choices", {"choices": [one["label"] for one in said]}, {}, f"t{number}")
        for span in said if given.shape in WORD_SHAPES else []:
            identity = ids[given.name, span["start"], span["end"]]
            where = {"start": span["start"], "end": span["end"], "text": text[span["start"] : span["end"]]}
            add(given, "labels", where | {"labels": [span.get("label") or given.name]}, span, identity)
            for child in (child for child in fields if child.of == given.name and span.get(child.name)):
                if child.shape is Shape.SPAN_LABEL:
                    add(child, "choices", where | {"choices": [span[child.name]["label"]]}, span[child.name], identity)
                    continue
                targets = (ids.get((child.to or "", one["start"], one["end"])) for one in span[child.name])
                relation = {"type": "relation", "from_id": identity, "direction": "right", "labels": [child.name]}
                links += [relation | {"to_id": target} for target in targets if target]
    data = {"text": text, **{key: result[key] for key in ("text_pair", "meta") if result.get(key)}}
    data[OFFERED] = [given.name for given in fields]
    prediction: dict[str, Any] = {"model_version": "gbm-mtl", "result": items + links}
    if scores := [item["score"] for item in items if "score" in item]:
        prediction["score"] = min(scores)  # Sorting by it puts the doubtful texts first.
    return {"data": data, "predictions": [prediction]}


def labeling_config(fields: Sequence[TaskConfig], labels: Mapping[str, Sequence[str]], *, pairs: bool = False) -> str:
    """The labelling interface for `pre_annotation`'s tasks. `labels` are by task; untyped spans need none."""
    view = Element("View")

    def control(tag: str, given: TaskConfig, option: str, **attributes: str) -> None:
        element = SubElement(view, tag, {"name": given.name, "toName": "text", **attributes})
        names = [name for name in labels.get(given.name, ()) if name != given.background]
        for name in names or ([given.name] if given.shape in WORD_SHAPES else []):
            SubElement(element, option, value=name)

    for given in fields:
        if given.shape in WORD_SHAPES:
            control("Labels", given, "Label")
    SubElement(view, "Text", name="text", value="$text")
    if pairs:
        SubElement(view, "Text", name="text_pair", value="$text_pair")
    for given in fields:
        if given.shape is Shape.SPAN_LABEL:
            control("Choices", given, "Choice", perRegion="true", showInline="true")
        elif given.shape in TEXT_SHAPES:
            SubElement(view, "Header", value=given.name)
            if given.shape is Shape.NUMBER:
                SubElement(view, "Number", name=given.name, toName="text", step="0.01")
            else:
                control("Choices", given, "Choice", choice="multiple" if given.shape is Shape.LABELS else "single")
    if links := [given.name for given in fields if given.shape is Shape.LINKS]:
        SubElement(view, "Relations").extend(Element("Relation", value=task) for task in links)
    indent(view)
    return tostring(view, encoding="unicode") + "\n"
