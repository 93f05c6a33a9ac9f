"""Reviews and their findings in each output format, a chunk at a time."""

import csv
import io
import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from rich.console import Console

from data_scripts.formats.label_studio import labeling_config, pre_annotation
from modeling_gbm_mtl.model.annotations import Range
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.segmentation import Segmenter
from modeling_gbm_mtl.runtime.answers import Answer
from modeling_gbm_mtl.runtime.finding_tables import FindingTable

from ..intake import example_of
from ..reviews import Review
from ..store import Origin
from ..workbooks import MOST_CHARACTERS, MOST_COLUMNS, Column, new_workbook
from .results import saved_result
from .survey import Survey
from .terminal import in_colour

logger = logging.getLogger(__name__)

_FORMULA = re.compile(r"[\t\r]|\s*(?!-?\d+([.,]\d+)?\Z)[=+\-@]")
_WIDTHS = {"text": 60, "sentence": 40, "text_pair": 60, "statement": 50, "span": 20, "aspect": 20, "opinion": 24}
_NARROW = ("row", "checked", "start", "end", "score")

Chunks = Iterable[list[Review]]


@dataclass
class Writer:
    origin: Origin
    survey: Survey | None  # None for a pipe whose columns cannot be known.

    def save(self, chunks: Chunks, output_format: str, path: Path) -> None:
        if output_format == "xlsx":
            self._save_workbook(chunks, path)
        elif output_format == "parquet":
            from .parquet import ParquetLayout

            layout = ParquetLayout(self.origin.tasks, (self.survey or Survey()).types, topics=self._has_topics)
            layout.write(([saved_result(review, self.origin) for review in chunk] for chunk in chunks), path)
        else:
            # Without a byte-order mark, Excel garbles every accent.
            encoding = "utf-8-sig" if output_format == "csv" else "utf-8"
            with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
                file.writelines(self.texts(chunks, output_format))

    def texts(self, chunks: Chunks, output_format: str) -> Iterator[str]:
        if output_format == "csv":
            yield csv_lines([self._table.header])
            for answers in self._answers(chunks):
                yield csv_lines(row for answer in answers for row in self._table.rows(answer))
        elif output_format == "text":
            console = Console()
            yield from ("".join(in_colour(each, console) for each in answers) for answers in self._answers(chunks))
        elif output_format == "label_studio":
            results = (saved_result(review, self.origin) for chunk in chunks for review in chunk)
            yield "[\n"
            yield from ("," * (n > 0) + _json_line(pre_annotation(r, self.origin.tasks)) for n, r in enumerate(results))
            yield "]\n"
        else:
            yield from ("".join(_json_line(saved_result(each, self.origin)) for each in chunk) for chunk in chunks)

    def labeling_config(self) -> str:
        tasks = self.origin.tasks
        return labeling_config(tasks, {task.name: task.labels for task in tasks}, pairs=any(t.pair for t in tasks))

    def _save_workbook(self, chunks: Chunks, path: Path) -> None:
        header, typed = self._table.header, (self.survey or Survey()).typed
        if len(header) > MOST_COLUMNS:
            raise UsageError(f"Excel holds {MOST_COLUMNS:,} columns, not {len(header):,}. Write .jsonl or .parquet.")
        columns = [Column(name, _WIDTHS.get(name, 9 if name.rpartition("_")[2] in _NARROW else 15)) for name in header]
        answers = self._answers([replace(review, cells=typed(review.cells)) for review in chunk] for chunk in chunks)
        with new_workbook(path) as book:
            sheets = book.table("Findings", columns, (r for c in answers for each in c for r in self._table.rows(each)))
        if len(sheets) > 1:
            logger.warning("The findings are too many for one sheet, and fill %d.", len(sheets))
        if book.cut_cells:
            logger.warning("Cells cut to Excel's %s characters: %s.", f"{MOST_CHARACTERS:,}", f"{book.cut_cells:,}")

    def _answers(self, chunks: Chunks) -> Iterator[list[Answer]]:
        numbers, tasks = count(1), self.origin.tasks
        for chunk in chunks:
            yield [
                Answer(
                    next(numbers),
                    example_of(each),
                    self._sentences(each),
                    tasks,
                    each.source,
                    each.row,
                    each.is_checked,
                )
                for each in chunk
            ]

    def _sentences(self, review: Review) -> Sequence[Range]:
        if review.sentences or not any(review.marks.values()):
            return review.sentences
        return [(words[0][0], words[-1][1]) for words in self._split(review.text)]

    @cached_property
    def _split(self) -> Segmenter:
        return Segmenter()

    @cached_property
    def _table(self) -> FindingTable:
        columns = list(self.survey.types) if self.survey else None
        fields = self.survey is None or self.survey.has_headings
        return FindingTable(self.origin.tasks, columns, topics=self._has_topics, fields=fields)

    @property
    def _has_topics(self) -> bool:
        return self.origin.topics is not None or bool(self.survey and self.survey.has_topics)


def csv_lines(rows: Iterable[Sequence[Any]]) -> str:
    lines = io.StringIO()
    csv.writer(lines).writerows([_csv_cell(value) for value in row] for row in rows)
    return lines.getvalue()


def _json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) + "\n"


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    # An apostrophe makes a spreadsheet show as text what it would otherwise run.
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else value
