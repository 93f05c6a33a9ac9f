"""Answers as a flat table, with a row for each statement and opinion, or else for each span."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from data_scripts.formats.checked import CHECKED, FINGERPRINT, TASKS, TEXT_START, rows_fingerprint
from data_scripts.headers import fold

from ..model.annotations import Choice, Mark, Range
from ..model.task_config import TEXT_SHAPES, WORD_SHAPES, TaskConfig
from .answers import Answer, Finding, extent, has_opinions, is_by_finding, statements_task

_MOST_CELL_UNITS = 32_767  # Excel's limit, in UTF-16.
# Each row repeats the text and the input's cells. Past this many characters in all, that is cut short.
_MOST_REPEATED = 1_000_000
_PASSAGE_CHARACTERS = 500
_LONGEST_SENTENCE = 2_000

_SPAN_COLUMNS = ("task", "span", "start", "end", "label", "score")
_OPINION_COLUMNS = ("aspect", "aspect_start", "aspect_end", "opinion", "opinion_start", "opinion_end", "polarity")
_STATEMENT_DETAILS = ("statement_score", "statement_start", "statement_end")

Cells = dict[str, Any]


class FindingTable:
    """`columns` are the input's others, or None if unknown. With `whole_texts`, no text is cut into passages."""

    def __init__(
        self,
        tasks: Sequence[TaskConfig],
        columns: Sequence[str] | None,
        *,
        topics: bool = False,
        fields: bool = False,
        whole_texts: bool = False,
    ) -> None:
        self._tasks, self._columns, self._whole_texts = tasks, columns, whole_texts
        self._is_by_finding = is_by_finding(tasks)
        # Marks on words are corrected a sentence at a time, so each sentence has a row.
        self._is_by_sentence = not (self._is_by_finding or whole_texts) and all(t.shape in WORD_SHAPES for t in tasks)
        choices = ["category"] * any(task.categories for task in tasks) + ["topic"] * topics
        last = [*["text_pair"] * any(task.pair for task in tasks), CHECKED, "unknown_language", "source_file"]
        last += ["source_row", *["fields"] * (fields and self._is_by_finding)]
        last += [*["text", TEXT_START, TASKS] * self._is_by_sentence, FINGERPRINT]
        if not self._is_by_finding:
            first, middle = ["row", *_SPAN_COLUMNS], ["sentence"]
        elif not statements_task(tasks):
            first, middle = ["row", "text", *_OPINION_COLUMNS, *choices, "score", "sentence"], []
        else:
            first = ["row", "text", last.pop(last.index(CHECKED)), "statement", "statement_label"]
            first += [*_OPINION_COLUMNS, *choices, "score", "sentence"] if has_opinions(tasks) else choices
            middle = list(_STATEMENT_DETAILS)
        described = [task for task in tasks if task.parents and not self._is_by_finding]
        described += [task for task in tasks if task.shape in TEXT_SHAPES]
        names = apart_from([*first, *middle, *last], [task.name for task in described], prefix="text.")
        self._summarised = dict(zip(names, described, strict=True))
        self._own = [*first, *(each for name in names for each in (name, f"{name}_score")), *middle, *last]
        # Read back, by a reader that ignores case, these would pass for findings.
        reserved = {*self._own, "category", "topic"} if self._is_by_finding else {*last}
        alike = [column for column in columns or () if fold(column) in reserved]
        self.header = self._own + apart_from([*self._own, *alike], ["meta"] if columns is None else columns)

    def rows(self, answer: Answer) -> Iterator[list[Any]]:
        found, meta = answer.found, answer.found.meta
        shared = {"row": answer.number, "text_pair": found.text_pair, "unknown_language": found.unknown_language}
        shared |= {"source_file": answer.source_file, "source_row": answer.source_row, CHECKED: "x" * answer.is_checked}
        for name, task in self._summarised.items():
            if task.shape in TEXT_SHAPES:
                shared[name], shared[f"{name}_score"] = answer.summary(task, answer.marks(task))
        cells = [meta or None] if self._columns is None else [meta.get(column) for column in self._columns]
        parts = list(self._finding_rows(answer) if self._is_by_finding else self._span_rows(answer))
        longest = _MOST_REPEATED // sum(len(rows) for _, rows in parts)
        repeated = [None if isinstance(cell, str) and len(cell) > max(longest, 200) else cell for cell in cells]
        for start, own in parts:
            rows = [shared | row for row in own]
            fingerprint = rows_fingerprint(rows, self._own, start)
            for row in rows:
                yield [*(row.get(name) for name in self._own[:-1]), fingerprint, *cells]
                cells = repeated

    def _span_rows(self, answer: Answer) -> Iterator[tuple[int, list[Cells]]]:
        """Where each passage starts, and its rows."""
        spans = [
            (m.span, task, m) for task in self._tasks if task.shape in WORD_SHAPES for m in answer.marks(task) if m.span
        ]
        spans.sort(key=lambda each: each[0][0])
        text, starts = answer.found.text, [span[0] for span, _, _ in spans]
        if not self._is_by_sentence:
            yield 0, list(self._span_cells(answer, spans)) or [{"sentence": text}]
            return
        for start, end in _sentences(answer, [span for span, _, _ in spans]):
            passage = {"text": text[start:end], TEXT_START: start, TASKS: "; ".join(task.name for task in self._tasks)}
            own = self._span_cells(answer, spans[bisect_left(starts, start) : bisect_left(starts, end)])
            yield start, [passage | row for row in own] or [passage | {"sentence": text[start:end].strip()}]

    def _span_cells(self, answer: Answer, spans: Sequence[tuple[Range, TaskConfig, Mark]]) -> Iterator[Cells]:
        said = [(name, task, answer.marks_by_span(task)) for name, task in self._summarised.items() if task.parents]
        for span, task, mark in spans:
            row = dict(zip(_SPAN_COLUMNS, [task.name, answer.quote(span), *span, mark.label, mark.score], strict=True))
            for name, child, marks in said:
                row[name], row[f"{name}_score"] = answer.summary(child, marks[span] if child.of == task.name else ())
            yield row | {"sentence": answer.sentence_around(span)}

    def _finding_rows(self, answer: Answer) -> Iterator[tuple[int, list[Cells]]]:
        """Where each passage starts, and its rows."""
        for (start, end), findings in _passages(answer, whole=self._whole_texts):
            fields = [
                {"name": name, "start": max(first - start, 0), "end": min(last, end) - start}
                for name, first, last in answer.found.fields
                if max(first, start) < min(last, end)
            ]
            passage = {"text": answer.found.text[start:end], "fields": json.dumps(fields, ensure_ascii=False)}
            yield start, [passage | _finding_cells(answer, each, start) for each in findings] or [passage]


