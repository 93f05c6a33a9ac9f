"""What a reader is asked for, what it returns, and the steps that readers share."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from data_scripts.formats.derivation import DERIVED_SHAPES, derive
from data_scripts.formats.units import UNITS, Passage, refuse_miscounted
from data_scripts.headers import find_column, fold
from data_scripts.lines import Record, placed_lines
from data_scripts.problems import DataError, Problem
from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import suggest
from modeling_gbm_mtl.model.task_config import STATEMENTS_KIND, Shape, TaskConfig

# The kind that is inferred for each shape, where no recipe names one.
DEFAULT_KINDS = {
    Shape.LABEL: "label",
    Shape.LABELS: "labels",
    Shape.NUMBER: "value",
    Shape.SPANS: "spans",
    Shape.TAGS: "tags",
    Shape.SPAN_LABEL: "span_label",
    Shape.LINKS: "links",
    Shape.TUPLES: "tuples",
}
TUPLES_TASK = "opinion_tuples"
BESIDE_TUPLES = ("aspect", "opinion", "polarity")  # What a model of whole opinions learns too, unless a recipe says.
# The tasks of the formats whose meaning is fixed. A column of one of these names is presumed to be that task.
STANDARD_FIELDS = {
    standard.name: standard
    for standard in (
        TaskConfig("aspect", "spans"),
        TaskConfig("opinion", "spans"),
        TaskConfig("polarity", "span_label", of="aspect"),
        TaskConfig("linked_opinions", "links", of="aspect", to="opinion"),
        TaskConfig("category", "labels"),
        TaskConfig("metaphor", "tags", background="literal"),
        TaskConfig("pos", "tags"),
        TaskConfig(TUPLES_TASK, "tuples"),
    )
}
POLARITIES = {
    **{name: name for name in ("positive", "negative", "neutral", "conflict")},
    **{"pos": "positive", "neg": "negative", "neu": "neutral"},
}


TEXTS_ALONE = (TaskConfig("(no task)", "label"),)  # As `fields`. No file has this task, so none is read.


@dataclass(frozen=True)
class Request:
    """What to read from a source. With no `fields`, they are inferred."""

    fields: Sequence[TaskConfig] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    offset_unit: str | None = None

    def __post_init__(self) -> None:
        if self.offset_unit is not None and self.offset_unit not in UNITS:
            raise DataError(f"--offset_unit {self.offset_unit} is unknown. {suggest(self.offset_unit, UNITS)}")

    def column(self, task: str) -> str:
        return self.columns.get(task, task)

    def task(self, column: str) -> str:
        """The name for a task that is inferred from this column."""
        return next((task for task, mapped in self.columns.items() if fold(mapped) == fold(column)), column)

    def derivable(self) -> dict[str, TaskConfig]:
        """The tasks that whole opinions can supply, each by its standard name."""
        named = ((fold(self.column(task.name)), task) for task in self.fields)
        return {name: task for name, task in named if DERIVED_SHAPES.get(name) is task.shape}

    def aliased(self, names: Mapping[str, str]) -> "Request":
        """With a format's own column names replaced by the standard tasks that they hold."""
        return replace(self, columns={task: names.get(fold(column), column) for task, column in self.columns.items()})

    def check_columns(self, present: Collection[str], source: str) -> None:
        """Refuse a mapping of the text, or of a task that is asked for, to a column that is not there."""
        asked = {"text", "text_pair", "words", *(given.name for given in self.fields)}
        for task, column in self.columns.items():
            if (task in asked or not self.fields) and find_column(present, column) is None:
                hint = suggest(column, present)
                raise DataError(f"{source}: `columns` reads {task} from '{column}', which is not there. {hint}")


