"""The tasks that a file's columns appear to label, for when no recipe names them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from data_scripts.formats.cells import NO_TAG, is_tag_column, one_label, split_cell
from data_scripts.formats.literals import parsed_within_limits as parsed
from data_scripts.formats.offsets import TAG, occurrences
from data_scripts.formats.reading import BESIDE_TUPLES, STANDARD_FIELDS, Request, inferred_task, renamed
from data_scripts.formats.tuples import is_tuple
from data_scripts.headers import cell_text, fold, is_blank
from modeling_gbm_mtl.model.task_config import WORD_SHAPES, Shape, TaskConfig

# A task cannot have a name that results use as a key, so these columns give their task another.
RESERVED_COLUMNS = {"label": "class", "score": "rating", "value": "number"}
NOT_A_TASK = re.compile(
    r"meta|annotated|start|end|from|to|ordinal|idx|index|row|date|time|url|(.*[ _])?id|(column|unnamed:) \d+"
    r"|annotator|lead_time|created_at|updated_at"
)
SPAN_KEYS = ("text", "start", "end", "label", "score")
MAX_CLASSES = 50
MAX_LABEL_CHARACTERS = 60
SAMPLED_TEXTS = 200
SLIP_SHARE = 0.1

Cells = list[tuple[str, Any]]  # The filled cells of a column, each after its row's text.


def infer_fields(
    rows: Sequence[Mapping[str, Any]], texts: Mapping[str, str], request: Request
) -> tuple[list[TaskConfig], dict[str, str]]:
    """The fields, and the column of each. `texts` are the columns of text, text_pair and words."""
    filled: dict[str, Cells] = {}
    for row in rows:
        text = cell_text(row.get(texts.get("text", "")))
        for column, cell in row.items():
            is_task = request.task(column) != column or not NOT_A_TASK.fullmatch(fold(column))
            if is_task and column not in texts.values() and not is_blank(cell):
                filled.setdefault(column, []).append((text, parsed(cell)))
    has_tokens = any(is_tag_column(parsed(row.get(texts.get("words", "")))) for row in rows)
    shapes = {
        column: shape
        for column, found in filled.items()
        if (shape := _shape(fold(request.task(column)), found, has_tokens, request.class_names.get(column)))
    }
    for column in (column for column in filled if column not in shapes and request.task(column) != column):
        # The user named this column, so it is a task, however many values it has.
        is_numeric = all(re.fullmatch(r"-?\d+", _label(cell)) for _, cell in filled[column])
        shapes[column] = Shape.NUMBER if is_numeric else Shape.LABEL
    span_columns = [column for column, shape in shapes.items() if shape is Shape.SPANS]
    described = next((column for column in span_columns if fold(column) == "aspect"), "".join(span_columns[:1]))
    fields = []
    for column, shape in shapes.items():
        standard = STANDARD_FIELDS.get(fold(request.task(column)))
        is_per_span = shape is Shape.LABEL and _varies_by_span(rows, texts.get("text", ""), described, column)
        if span_columns and (is_per_span or (standard and standard.shape is Shape.SPAN_LABEL)):
            fields.append(inferred_task(column, Shape.SPAN_LABEL, of=described))
        elif standard and standard.shape is Shape.TAGS and shape in WORD_SHAPES:
            fields.append(replace(standard, name=column))
        else:
            fields.append(inferred_task(column, shape))
            fields += _nested_fields(column, span_columns, filled) if shape is Shape.SPANS else []
    if any(found.shape is Shape.TUPLES for found in fields):
        labelled = {fold(request.task(found.name)) for found in fields}
        fields += [STANDARD_FIELDS[name] for name in BESIDE_TUPLES if name not in labelled]
    fields = list({found.name: found for found in reversed(fields)}.values())[::-1]
    names = {found.name: _task_name(found.name, request) for found in fields}
    request = replace(request, columns={**request.columns, **{task: column for column, task in names.items()}})
    return [renamed(found, request) for found in fields], dict(request.columns)


def _task_name(column: str, request: Request) -> str:
    if request.task(column) != column or column in request.columns:
        return request.task(column)
    return RESERVED_COLUMNS.get(fold(column)) or fold(column).removesuffix("_tags").replace(" ", "_")


def _shape(name: str, found: Cells, has_tokens: bool, names: Sequence[str] | None) -> Shape | None:
    values = [cell for _, cell in found]
    items = [item for cell in values if isinstance(cell, list) for item in cell]
    standard = STANDARD_FIELDS.get(name)
    if any(map(is_tuple, items)) or (standard and standard.shape is Shape.TUPLES):
        return Shape.TUPLES
    if has_tokens and any(map(is_tag_column, values)):
        tags = {item for item in items if isinstance(item, str)} | set(names or ())
        is_bio = bool(tags) and "O" in tags and all(TAG.fullmatch(tag) for tag in tags.difference(NO_TAG))
        return Shape.SPANS if is_bio or any(tag.startswith("B-") for tag in tags) else Shape.TAGS
    if objects := [cell for cell in values if isinstance(cell, dict)]:
        keys = {"start": Shape.SPANS, "value": Shape.NUMBER, "label": Shape.LABEL}
        return next((shape for key, shape in keys.items() if key in objects[0]), None)
    if any(isinstance(item, list) or (isinstance(item, dict) and item.keys() & {"start", "text"}) for item in items):
        return Shape.SPANS
    if (standard and standard.shape is Shape.SPANS) or (not standard and names is None and _is_quoted(found)):
        return Shape.SPANS
    if any(isinstance(cell, list) for cell in values):
        if not items:
            return standard.shape if standard and not standard.of else None
        is_labels = all("label" in item if isinstance(item, dict) else not isinstance(item, float) for item in items)
        return Shape.LABELS if is_labels else None
    if names is not None:
        return Shape.LABEL
    labels = set(map(_label, values))
    numbers = [label for label in map(fold, labels) if re.fullmatch(r"-?\d[\d.,e+-]*|-?\.\d+", label)]
    if 2 * len(numbers) > len(labels) and any(re.fullmatch(r"-?\d*[.,]\d+(e[-+]?\d+)?", each) for each in numbers):
        return Shape.NUMBER
    if name == "labels" or any(re.search("[;|]", label) for label in labels):
        labels, shape = {part for label in labels for part in split_cell(label)} or labels, Shape.LABELS
    else:
        shape = Shape.LABEL
    is_few = len(labels) <= min(MAX_CLASSES, max(10, len(values) // 2)) or name in ("label", "labels")
    return shape if is_few and max(map(len, labels)) <= MAX_LABEL_CHARACTERS else None


def _label(cell: Any) -> str:
    return "" if isinstance(cell, list | dict) else one_label(cell) or ""


def _varies_by_span(rows: Sequence[Mapping[str, Any]], text: str, span: str, column: str) -> bool:
    """Whether the rows of a text that name different spans differ in this column too, more often than by a slip."""
    by_text: dict[str, dict[str, str]] = {}
    for row in rows:
        phrase, label = _label(parsed(row.get(span))), fold(unicodedata.normalize("NFKC", _label(row.get(column))))
        if phrase and label:
            by_text.setdefault(cell_text(row.get(text)), {})[phrase] = label
    varies = [len(set(labels.values())) > 1 for labels in by_text.values() if len(labels) > 1]
    return sum(varies) > SLIP_SHARE * len(varies)


def _is_quoted(found: Cells) -> bool:
    """Whether nearly all that the column holds are phrases of their own row's text."""
    phrases = [
        (text, phrase)
        for text, cell in found[:SAMPLED_TEXTS]
        for phrase in (cell if isinstance(cell, list) else split_cell(cell) if isinstance(cell, str) else [cell])
    ]
    quoted = sum(isinstance(phrase, str) and bool(occurrences(text, phrase)) for text, phrase in phrases)
    return quoted > 0.8 * len(phrases)


