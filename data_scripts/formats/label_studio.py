"""Label Studio's JSON export. It counts code points, as Python does. `pre_annotations` writes what it imports."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from data_scripts.formats import regions
from data_scripts.formats.documents import Document, Region, trimmed, validated
from data_scripts.formats.pre_annotations import FIELDS, NOTE, OFFERED, TUPLE_PARTS, labeling_config, pre_annotation
from data_scripts.formats.reading import TUPLES_TASK, Reading, Request, spell_polarity
from data_scripts.headers import cell_text, find_column, find_text_column
from data_scripts.lines import Record, json_records
from data_scripts.problems import DataError, counted_warning
from modeling_gbm_mtl.model.annotations import Choice, Example, Field, Mark, Range
from modeling_gbm_mtl.model.task_config import Shape

__all__ = ["is_label_studio", "labeling_config", "pre_annotation", "read", "refuse_flat_export"]

READ_TYPES = ("labels", "choices", "taxonomy", "number", "rating")
_TUPLE_CHOICES = ("polarity", "category")  # Release 0.1 had the polarity as a choice, and not in the label.


class Item(BaseModel):
    """One entry of an annotation's `result`: a region, something said of it or of the text, or a relation."""

    type: str
    id: str | int | None = None
    from_name: str = ""
    value: dict[str, Any] | None = None
    from_id: str | int | None = None
    to_id: str | int | None = None
    direction: str = ""
    labels: list[str] | None = None


class Annotation(BaseModel):
    result: list[Item] = []
    was_cancelled: bool | None = None
    skipped: bool | None = None
    ground_truth: bool | None = None
    updated_at: Any = ""


class StudioTask(BaseModel):
    data: dict[str, Any]
    annotations: list[Annotation] | None = None
    completions: list[Annotation] | None = None


class Part(NamedTuple):
    """A region of a whole opinion, and what was chosen for it."""

    layer: str
    span: Range
    said: dict[str, str]  # By part, polarity and category.


def is_label_studio(cells: Mapping[str, Any]) -> bool:
    is_task = isinstance(cells.get("data"), dict) and bool(cells.keys() & {"annotations", "completions", "predictions"})
    return is_task or {"annotation_id", "annotator"} <= cells.keys()


def refuse_flat_export(rows: Sequence[Record], source: str) -> None:
    """A CSV export has no relations, and does not say which region a choice belongs to."""
    cells = (cell_text(cell) for row in rows if is_label_studio(row.cells) for cell in row.cells.values())
    if any(cell.startswith("[{") and '"start"' in cell and 'labels"' in cell for cell in cells):
        raise DataError(f"{source}: this is Label Studio's CSV, which loses a part of the labels. Export JSON instead.")


def read(path: Path, request: Request) -> Reading:
    reading, documents = Reading(), []
    records = reading.sound(json_records(path, request.encoding))
    if records and not any(isinstance(record.cells.get("data"), dict) for record in records):
        raise DataError(f"{path}: no task has `data`. Export from Label Studio as JSON, not as JSON-MIN.")
    tuple_layers = {TUPLES_TASK, *(request.column(task.name) for task in request.fields if task.shape is Shape.TUPLES)}
    open_tasks, repeated, blank = [], [], []
    for record in records:
        number = record.cells.get("id")  # What the editor shows, and finds a task by.
        place = f"{path}, task {number}" if isinstance(number, int) else record.place
        with reading.record(place):
            task = validated(StudioTask, record.cells)
            made = task.annotations or task.completions or []
            submitted = [one for one in made if not one.was_cancelled and not one.skipped]
            if not submitted:
                open_tasks.append(place)
                continue
            repeated += [place] if len(submitted) > 1 else []
            latest = max(reversed(submitted), key=lambda one: (bool(one.ground_truth), str(one.updated_at)))
            document = _document(dict(task.data), place, request)
            if not document.example.text.strip():
                blank.append(place)
                continue
            _add_items(document, latest.result, reading, request, tuple_layers)
            documents.append(document)
    if open_tasks:
        reading.problems.append(counted_warning(open_tasks, "task(s) with no submitted annotation are left out"))
    if blank:
        reading.problems.append(counted_warning(blank, "task(s) with a blank text are left out"))
    if repeated:
        message = "task(s) have several annotations, of which the ground truth or else the latest is read"
        reading.problems.append(counted_warning(repeated, message))
    texts = {request.column(name).casefold(): "text" for name in ("text", "text_pair")}
    return regions.read(documents, reading, str(path), request.aliased(texts))


