"""The way from reviews to their grouping: embed the statements, find groups, file them under topics, and count."""

from collections.abc import Sequence

import numpy as np

from modeling_gbm_mtl.runtime.topics import Topic, TopicSource, read_topics

from ..reviews import Label, Review
from ..store.embeddings import SavedEmbeddings
from .discovery import new_groups
from .filing import filed
from .grouping import NONE, Group, Grouping
from .membership import grouping_by, listed_topics
from .statements import Statements


def group_statements(
    reviews: Sequence[Review], topics: TopicSource | None = None, saved: SavedEmbeddings | None = None
) -> Grouping:
    """Problems, strengths, requests and topics. The groups in `topics` stay, and what fits none may form new ones."""
    if any(review.statements for review in reviews):
        return regroup(Statements(reviews, topics, saved), topics)
    given = {} if topics is None else read_topics(topics)
    names, empty = listed_topics(given), np.zeros(0, dtype=int)
    groups = [
        Group(each.name, Label(each.label), names.index(name), ()) for name in names for each in given[name].groups
    ]
    return Grouping(names, tuple(groups), empty, empty, empty, empty, empty == NONE, empty / 1, np.zeros((0, 0)), given)


def regroup(statements: Statements, topics: TopicSource | None = None) -> Grouping:
    """As `group_statements`, for statements that are already embedded."""
    given = {} if topics is None else read_topics(topics)
    came_with = [statement.topic for review in statements.reviews for statement in review.statements]
    named = given or {name: Topic() for name in sorted({*filter(None, came_with)})}
    fixed = [topic if topic in named else None for topic in came_with]
    known = [group for topic in given.values() for group in topic.groups]
    found = [
        group
        for wordings in statements.wordings
        for group in new_groups(statements, wordings, [group for group in known if group.label == wordings.label])
    ]
    # A list of names is all the topics that its author wants. A saved grouping may grow.
    finds_topics = bool(known) or (not given and 2 * sum(map(bool, fixed)) < len(fixed))
    saved = filed(statements, named, found, fixed, finds_topics=finds_topics)
    return grouping_by(statements, saved, fixed, new=set(found if known else ()))


def nearness_to(target: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """How near in meaning each of a grouping's vectors is to another."""
    return np.einsum("nd,d->n", vectors, target, dtype=np.float32)  # It casts a little at a time.
