"""What all sections of the page share: exact counts of mentions, and a sample of the passages that hold them."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from ..annotations import Range
from ..task_config import TaskConfig
from .breakdown import Slices
from .grouping import Group
from .rows import PASSAGE_LENGTH, Row
from .sample import Sample

NO_LABEL = "(no label)"
_POLAR = re.compile(r"(?:(very|strongly|extremely)|somewhat|slightly|weakly)?[ _-]*(?:(pos|positive)|neg|negative)")


class Mention(NamedTuple):
    """One thing to count. Its `form` decides its bar, and its `label` the part of the bar."""

    form: Any
    label: str
    span: Range | None = None  # None for the whole text.
    related: Sequence[str] = ()
    related_spans: Sequence[Range] = ()


class Passage(NamedTuple):
    row: int
    start: int
    text: str
    value: str
    mentions: list[Mention]


def tone(label: str) -> int:
    """From -2 for very negative to 2 for very positive; 0 for any other label."""
    match = _POLAR.fullmatch(label.strip().casefold())
    return 0 if match is None else (2 if match[1] else 1) * (1 if match[2] else -1)


class Tally(ABC):
    """A section of the page. A subclass says what the mentions of a row are, and how they are grouped and drawn."""

    most_passages = 3000  # Of the even sample. The samples for rarer bars are sized from it.

    def __init__(self, task: TaskConfig) -> None:
        self.task = task
        self.counts: Counter[tuple[Any, str, str]] = Counter()  # By form, label and the breakdown's value.
        self.units: Counter[str] = Counter()  # What rates are taken of, by the breakdown's value.
        self._related: Counter[tuple[Any, str, str, str]] = Counter()
        self._passage_count = 0
        self._even: Sample[Passage] = Sample(per_key=self.most_passages, most=self.most_passages)
        self._by_bar: Sample[Passage] = Sample(per_key=10, most=self.most_passages)
        self._by_bar_and_value: Sample[Passage] = Sample(per_key=3, most=self.most_passages // 2)

    @abstractmethod
    def mentions(self, row: Row) -> list[Mention]: ...

    @abstractmethod
    def groups(self, forms: Counter[Any]) -> list[Group]: ...

    @abstractmethod
    def presentation(self, labels: list[str], slices: Slices) -> dict[str, Any]:
        """The section's `view`, and whatever else report.js reads for it."""

    def known_labels(self) -> Sequence[str]:
        """Labels that keep their order, and have their place even when no row has them."""
        return ()

    def ordered_labels(self, seen: Counter[str]) -> list[str]:
        return list(dict.fromkeys([*self.known_labels(), *(label for label, _ in seen.most_common())]))

    def sample_key(self, mention: Mention) -> Hashable:
        return mention.form.casefold(), mention.label

    def count_units(self, row: Row, value: str) -> None:
        self.units[value] += 1

    def add(self, row: Row, value: str) -> None:
        if not row.has(self.task):
            return
        self.count_units(row, value)
        by_passage: defaultdict[Range | None, list[Mention]] = defaultdict(list)
        for mention in self.mentions(row):
            self.counts[mention.form, mention.label, value] += 1
            for word in mention.related:
                self._related[mention.form, mention.label, value, word] += 1
            by_passage[mention.span and row.passage_at(mention.span[0])].append(mention)
        for place, mentions in by_passage.items():
            passage = Passage(row.number, *self._quote(row, place, mentions), value, mentions)
            self._passage_count += 1
            self._even.add(passage)
            for key in dict.fromkeys(map(self.sample_key, mentions)):
                self._by_bar.add(passage, key)
                if value:
                    self._by_bar_and_value.add(passage, (key, value))

    def _quote(self, row: Row, place: Range | None, mentions: list[Mention]) -> tuple[int, str]:
        if place is None:
            return 0, "\n".join(map(_shortened, [row.text, row.text_pair] if self.task.pair else [row.text]))
        spans = [place, *(mention.span for mention in mentions if mention.span)]
        start = min(start for start, _ in spans)
        return start, row.text[start : min(max(end for _, end in spans), start + 2 * PASSAGE_LENGTH)]

    def summary(self, slices: Slices) -> dict[str, Any]:
        """The section as the page's script reads it. Users' strings are never keys: rows refer to them by index."""
        groups = self.groups(summed((form, count) for (form, _, _), count in self.counts.items()))
        group_of = {form: index for index, group in enumerate(groups) for form in group.members}
        labels = self.ordered_labels(summed((label, count) for (_, label, _), count in self.counts.items()))
        label_of = {label: index for index, label in enumerate(labels)}
        words = list(dict.fromkeys(word for *_, word in self._related))
        word_of = {word: index for index, word in enumerate(words)}

        def cell(form: Any, label: str, value: str) -> tuple[int, int, int]:
            return group_of[form], label_of[label], slices.index[value]

        def mark(mention: Mention, offset: int) -> list[int]:
            spans = [mention.span, *mention.related_spans] if mention.span else []
            return [group_of[mention.form], label_of[mention.label], *(at - offset for span in spans for at in span)]

        counts = summed((cell(*key), count) for key, count in self.counts.items())
        related = summed(((*cell(*key[:3]), word_of[key[3]]), count) for key, count in self._related.items())
        units = summed((slices.index[value], count) for value, count in self.units.items())
        chosen = (
            passage for sample in (self._even, self._by_bar, self._by_bar_and_value) for passage in sample.chosen()
        )
        passages = sorted({id(passage): passage for passage in chosen}.values(), key=lambda passage: passage[:2])
        return {
            "title": self.task.name,
            "labels": labels,
            "tones": [tone(label) for label in labels],
            "groups": [_names(group) for group in groups],
            "counts": [[*key, count] for key, count in counts.items()],
            "words": words,
            "related": [[*key, count] for key, count in related.items()],
            "units": [units[index] for index in range(len(slices.names))],
            "passages": [
                [text, row, slices.index[value], [mark(mention, start) for mention in mentions], value[:100]]
                for row, start, text, value, mentions in passages
            ],
            "isSampled": len(passages) < self._passage_count,
        } | self.presentation(labels, slices)


def summed(pairs: Iterable[tuple[Any, Any]]) -> Counter[Any]:
    totals: Counter[Any] = Counter()
    for key, amount in pairs:
        totals[key] += amount
    return totals


def _names(group: Group) -> list[str]:
    """The group's name, then its other spellings, by which a search finds it too."""
    spellings = {member.lower() for member in group.members if isinstance(member, str)}
    return [group.name, *sorted(spellings - {group.name.lower()})]


def _shortened(text: str) -> str:
    return text if len(text) <= PASSAGE_LENGTH else text[:PASSAGE_LENGTH] + "…"
