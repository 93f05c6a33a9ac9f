"""Predictions as tasks for Label Studio to show, and the labelling interface that goes with them.

A whole opinion is one region: its opinion, else its aspect, else its sentence. The region's label holds the polarity,
which is then always chosen and in sight. A relation leads to an opinion from its aspect.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from data_scripts.formats.reading import Request
from modeling_gbm_mtl.model.annotations import Example, Mark, Range
from modeling_gbm_mtl.model.results import from_result
from modeling_gbm_mtl.model.task_config import TEXT_SHAPES, WORD_SHAPES, Shape, TaskConfig

# An export does not say which controls were on the screen, so a task with nothing marked would look unannotated.
OFFERED = "gbm_mtl_tasks"
FIELDS, NOTE = "gbm_mtl_fields", "gbm_mtl_note"
TUPLE_PARTS = ("opinion", "aspect", "sentence")
_COLOURS = {
    **dict.fromkeys(["negative", "complaint"], "#d64545"),
    **dict.fromkeys(["positive", "praise"], "#2f9e44"),
    **{"neutral": "#b08900", "request": "#1c7ed6", "aspect": "#868e96"},
}

Item = dict[str, Any]


def pre_annotation(result: Mapping[str, Any], fields: Sequence[TaskConfig]) -> dict[str, Any]:
    """One result of the pipeline as a Label Studio task, with its predictions."""
    tasks = _shown(fields)
    example = from_result(result, tasks)
    # The editor shows CRLF as one character. A space for the CR keeps every offset in step with it.
    example.text = re.sub("\r(?=\n)", " ", example.text).replace("\r", "\n")
    items = [item for task in tasks for item in _items(example, task, tasks)]
    # Label Studio refuses a whole import if one task lacks a key that the interface shows.
    data: dict[str, Any] = {"text": example.text, NOTE: _note(example)}
    if example.text_pair or any(task.pair for task in tasks):
        data["text_pair"] = example.text_pair or ""
    others = {FIELDS: [field._asdict() for field in example.fields], "meta": example.meta}
    data |= {key: value for key, value in others.items() if value}
    items.sort(key=lambda item: {"labels": 0, "relation": 2}.get(item["type"], 1))  # A region precedes its uses.
    prediction: dict[str, Any] = {"model_version": "gbm-mtl", "result": items}
    if scores := [item["score"] for item in items if "score" in item]:
        prediction["score"] = min(scores)  # Sorting by it puts the doubtful texts first.
    return {"data": data | {OFFERED: [task.name for task in tasks]}, "predictions": [prediction]}


def _note(example: Example) -> str:
    notes = [f"Written under: {', then '.join(field.name for field in example.fields)}."] if example.fields else []
    if example.unknown_language:
        notes.append(f"The model does not know this language ({example.unknown_language}), and has marked nothing.")
    return " ".join(notes)


def _is_polarity_of_aspects(task: TaskConfig, tasks: Sequence[TaskConfig]) -> bool:
    """It is then shown as the label of the aspect's region."""
    is_untyped = any(other.name == "aspect" and set(other.labels) <= {"aspect"} for other in tasks)
    return (task.name, task.of, task.shape) == ("polarity", "aspect", Shape.SPAN_LABEL) and is_untyped


def _shown(tasks: Sequence[TaskConfig]) -> list[TaskConfig]:
    """Without the tasks that whole opinions imply, so that nothing has to be corrected twice."""
    implied = set(Request(tasks).derivable()) if any(task.shape is Shape.TUPLES for task in tasks) else set()
    needed = {parent for task in tasks if task.name not in implied for parent in task.parents}
    return [task for task in tasks if task.name not in implied - needed]


def _items(example: Example, task: TaskConfig, tasks: Sequence[TaskConfig]) -> Iterator[Item]:
    text, marks = example.text, example.marks.get(task.name, [])
    if task.shape is Shape.TUPLES:
        yield from _tuple_items(text, task.name, marks)
    elif task.shape is Shape.LABELS and marks:
        yield _item(task.name, task.name, "choices", [mark.label for mark in marks])
    elif task.shape is Shape.LINKS:
        targets = {mark.span for mark in example.marks.get(task.to or "", ())}
        for mark in (mark for mark in marks if mark.target in targets):
            yield _relation(_identity(task.of, mark.span), _identity(task.to, mark.target), task.name)
    else:
        raters = [other for other in tasks if other.of == task.name and _is_polarity_of_aspects(other, tasks)]
        rated = {mark.span for other in raters for mark in example.marks.get(other.name, ())}
        for mark in (mark for mark in marks if mark.span not in rated):
            identity = _identity(task.of or task.name, mark.span)
            if task.shape is Shape.NUMBER:
                yield _item(identity, task.name, "number", mark.value)
            else:
                is_region = task.shape in WORD_SHAPES or _is_polarity_of_aspects(task, tasks)
                control = "labels" if is_region else "choices"
                item = _item(identity, task.name, control, [mark.label or task.name], text, mark.span)
                yield item | {"score": mark.score}


