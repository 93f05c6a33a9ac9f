"""The sections for tasks other than opinions. A task's shape decides its section."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from modeling_gbm_mtl.model.annotations import Example, Range
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

from .grouping import group_numbers, group_spellings
from .mentions import Mentions, Section, passage_around
from .opinions import LabelledSpans

Split = Callable[[str], list[list[Range]]]  # A text's sentences, and their words.

NO_LABEL = "(no label)"


def plan_sections(
    tasks: Sequence[TaskConfig], opinions: LabelledSpans | None, *, is_english: bool, split: Split | None
) -> list["Collector"]:
    """In the order of the tasks, but for tags on every word: they mostly serve another task, and come last."""

    def collectors(task: TaskConfig) -> Iterator[Collector]:
        is_labelled = any(other.shape is Shape.SPAN_LABEL and other.of == task.name for other in tasks)
        if task.shape in (Shape.TUPLES, Shape.SPAN_LABEL) or (
            task.shape is Shape.SPANS and (len(task.labels) > 1 or not is_labelled)
        ):
            yield Spans(LabelledSpans.of(task, tasks), is_english=is_english)
        elif task.shape is Shape.TAGS and task.background is not None:
            classifier = next((t for t in tasks if t.shape is Shape.TAGS and t.background is None), None)
            yield MarkedWords(task, classifier, split)
        elif task.shape in (Shape.TAGS, Shape.LABEL, Shape.LABELS):
            yield Labels(task)
        elif task.shape is Shape.NUMBER:
            yield Numbers(task)

    shown = _shown_as_topics(opinions, tasks) if opinions else set()
    planned = [collector for task in tasks if task.name not in shown for collector in collectors(task)]
    return sorted(planned, key=lambda collector: isinstance(collector, Labels) and collector.unit == "word")


def _shown_as_topics(opinions: LabelledSpans, tasks: Sequence[TaskConfig]) -> set[str | None]:
    """Beside tuples, the tasks of aspects, opinions and polarity would repeat what the topics show."""
    if opinions.task.shape is Shape.TUPLES:
        parts = (t for t in tasks if t.shape is Shape.SPANS or t.of == "aspect")
        return {opinions.task.name} | ({task.name for task in parts} & {"aspect", "opinion", "polarity"})
    words = opinions.links.to if opinions.links else opinions.neighbour.name if opinions.neighbour else None
    return {opinions.task.name, words}


class Collector(ABC):
    unit = "text"

    def __init__(self, task: TaskConfig) -> None:
        self.task = task
        self.reads = {task.name}
        self._mentions = Mentions()
        self._units: list[int] = []
        self._labels = [label for label in task.labels if label != task.background]
        self._label_index = {label.casefold(): index for index, label in enumerate(self._labels)}

    def add(self, review: int, text: str, example: Example) -> None:
        self._units.append(self._collect(review, text, example) if self.task.name in example.marks else 0)

    @abstractmethod
    def _collect(self, review: int, text: str, example: Example) -> int:
        """Adds the example's mentions, and returns its number of units."""

    @abstractmethod
    def finish(self) -> Section: ...

    def _label(self, label: str | None) -> int:
        """Spelt as the task spells it. A span may go without a label where its task has only one."""
        if label is None and self.task.of is None and len(self.task.labels) - bool(self.task.background) < 2:
            label = self._labels[0] if self._labels else self.task.name
        label = (label or "").strip() or NO_LABEL
        if self._label_index.setdefault(label.casefold(), len(self._labels)) == len(self._labels):
            self._labels.append(label)
        return self._label_index[label.casefold()]

    def _section(self, title: str, view: str, bars: list[str], bar_of: np.ndarray) -> Section:
        title, phrases = title.replace("_", " "), list(self._mentions.phrases)
        table = self._mentions.table()
        return Section(title, view, bars, self._labels, table, bar_of, phrases, self.unit, self._units)

    def _phrase_section(self, title: str, *, english_plurals: bool) -> Section:
        phrases, terms = list(self._mentions.phrases), self._mentions.table()["term"].tolist()
        counts = Counter(phrases[term] for term in terms)
        groups = group_spellings(counts, english_plurals=english_plurals and len(counts) > 1)
        bar_of = {member: bar for bar, group in enumerate(groups) for member in group.members}
        bars = [group.name or "(not named)" for group in groups]
        return self._section(title, "phrases", bars, np.array([bar_of[phrases[term]] for term in terms], dtype=int))


