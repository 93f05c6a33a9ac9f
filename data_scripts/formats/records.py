"""Records in which each task has a column: the native JSON Lines, tables, and `tokens` with tag columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

from data_scripts.formats import cells
from data_scripts.formats.hints import column_warnings
from data_scripts.formats.inference import RESERVED_COLUMNS, infer_fields
from data_scripts.formats.literals import parsed, parsed_within_limits
from data_scripts.formats.offsets import nth_occurrence, place_words, plain_spelling, whole_number
from data_scripts.formats.reading import STANDARD_FIELDS, TUPLES_TASK, Reading, Request, span_type
from data_scripts.formats.tuples import tuple_marks
from data_scripts.formats.units import Passage
from data_scripts.headers import TOKEN_NAMES, cell_text, find_column, find_text_column, is_blank
from data_scripts.lines import Record
from data_scripts.problems import DataError
from modeling_gbm_mtl.model.annotations import Example, Field, Mark, Range
from modeling_gbm_mtl.model.errors import UsageError, suggest
from modeling_gbm_mtl.model.results import read_fields
from modeling_gbm_mtl.model.task_config import TEXT_SHAPES, WORD_SHAPES, Shape, TaskConfig

PAIRS = (("sentence1", "sentence2"), ("question1", "question2"), ("premise", "hypothesis"), ("text1", "text2"))
OFFSET_COLUMNS = (("start", "end"), ("from", "to"))
FIELDS = "fields"
INPUT_ROW = "input_row"  # Keeps apart the copies of a text in a table that `predict` wrote.


def read(records: Iterable[Record], source: str, request: Request, *, is_row_per_opinion: bool = False) -> Reading:
    reading = Reading()
    rows = reading.sound(records)
    present = _align_keys(rows)
    if present and not is_row_per_opinion:
        request.check_columns([*present, *(_nested_keys(rows) if request.columns else [])], source)
    texts = text_columns(present, source, request) if present else {}
    words = (parsed_within_limits(row.cells.get(texts.get("words", ""))) for row in rows)
    if "text" in texts and not any(isinstance(cell, list) for cell in words):
        texts.pop("words", None)  # It is a count of words, or the like.
    if not request.fields:
        fields, columns = infer_fields([row.cells for row in rows], texts, request)
        request = replace(request, fields=fields, columns=columns)
    tasks = list(request.fields)
    if request.derivable() and all(task.shape is not Shape.TUPLES and task.name != TUPLES_TASK for task in tasks):
        tasks.append(STANDARD_FIELDS[TUPLES_TASK])  # To derive the others from.
    wanted = replace(request, fields=tasks)
    layout = _Layout(reading, wanted, texts | _task_columns(present, texts, wanted), _locators(present, wanted))
    is_row_per_span = is_row_per_opinion
    layout.respell_copies(rows)
    for row in rows:
        with reading.record(row.place, cell_text(layout.cell(row.cells, "text"))):
            is_row_per_span = is_row_per_span or layout.is_one_of_several(row.cells)
            reading.examples += layout.examples(row)
    if is_row_per_span:
        reading.merge_repeats(apart_by=INPUT_ROW)
    reading.finish(request)
    reading.problems += column_warnings(rows, layout.columns, reading, request, source)
    return reading


def _headings(text: str, cell: Any) -> list[Field]:
    """A column of this name that holds something else is an ordinary one."""
    said = parsed_within_limits(cell)
    if not (isinstance(said, list) and all(isinstance(each, dict) and "name" in each for each in said)):
        return []
    try:
        return read_fields(text, said)
    except UsageError as error:
        raise DataError(f"{FIELDS}: {error}") from None


def _align_keys(rows: Sequence[Record]) -> list[str]:
    """Every column, after respelling a key that differs from an earlier record's only in case or spaces."""
    present: dict[str, None] = {}
    for row in rows:
        for key in [key for key in row.cells if key not in present]:
            known = find_column(present, key)
            if known is None or known in row.cells:
                present[key] = None
            else:
                row.cells[known] = row.cells.pop(key)
    return list(present)


