"""Answers in each output format. Excel and Parquet are first saved as lines of JSON, so that a run can resume."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from data_scripts.formats.label_studio import labeling_config, pre_annotation
from modeling_gbm_mtl.model.task_config import TEXT_SHAPES, WORD_SHAPES, Shape, TaskConfig
from modeling_gbm_mtl.runtime.finding_tables import Answer, FindingTable

from .binary_files import require_sheet_width, write_parquet, write_workbook

_FORMULA = re.compile(r"[\t\r]|\s*(?!-?\d+([.,]\d+)?\Z)[=+\-@]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SPAN_COLOURS = ("bold cyan", "bold yellow", "bold magenta", "bold green", "bold blue")
_POLARITY_COLOURS = {"positive": "green", "negative": "red", "neutral": "blue"}


@dataclass
class Writer:
    """`opening`, then each answer's `text`, then `closing`."""

    tasks: Sequence[TaskConfig]
    columns: Sequence[str] | None  # The input's others, or None if they are unknown.
    topics: bool = False

    opening = ""
    closing = ""
    starts_with_bom = False

    def text(self, answer: Answer) -> str:
        return _json_line(answer.result)

    def side_files(self) -> dict[str, str]:
        """Files to write beside the output, by their ending."""
        return {}


class CsvWriter(Writer):
    starts_with_bom = True  # Without it, Excel garbles every accent.

    def __init__(self, tasks: Sequence[TaskConfig], columns: Sequence[str] | None, topics: bool = False) -> None:
        super().__init__(tasks, columns, topics)
        self._table = FindingTable(tasks, columns, topics=topics)
        self.opening = csv_lines([self._table.header])

    def text(self, answer: Answer) -> str:
        return csv_lines(self._table.rows(answer))


class BinaryWriter(Writer):
    def convert(self, lines: Path, output: Path) -> None:
        """Turn the saved text into the file itself."""
        raise NotImplementedError


class ExcelWriter(BinaryWriter):
    def __init__(self, tasks: Sequence[TaskConfig], columns: Sequence[str] | None, topics: bool = False) -> None:
        super().__init__(tasks, columns, topics)
        self._table = FindingTable(tasks, columns, topics=topics)
        require_sheet_width(len(self._table.header))
        self.opening = _json_line(self._table.header)

    def text(self, answer: Answer) -> str:
        return "".join(_json_line(list(map(_flat, row))) for row in self._table.rows(answer))

    def convert(self, lines: Path, output: Path) -> None:
        write_workbook(lines, output)


class ParquetWriter(BinaryWriter):
    def convert(self, lines: Path, output: Path) -> None:
        write_parquet(lines, output, self.tasks, topics=self.topics)


class LabelStudioWriter(Writer):
    opening, closing = "[\n", "]\n"

    def text(self, answer: Answer) -> str:
        return "," * (answer.number > 1) + _json_line(pre_annotation(answer.result, self.tasks))

    def side_files(self) -> dict[str, str]:
        labels = {task.name: task.labels for task in self.tasks}
        return {".config.xml": labeling_config(self.tasks, labels, pairs=any(task.pair for task in self.tasks))}


class TerminalWriter(Writer):
    """The text with its findings in colour, and below it what is said of them."""

    def __init__(self, tasks: Sequence[TaskConfig], columns: Sequence[str] | None, topics: bool = False) -> None:
        super().__init__(tasks, columns, topics)
        self._console = Console()

    def text(self, answer: Answer) -> str:
        shown = Text(_printable(answer.found.text))
        has_tuples = any(task.shape is Shape.TUPLES for task in self.tasks)
        notes = list(self._tuple_notes(answer, shown) if has_tuples else self._span_notes(answer, shown))
        for task in (task for task in self.tasks if task.shape in TEXT_SHAPES):
            notes.append(Text(_printable(f"  {task.name}: {answer.summary(task, answer.marks(task))[0]}")))
        with self._console.capture() as captured:
            self._console.print(shown, *notes, sep="\n", end="\n\n", soft_wrap=True)
        return captured.get()

    def _tuple_notes(self, answer: Answer, shown: Text) -> Iterator[Text]:
        for mark in answer.tuples():
            colour = _POLARITY_COLOURS.get((mark.label or "").lower(), "yellow")
            for span, style in ((mark.target, colour), (mark.span, f"bold {colour}")):
                if span:
                    shown.stylize(style, *span)
            stated = ": ".join(filter(None, map(answer.quote, (mark.span, mark.target))))
            said = stated or (answer.sentence_around(mark.sentence) if mark.sentence else "the whole text")
            details = [choice.label for choice in (mark.category, mark.topic) if choice and choice.label]
            detail = _printable(f"({', '.join([*details, f'{mark.score:.2f}'])})")
            yield Text.assemble(
                "  ", (_printable(f"{mark.label or '':8}"), colour), "  ", _printable(said), "  ", (detail, "dim")
            )

    def _span_notes(self, answer: Answer, shown: Text) -> Iterator[Text]:
        tasks = [task for task in self.tasks if task.shape in WORD_SHAPES]
        # A task that labels every word, such as parts of speech, would colour everything.
        sparse = [task for task in tasks if task.background or task.shape is Shape.SPANS]
        for task, colour in zip(sparse or tasks, cycle(_SPAN_COLOURS)):
            children = [(child, answer.marks_by_span(child)) for child in self.tasks if child.of == task.name]
            described = []
            for mark in answer.marks(task):
                shown.stylize(colour, *mark.span or ())
                details = [answer.summary(child, marks[mark.span])[0] for child, marks in children]
                said = ": ".join(filter(None, [None if mark.label == task.name else mark.label, *details]))
                described.append(f"{answer.quote(mark.span)}{f' ({said})' if said else ''}")
            if described:
                yield Text.assemble("  ", (task.name, colour), ": ", _printable(", ".join(described)))


WRITERS: dict[str, type[Writer]] = {
    "jsonl": Writer,
    "csv": CsvWriter,
    "xlsx": ExcelWriter,
    "parquet": ParquetWriter,
    "label_studio": LabelStudioWriter,
    "text": TerminalWriter,
}


def csv_lines(rows: Iterable[Sequence[Any]]) -> str:
    lines = io.StringIO()
    csv.writer(lines).writerows([_csv_cell(value) for value in row] for row in rows)
    return lines.getvalue()


def _json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) + "\n"


def _flat(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _csv_cell(value: Any) -> Any:
    # An apostrophe makes a spreadsheet show as text what it would otherwise run.
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else _flat(value)


def _printable(text: str) -> str:
    """With a space for each control character, which could otherwise command the terminal."""
    return _CONTROL.sub(" ", text)