def _tuple_items(text: str, task: str, marks: Sequence[Mark]) -> Iterator[Item]:
    for aspect in dict.fromkeys(mark.span for mark in marks if mark.span and mark.target):
        yield _item(_identity(task, aspect), task, "labels", ["aspect"], text, aspect)
    for number, mark in enumerate(marks):
        identity, span = f"{task}_{number}", mark.target or mark.span or mark.sentence or (0, len(text))
        part = "opinion" if mark.target else "aspect" if mark.span else "sentence"
        yield _item(identity, task, "labels", [f"{mark.label} {part}"], text, span) | {"score": mark.score}
        if mark.category and mark.category.label:
            yield _item(identity, f"{task}_category", "choices", [mark.category.label], text, span)
        if mark.span and mark.target:
            yield _relation(_identity(task, mark.span), identity, task)


def _identity(task: str | None, span: Range | None) -> str:
    return "_".join(map(str, (task, *(span or ()))))


def _item(identity: str, name: str, control: str, said: Any, text: str = "", span: Range | None = None) -> Item:
    where = {"start": span[0], "end": span[1], "text": text[span[0] : span[1]]} if span else {}
    return {"id": identity, "from_name": name, "to_name": "text", "type": control, "value": where | {control: said}}


def _relation(source: str, target: str, name: str) -> Item:
    return {"type": "relation", "from_id": source, "to_id": target, "direction": "right", "labels": [name]}


def labeling_config(fields: Sequence[TaskConfig], labels: Mapping[str, Sequence[str]], *, pairs: bool = False) -> str:
    """The labelling interface for `pre_annotation`'s tasks. `labels` are by task; untyped spans need none."""
    view, tasks = Element("View"), _shown(fields)
    per_region = {"perRegion": "true", "showInline": "true"}

    def control(tag: str, name: str, options: Sequence[str], **attributes: str) -> None:
        element = SubElement(view, f"{tag}s", {"name": name, "toName": "text", **attributes})
        element.extend(_option(tag, option) for option in options)

    options = {task.name: [name for name in labels.get(task.name, ()) if name != task.background] for task in tasks}
    for task in tasks:
        if task.shape in WORD_SHAPES:
            control("Label", task.name, options[task.name] or [task.name])
        elif task.shape is Shape.TUPLES:
            rated = [f"{polarity} {part}" for part in TUPLE_PARTS for polarity in options[task.name]]
            control("Label", task.name, ["aspect", *rated])
        elif _is_polarity_of_aspects(task, tasks):
            control("Label", task.name, options[task.name])
    SubElement(view, "Header", value=f"${NOTE}", size="5")
    SubElement(view, "Text", name="text", value="$text", showLabels="true")
    if pairs:
        SubElement(view, "Text", name="text_pair", value="$text_pair")
    for task in tasks:
        if task.shape is Shape.SPAN_LABEL and not _is_polarity_of_aspects(task, tasks):
            control("Choice", task.name, options[task.name], **per_region)
        elif task.shape is Shape.TUPLES and task.categories:
            control("Choice", f"{task.name}_category", task.categories, **per_region)
        elif task.shape in TEXT_SHAPES:
            SubElement(view, "Header", value=_literal(task.name))
            if task.shape is Shape.NUMBER:
                SubElement(view, "Number", name=task.name, toName="text")  # With a step, Submit refuses most numbers.
            else:
                choice = "multiple" if task.shape is Shape.LABELS else "single"
                control("Choice", task.name, options[task.name], choice=choice)
    if related := [task.name for task in tasks if task.shape in (Shape.LINKS, Shape.TUPLES)]:
        SubElement(view, "Relations").extend(Element("Relation", value=name) for name in related)
    indent(view)
    return tostring(view, encoding="unicode") + "\n"


def _option(tag: str, label: str) -> Element:
    """An alias is what the results hold, in place of the value that is shown."""
    option = Element(tag, {"value": _literal(label)} | ({"alias": label} if "$" in label else {}))
    if tag == "Label" and (colour := _COLOURS.get(label.partition(" ")[0])):
        option.set("background", colour)
    return option


def _literal(text: str) -> str:
    """The editor takes what follows a $ for a key of the task's data. An invisible word joiner prevents that."""
    return text.replace("$", "$\u2060")
