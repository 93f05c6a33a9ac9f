"""Results as text: JSON Lines, CSV, Label Studio tasks, or colour on a terminal."""

import csv
import io
import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from rich.console import Console
from rich.text import Text

from data_scripts.formats.label_studio import labeling_config, pre_annotation

from ..annotations import Range
from ..kinds import build_tasks
from ..results import Result
from ..task_config import Shape, TaskConfig

_FORMULA = re.compile(r"[\t\r]|\s*(?!-?\d+([.,]\d+)?\Z)[=+\-@]")
_MOST_CONTEXT = 500  # Characters on each side of a span: every span's row repeats them.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Answer:
    number: int
    result: Result
    sentences: Sequence[Range]


class Writer:
    """`opening`, then each answer's `text`, then `closing`. `columns` are the input's others, or None if unknown."""

    opening = ""
    closing = ""
    starts_with_bom = False

    def __init__(self, tasks: Sequence[TaskConfig], columns: Sequence[str] | None) -> None:
        self.tasks = tasks
        self.columns = columns
        views = {name: task.view for name, task in build_tasks(tasks).items()}
        self.span_tasks = [task for task in tasks if views[task.name] == "words" and not task.parents]
        self.child_tasks = [task for task in tasks if task.parents]
        self.text_tasks = [task for task in tasks if views[task.name] != "words"]

    def text(self, answer: Answer) -> str:
        return json.dumps(answer.result, ensure_ascii=False) + "\n"

    def side_files(self) -> dict[str, str]:
        """Files to write beside the output, by their ending."""
        return {}


class CsvWriter(Writer):
    starts_with_bom = True  # Without it, Excel garbles every accent.

    def __init__(self, tasks: Sequence[TaskConfig], columns: Sequence[str] | None) -> None:
        super().__init__(tasks, columns)
        names = ["row", "task", "span", "start", "end", "label", "score"]
        for task in (*self.child_tasks, *self.text_tasks):
            names += [task.name, f"{task.name}_score"]
        self._has_pairs = any(task.pair for task in tasks)
        names += ["sentence", *["text_pair"] * self._has_pairs]
        for column in ["meta"] if columns is None else columns:
            while column in names:
                column = f"meta.{column}"
            names.append(column)
        self.opening = csv_lines([names])

    def text(self, answer: Answer) -> str:
        result, meta = answer.result, answer.result["meta"]
        of_text = [cell for task in self.text_tasks for cell in _summary(result[task.name])]
        carried = [meta or None] if self.columns is None else [meta.get(column) for column in self.columns]
        pair = [result.get("text_pair")] * self._has_pairs
        spans = [(task.name, span) for task in self.span_tasks for span in result[task.name]]
        rows = []
        for name, span in sorted(spans, key=lambda each: each[1]["start"]) or [("", {})]:
            own = [span.get(key) for key in ("text", "start", "end", "label", "score")]
            of_span = [cell for task in self.child_tasks for cell in _summary(span.get(task.name))]
            rows.append([answer.number, name, *own, *of_span, *of_text, _sentence(answer, span), *pair, *carried])
        return csv_lines(rows)


class LabelStudioWriter(Writer):
    opening, closing = "[\n", "]\n"

    def text(self, answer: Answer) -> str:
        separator = "," if answer.number > 1 else ""
        return separator + json.dumps(pre_annotation(answer.result, self.tasks), ensure_ascii=False) + "\n"

    def side_files(self) -> dict[str, str]:
        labels = {task.name: task.labels for task in self.tasks}
        return {".config.xml": labeling_config(self.tasks, labels, pairs=any(task.pair for task in self.tasks))}


class TerminalWriter(Writer):
    """The text with its spans in colour, and below it what else is said of them."""

    _COLOURS = ("bold cyan", "bold yellow", "bold magenta", "bold green", "bold blue")

    def __init__(self, tasks: Sequence[TaskConfig], columns: Sequence[str] | None) -> None:
        super().__init__(tasks, columns)
        self._console = Console()

    def text(self, answer: Answer) -> str:
        with self._console.capture() as captured:
            self._console.print(*self._lines(answer.result), sep="\n", end="\n\n", soft_wrap=True)
        return captured.get()

    def _lines(self, result: Result) -> Iterator[Text]:
        shown, notes = Text(_printable(result["text"])), []
        # A task that labels every word, such as parts of speech, would colour everything.
        sparse = [task for task in self.span_tasks if task.background or task.shape is Shape.SPANS]
        for task, colour in zip(sparse or self.span_tasks, cycle(self._COLOURS)):
            spans = result[task.name]
            for span in spans:
                shown.stylize(colour, span["start"], span["end"])
            if spans:
                said = ", ".join(self._described(task, span) for span in spans)
                notes.append(Text.assemble("  ", (task.name, colour), ": ", _printable(said)))
        notes += [Text(_printable(f"  {task.name}: {_summary(result[task.name])[0]}")) for task in self.text_tasks]
        yield from (shown, *notes)

    def _described(self, task: TaskConfig, span: Result) -> str:
        details = [span["label"]] if span["label"] != task.name else []
        details += [_summary(span.get(child.name))[0] for child in self.child_tasks]
        said = ": ".join(filter(None, details))
        return f"{span['text']} ({said})" if said else span["text"]


WRITERS: dict[str, type[Writer]] = {
    "jsonl": Writer,
    "csv": CsvWriter,
    "label_studio": LabelStudioWriter,
    "text": TerminalWriter,
}


def csv_lines(rows: Iterable[Sequence[Any]]) -> str:
    lines = io.StringIO()
    csv.writer(lines).writerows([_cell(value) for value in row] for row in rows)
    return lines.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    # An apostrophe makes a spreadsheet show as text what it would otherwise run.
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else value


def _summary(said: Result | list[Result] | None) -> tuple[Any, Any]:
    """A label, a value or several things found, as one cell, and their scores as another."""
    if isinstance(said, list):
        names = (each.get("text") or each["label"] for each in said)
        return "; ".join(names), "; ".join(f"{each['score']:.4f}" for each in said)
    return (said.get("label", said.get("value")), said.get("score")) if said else ("", "")


def _sentence(answer: Answer, span: Result) -> str:
    if not span:
        return answer.result["text"]
    index = bisect_right(answer.sentences, span["start"], key=lambda sentence: sentence[1])
    start, end = answer.sentences[index]
    first, last = max(start, span["start"] - _MOST_CONTEXT), min(end, span["end"] + _MOST_CONTEXT)
    return "…" * (first > start) + answer.result["text"][first:last] + "…" * (last < end)


def _printable(text: str) -> str:
    """With a space for each control character, which could otherwise command the terminal."""
    return _CONTROL.sub(" ", text)
