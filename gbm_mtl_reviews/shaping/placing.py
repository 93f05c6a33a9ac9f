"""Groups a project's statements once. A later export's join the same groups, and move none that has a group."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.runtime.topics.lists import GENERAL, NO_TOPIC

from ..intake import StatementMaker
from ..problems import NONE, Grouping, Statements, regroup
from ..reviews import Statement
from ..store import Project, StoredReview
from ..store.shapes import Placement, StatementKey
from .outline import VERDICTS, Entry, Outline, new_key

OUTLINE = "outline"


def key_of(review: int, statement: Statement) -> StatementKey:
    return review, *statement.span, statement.label.value, statement.topic or ""


def found_statements(stored: StoredReview, make: StatementMaker) -> Sequence[Statement]:
    """The model's own, whatever a person made of them."""
    review = stored.review
    return (make(review, Example(review.text, stored.found)) if stored.corrected else review).statements


def is_placed(project: Project) -> bool:
    """Whether its grouping is kept in it, as it is once the app has opened it."""
    return project.shapes.setting(OUTLINE) is not None


def place(project: Project, counted: Sequence[StoredReview]) -> tuple[dict[str, Any], list[tuple[Placement, bytes]]]:
    """What `project.shapes.save` takes."""
    outline = Outline(project.shapes.setting(OUTLINE), project.history.shapings())
    make = StatementMaker(project.saved_tasks)
    keyed = [
        {key_of(each.id, said): said for said in (*found_statements(each, make), *each.review.statements)}
        for each in counted
    ]
    if not any(keyed):
        return {OUTLINE: outline.found}, []
    reviews = [replace(each.review, statements=list(own.values())) for each, own in zip(counted, keyed, strict=True)]
    topics = outline.as_topics(merged=False) or project.topics
    statements = Statements(reviews, topics)
    grouping = regroup(statements, topics)

    sampled = [each.id for each in counted if each.is_sampled]
    new, group_keys, topic_keys = _entries(grouping, outline, sampled)
    quoted = {number: rank for group in grouping.groups for rank, number in enumerate(group.quotations, 1)}
    before = {each.statement: each for each in project.shapes.placements()}
    placed = []
    for number, key in enumerate(key for own in keyed for key in own):
        placement = before.get(key)
        if placement is None or outline.resolved(placement.group) == NONE:
            topic = VERDICTS if grouping.is_verdict[number] else topic_keys[grouping.topic_of[number]]
            fit = round(float(grouping.fit[number]), 3)
            placement = Placement(key, group_keys[grouping.group_of[number]], topic, fit, quoted.get(number, 0))
        placed.append((placement, grouping.vectors[number].tobytes()))
    found = {
        "entries": [*outline.found["entries"], *map(asdict, new)],
        "ignored": sorted(statements.ignored),
        "is_multilingual": statements.encode.is_multilingual,
    }
    return {OUTLINE: found}, placed


def _entries(grouping: Grouping, outline: Outline, sampled: list[int]) -> tuple[list[Entry], list[int], list[int]]:
    """Those that are new, and the key of each of the grouping's groups and topics. Each list of keys ends in NONE."""
    topics = [each for each in outline.standing.values() if not each.label]
    keys = {(each.label, each.name): each.key for each in (*topics, *outline.groups(merged=False))}
    new = []

    def key(label: str | None, name: str, topic: int, examples: Sequence[str]) -> int:
        if (label, name) not in keys:
            keys[label, name] = new_key()
            new.append(Entry(keys[label, name], name, label, topic, examples, checked_before=sampled))
        return keys[label, name]

    for name, topic in grouping.saved.items():
        home = {GENERAL: VERDICTS, NO_TOPIC: NONE}.get(name.casefold()) or key(None, name, NONE, topic.phrases)
        for group in topic.groups:
            key(group.label, group.name, home, group.examples)
    group_keys = [keys[group.label.value, group.name] for group in grouping.groups]
    return new, [*group_keys, NONE], [*(keys[None, name] for name in grouping.topics), NONE]