@dataclass
class Reading:
    """The examples of a source, its faults, and the tasks that it labels."""

    examples: list[Example] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    fields: list[TaskConfig] = field(default_factory=list)
    format: str = ""
    _spoiled: set[str] = field(default_factory=set, init=False, repr=False, compare=False)
    _passages: list[Passage] = field(default_factory=list, init=False, repr=False, compare=False)

    def sound(self, records: Iterable[Record]) -> list[Record]:
        """The records that could be parsed. The others are listed as problems."""
        found = list(records)
        self.problems += [Problem(record.place, record.fault) for record in found if record.fault]
        return [record for record in found if not record.fault]

    @contextmanager
    def record(self, place: str, text: str = "") -> Iterator[None]:
        """Read one record: a DataError inside costs only that record, and is listed under its place."""
        try:
            yield
        except DataError as error:
            self._spoiled.add(text)
            self.problems.append(Problem(place, str(error)))

    def passage(self, example: Example, request: Request) -> Passage:
        """The example's text, for placing offsets in. `finish` looks at all the spans that were placed so."""
        self._passages.append(Passage(example, request.offset_unit or "characters", request.offset_unit is not None))
        return self._passages[-1]

    def warn(self, place: str, message: str) -> None:
        self.problems.append(Problem(place, message, is_error=False))

    def merge_repeats(self, apart_by: str = "") -> None:
        """Make one example of the records that share a text, and the value of the meta key `apart_by`.

        A text that `record` saw fail is left out whole: without that record's span, it would teach that there is none.
        """
        merged: dict[tuple[str, str | None, str], Example] = {}
        for example in self.examples:
            first = merged.setdefault((example.text, example.text_pair, str(example.meta.get(apart_by))), example)
            if first is example:
                continue
            for task, marks in example.marks.items():
                known = first.marks.setdefault(task, [])
                known += [mark for mark in marks if mark not in known]
            for task, ranges in example.annotated.items():
                first.annotated.setdefault(task, []).extend(ranges)
            first.meta = {key: value for key, value in first.meta.items() if example.meta.get(key) == value}
        self.examples = [example for example in merged.values() if example.text not in self._spoiled]

    def finish(self, request: Request) -> "Reading":
        """Derive what whole opinions imply, keep the fields that some example labels, and put the marks in order."""
        refuse_miscounted(self._passages)
        fields = request.fields
        asked = [task.name for task in fields if task.shape is Shape.TUPLES]
        for name in asked or [TUPLES_TASK]:
            derive(self.examples, name, request.derivable())
        if all(task.name != TUPLES_TASK for task in fields):
            for example in self.examples:
                example.marks.pop(TUPLES_TASK, None)
                example.annotated.pop(TUPLES_TASK, None)
        labelled = {task for example in self.examples for task in example.marks}
        self.fields = [given for given in fields if given.name in labelled]
        for example in self.examples:
            for given in self.fields:
                if given.of and example.marks.get(given.of) == []:
                    example.marks.setdefault(given.name, [])
                if given.name in example.marks:
                    self._settle(example, given)
        return self

    def _settle(self, example: Example, given: TaskConfig) -> None:
        task = given.name
        # The published counts of tuples include the few that a file lists twice.
        listed = example.marks[task] if given.shape is Shape.TUPLES else dict.fromkeys(example.marks[task])
        marks = sorted(listed, key=lambda mark: (mark.span or (), mark.target or ()))
        disputed = set()
        has_one_label = given.shape in (Shape.SPAN_LABEL, Shape.LABEL, Shape.NUMBER)
        if has_one_label or (given.shape is Shape.TAGS and task in example.annotated):
            disputed = {span for span, count in Counter(mark.span for mark in marks).items() if count > 1}
        for span in sorted(disputed, key=lambda span: span or ()):
            labels = " and ".join(str(mark.label) for mark in marks if mark.span == span)
            subject = repr(example.text[span[0] : span[1]]) if span else "the text"
            self.warn(example.place, f"{subject} is both {labels}, so its {task} counts as not annotated.")
        if given.shape is Shape.TAGS and given.background is not None:
            marks = [mark for mark in marks if fold(mark.label or "") != fold(given.background)]
        example.marks[task] = [mark for mark in marks if mark.span not in disputed]
        if None in disputed:
            del example.marks[task]
        if task in example.annotated:
            ranges = set(example.annotated[task]) - disputed
            example.annotated[task] = sorted(ranges)
            if given.shape is Shape.LINKS and ranges == {mark.span for mark in example.marks.get(given.of or "", [])}:
                del example.annotated[task]

    def bind(self, request: Request, source: str, inferred: Sequence[str] = ()) -> "Reading":
        """Finish a format of standard tasks, under the names that are asked for. `inferred` are read by default."""
        own = {standard.name: standard for standard in self.finish(Request(list(STANDARD_FIELDS.values()))).fields}
        if self.examples:
            request.check_columns([*own, "text", "words"], source)
        # A task of whole opinions can mean nothing else here, whatever its name.
        whole = {task.name: TUPLES_TASK for task in request.fields if task.shape is Shape.TUPLES}
        request = replace(request, columns={**whole, **request.columns})
        if request.fields:
            self.fields = [given for given in request.fields if find_column(own, request.column(given.name))]
        else:
            names = inferred or ((TUPLES_TASK, *BESIDE_TUPLES) if TUPLES_TASK in own else list(own))
            self.fields = [renamed(own[name], request) for name in names if name in own]
        sources = {given.name: fold(request.column(given.name)) for given in self.fields}
        for given in self.fields:
            if given.shape is not (standard := own[sources[given.name]]).shape:
                raise DataError(
                    f"{source}: this format's {standard.name} is of kind {standard.kind}, but task '{given.name}' is "
                    f"of kind {given.kind}. Change the task's kind, or its name."
                )
        for example in self.examples:
            example.marks = {task: example.marks[name] for task, name in sources.items() if name in example.marks}
            limits = example.annotated
            example.annotated = {task: limits[name] for task, name in sources.items() if name in limits}
        return self


def read_by_line(path: Path, request: Request, parse: Callable[[str], Example | None]) -> Reading:
    reading = Reading()
    for place, line in placed_lines(path, request.encoding):
        with reading.record(place):
            if line.strip() and (example := parse(line)):
                reading.examples.append(replace(example, place=place))
    return reading


def inferred_task(name: str, shape: Shape, **settings: Any) -> TaskConfig:
    is_statements = fold(name) == "statements" and shape is Shape.SPANS
    return TaskConfig(name, STATEMENTS_KIND if is_statements else DEFAULT_KINDS[shape], **settings)


def renamed(inferred: TaskConfig, request: Request) -> TaskConfig:
    """An inferred field under the task names that `columns` gives."""
    of, to = (name and request.task(name) for name in (inferred.of, inferred.to))
    return replace(inferred, name=request.task(inferred.name), of=of, to=to)


def spell_polarity(label: str) -> str:
    return POLARITIES.get(fold(unicodedata.normalize("NFKC", label)).removesuffix("."), label.strip())


def span_type(label: str | None, *names: str) -> str | None:
    """A span's label, or None if it only repeats one of the task's names."""
    folded = fold(label or "")
    return None if not folded or {"asp": "aspect"}.get(folded, folded) in map(fold, names) else label