def _objects(found: Cells) -> list[tuple[str, dict[str, Any]]]:
    return [(text, item) for text, cell in found if isinstance(cell, list) for item in cell if isinstance(item, dict)]


def _nested_fields(column: str, span_columns: Sequence[str], filled: Mapping[str, Cells]) -> list[TaskConfig]:
    """The tasks that the span objects of a column carry as keys."""
    nested: dict[str, Cells] = {}
    for text, item in _objects(filled[column]):
        for key, said in item.items():
            if key not in SPAN_KEYS and not NOT_A_TASK.fullmatch(fold(str(key))) and not is_blank(said):
                nested.setdefault(str(key), []).append((text, said))
    fields = []
    for key, found in nested.items():
        if not any(isinstance(said, list) for _, said in found):
            fields.append(inferred_task(key, Shape.SPAN_LABEL, of=column))
            continue
        targets = {(text, str(item.get("start"))) for text, item in _objects(found)}
        shared = Counter(dict.fromkeys(sorted(span_columns, key=lambda other: other == column), 0))
        for other in span_columns:
            shared[other] += sum((text, str(item.get("start"))) in targets for text, item in _objects(filled[other]))
        to, count = shared.most_common(1)[0]
        if count or to != column:
            fields.append(inferred_task(key, Shape.LINKS, of=column, to=to))
    return fields
