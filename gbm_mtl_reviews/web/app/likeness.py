"""Statements and groups that are like some words, and a first guess at how a group splits."""

import threading
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder
from modeling_gbm_mtl.runtime.topics.wording import any_of, plain

from ...problems import NONE, nearness_to
from ...shaping import Board
from ...store import Project

_OFFERED, _ALIKE = 0.35, 0.62  # The least nearness to be listed, and to be ticked.
_MOST_OFFERED = 200
_NEIGHBOURS = 30
_ENCODING = threading.Lock()  # Or each request that came while the encoder loads would load it too.


class Likeness:
    def __init__(self, board: Board) -> None:
        self._board, self._vectors = board, np.zeros((0, 0), dtype=np.float16)

    def meaning(self, phrases: Sequence[str]) -> np.ndarray:
        """Read as the statements were."""
        found = self._board.outline.found
        ignored = any_of(found["ignored"])
        with _ENCODING:
            encode = PhraseEncoder(multilingual=found["is_multilingual"])
            total = encode([plain(phrase, ignored) for phrase in phrases]).sum(0)
        return total / max(float(np.linalg.norm(total)), 1e-9)

    def statements(self, project: Project, meaning: np.ndarray, among: np.ndarray) -> tuple[list[int], int]:
        """The nearest of the shown statements that `among` marks, and how many of them are plainly alike."""
        nearness = np.where(among, self._nearness(project, meaning), -1)
        order, alike = np.argsort(-nearness, kind="stable"), int((nearness >= _ALIKE).sum())
        return order[: min(int((nearness >= _OFFERED).sum()), alike + _MOST_OFFERED)].tolist(), alike

    def groups(self, project: Project, meaning: np.ndarray) -> list[int]:
        """The keys of those that the nearest statements are in, the likeliest first."""
        nearness, keys = self._nearness(project, meaning), self._board.shown.group
        nearest = np.argsort(-np.where(keys == NONE, -1, nearness), kind="stable")[:_NEIGHBOURS]
        return list(dict.fromkeys(keys[nearest[(nearness[nearest] >= _OFFERED) & (keys[nearest] != NONE)]].tolist()))

    def halves(self, project: Project, key: int) -> tuple[list[int], int]:
        """A group's statements, and how many of the first make up the smaller of its two parts."""
        shown = self._board.shown
        members = np.flatnonzero((shown.group == key) & (shown.row < self._board.placed))
        added = np.flatnonzero((shown.group == key) & (shown.row >= self._board.placed)).tolist()
        vectors = self._loaded(project)[shown.row[members]].astype(np.float32)
        if not len(members) or (vectors == vectors[0]).all():
            return [*members.tolist(), *added], 0
        distances = KMeans(2, n_init=3, random_state=0).fit_transform(vectors)
        lean = distances[:, 0] - distances[:, 1]
        lean *= 1 if 2 * (lean < 0).sum() <= len(lean) else -1
        return [*members[np.argsort(lean, kind="stable")].tolist(), *added], int((lean < 0).sum())

    def _nearness(self, project: Project, meaning: np.ndarray) -> np.ndarray:
        """Of each shown statement. One that a person added has no vector, and is near to nothing."""
        vectors = self._loaded(project)
        if len(vectors) and vectors.shape[1] != len(meaning):
            raise UsageError("This project was grouped with another sentence encoder. Start the app with that one.")
        nearness = nearness_to(meaning, vectors) if len(vectors) else np.zeros(0)
        return np.append(nearness, -1)[np.minimum(self._board.shown.row, len(vectors))]

    def _loaded(self, project: Project) -> np.ndarray:
        if not len(self._vectors) and (stored := project.shapes.vectors()[: self._board.placed]):
            size = len(stored[-1])  # The latest encoder's.
            joined = b"".join(each if len(each) == size else bytes(size) for each in stored)
            self._vectors = np.frombuffer(joined, dtype=np.float16).reshape(len(stored), -1)
        return self._vectors
