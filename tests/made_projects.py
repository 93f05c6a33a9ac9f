"""Projects of made-up reviews, whose statements are found and grouped by rule."""

import sqlite3
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import numpy as np
from made_reports import GROUPS, grouping_of

from gbm_mtl_reviews.shaping import Board, place, placing
from gbm_mtl_reviews.store import Origin, Project
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Mark
from modeling_gbm_mtl.runtime.topics import SavedGroup, Topic

STATEMENTS = TaskConfig("statements", "statements", labels=("complaint", "praise", "request"))
ORIGIN = Origin((STATEMENTS,), "by-rule", "0")


def add_found(path, reviews, origin=ORIGIN):
    """As predict does."""
    marked = [replace(r, marks={"statements": [Mark(s.label.value, s.span) for s in r.statements]}) for r in reviews]
    with Project(path) if path.exists() else Project.create(path) as project:
        numbers = project.add(marked, has_findings=True)
        project.use(origin)
        project.save_findings(origin, zip(numbers, marked, strict=True))
    return path


def fix_the_draw(path):
    """So that the random sample is the same in each run."""
    with sqlite3.connect(path) as connection:
        connection.execute("UPDATE reviews SET lot = id * 7919 % 211")


def grouped(path, groups=GROUPS, encode=lambda texts: np.ones((len(texts), 2))):
    """A statement is in the group whose name it starts with."""

    def regroup(statements, _):
        saved = {}
        for name, (label, topic) in groups.items():
            before = saved.get(topic or "no topic", Topic())
            saved[topic or "no topic"] = Topic((), (*before.groups, SavedGroup(name, label.value, (name,))))
        texts = [review.quote(each.span).lower() for review in statements.reviews for each in review.statements]
        return replace(grouping_of(statements.reviews, groups), saved=saved, vectors=encode(texts).astype(np.float16))

    def statements(reviews, _):
        return SimpleNamespace(reviews=reviews, ignored=(), encode=SimpleNamespace(is_multilingual=False))

    with Project(path) as project, mock.patch.multiple(placing, Statements=statements, regroup=regroup):
        project.shapes.save(*place(project, Board(project).counted))
    return path
