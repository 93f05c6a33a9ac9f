"""Which statements belong to which saved groups and topics. Every count comes from here, so saving changes none."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from modeling_gbm_mtl.runtime.topics import SavedGroup, Topics
from modeling_gbm_mtl.runtime.topics.gist import unit
from modeling_gbm_mtl.runtime.topics.lists import GENERAL, NO_TOPIC
from modeling_gbm_mtl.runtime.topics.matching import IN_GROUP, NEAR_GROUP, SURE, GroupMatcher, TopicMatcher

from ..reviews import Label
from .grouping import NONE, Group, Grouping
from .statements import Statements, shuffled

_CHUNK = 8192
_QUOTATIONS = 3
_MOST_TYPICAL = 30  # Wordings, among which the quotations are chosen.


class Matches(NamedTuple):
    """By statement."""

    nearest: np.ndarray
    fit: np.ndarray
    group_of: np.ndarray


def listed_topics(topics: Topics) -> tuple[str, ...]:
    return tuple(name for name in topics if name.casefold() not in (GENERAL, NO_TOPIC))


def matched(statements: Statements, groups: Sequence[SavedGroup]) -> Matches:
    nearest, fit = np.full(len(statements.review_of), NONE), np.zeros(len(statements.review_of), dtype=np.float32)
    for wordings in statements.wordings:
        places = np.flatnonzero([group.label == wordings.label for group in groups])
        if len(places) and wordings.texts:
            match = GroupMatcher([groups[place] for place in places.tolist()], statements.embed)
            parts = [match(statements.vectors_of(chunk)) for chunk in _chunks(wordings.statement_of)]
            own, fits = map(np.concatenate, zip(*parts, strict=True))
            nearest[wordings.statements] = places[own[wordings.wording_of]]
            fit[wordings.statements] = fits[wordings.wording_of]
    return Matches(nearest, fit, np.where(fit >= np.where(statements.is_verdict, SURE, IN_GROUP), nearest, NONE))


def grouping_by(
    statements: Statements, saved: Topics, fixed: Sequence[str | None], new: Collection[SavedGroup]
) -> Grouping:
    """`fixed` has the topic that each statement must have, if any."""
    names, listed = list(saved), listed_topics(saved)
    groups = [group for topic in saved.values() for group in topic.groups]
    # Each table of places ends in the entry that NONE, which is -1, looks up.
    topic_of_group = np.array([*(p for p, topic in enumerate(saved.values()) for _ in topic.groups), NONE])
    listed_place = np.array([*(listed.index(name) if name in listed else NONE for name in names), NONE])
    is_general = np.array([*(name.casefold() == GENERAL for name in names), False])

    nearest, fit, group_of = matched(statements, groups)
    is_near = (group_of != NONE) | ((fit >= NEAR_GROUP) & ~statements.is_verdict)
    topic_of, by_name = topic_of_group[nearest], TopicMatcher(saved, statements.embed)
    for chunk in _chunks(np.flatnonzero(~is_near)):
        texts = [statements.plain(statements.text(each)) for each in chunk]
        fits = by_name.fits(texts, statements.vectors_of(chunk))
        topic_of[chunk], fit[chunk] = by_name.choose(fits, statements.is_verdict[chunk]), fits.max(1, initial=0)
    place_of = {name: place for place, name in enumerate(names)}
    fixed_places = np.array([NONE if name is None else place_of[name] for name in fixed])
    topic_of = np.where(fixed_places == NONE, topic_of, fixed_places)
    group_of[(topic_of != topic_of_group[group_of]) | is_general[topic_of]] = NONE
    is_vague = (topic_of == NONE) | (topic_of == by_name.catch_all)
    is_verdict = is_general[topic_of] | (statements.is_verdict & is_vague & (group_of == NONE))

    shown = np.flatnonzero(~is_general[topic_of_group[:-1]]).tolist()
    members = {place: np.flatnonzero(group_of == place) for place in shown}
    sizes = {place: len(np.unique(statements.review_of[own])) for place, own in members.items()}
    shown.sort(key=lambda place: (-sizes[place], groups[place].name, groups[place].label))
    rank = np.full(len(groups) + 1, NONE)
    rank[shown] = np.arange(len(shown))
    described = [
        Group(
            groups[place].name,
            Label(groups[place].label),
            int(listed_place[topic_of_group[place]]),
            _quotations(statements, members[place], fit),
            groups[place] in new,
        )
        for place in shown
    ]
    return Grouping(
        topics=listed,
        groups=tuple(described),
        review_of=statements.review_of,
        place_of=statements.place_of,
        group_of=rank[group_of],
        topic_of=listed_place[topic_of],
        is_verdict=is_verdict,
        fit=fit.clip(0, 1),
        vectors=statements.vectors,
        saved=saved,
    )


def _chunks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK)]


def _quotations(statements: Statements, members: np.ndarray, fit: np.ndarray) -> tuple[int, ...]:
    """Typical members that are long enough to add to the name, and that do not echo one another."""
    fits = np.unique(fit[members])[-_MOST_TYPICAL:]
    typical = members[np.isin(fit[members], fits)].tolist()
    typical.sort(
        key=lambda each: (statements.text(each), shuffled(statements.reviews[int(statements.review_of[each])].text))
    )
    lengths = [len(statements.text(each).encode()) for each in typical]
    vectors, reviews = statements.vectors_of(np.array(typical, dtype=int)), statements.review_of[typical]
    # The fit alone would favour the group's examples, some of which stand for its edges.
    merit = vectors @ unit(vectors.sum(0)) + np.interp(lengths, [10, 45, 140, 300], [-0.25, 0, 0, -0.3])
    chosen: list[int] = []
    while len(chosen) < _QUOTATIONS and np.isfinite(merit).any():
        best = merit.argmax()
        chosen.append(typical[best])
        merit -= (vectors @ vectors[best] - 0.7).clip(0)
        merit[reviews == reviews[best]] = -np.inf
    return tuple(chosen)
