"""What she can change. Each edit is checked against the board, and becomes one step of the project's history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, NonNegativeInt

from modeling_gbm_mtl.model.annotations import Choice, Mark
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.topics.lists import GENERAL, MOST_TOPICS, NO_TOPIC
from modeling_gbm_mtl.runtime.topics.wording import tidy

from ...intake.statements import STATEMENTS
from ...problems import NONE
from ...report.statement_table import plain_text
from ...reviews import Label, Statement
from ...shaping import Board, Entry, Pin
from ...shaping.outline import new_key
from ...shaping.placing import key_of
from ...store import Project

_LONGEST_NAME = 120
_EXAMPLES = 12


@dataclass
class Change:
    name: str
    entries: list[dict[str, Any]] = field(default_factory=list)
    pins: list[Pin] = field(default_factory=list)
    corrected: dict[int, Sequence[Statement]] = field(default_factory=dict)  # All of a review's, by its id.
    is_check: bool = False
    is_sampled: bool = False

    def save(self, project: Project, revision: int) -> None:
        with project.history.step(self.name, after=revision) as step:
            step.shape({"entries": self.entries, "pins": self.pins})
            for review, statements in self.corrected.items():
                marks = {STATEMENTS: list(map(_mark, statements))}
                step.check(review, marks, is_sampled=self.is_sampled) if self.is_check else step.correct(review, marks)


class Rename(BaseModel):
    action: Literal["rename"]
    key: int
    name: str

    def change(self, board: Board) -> Change:
        entry = _entry(board, self.key)
        name = _free_name(board, self.name, entry.label, own=self.key)
        # An entry without examples is found by its name, which must go on finding the same.
        changed = {"key": self.key, "name": name} | ({} if entry.examples else {"examples": [entry.name]})
        return Change(f"Rename “{entry.name}” to “{name}”", [changed])


class Merge(BaseModel):
    action: Literal["merge"]
    keys: list[int]
    into: int

    def change(self, board: Board) -> Change:
        entries, kept = [_entry(board, key) for key in self.keys], _entry(board, self.into)
        if not entries:
            raise UsageError("Tick those that say the same.")
        if any(each is kept or each.label != kept.label for each in entries):
            raise UsageError("Only two of a kind can be merged, such as two problems or two topics.")
        merged = f"“{entries[0].name}”" if len(entries) == 1 else f"{len(entries)} others"
        return Change(
            f"Merge {merged} into “{kept.name}”", [{"key": key, "merged_into": self.into} for key in self.keys]
        )


class Move(BaseModel):
    action: Literal["move"]
    key: int
    topic: int

    def change(self, board: Board) -> Change:
        name = f"Move “{_entry(board, self.key).name}” to {_target(board, self.topic, None)}"
        return Change(name, [_moved(board, self.key, self.topic)])


class Hide(BaseModel):
    action: Literal["hide"]
    key: int
    is_hidden: bool = True

    def change(self, board: Board) -> Change:
        name = f"{'Hide' if self.is_hidden else 'Show'} “{_entry(board, self.key).name}”"
        return Change(name, [{"key": self.key, "is_hidden": self.is_hidden}])


class Make(BaseModel):
    """A group, of statements with its label, or a topic, of groups and of statements. A split is one too."""

    action: Literal["make"]
    name: str
    label: Label | None
    topic: int = NONE
    statements: list[NonNegativeInt] = []
    groups: list[int] = []
    examples: list[str] = []

    def change(self, board: Board) -> Change:
        label, key = self.label and self.label.value, new_key()
        name, said = _free_name(board, self.name, label), [_statement(board, number) for number in self.statements]
        _target(board, self.topic, None)
        if not (said or (self.groups and not label)):
            raise UsageError("Tick at least one thing that belongs in it.")
        if label and any(statement.label != label for _, statement in said):
            raise UsageError(f"Only statements with the label {label} can go into it.")
        if not label and sum(not each.label for each in board.outline.standing.values()) >= MOST_TOPICS - 2:
            raise UsageError("There are too many topics for another. Merge some first.")
        texts = [plain_text(board.counted[place].review, each.span) for place, each in said]
        texts = [*self.examples, *texts[:: len(texts) // _EXAMPLES + 1]] if label else [name, *self.examples]
        examples = list(dict.fromkeys(filter(None, map(tidy, texts))))
        sampled = [each.id for each in board.counted if each.is_sampled]
        entry = Entry(key, name, label, self.topic if label else NONE, examples, checked_before=sampled)
        where = (key, NONE) if label else (NONE, key)
        pins = [Pin(key_of(board.counted[place].id, each), *where, defines=True) for place, each in said]
        moved = [] if label else [_moved(board, group, key) for group in self.groups]
        return Change(f"Make “{name}”", [asdict(entry), *moved], pins)


class Refile(BaseModel):
    """Gives statements a label and a group, or without a label removes them."""

    action: Literal["refile"]
    statements: list[NonNegativeInt] = Field(min_length=1)
    label: Label | None
    group: int = NONE

    def change(self, board: Board) -> Change:
        count = f"{len(self.statements):,} statements" if len(self.statements) > 1 else "a statement"
        target = self.label and _target(board, self.group, self.label)
        change = Change(f"Move {count} to {target}" if self.label else f"Remove {count}")
        relabelled: dict[int, dict[Statement, Statement | None]] = defaultdict(dict)
        for number in self.statements:
            place, old = _statement(board, number)
            new = replace(old, label=self.label) if self.label else None
            if new != old:
                relabelled[place][old] = new
            if new:
                keeps_topic = new != old or board.shown.group[number] == NONE
                topic = int(board.shown.topic[number]) if keeps_topic else NONE
                change.pins.append(Pin(key_of(board.counted[place].id, new), self.group, topic))
        for place, own in relabelled.items():
            stored = board.counted[place]
            change.corrected[stored.id] = [new for old in stored.review.statements if (new := own.get(old, old))]
        return change


class Said(BaseModel):
    start: NonNegativeInt
    end: NonNegativeInt
    label: Label
    group: int = NONE
    topic: int = NONE


class Check(BaseModel):
    """She read a whole review, and these are all its statements."""

    action: Literal["check"]
    review: int
    statements: list[Said]
    is_sampled: bool = False

    def change(self, board: Board) -> Change:
        if self.review not in board.place_of:
            raise UsageError("That review is not among those that are counted.")
        review = board.counted[board.place_of[self.review]].review
        known = {(*each.span, each.label): each for each in review.statements}
        statements, pins = [], []
        for said in sorted(self.statements, key=lambda said: said.start):
            _target(board, said.group, said.label)
            statements.append(
                known.get((said.start, said.end, said.label)) or Statement(said.label, (said.start, said.end))
            )
            pins.append(Pin(key_of(self.review, statements[-1]), said.group, board.outline.resolved(said.topic)))
        is_new = [each not in review.statements for each in statements]
        if any(a.span[1] > b.span[0] and (x or y) for (a, x), (b, y) in pairwise(zip(statements, is_new, strict=True))):
            raise UsageError("Two statements overlap. Remove one of them.")
        return Change(f"Check row {review.row}", [], pins, {self.review: statements}, True, self.is_sampled)


Edit = Annotated[Rename | Merge | Move | Hide | Make | Refile | Check, Field(discriminator="action")]


def _mark(statement: Statement) -> Mark:
    topic = Choice(statement.topic, 1.0) if statement.topic else None
    return Mark(statement.label.value, statement.span, score=statement.score, topic=topic)


def _entry(board: Board, key: int) -> Entry:
    if entry := board.outline.standing.get(key):
        return entry
    raise UsageError("That problem or topic is no longer there.")


def _target(board: Board, key: int, label: Label | None) -> str:
    """In words. It must be a group with this label, or a topic if there is none."""
    if key == NONE:
        return f"{label}, in no group" if label else NO_TOPIC
    if (entry := _entry(board, key)).label != label:
        raise UsageError(f"“{entry.name}” is of another kind.")
    return f"“{entry.name}”"


def _moved(board: Board, key: int, topic: int) -> dict[str, Any]:
    if not _entry(board, key).label:
        raise UsageError("A topic cannot go into another. Merge them instead.")
    return {"key": key, "topic": topic}


def _statement(board: Board, number: int) -> tuple[int, Statement]:
    """With its review's place."""
    if number >= len(board.shown.row):
        raise UsageError("That statement is no longer there.")
    place = int(board.shown.review[number])
    return place, board.counted[place].review.statements[board.shown.place[number]]


def _free_name(board: Board, written: str, label: str | None, own: int = NONE) -> str:
    name = tidy(written)
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UsageError(f"A name has 1 to {_LONGEST_NAME} characters.")
    if not label and name.casefold() in (GENERAL, NO_TOPIC):
        raise UsageError(f"The report uses “{name}” itself. Choose another name.")
    for key, each in board.outline.standing.items():
        if key != own and (each.label, each.name.casefold()) == (label, name.casefold()):
            hidden = ", though it is hidden" * board.outline.is_hidden(key)
            raise UsageError(f"“{each.name}” is there already{hidden}. Choose another name, or merge the two.")
    return name