def _document(data: dict[str, Any], place: str, request: Request) -> Document:
    offered = validated(list[str], data.pop(OFFERED, []), OFFERED)
    fields = validated(list[Field], data.pop(FIELDS, []), FIELDS)
    data.pop(NOTE, None)
    meta = data.pop("meta") if isinstance(data.get("meta"), dict) else {}
    pair = data.pop(find_column(data, request.column("text_pair")) or "", None)
    text = data.pop(find_text_column(list(data), request.columns.get("text"), "data", "`columns: {text: NAME}`"))
    if not isinstance(text, str):
        raise DataError("the task has no text. Import the texts themselves, not links to them.")
    example = Example(text, text_pair=cell_text(pair) or None, meta=data | meta, place=place, fields=fields)
    return Document(example, offered=offered)


def _add_items(
    document: Document, items: Sequence[Item], reading: Reading, request: Request, tuple_layers: Collection[str]
) -> None:
    passage = reading.passage(document.example, request)
    controls = {layer: (layer, "part") for layer in tuple_layers}
    controls |= {f"{layer}_{name}": (layer, name) for layer in tuple_layers for name in _TUPLE_CHOICES}
    spans: dict[Any, Range] = {}
    parts: dict[Any, Part] = {}
    for item in items:
        value = item.value or {}
        if item.type.endswith("labels") and item.type not in READ_TYPES:
            raise DataError(
                f"regions of type {item.type} have no offsets into the text. Label plain text with <Text> and "
                "<Labels>, and export JSON."
            )
        if item.type not in READ_TYPES:
            continue
        said = _said(item)
        if "start" not in value:
            document.choices[item.from_name] = [one if item.type == "number" else str(one) for one in said]
            continue
        # The editor quotes a line break as a backslash and an n, and drops the spaces at a selection's edges.
        selected = passage.span(value["start"], value.get("end"), value.get("text"), any_spacing=True)
        span = spans[item.id] = trimmed(passage.text, selected)
        if item.from_name in controls:
            layer, name = controls[item.from_name]
            parts.setdefault(item.id or span, Part(layer, span, {})).said.update(_meant(name, said))
        else:
            found = document.regions if item.type == "labels" else document.attributes
            found += [Region(item.from_name, str(label), span) for label in said]
    joined = []
    for item in (item for item in items if item.type == "relation"):
        if missing := [end for end in (item.from_id, item.to_id) if end not in spans]:
            raise DataError(f"a relation names region {missing[0]}, which is not there. Remove the relation.")
        if item.from_id in parts and item.to_id in parts:
            joined.append((parts[item.from_id], parts[item.to_id]))
            continue
        source, target = spans[item.from_id], spans[item.to_id]
        ends = {"left": [(target, source)], "bi": [(source, target), (target, source)]}
        for start, end in ends.get(item.direction, [(source, target)]):
            document.relations += [(name, start, end) for name in item.labels or [""]]
    in_pairs = {id(part) for pair in joined for part in pair}
    document.tuples = {layer: [] for layer in tuple_layers if layer in document.offered}
    for group in [*joined, *((part,) for part in parts.values() if id(part) not in in_pairs)]:
        found_tuples = document.tuples.setdefault(group[0].layer, [])
        if len(group) == 1 and group[0].said == {"part": "aspect"}:
            lone = passage.text[slice(*group[0].span)]
            reading.warn(document.example.place, f"the aspect {lone!r} has no opinion and no polarity, so is left out.")
        else:
            found_tuples.append(_tuple(passage.text, group))


def _meant(control: str, said: Sequence[Any]) -> dict[str, str]:
    """A region's label is a part, which its polarity may precede."""
    for label in map(str, said[:1]):
        polarity, _, part = label.rpartition(" ")
        is_rated = control == "part" and polarity and part in TUPLE_PARTS
        return {"part": part, "polarity": polarity} if is_rated else {control: label}
    return {}


def _said(item: Item) -> list[Any]:
    said = (item.value or {}).get(item.type, [])
    if item.type == "number":
        return [validated(float, said, item.from_name)]
    listed = said if isinstance(said, list) else [said]
    return ["#".join(map(str, one)) if isinstance(one, list) else one for one in listed]


def _tuple(text: str, group: Sequence[Part]) -> Mark:
    """One region, or two that a relation joins. What is chosen for the opinion holds over what is for its aspect."""
    named = " and ".join(repr(text[part.span[0] : part.span[1]]) for part in group)
    spans = {part.said.get("part"): part.span for part in group}
    if len(group) == 2 and spans.keys() != {"aspect", "opinion"}:
        raise DataError(f"the relation between {named} must join an aspect and an opinion. Remove it.")
    ordered = sorted(group, key=lambda part: part.said.get("part") == "opinion")
    said = {name: choice for part in ordered for name, choice in part.said.items()}
    if "polarity" not in said:
        raise DataError(f"no polarity is chosen for {named}. Select the region and choose one, or remove it.")
    category = Choice(said["category"]) if "category" in said else None
    return Mark(spell_polarity(said["polarity"]), spans.get("aspect"), spans.get("opinion"), category=category)