def apart_from(taken: Iterable[str], columns: Iterable[str], prefix: str = "meta.") -> list[str]:
    """The columns' names, with a prefix for those that are taken."""
    taken, names = set(taken), []
    for column in columns:
        while column in taken:
            column = prefix + column
        taken.add(column)
        names.append(column)
    return names


def _finding_cells(answer: Answer, finding: Finding, origin: int) -> Cells:
    def located(name: str, span: Range | None) -> Cells:
        if span is None:
            return {}
        return {name: answer.quote(span), f"{name}_start": span[0] - origin, f"{name}_end": span[1] - origin}

    def label(choice: Choice | None) -> str | None:
        return choice.label if choice else None

    cells: Cells = {}
    if opinion := finding.opinion:
        cells |= located("aspect", opinion.span) | located("opinion", opinion.target)
        cells |= {"polarity": opinion.label, "category": label(opinion.category), "topic": label(opinion.topic)}
        cells |= {"score": opinion.score, "sentence": answer.sentence_around(extent(opinion))}
    if statement := finding.statement:
        cells |= located("statement", statement.span) | {"topic": label(statement.topic) or cells.get("topic")}
        cells |= {"statement_label": statement.label, "statement_score": statement.score}
        cells.setdefault("sentence", answer.sentence_around(extent(statement)))
    return cells


def _sentences(answer: Answer, spans: Sequence[Range]) -> Iterator[Range]:
    """The whole text in parts, each a sentence with the space after it. No cut goes through a span."""
    text, starts = answer.found.text, [start for start, _ in answer.sentences[1:]]
    start, waiting = 0, list(reversed(spans))
    while True:
        following = bisect_right(starts, start)
        end = starts[following] if following < len(starts) else len(text)
        if end > (limit := start + _LONGEST_SENTENCE):
            end = text.rfind(" ", start, limit) + 1 or limit
        while waiting and waiting[-1][0] < end:
            end = max(end, waiting.pop()[1])
        yield start, end
        if (start := end) >= len(text):
            return


def _passages(answer: Answer, *, whole: bool) -> Iterator[tuple[Range, list[Finding]]]:
    """The whole text with its findings, or, where that is too much, its parts. No cut goes through a finding."""
    text, findings = answer.found.text, answer.findings()
    fits_cell = len(text.encode("utf-16-le", "replace")) <= 2 * _MOST_CELL_UNITS
    if whole or (fits_cell and len(text) * len(findings) <= _MOST_REPEATED):
        yield (0, len(text)), findings
        return
    starts, start = [start for start, _ in answer.sentences], 0
    waiting = sorted(findings, key=lambda finding: finding.extent)[::-1]
    while start < len(text):
        end, own = min(start + _PASSAGE_CHARACTERS, len(text)), []
        if end < len(text):
            last_sentence = starts[max(bisect_right(starts, end) - 1, 0)] if starts else 0
            cuts = (last_sentence, text.rfind(" ", start, end) + 1)
            end = next((cut for cut in cuts if start < cut <= end), end)
        while waiting and waiting[-1].extent[0] < end:
            own.append(waiting.pop())
            end = max(end, own[-1].extent[1])
        yield (start, end), own
        start = end
