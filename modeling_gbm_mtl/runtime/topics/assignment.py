"""Which of the given topics a finding belongs to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modeling_gbm_mtl.model.annotations import Choice, Example
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

from .anchors import Anchors
from .encoder import PhraseEncoder
from .lists import GENERAL, TopicSource, read_topics
from .themes import VAGUE_WORDS, Themes, ramp, sharpened
from .wording import Wording, plain, wording_of

# Chosen on the first 40% of OATS hotels, with restaurants and courses beside it. See benchmarks/topics.py.
_ASPECT_WEIGHT, _OPINION_WEIGHT, _CONTEXT_WEIGHT = 1.0, 0.6, 0.2
_DOUBT = 0.2  # The weight of a part that fits no topic, so that the context alone is weak evidence.
_LEAST_SCORE = 0.35
_UNRELATED = 0.15  # The similarity of two phrases that have nothing in common.
_CHUNK = 4096


class _Reading(NamedTuple):
    """One part of each finding, such as its aspect."""

    fits: np.ndarray  # (distinct phrases, topics), from 0 to 1.
    rows: np.ndarray  # Each finding's row of `fits`.
    specificity: np.ndarray
    is_in_a_theme: np.ndarray


class TopicAssigner:
    """Compares a finding's words with each topic's own phrases, and with those that it borrows from the themes.

    A general word, such as "product" or "great", has no say. A finding's topic does not depend on other findings.
    """

    def __init__(self, topics: TopicSource, *, encode: PhraseEncoder | None = None) -> None:
        self.topics = read_topics(topics)
        self._encode = encode or PhraseEncoder()
        self._themes = Themes(self._encode)
        own = [[plain(each.replace("_", " ")) for each in (name, *examples)] for name, examples in self.topics.items()]
        self._catch_all = self._find_catch_all([phrases[0] for phrases in own])
        self._is_verdicts_only = self._catch_all is not None and own[self._catch_all][0] == GENERAL
        self._general = Anchors([] if self._catch_all is None else own[self._catch_all], self._encode)
        specific = [phrase for topic, phrases in enumerate(own) if topic != self._catch_all for phrase in phrases]
        self._specific = Anchors(specific, self._encode)
        self._own = Anchors([phrase for phrases in own for phrase in phrases], self._encode)
        self._vague = {word for word in VAGUE_WORDS if word not in self._own}
        owner = np.repeat(np.arange(len(own)), [len(phrases) for phrases in own])
        borrower, strength = self._borrowed([self._own.vectors[owner == topic] for topic in range(len(own))])
        self._topic_of = np.concatenate([owner, borrower])
        self._strength = np.concatenate([np.ones(len(owner)), strength]).astype(np.float32)

    def __call__(self, examples: Sequence[Example], tasks: Sequence[TaskConfig]) -> list[Example]:
        """The examples with a topic on each tuple."""
        names = [task.name for task in tasks if task.shape is Shape.TUPLES]
        found = [(example.text, mark) for example in examples for name in names for mark in example.marks.get(name, ())]
        choices = iter(self.choose([wording_of(text, mark) for text, mark in found]))

        def with_topics(example: Example) -> Example:
            tuples = {name: example.marks[name] for name in names if name in example.marks}
            marks = {name: [replace(mark, topic=next(choices)) for mark in each] for name, each in tuples.items()}
            return replace(example, marks=example.marks | marks)

        return list(map(with_topics, examples))

    def choose(self, wordings: Sequence[Wording]) -> list[Choice]:
        if not wordings:
            return []
        parts = zip(*(sharpened(wording, self._vague) for wording in wordings), strict=True)
        aspect, opinion, context = map(self._read, parts)
        says = [_ASPECT_WEIGHT * aspect.specificity, _OPINION_WEIGHT * opinion.specificity, _CONTEXT_WEIGHT]
        scores = np.zeros((len(wordings), len(self.topics)), dtype=np.float32)
        for part, say in zip((aspect, opinion, context), says, strict=True):
            scores += (part.fits[part.rows].T * say).T
        best, score = scores.argmax(1), scores.max(1) / (sum(says) + _DOUBT)
        if self._is_verdicts_only:
            is_stated = [bool(each.aspect or each.opinion) for each in wordings]
            is_verdict = (aspect.specificity < 0.5) & (opinion.specificity < 0.5) & is_stated
        else:
            is_verdict = (aspect.specificity < 0.5) | ~aspect.is_in_a_theme
        names = list(self.topics)
        fallback = None if self._catch_all is None else names[self._catch_all]
        return [
            Choice(names[topic], round(fit, 4))
            if fit >= _LEAST_SCORE
            else Choice(fallback if verdict else None, round(1 - fit, 4))
            for topic, fit, verdict in zip(best.tolist(), score.tolist(), is_verdict.tolist(), strict=True)
        ]

    def _find_catch_all(self, names: list[str]) -> int | None:
        """A topic such as "overall" takes the findings that are about nothing in particular."""
        if GENERAL in names:
            return names.index(GENERAL)
        vectors = self._encode(names)
        closeness = (vectors @ self._themes.general.vectors.T).max(1)
        closeness *= closeness > self._themes.specific.similarity(names, vectors).max(1) + 0.05
        return int(closeness.argmax()) if closeness.max() > 0.8 else None

    def _borrowed(self, own: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """For each phrase of the themes: the topic that takes it, and its weight, which is below an own phrase's."""
        affinity = []
        for topic, vectors in enumerate(own):
            of_name, *of_examples = self._themes.affinity(vectors)
            lends = not (topic == self._catch_all and self._is_verdicts_only)
            affinity.append(lends * np.max([of_name, *(0.85 * each for each in of_examples)], axis=0))
        by_theme = np.stack(affinity, axis=1)[self._themes.theme_of]
        direct = np.stack([(self._themes.specific.vectors @ vectors.T).max(1) for vectors in own], axis=1)
        borrower = (by_theme + direct / 2).argmax(1)  # So that "showers" and "toilets" can share one theme.
        return borrower, 0.95 * ramp(by_theme[np.arange(len(borrower)), borrower], 0.4, 0.7)

    def _read(self, phrases: Sequence[str]) -> _Reading:
        row_of: dict[str, int] = {}
        rows = np.array([row_of.setdefault(phrase, len(row_of)) for phrase in phrases])
        distinct, fits, specificity, is_in_a_theme = list(row_of), [], [], []
        for start in range(0, len(distinct), _CHUNK):
            chunk = distinct[start : start + _CHUNK]
            vectors = self._encode(chunk)
            to_own, to_themes = (each.similarity(chunk, vectors) for each in (self._own, self._themes.specific))
            weighted = ramp(np.hstack([to_own, to_themes]), _UNRELATED, 1) * self._strength
            fits.append(np.stack([weighted[:, self._topic_of == t].max(1) for t in range(len(self.topics))], axis=1))
            general = self._themes.generality(chunk, vectors, self._general, self._specific)
            specificity.append(vectors.any(1) * (1 - general))
            is_in_a_theme.append(to_themes.max(1) > 0.85)
        return _Reading(np.vstack(fits), rows, np.concatenate(specificity)[rows], np.concatenate(is_in_a_theme)[rows])
