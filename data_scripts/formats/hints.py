"""Warnings about a table whose columns were probably meant in another way than they were read."""

from collections.abc import Iterator, Mapping, Sequence

from data_scripts.formats.reading import POLARITIES, Reading, Request
from data_scripts.headers import cell_text, fold, is_blank
from data_scripts.lines import Record
from data_scripts.problems import Problem, counted_warning
from modeling_gbm_mtl.model.task_config import Shape


def column_warnings(
    rows: Sequence[Record], columns: Mapping[str, str], reading: Reading, request: Request, source: str
) -> Iterator[Problem]:
    """`columns` are those that were read, by task."""
    labelled = {task.name for task in reading.fields if any(each.marks.get(task.name) for each in reading.examples)}
    lacking = [
        task
        for task in request.fields
        if task.name not in labelled
        and (task.shape is Shape.TUPLES or (task.shape is Shape.SPAN_LABEL and task.of in labelled))
    ]
    if lacking and (column := _unread_polarities(rows, columns)):
        name = "polarity" if lacking[0].shape is Shape.TUPLES else lacking[0].name
        message = f"no column is named '{name}', but '{column}' holds polarities. To read it, give --columns "
        yield Problem(source, f"{message}{name}={column}.", is_error=False)
    for task in reading.fields:
        if task.shape in (Shape.LABEL, Shape.LABELS) and fold(columns.get(task.name, "")) in ("label", "labels"):
            yield from _joined_classes(rows, columns[task.name])


def _unread_polarities(rows: Sequence[Record], columns: Mapping[str, str]) -> str | None:
    for column in dict.fromkeys(column for row in rows for column in row.cells if column not in columns.values()):
        cells = [fold(cell_text(row.cells.get(column))) for row in rows if not is_blank(row.cells.get(column))]
        if 2 * sum(cell in POLARITIES for cell in cells) > len(cells):
            return column
    return None


def _joined_classes(rows: Sequence[Record], column: str) -> Iterator[Problem]:
    """doccano's CSV joins a text's classes with #, but `FOOD#QUALITY` and `food#positive` are one class each."""
    cells = {row.place: cell for row in rows if isinstance(cell := row.cells.get(column), str)}
    alone = set(cells.values())

    def is_joined(cell: str) -> bool:
        parts = cell.split("#")
        is_compound = cell.isupper() or fold(parts[-1]) in POLARITIES or cell.startswith("[")
        return len(parts) > 1 and all(parts) and (not is_compound or not alone.isdisjoint(parts))

    if places := [place for place, cell in cells.items() if is_joined(cell)]:
        message = (
            f"label(s) such as {cells[places[0]]!r} are read as one class. If they are several, as in doccano's CSV, "
            "replace # with ; or export JSON Lines"
        )
        yield counted_warning(places, message)
