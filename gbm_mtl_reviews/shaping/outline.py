"""The topics and groups that were found, with a person's changes laid over them. Each has a key that lasts."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from modeling_gbm_mtl.runtime.topics import SavedGroup, Topic, Topics
from modeling_gbm_mtl.runtime.topics.lists import GENERAL, NO_TOPIC

from ..problems import NONE
from ..store.shapes import StatementKey

VERDICTS = -2  # In place of a topic's key.


@dataclass(frozen=True)
class Entry:
    """A problem, a strength or a request, or without a label a topic."""

    key: int
    name: str
    label: str | None = None
    topic: int = NONE
    examples: Sequence[str] = ()  # By these, a later export's statements find it.
    merged_into: int = NONE
    is_hidden: bool = False
    checked_before: Sequence[int] = ()  # The ids of the sample's reviews that were checked before it existed.


class Pin(NamedTuple):
    """Where a person put a statement."""

    statement: StatementKey
    group: int
    topic: int = NONE  # For one in no group.
    defines: bool = False  # It says what a new group is, and so corrects no mistake of the model's.


def new_key() -> int:
    return secrets.randbits(48)  # A browser's numbers hold it.


class Outline:
    def __init__(self, found: Mapping[str, Any] | None, shapings: Iterable[Mapping[str, Any]] = ()) -> None:
        """A shaping has `pins`, and `entries` with a key and the fields that change."""
        self.found = found or {"entries": [], "ignored": [], "is_multilingual": False}
        self.entries = {each["key"]: Entry(**each) for each in self.found["entries"]}
        self.pins: list[Pin] = []
        for shaping in shapings:
            for change in shaping["entries"]:
                known = self.entries.get(change["key"])
                self.entries[change["key"]] = replace(known, **change) if known else Entry(**change)
            self.pins += [Pin(tuple(statement), *where) for statement, *where in shaping["pins"]]
        self.standing = _named_apart([each for each in self.entries.values() if each.merged_into == NONE])

    def resolved(self, key: int) -> int:
        """What it was merged into. NONE for one whose making was undone."""
        while key in self.entries and key not in self.standing:
            key = self.entries[key].merged_into
        return key if key in self.standing or key == VERDICTS else NONE

    def is_hidden(self, key: int) -> bool:
        entry = self.standing.get(self.resolved(key))
        return entry is not None and (entry.is_hidden or self.is_hidden(entry.topic))

    def as_topics(self, *, merged: bool = True) -> Topics:
        """For `--topics`. Unless `merged`, each group keeps its own examples, which finds their like more surely."""
        examples: dict[int, list[str]] = {}
        for entry in self.entries.values():
            key = self.resolved(entry.key) if merged or not entry.label else entry.key
            examples.setdefault(key, []).extend(entry.examples or [entry.name] * bool(entry.label))
        groups: dict[int, list[SavedGroup]] = {}
        for entry in self.groups(merged=merged):
            home = self.resolved(self.standing[self.resolved(entry.key)].topic)
            groups.setdefault(home, []).append(SavedGroup(entry.name, str(entry.label), tuple(examples[entry.key])))
        topics = {
            entry.name: Topic(tuple(examples[key]), tuple(groups.get(key, ())))
            for key, entry in self.standing.items()
            if not entry.label
        }
        rest = {
            NO_TOPIC: Topic((), tuple(groups.get(NONE, ()))),
            GENERAL: Topic(tuple(self.found["ignored"]), tuple(groups.get(VERDICTS, ()))),
        }
        return topics | {name: topic for name, topic in rest.items() if topic != Topic()}

    def groups(self, *, merged: bool = True) -> list[Entry]:
        gone = [] if merged else [each for key, each in self.entries.items() if key not in self.standing]
        return [each for each in _named_apart([*self.standing.values(), *gone]).values() if each.label]


def _named_apart(entries: Sequence[Entry]) -> dict[int, Entry]:
    """Undoing a step can bring back a name that a later export has taken."""
    taken, named = set(), {}
    for entry in entries:
        name, number = entry.name, 1
        while (entry.label, name.casefold()) in taken:
            name = f"{entry.name} ({(number := number + 1)})"
        taken.add((entry.label, name.casefold()))
        named[entry.key] = entry if number == 1 else replace(entry, name=name)
    return named
