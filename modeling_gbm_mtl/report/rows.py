"""One result, checked as it is read: a person may have edited it."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from ..annotations import Range
from ..errors import UsageError
from ..task_config import TaskConfig

Split = Callable[[str], list[list[Range]]]

PASSAGE_LENGTH = 400  # Characters. A longer sentence is quoted in parts.
# JavaScript would join two lone surrogates into one character, and shift the marks after them.
_SURROGATES = re.compile("[\ud800-\udfff]")


class Span(NamedTuple):
    start: int
    end: int
    fields: Mapping[str, Any]


class Row:
    def __init__(self, result: Any, *, number: int, split: Split) -> None:
        self.number = number
        self._split = split
        self._spans: dict[str, list[Span]] = {}
        if not isinstance(result, Mapping) or "text" not in result:
            raise self._mistake("", 'an object with a "text" key', result)
        self._result = result
        self.text = self._string("text")
        self.text_pair = self._string("text_pair")
        self.meta: Mapping[str, Any] = result.get("meta") or {}
        if not isinstance(self.meta, Mapping):
            raise self._mistake("meta", "an object", self.meta)

    def has(self, task: TaskConfig) -> bool:
        return self._result.get(task.name) is not None

    def spans(self, task: TaskConfig) -> list[Span]:
        """The task's spans in the order of the text."""
        if task.name not in self._spans:
            self._spans[task.name] = self.spans_in(self._result, task)
        return self._spans[task.name]

    def spans_in(self, fields: Mapping[str, Any], task: TaskConfig) -> list[Span]:
        spans = (self._span(item, task) for item in self._list(fields.get(task.name), task))
        return sorted(spans, key=lambda span: span[:2])

    def label(self, item: Any, task: TaskConfig) -> str | None:
        """A bare label, or that of an object, spelt as the task spells it."""
        label = item.get("label", item) if isinstance(item, Mapping) else item
        if label is None or label in task.labels:
            return label
        if not isinstance(label, str | int | float):
            raise self._mistake(task.name, "a label", item)
        label = str(label).strip()
        return next((known for known in task.labels if known.casefold() == label.casefold()), label or None)

    def labels(self, task: TaskConfig) -> list[str]:
        found = self._result.get(task.name)
        items = found if isinstance(found, list) and task.kind == "labels" else [found]
        return [label for label in dict.fromkeys(self.label(item, task) for item in items) if label is not None]

    def value(self, task: TaskConfig) -> float:
        found = self._result.get(task.name)
        value = found.get("value") if isinstance(found, Mapping) else found
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < sys.float_info.max:
            raise self._mistake(task.name, "a finite number", found)
        return float(value)

    @cached_property
    def sentences(self) -> list[list[Range]]:
        return self._split(self.text)

    def sentence_at(self, offset: int) -> int:
        return max(0, bisect_right(self.sentences, offset, key=lambda words: words[0][0]) - 1)

    def passage_at(self, offset: int) -> Range:
        """The sentence at `offset`, or its part if it is long."""
        return self._passages[max(0, bisect_right(self._passages, offset, key=lambda passage: passage[0]) - 1)]

    @cached_property
    def _passages(self) -> list[Range]:
        passages: list[Range] = []
        for words in self.sentences:
            passages.append(words[0])
            for start, end in words[1:]:
                if end - passages[-1][0] > PASSAGE_LENGTH:
                    passages.append((start, end))
                else:
                    passages[-1] = passages[-1][0], end
        return passages or [(0, len(self.text))]

    def _string(self, key: str) -> str:
        text = self._result.get(key)
        if not isinstance(text, str | None):
            raise self._mistake(key, "a string", text)
        return _SURROGATES.sub("\ufffd", text or "")

    def _list(self, items: Any, task: TaskConfig) -> list[Any]:
        if not isinstance(items, list | None):
            raise self._mistake(task.name, "a list of spans", items)
        return items or []

    def _span(self, item: Any, task: TaskConfig) -> Span:
        if not (isinstance(item, Mapping) and type(item.get("start")) is type(item.get("end")) is int):
            raise self._mistake(task.name, 'a span with whole numbers as "start" and "end"', item)
        start, end = item["start"], item["end"]
        if not 0 <= start < end <= len(self.text):
            raise self._mistake(task.name, f"a span inside the text's {len(self.text)} characters", [start, end])
        quoted = self._result["text"][start:end]
        if item.get("text", quoted) != quoted:
            raise self._mistake(task.name, f"{quoted[:80]!r}, the text at [{start}, {end}]", item["text"])
        return Span(start, end, item)

    def _mistake(self, key: str, expected: str, found: Any) -> UsageError:
        return UsageError(f"Row {self.number}{key and ', '}{key}: expected {expected}, found {found!r:.80}.")
