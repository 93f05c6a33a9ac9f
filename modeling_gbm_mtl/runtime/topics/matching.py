"""How well a statement fits a saved group, or a topic that has only a name and phrases."""

from collections.abc import Callable, Sequence

import numpy as np
import regex

from .gist import Gist, unit
from .lists import GENERAL, NO_TOPIC, SavedGroup, Topics
from .wording import stem, words_of

NONE = -1
IN_GROUP = 0.47  # The fit that makes a statement a member.
NEAR_GROUP = 0.33  # The fit that gives it the group's topic.
SURE = 0.8  # The fit at which even a bare verdict is a member.
IN_TOPIC = 0.25
_PLAINLY_IN_TOPIC = 0.5
_ONE_EXAMPLE = 0.15  # Nearness to one example counts this much less than nearness to their mean.
_NAMED = 0.25  # For a statement that has a topic's phrase word for word.
_CHUNK = 4096
# A name alone is unlike any statement, so it is also read within some.
_FRAMES = ("{}", "the {} was good", "the {} was bad", "a problem with the {}", "great {}", "poor {}")
_NAME_PARTS = regex.compile(r" and | & |/|, ")
_CATCH_ALL = (GENERAL, "overall", "general", "other", "overall experience", "miscellaneous")

Embed = Callable[[Sequence[str]], np.ndarray]


class GroupMatcher:
    """Groups of one label. A fit depends on the statement and on their examples, and on no other statement."""

    def __init__(self, groups: Sequence[SavedGroup], embed: Embed) -> None:
        phrases = [group.examples or (group.name,) for group in groups]
        self._starts = np.cumsum([0, *map(len, phrases)])[:-1]
        examples = embed([phrase for each in phrases for phrase in each])
        sizes = np.array(list(map(len, phrases)), dtype=np.float32)
        means = np.add.reduceat(examples, self._starts) / sizes[:, None]
        self._gist = Gist(np.repeat(means, sizes.astype(int), axis=0), few=20)
        self._centres, self._examples = self._gist(means), self._gist(examples)

    def __call__(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each vector's nearest group, and its fit."""
        nearest, fit = np.full(len(vectors), NONE), np.zeros(len(vectors), dtype=np.float32)
        for start in range(0, len(vectors) if len(self._starts) else 0, _CHUNK):
            rows = slice(start, start + _CHUNK)
            chunk = self._gist(vectors[rows])
            to_example = np.maximum.reduceat(chunk @ self._examples.T, self._starts, axis=1)
            fits = np.maximum(chunk @ self._centres.T, to_example - _ONE_EXAMPLE)
            nearest[rows], fit[rows] = fits.argmax(1), fits.max(1)
        return nearest, fit


class TopicMatcher:
    """Topics by their names and phrases."""

    def __init__(self, topics: Topics, embed: Embed) -> None:
        self.catch_all = next((p for p, name in enumerate(topics) if name.casefold() in _CATCH_ALL), NONE)
        self._anchors: dict[int, np.ndarray] = {}
        self._words: dict[int, list[str]] = {}
        for place, (name, topic) in enumerate(topics.items()):
            if name.casefold() in (GENERAL, NO_TOPIC):
                continue
            parts = filter(None, _NAME_PARTS.split(name.replace("_", " ")))
            words = list(dict.fromkeys([*parts, *topic.phrases])) or [name]
            framed = [[frame.format(each) for frame in _FRAMES] if each.count(" ") < 2 else [each] for each in words]
            starts = np.cumsum([0, *map(len, framed)])[:-1]
            anchors = unit(np.add.reduceat(embed([phrase for each in framed for phrase in each]), starts))
            self._anchors[place] = np.vstack([anchors, unit(anchors.sum(0))])
            self._words[place] = [stems for each in words if (stems := _stems(each)).strip()]
        self._count = len(topics)

    def fits(self, phrases: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """(phrases, topics)"""
        fits, stems = np.zeros((len(phrases), self._count), dtype=np.float32), list(map(_stems, phrases))
        for place, anchors in self._anchors.items():
            is_named = np.array([any(words in each for words in self._words[place]) for each in stems], dtype=bool)
            fits[:, place] = (vectors @ anchors.T).max(1) + _NAMED * is_named
        return fits

    def choose(self, fits: np.ndarray, is_verdict: np.ndarray) -> np.ndarray:
        """A place in the topics, or NONE. A topic such as "overall" takes the bare verdicts."""
        if not self._count:
            return np.full(len(fits), NONE)
        is_near = fits.max(1) >= np.where(is_verdict, _PLAINLY_IN_TOPIC, IN_TOPIC)
        return np.where(is_near, fits.argmax(1), np.where(is_verdict, self.catch_all, NONE))


def _stems(phrase: str) -> str:
    return f" {' '.join(map(stem, words_of(phrase.lower())))} "