def _nested_keys(rows: Sequence[Record]) -> list[str]:
    lists = (cell for row in rows for cell in map(parsed_within_limits, row.cells.values()) if isinstance(cell, list))
    return sorted({str(key) for cell in lists for item in cell if isinstance(item, dict) for key in item})


def text_columns(present: Sequence[str], source: str, request: Request) -> dict[str, str]:
    """The columns of text, text_pair and words, as far as there are any."""
    found = {name: find_column(present, request.column(name)) for name in ("text", "text_pair", "words")}
    found["words"] = found["words"] or next(filter(None, (find_column(present, name) for name in TOKEN_NAMES)), None)
    for first, second in PAIRS:
        if found["text"] is None and find_column(present, first) and find_column(present, second):
            found |= {"text": find_column(present, first), "text_pair": find_column(present, second)}
    if found["text"] is None and found["words"] is None:
        taken = {find_column(present, request.column(given.name)) for given in request.fields}
        free = [column for column in present if column not in taken] or present
        found["text"] = find_text_column(free, None, source, "`columns: {text: NAME}` in a recipe, or call it text")
    return {name: column for name, column in found.items() if column is not None}


def _task_columns(present: Sequence[str], texts: Mapping[str, str], request: Request) -> dict[str, str]:
    free = [column for column in present if column not in texts.values()]
    found = {}
    for given in request.fields:
        names = [request.column(given.name), f"{given.name}_tags", given.name.replace("_", " ")]
        names += [column for column, task in RESERVED_COLUMNS.items() if task == given.name]
        if column := next(filter(None, (find_column(free, name) for name in names)), None):
            found[given.name] = column
    return found


def _locators(present: Sequence[str], request: Request) -> tuple[str, ...]:
    """The columns that say which occurrence a row's span is: two offsets, or an ordinal."""
    if any(given.shape in WORD_SHAPES for given in request.fields):
        for names in (*OFFSET_COLUMNS, ("ordinal",)):
            found = tuple(column for name in names if (column := find_column(present, name)))
            if len(found) == len(names):
                return found
    return ()


