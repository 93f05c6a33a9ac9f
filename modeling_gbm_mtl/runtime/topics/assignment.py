"""Which of the given topics a statement or an opinion belongs to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modeling_gbm_mtl.model.annotations import Choice, Example, Mark
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

from ..languages import evidence, languages_in, likeliest
from .encoder import PhraseEncoder, needs_multilingual
from .gist import unit
from .lists import NO_TOPIC, Topics, TopicSource, ignored_words, read_topics
from .matching import NEAR_GROUP, NONE, SURE, GroupMatcher, TopicMatcher
from .sorts import LEAST_VERDICT, VERDICT, Sorter
from .wording import any_of, clause_of, plain

_ASPECT_WEIGHT = 0.7  # Beside its clause.
_LABELS_OF_POLARITIES = {"negative": "complaint", "positive": "praise"}


def takes_topics(task: TaskConfig) -> bool:
    return task.shape is Shape.TUPLES or (task.shape is Shape.SPANS and task.name == "statements")


def are_foreign(topics: Topics) -> bool:
    """Whether the topics themselves need the multilingual encoder."""
    groups = [(group.name, *group.examples) for topic in topics.values() for group in topic.groups]
    named = (*topics, *(phrase for topic in topics.values() for phrase in topic.phrases))
    return needs_multilingual(languages_in(", ".join(phrases) for phrases in groups or [named]))


class TopicAssigner:
    """A finding's topic depends on its own text, and on no other. English text needs only the small encoder."""

    def __init__(self, topics: TopicSource) -> None:
        self.topics = read_topics(topics)
        self._is_foreign = are_foreign(self.topics)
        self._choosers = {self._is_foreign: _Chooser(self.topics, multilingual=self._is_foreign)}

    def __call__(self, examples: Sequence[Example], tasks: Sequence[TaskConfig]) -> list[Example]:
        """The examples with a topic on each statement and tuple."""
        shapes = {task.name: task.shape for task in tasks if takes_topics(task)}
        found: defaultdict[bool, list[tuple[str, Mark, Shape]]] = defaultdict(list)
        encoders = []
        for example in examples:
            own = [
                (example.text, mark, shape) for name, shape in shapes.items() for mark in example.marks.get(name, ())
            ]
            encoders.append(self._is_foreign or (bool(own) and likeliest(evidence(example.text), ["en"]) != "en"))
            found[encoders[-1]] += own
        choices = {multilingual: iter(self._chooser(multilingual)(each)) for multilingual, each in found.items()}

        def with_topics(example: Example, multilingual: bool) -> Example:
            own = {name: example.marks[name] for name in shapes if name in example.marks}
            marks = {name: [replace(mark, topic=next(choices[multilingual])) for mark in own[name]] for name in own}
            return replace(example, marks=example.marks | marks)

        return list(map(with_topics, examples, encoders))

    def _chooser(self, multilingual: bool) -> "_Chooser":
        if multilingual not in self._choosers:
            self._choosers[multilingual] = _Chooser(self.topics, multilingual=multilingual)
        return self._choosers[multilingual]


class _Chooser:
    def __init__(self, topics: Topics, *, multilingual: bool) -> None:
        self._names = [None if name.casefold() == NO_TOPIC else name for name in topics]
        self._encode, self._ignored = PhraseEncoder(multilingual=multilingual), any_of(ignored_words(topics))
        self._sort, self._topics = Sorter(self._encode), TopicMatcher(topics, self._embed)
        placed = [(place, group) for place, topic in enumerate(topics.values()) for group in topic.groups]
        self._groups = {}
        for label in {group.label for _, group in placed}:
            places, groups = zip(*(each for each in placed if each[1].label == label), strict=True)
            self._groups[label] = np.array(places), GroupMatcher(groups, self._embed)

    def __call__(self, found: Sequence[tuple[str, Mark, Shape]]) -> list[Choice]:
        """The topic of the nearest saved group, or else the topic with the nearest name or phrase."""
        spans = [text[mark.span[0] : mark.span[1]] if mark.span else "" for text, mark, _ in found]
        aspects = [span if shape is Shape.TUPLES else "" for span, (_, _, shape) in zip(spans, found, strict=True)]
        clauses = [
            clause_of(text, mark) if shape is Shape.TUPLES else span
            for span, (text, mark, shape) in zip(spans, found, strict=True)
        ]
        vectors = self._embed(clauses)
        is_verdict = self._sort(vectors)[:, VERDICT] >= LEAST_VERDICT
        subjects = [aspect or clause for aspect, clause in zip(aspects, clauses, strict=True)]
        fits = self._topics.fits(subjects, unit(vectors + _ASPECT_WEIGHT * self._embed(aspects)))
        chosen, scores = self._topics.choose(fits, is_verdict), fits.max(1)
        scores = np.where((chosen == NONE) | (chosen != fits.argmax(1)), 1 - scores, scores)
        labels = np.array([_LABELS_OF_POLARITIES.get(mark.label or "", mark.label or "") for _, mark, _ in found])
        for label, (places, match) in self._groups.items():
            rows = np.flatnonzero(labels == label)
            nearest, fit = match(vectors[rows])
            is_near = fit >= np.where(is_verdict[rows], SURE, NEAR_GROUP)
            chosen[rows[is_near]], scores[rows[is_near]] = places[nearest[is_near]], fit[is_near]
        return [
            Choice(None if place == NONE else self._names[place], round(score, 4))
            for place, score in zip(chosen.tolist(), scores.clip(0, 1).tolist(), strict=True)
        ]

    def _embed(self, phrases: Sequence[str]) -> np.ndarray:
        return self._encode([plain(phrase, self._ignored) for phrase in phrases])
