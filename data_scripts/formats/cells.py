"""What one cell or JSON value says: labels, a number, spans, or a tag for each word."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from data_scripts.formats.offsets import find_spans, occurrences, tagged_spans
from data_scripts.formats.reading import span_type
from data_scripts.formats.units import Passage
from data_scripts.headers import cell_text, find_column, is_blank
from data_scripts.lines import Record
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Mark, Range
from modeling_gbm_mtl.model.errors import suggest
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

NO_TAG = (None, "_", "-100")

Span = tuple[Range, dict[str, Any]]  # With the other keys of the object that gave it.


def table_rows(
    records: Sequence[Record], columns: Sequence[str], source: str
) -> Iterator[tuple[str, list[Any], dict[str, Any]]]:
    """For a table with fixed columns: each row's place, its cells in those columns, and its other cells."""
    present = list(dict.fromkeys(column for record in records for column in record.cells))
    found = [find_column(present, column) for column in columns]
    if records and None in found:
        missing = columns[found.index(None)]
        raise DataError(f"{source}: this format needs a column '{missing}'. {suggest(missing, present)}")
    for record in records:
        others = {column: cell for column, cell in record.cells.items() if column not in found}
        yield record.place, [record.cells.get(column or "") for column in found], others


def split_cell(cell: str) -> list[str]:
    """The items of a list that was typed into one cell. Commas part them only where nothing else does."""
    parts = re.split(r"[;|\n]", cell) if re.search(r"[;|\n]", cell) else cell.split(",")
    return [part.strip() for part in parts if part.strip()]


def one_label(cell: Any, names: Sequence[str] | None = None) -> str | None:
    """A label, bare or in an object; None if there is none. `names` are those of a ClassLabel."""
    if isinstance(cell, list) and len(cell) <= 1:
        cell = cell[0] if cell else None
    if isinstance(cell, dict):
        cell = _under(cell, "label")
    if isinstance(cell, list | dict):
        raise DataError(f"expected one label, found {cell!r}. For several, make the task's kind `labels`.")
    if is_blank(cell) or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if names is not None and isinstance(cell, int):
        if cell >= len(names):
            raise DataError(f"class {cell} has no name: there are {len(names)}, counted from 0.")
        return names[cell] if cell >= 0 else None
    # A data frame with an empty cell in a column of whole numbers writes them all as 4.0.
    return re.sub(r"^(-?\d+)\.0+$", r"\1", cell_text(cell))


def _under(cell: dict[str, Any], key: str) -> Any:
    if key not in cell:
        raise DataError(f"expected '{key}' in the object {cell!r:.80}.")
    return cell[key]


def many_labels(cell: Any, names: Sequence[str] | None = None) -> list[str] | None:
    if not isinstance(cell, list):
        if one_label(cell, names) is None:
            return None
        cell = split_cell(cell) if isinstance(cell, str) else [cell]
    return [label for item in cell if (label := one_label(item, names)) is not None]


def number(cell: Any) -> str | None:
    cell = _under(cell, "value") if isinstance(cell, dict) else cell
    if is_blank(cell):
        return None
    try:
        if not isinstance(cell, bool) and math.isfinite(float(cell)):
            return str(cell).strip()
    except (TypeError, ValueError, OverflowError):
        pass
    raise DataError(f"{cell!r} is not a finite number. Write it like 1234.5, or leave it empty.")


def text_marks(shape: Shape, cell: Any, names: Sequence[str] | None = None) -> list[Mark] | None:
    """The marks of a task of the whole text; None if the cell does not annotate it."""
    if shape is Shape.LABELS:
        labels = many_labels(cell, names)
        return None if labels is None else [Mark(label) for label in labels]
    label = number(cell) if shape is Shape.NUMBER else one_label(cell, names)
    return None if label is None else [Mark(label, value=float(label) if shape is Shape.NUMBER else None)]


def transposed(cell: dict[str, Any]) -> list[dict[str, Any]]:
    """A list of objects, from the object of lists as which `datasets` holds it."""
    if not all(isinstance(each, list) for each in cell.values()) or len(set(map(len, cell.values()))) > 1:
        raise DataError(f"the lists under {', '.join(map(str, cell))} must be equally long.")
    return [dict(zip(cell, values, strict=True)) for values in zip(*cell.values(), strict=True)]


def span_items(text: str, cell: Any) -> list[Any]:
    """The cell as a list with one item for each span that it names."""
    if isinstance(cell, dict) and isinstance(cell.get("start"), list):
        return transposed(cell)
    if isinstance(cell, list):
        return [cell] if cell and isinstance(cell[0], int) else cell
    if isinstance(cell, dict):
        return [cell]
    written = cell_text(cell)
    return [written] if occurrences(text, written) else split_cell(written) or [written]


def item_spans(passage: Passage, item: Any) -> list[Span]:
    """An object or [start, end] is one span. A string is every occurrence of it."""
    if isinstance(item, str):
        item = {"text": item}
    elif isinstance(item, list) and len(item) in (2, 3):
        item = dict(zip(("start", "end", "label"), item, strict=False))
    if isinstance(item, dict):
        if item.get("start") is not None or item.get("end") is not None:
            return [(passage.span(item.get("start"), item.get("end"), item.get("text")), item)]
        if isinstance(item.get("text"), str):
            return [(span, item) for span in find_spans(passage.text, item["text"])]
    raise DataError(f'{item!r} is not a span. Write {{"start": 0, "end": 5}}, [0, 5] or its words.')


def spans(passage: Passage, cell: Any) -> list[Span]:
    return [span for item in span_items(passage.text, cell) for span in item_spans(passage, item)]


def is_tag_column(cell: Any) -> bool:
    return isinstance(cell, list) and bool(cell) and not any(isinstance(tag, list | dict) for tag in cell)


def tag_marks(
    given: TaskConfig, cell: Sequence[Any], words: Sequence[Range], names: Sequence[str] | None
) -> tuple[list[Mark], list[Range]]:
    """The marks of a column with a tag for each word, and the words that do have one."""
    if len(cell) != len(words):
        raise DataError(f"{len(cell)} tags for {len(words)} words. Give each word one tag.")
    tags = [None if (tag := one_label(item, names)) in NO_TAG else tag for item in cell]
    known = [(word, tag) for word, tag in zip(words, tags, strict=True) if tag is not None]
    if given.shape is Shape.TAGS:
        # Where there is a background, O and 0 are it, and a column of 0 and 1 marks words with the task's name.
        is_binary = all(tag in ("0", "1") for _, tag in known) and given.background not in ("0", "1")
        meanings = {"0": given.background, "1": given.name} if is_binary else {"O": given.background}
        marks = [Mark(meanings.get(tag, tag) if given.background else tag, word) for word, tag in known]
        marks = [mark for mark in marks if mark.label != given.background]
    elif numbered := [tag for _, tag in known if tag.isdigit()]:
        raise DataError(f"tag {numbered[0]} has no name. Write tags such as B-PER, or make the column a ClassLabel.")
    else:
        found = tagged_spans([tag or "O" for tag in tags], words)
        marks = [Mark(span_type(label, given.name), span) for span, label in found]
    return marks, [word for word, _ in known]