class Spans(Collector):
    """The most frequent spans by label, with the words that go with each."""

    def __init__(self, source: LabelledSpans, *, is_english: bool) -> None:
        super().__init__(source.task)
        self.reads = source.reads
        self._source, self._is_english = source, is_english

    def _collect(self, review: int, text: str, example: Example) -> int:
        for mark in self._source(example):
            passage = passage_around(text, [span for span in (mark.span, mark.target) if span], mark.sentence)
            self._mentions.add(review, text, self._label(mark.label), span=mark.span, word=mark.target, passage=passage)
        return 1

    def finish(self) -> Section:
        title = f"Most mentioned: {self.task.of}, by {self.task.name}" if self.task.of else None
        section = self._phrase_section(title or f"Most mentioned: {self.task.name}", english_plurals=self._is_english)
        if neighbour := self._source.neighbour:
            section.note = f"The words under each bar are the nearest {neighbour.name} in the same clause."
        return section


class MarkedWords(Collector):
    """The words that are not background, and their rate. A `classifier`, such as part of speech, gives the labels."""

    unit = "word"

    def __init__(self, task: TaskConfig, classifier: TaskConfig | None, split: Split | None) -> None:
        super().__init__(task)
        self._classifier, self._split = classifier, split
        if classifier:
            self.reads.add(classifier.name)
            self._labels, self._label_index = [], {}

    def _collect(self, review: int, text: str, example: Example) -> int:
        classes = {m.span: m.label for m in example.marks.get(self._classifier.name, ())} if self._classifier else {}
        marked = {m.span: m.label for m in example.marks[self.task.name] if m.span and m.label != self.task.background}
        for span, own in marked.items():
            label = self._label(classes.get(span, NO_LABEL) if self._classifier else own)
            self._mentions.add(review, text, label, span=span, passage=passage_around(text, [span]))
        if self._split is None:
            return len(example.text.split())
        words = (word for sentence in self._split(example.text) for word in sentence)
        return sum(word in marked or any(map(str.isalnum, text[slice(*word)])) for word in words)

    def finish(self) -> Section:
        section = self._phrase_section(f"Words marked as {self.task.name}", english_plurals=False)
        section.note = "The rate leaves punctuation out."
        return section


class Labels(Collector):
    """How many texts have each label, or how many words."""

    def __init__(self, task: TaskConfig) -> None:
        super().__init__(task)
        self.unit = "word" if task.shape is Shape.TAGS else "text"

    def _collect(self, review: int, text: str, example: Example) -> int:
        marks = example.marks[self.task.name]
        spans: dict[int, list[Range | None]] = {}
        for mark in marks:
            spans.setdefault(self._label(mark.label), []).append(mark.span)
        for label, each in spans.items():  # One mention for all the words of a text with one tag.
            self._mentions.add(review, text, label, span=each[0], weight=len(each) if self.unit == "word" else 1)
        return len(marks) if self.unit == "word" else int(bool(marks) or self.task.shape is Shape.LABELS)

    def finish(self) -> Section:
        title = f"{self.unit.capitalize()}s by {self.task.name}"
        section = self._section(title, "labels", self._labels, self._mentions.table()["label"])
        section.note = "A text can have several labels, or none." if self.task.shape is Shape.LABELS else ""
        return section


class Numbers(Collector):
    def __init__(self, task: TaskConfig) -> None:
        super().__init__(task)
        self._values: list[float] = []

    def _collect(self, review: int, text: str, example: Example) -> int:
        for mark in example.marks[self.task.name]:
            if mark.value is None or not math.isfinite(mark.value):
                raise UsageError(f"{example.place}, {self.task.name}: expected a finite number, found {mark.value}.")
            self._mentions.add(review, text, self._label(self.task.name))
            self._values.append(mark.value)
        return len(example.marks[self.task.name])

    def finish(self) -> Section:
        bins = group_numbers(set(self._values))
        bar_of = {value: bar for bar, each in enumerate(bins) for value in each.members}
        bars = np.array([bar_of[value] for value in self._values], dtype=int)
        section = self._section(f"Texts by {self.task.name}", "histogram", [each.name for each in bins], bars)
        section.values, section.note = self._values, "A bin holds its lower edge, and not its upper one."
        return section