@dataclass(frozen=True)
class _Layout:
    """Where a source keeps each thing. `columns` is keyed by task, and by text, text_pair and words."""

    reading: Reading
    request: Request
    columns: dict[str, str]
    locators: tuple[str, ...]

    def cell(self, row: Mapping[str, Any], name: str) -> Any:
        cell = row.get(self.columns[name]) if name in self.columns else None
        return cell if name in ("text", "text_pair") else parsed(cell)

    def names(self, task: str) -> Sequence[str] | None:
        return self.request.class_names.get(self.columns.get(task, ""))

    def is_one_of_several(self, row: Mapping[str, Any]) -> bool:
        """Whether the row gives a bare span, as a table does that repeats a text for each of its spans."""
        found = (self.cell(row, given.name) for given in self.request.fields if given.shape in WORD_SHAPES)
        return any(not is_blank(cell) and not isinstance(cell, list | dict) for cell in found)

    def respell_copies(self, rows: Sequence[Record]) -> None:
        """Give the copies of a text the first one's spacing, so that they merge, where no offsets could shift."""
        spellings: dict[str, str] = {}
        columns = [self.columns.get(task.name, "") for task in self.request.fields if task.shape not in TEXT_SHAPES]
        for row in rows if not self.locators and "words" not in self.columns else ():
            text, said = row.cells.get(self.columns["text"]), [row.cells.get(column) for column in columns]
            is_quoted = any(said) and not any(isinstance(parsed_within_limits(cell), list | dict) for cell in said)
            if is_quoted and isinstance(text, str) and is_blank(row.cells.get("annotated")):
                row.cells[self.columns["text"]] = spellings.setdefault(plain_spelling(text), text)

    def examples(self, record: Record) -> list[Example]:
        """The record's example, or none if it has neither text nor labels."""
        row = record.cells
        example, has_tokens = self._text(row)
        example.place = record.place
        example.fields = _headings(example.text, row.get(FIELDS))
        if not example.text.strip():
            said = (self.cell(row, given.name) for given in self.request.fields)
            if any(not is_blank(cell) and cell != [] for cell in said):
                raise DataError("the text is empty, but has labels. Add the text, or remove the record.")
            return []
        passage = self.reading.passage(example, self.request)
        for given in self.request.fields:
            cell = self.cell(row, given.name)
            if is_blank(cell):
                continue
            try:
                if given.shape in TEXT_SHAPES:
                    if (marks := cells.text_marks(given.shape, cell, self.names(given.name))) is not None:
                        example.marks[given.name] = marks
                elif given.shape is Shape.TUPLES:
                    example.marks[given.name] = tuple_marks(passage, cell, partial(self.reading.warn, record.place))
                elif given.shape in WORD_SHAPES and has_tokens and cells.is_tag_column(cell):
                    self._add_tags(example, given, cell)
                elif given.shape in WORD_SHAPES:
                    self._add_spans(passage, given, row)
                elif cell != [] and is_blank(self.cell(row, given.of or "")):
                    raise DataError(f"it is given, but there is no {given.of} for it to describe. Add one.")
            except DataError as error:
                raise DataError(f"{given.name}: {error}") from None
        self._add_limits(passage, row)
        used = {*self.columns.values(), *self.locators, "annotated", *([FIELDS] if example.fields else [])}
        example.meta = {column: cell for column, cell in row.items() if column not in used}
        if isinstance(nested := parsed_within_limits(row.get("meta")), dict) or row.get("meta") is None:
            example.meta.pop("meta", None)
            example.meta |= nested or {}
        return [example]

    def _text(self, row: Mapping[str, Any]) -> tuple[Example, bool]:
        """The example without marks, and whether its words came as strings, which tag columns go with."""
        text, pair, words = (self.cell(row, name) for name in ("text", "text_pair", "words"))
        if isinstance(text, list | dict) or isinstance(pair, list | dict):
            raise DataError("the text must be a string. Give a list of words as `tokens`.")
        example = Example(cell_text(text), text_pair=None if is_blank(pair) else cell_text(pair))
        if not isinstance(words, list):
            if "text" not in self.columns:
                raise DataError(f"'{self.columns['words']}' must be a list of words, but is {words!r}.")
            return example, False
        if words and all(isinstance(word, str) for word in words):
            example.text, example.words = place_words(words, example.text or None)
            return example, True
        if not all(isinstance(word, list) and len(word) == 2 for word in words):
            raise DataError("`words` must be a list of strings, or a list of ranges such as [0, 5].")
        ranges = [(whole_number(start, "an offset"), whole_number(end, "an offset")) for start, end in words]
        if stray := [(start, end) for start, end in ranges if not start < end <= len(example.text)]:
            raise DataError(f"the word at {list(stray[0])} is not in this text of {len(example.text)} characters.")
        if any(before[1] > after[0] for before, after in pairwise(ranges)):
            raise DataError("`words` overlap or are out of order. List each word once, from left to right.")
        example.words = ranges or None
        return example, False

    def _add_tags(self, example: Example, given: TaskConfig, cell: list[Any]) -> None:
        marks, known = cells.tag_marks(given, cell, example.words or [], self.names(given.name))
        if known:
            example.marks[given.name] = marks
        if known and known != example.words:
            example.annotated[given.name] = known

    def _add_spans(self, passage: Passage, given: TaskConfig, row: Mapping[str, Any]) -> None:
        """The spans of one task, and what other tasks say of each: inside its object, or in a column beside it."""
        example = passage.example
        children = [child for child in self.request.fields if child.of == given.name]
        items = self._items(passage.text, given, row)
        beside = {child.name: self._beside(child, row, len(items)) for child in children}
        marks = example.marks.setdefault(given.name, [])
        for index, item in enumerate(items):
            for span, keys in cells.item_spans(passage, item):
                label = cells.one_label(keys.get("label"))
                if given.shape is Shape.TAGS:
                    marks.append(Mark(label or given.name, span))
                else:
                    marks.append(Mark(span_type(label, given.name, self.request.column(given.name)), span))
                for child in children:
                    key = find_column(keys, self.request.column(child.name))
                    said = beside[child.name][index] if key is None else keys[key]
                    if child.shape is Shape.LINKS and not is_blank(said):
                        links = [Mark(None, span, target) for target in self._targets(passage, child, said, row)]
                        example.marks.setdefault(child.name, []).extend(links)
                        example.annotated.setdefault(child.name, []).append(span)
                    elif (label := cells.one_label(said, self.names(child.name))) is not None:
                        example.marks.setdefault(child.name, []).append(Mark(label, span))

    def _items(self, text: str, given: TaskConfig, row: Mapping[str, Any]) -> list[Any]:
        cell = self.cell(row, given.name)
        first = next(
            other for other in self.request.fields if other.shape in WORD_SHAPES and other.name in self.columns
        )
        where = [row.get(column) for column in self.locators]
        if given != first or isinstance(cell, list | dict) or all(map(is_blank, where)):
            return cells.span_items(text, cell)
        if len(where) == 1:
            start, end = nth_occurrence(text, cell_text(cell), whole_number(where[0], "the ordinal"))
            return [{"start": start, "end": end, "text": text[start:end]}]
        return [{"start": where[0], "end": where[1], "text": cell_text(cell).strip()}]

    def _beside(self, child: TaskConfig, row: Mapping[str, Any], count: int) -> list[Any]:
        """What the child task's own column says of each of the row's `count` spans."""
        cell = self.cell(row, child.name)
        if is_blank(cell) or count == 0 or (count == 1 and child.shape is Shape.LINKS):
            return [cell] * count
        said = cell if isinstance(cell, list) else cells.split_cell(cell) if isinstance(cell, str) else [cell]
        if count == 1 and not isinstance(cell, list):
            return [cell]
        if len(said) not in (1, count):
            raise DataError(f"{count} spans, but {child.name} has {len(said)} entries. Give one, or one for each.")
        return said * count if len(said) == 1 else said

    def _targets(self, passage: Passage, child: TaskConfig, said: Any, row: Mapping[str, Any]) -> list[Range]:
        listed = self.cell(row, child.to or "")
        allowed = None if is_blank(listed) else {span for span, _ in cells.spans(passage, listed)}
        targets = []
        for item in cells.span_items(passage.text, said):
            found = [span for span, _ in cells.item_spans(passage, item) if allowed is None or span in allowed]
            if not found:
                raise DataError(f"{child.name} names {item!r}, which is not under {child.to}. Add it there.")
            targets += found
        return targets

    def _add_limits(self, passage: Passage, row: Mapping[str, Any]) -> None:
        example, limits = passage.example, parsed(row.get("annotated"))
        if is_blank(limits):
            return
        if not isinstance(limits, dict):
            raise DataError('`annotated` must map tasks to ranges, as in {"metaphor": [[0, 5]]}.')
        tasks = {self.request.column(given.name): given for given in self.request.fields}
        for name, cell in limits.items():
            column = find_column(tasks, name)
            if cell is not None and column is None and find_column(row, name) is None:
                # Ignoring a misspelt limit would turn the rest of the text into negatives.
                raise DataError(f"`annotated` limits '{name}', which the record does not label. {suggest(name, tasks)}")
            if cell is None or column is None:
                continue
            given, ranges = tasks[column], [span for span, _ in cells.spans(passage, cell)]
            if given.shape is Shape.LINKS:
                starts = example.annotated.get(given.name, [])
                ranges = [span for span in starts if any(start <= span[0] and span[1] <= end for start, end in ranges)]
            if given.name in example.marks:
                example.annotated[given.name] = ranges
