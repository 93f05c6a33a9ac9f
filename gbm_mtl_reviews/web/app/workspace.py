"""One open project: its board in memory, kept in step with the file, and what the browser is told of it."""

import gc
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from modeling_gbm_mtl.model.errors import UsageError

from ...intake.columns import Columns, read_columns
from ...report import Report
from ...report.checks import FEWEST_CHECKED
from ...report.page_data import finding_data, review_data
from ...shaping import VERDICTS, Board, column_options, is_placed
from ...store import Conflict, Project
from .bringing import without_flags
from .likeness import Likeness
from .models import Models
from .teaching import is_teaching, readiness


class Workspace:
    board: Board
    likeness: Likeness

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        self._stamp: Any = None
        self.revision = -1
        self._columns: Columns | None = None
        self._review_data = self._finding_data = b""

    @property
    def version(self) -> str:
        """Of the reviews and statements, and then of the edits. Statements have their numbers within one version."""
        return f"{zlib.crc32(repr(self._stamp).encode())}.{self.revision}"

    @contextmanager
    def opened(self, version: str | None = None) -> Iterator[Project]:
        """`version` is the one that she was looking at."""
        with self._lock, Project(self.path) as project:
            self.follow(project)
            if version not in (None, self.version):
                raise Conflict("The project was changed in another window. It is now up to date: repeat your change.")
            yield project

    def follow(self, project: Project) -> None:
        stamp, revision = project.stamp, project.history.revision
        if stamp != self._stamp:
            self.board, self._columns, self._review_data = Board(project), None, b""
            self.likeness, self._waiting, self._is_placed = (
                Likeness(self.board),
                project.waiting_count,
                is_placed(project),
            )
            gc.freeze()  # statsmodels collects garbage in each report, and would go through every review.
        elif revision != self.revision:
            self.board.follow(project)
        else:
            return
        self._stamp, self.revision, self._finding_data = stamp, revision, b""

    def meaning(self, phrases: Sequence[str]) -> np.ndarray:
        """No edit waits while its encoder loads."""
        with self.opened():
            likeness = self.likeness
        return likeness.meaning(phrases)

    def report(self, project: Project, *, with_topics: bool = True) -> Report:
        if not self.board.counted:
            raise UsageError("There is no review to report on: every row is empty, no answer, or in another language.")
        if self._columns is None:
            reviews = [each.review for each in self.board.counted]
            self._columns = without_flags(read_columns(reviews, column_options(project)))
        return self.board.report(self._columns, with_topics=with_topics, title=self.path.stem)

    def page(self, *, with_reviews: bool = True) -> bytes:
        """JSON: the parts of the report's data, and the app's state."""
        with self.opened() as project:
            if not self.board.counted:
                return to_json({"state": self.state(project)})
            if not self._finding_data:
                report = self.report(project, with_topics=False)  # Their YAML is slow to write.
                self._finding_data = to_json(finding_data(report))
                self._review_data = self._review_data or to_json(review_data(report))
            parts = (self._review_data if with_reviews else b"{}", self._finding_data, to_json(self.state(project)))
            return b'{"reviews":%b,"findings":%b,"state":%b}' % parts

    def state(self, project: Project) -> dict[str, Any]:
        board, outline, models = self.board, self.board.outline, Models.of(project)
        checked = list(filter(is_teaching, board.counted))
        entries = [
            {"key": key, "name": each.name, "label": each.label, "topic": outline.resolved(each.topic)}
            | {"isHidden": each.is_hidden, "isShown": not outline.is_hidden(key)}
            for key, each in outline.standing.items()
            if each.topic != VERDICTS
        ]
        return {
            "version": self.version,
            "undo": next(reversed(project.history.names()), None),
            "redo": next(iter(project.history.undone()), None),
            "entries": entries,
            "merged": {str(key): outline.resolved(key) for key in outline.entries.keys() - outline.standing.keys()},
            "waiting": self._waiting,
            "isGrouped": self._is_placed and not board.has_unplaced,
            "findsStatements": board.tasks.finds_statements,
            "reviews": len(board.counted),
            "sampled": len(board.sampled),
            "fewestSampled": FEWEST_CHECKED,
            "drawn": sum(each.is_sampled for each in checked),
            "gaps": project.gaps_in_sample,
            **readiness(project, checked),
            "model": models.in_use,
            "lessons": [vars(each) | {"isBetter": each.is_better} for each in models.lessons],
        }
