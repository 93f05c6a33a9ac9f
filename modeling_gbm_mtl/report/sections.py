"""The sections that each kind of task gets."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from ..annotations import Range
from ..task_config import TaskConfig
from .breakdown import Slices
from .grouping import Group, group_numbers, group_spellings
from .rows import Row, Span
from .tally import NO_LABEL, Mention, Tally, summed, tone

_LONGEST_PHRASE = 120


def plan_sections(tasks: Sequence[TaskConfig], language: str) -> list[Tally]:
    """In the order of the tasks, but for tags on every word: they mostly serve another task, and come last."""
    is_english = language.casefold().replace("_", "-").partition("-")[0] == "en"
    sections = [section for task in tasks for section in _sections_of(task, tasks, is_english)]
    return sorted(sections, key=lambda section: isinstance(section, TagDistribution))


def _sections_of(task: TaskConfig, tasks: Sequence[TaskConfig], is_english: bool) -> Iterator[Tally]:
    if task.kind == "spans":
        labellers, links = _describing(task, "span_label", tasks), _describing(task, "links", tasks)
        plain = (other for other in tasks if other.kind == "spans" and len(other.labels) < 2)
        neighbour = next((other for other in plain if not _describing(other, "span_label", tasks)), None)
        for labeller in labellers:
            yield LabelledSpans(task, labeller, links=links, neighbour=neighbour, is_english=is_english)
        if not labellers or len(task.labels) > 1:
            yield Spans(task, links=links, is_english=is_english)
    elif task.kind == "tags" and task.background is not None:
        yield MarkedWords(task, next((t for t in tasks if t.kind == "tags" and t.background is None), None))
    elif task.kind in _BY_KIND:
        yield _BY_KIND[task.kind](task)


def _describing(parent: TaskConfig, kind: str, tasks: Sequence[TaskConfig]) -> list[TaskConfig]:
    return [task for task in tasks if task.kind == kind and task.of == parent.name]


def _phrase(row: Row, start: int, end: int) -> str:
    return " ".join(row.text[start : min(end, start + _LONGEST_PHRASE)].split())


def _own_label(row: Row, span: Span, task: TaskConfig) -> str:
    """A span may go without a label where its task reports only one."""
    if (label := row.label(span.fields.get("label"), task)) is not None:
        return label
    reported = [label for label in task.labels if label != task.background] or [task.name]
    return reported[0] if len(reported) == 1 else NO_LABEL


class Spans(Tally):
    """The most frequent spans of each type."""

    def __init__(self, task: TaskConfig, *, links: Sequence[TaskConfig], is_english: bool) -> None:
        super().__init__(task)
        self.links, self.is_english = links, is_english

    def label(self, row: Row, span: Span) -> str:
        return _own_label(row, span, self.task)

    def related(self, row: Row, span: Span) -> list[Range]:
        return sorted({linked[:2] for task in self.links for linked in row.spans_in(span.fields, task)})

    def mentions(self, row: Row) -> list[Mention]:
        mentions = []
        for span in row.spans(self.task):
            related = self.related(row, span)
            words = [_phrase(row, *other).lower() for other in related]
            mentions.append(Mention(_phrase(row, *span[:2]), self.label(row, span), span[:2], words, related))
        return mentions

    def groups(self, forms: Counter[Any]) -> list[Group]:
        return group_spellings(forms, english_plurals=self.is_english and len(forms) > 1)

    def presentation(self, labels: list[str], slices: Slices) -> dict[str, Any]:
        targets = " and ".join(dict.fromkeys(str(task.to) for task in self.links))
        note = f"The words given with each {self.task.name} are the {targets} spans linked to it." if targets else ""
        return {"view": "lists", "unit": "text", "relatedTitle": "Words used of it", "note": note}


class LabelledSpans(Spans):
    """Spans by the label that another task gives them, with the words used of each."""

    def __init__(
        self,
        task: TaskConfig,
        labeller: TaskConfig,
        *,
        links: Sequence[TaskConfig],
        neighbour: TaskConfig | None,
        is_english: bool,
    ) -> None:
        super().__init__(task, links=links, is_english=is_english)
        self.labeller = labeller
        self.neighbour = None if links else neighbour

    def known_labels(self) -> Sequence[str]:
        return self.labeller.labels

    def label(self, row: Row, span: Span) -> str:
        return row.label(span.fields.get(self.labeller.name), self.labeller) or NO_LABEL

    def related(self, row: Row, span: Span) -> list[Range]:
        if self.neighbour is None:
            return super().related(row, span)
        others, sentence = row.spans(self.neighbour), row.sentence_at(span.start)
        place = bisect_left(others, span.start, key=lambda other: other.start)
        around = [other[:2] for other in others[max(0, place - 1) : place + 2]]
        candidates = [other for other in around if other != span[:2] and row.sentence_at(other[0]) == sentence]
        return sorted(candidates, key=lambda other: max(other[0] - span.end, span.start - other[1]))[:1]

    def presentation(self, labels: list[str], slices: Slices) -> dict[str, Any]:
        tones = [tone(label) for label in labels]
        shown = super().presentation(labels, slices) | {
            "view": "diverging" if tones and min(tones) < 0 < max(tones) else "stacked",
            "title": f"{self.task.name} by {self.labeller.name}",
        }
        if self.neighbour is not None:
            shown["note"] = (
                f"The words given with each {self.task.name} are the nearest {self.neighbour.name} span in the same "
                "sentence, which may be about something else."
            )
        return shown


class MarkedWords(Tally):
    """The words that are not background: their rate, and the most frequent of each class that `classifier` tags."""

    def __init__(self, task: TaskConfig, classifier: TaskConfig | None) -> None:
        super().__init__(task)
        self.classifier = classifier
        self._class_sizes: Counter[tuple[str, str]] = Counter()

    def count_units(self, row: Row, value: str) -> None:
        marked = {span.start for span in row.spans(self.task)}
        words = (word for sentence in row.sentences for word in sentence)
        self.units[value] += sum(start in marked or any(map(str.isalnum, row.text[start:end])) for start, end in words)
        self._class_sizes.update((label, value) for label in self._classes(row).values())

    def _classes(self, row: Row) -> dict[int, str]:
        task = self.classifier
        return {} if task is None else {span.start: _own_label(row, span, task) for span in row.spans(task)}

    def mentions(self, row: Row) -> list[Mention]:
        classes, mentions = self._classes(row), []
        for span in row.spans(self.task):
            if (own := _own_label(row, span, self.task)) != self.task.background:
                label = own if self.classifier is None else classes.get(span.start, NO_LABEL)
                related = [own] if self.classifier is not None and len(self.task.labels) > 2 else []
                mentions.append(Mention(_phrase(row, *span[:2]), label, span[:2], related))
        return mentions

    def groups(self, forms: Counter[Any]) -> list[Group]:
        return group_spellings(forms, english_plurals=False)

    def presentation(self, labels: list[str], slices: Slices) -> dict[str, Any]:
        sizes = summed(((label, slices.index[value]), count) for (label, value), count in self._class_sizes.items())
        return {
            "view": "lists",
            "unit": "word",
            "relatedTitle": "Marked as",
            "note": "The rate leaves punctuation out.",
            "labelUnits": [[sizes[label, index] for index in range(len(slices.names))] for label in labels],
        }


class LabelDistribution(Tally):
    """How many texts have each label."""

    most_passages = 1000
    unit = "text"

    def known_labels(self) -> Sequence[str]:
        return self.task.labels

    def mentions(self, row: Row) -> list[Mention]:
        return [Mention(label, label) for label in row.labels(self.task)]

    def groups(self, forms: Counter[Any]) -> list[Group]:
        return [Group(label, [label]) for label in self.ordered_labels(forms)]

    def presentation(self, labels: list[str], slices: Slices) -> dict[str, Any]:
        note = "A text can have several labels, or none." if self.task.kind == "labels" else ""
        return {"view": "distribution", "unit": self.unit, "note": note}


class TagDistribution(LabelDistribution):
    """How many words have each label."""

    most_passages = 200  # Every word of a passage is a mention.
    unit = "word"

    def count_units(self, row: Row, value: str) -> None:
        self.units[value] += len(row.spans(self.task))

    def mentions(self, row: Row) -> list[Mention]:
        labelled = ((_own_label(row, span, self.task), span[:2]) for span in row.spans(self.task))
        return [Mention(label, label, span) for label, span in labelled]


class Histogram(Tally):
    most_passages = 1000

    def mentions(self, row: Row) -> list[Mention]:
        return [Mention(row.value(self.task), self.task.name)]

    def sample_key(self, mention: Mention) -> Hashable:
        return f"{mention.form:.2g}"  # The bins are not known until the end.

    def groups(self, forms: Counter[Any]) -> list[Group]:
        return group_numbers(forms)

    def presentation(self, labels: list[str], slices: Slices) -> dict[str, Any]:
        total = self.units.total()
        shares = summed((slices.index[value], form / total * count) for (form, _, value), count in self.counts.items())
        return {
            "view": "histogram",
            "unit": "text",
            "note": "A bin holds its lower edge, and not its upper one.",
            "meanShares": [shares[index] for index in range(len(slices.names))],  # They add up to the mean.
        }


_BY_KIND: dict[str, type[LabelDistribution | Histogram]] = {
    "tags": TagDistribution,
    "label": LabelDistribution,
    "labels": LabelDistribution,
    "value": Histogram,
}
