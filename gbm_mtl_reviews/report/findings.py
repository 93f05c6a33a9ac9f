"""The opinions of all reviews, gathered and given topics."""

import logging
from array import array
from collections import Counter
from dataclasses import dataclass
from itertools import compress
from sys import intern

import numpy as np

from modeling_gbm_mtl.model.annotations import Choice, Example
from modeling_gbm_mtl.runtime.topics import TopicAssigner, Topics
from modeling_gbm_mtl.runtime.topics.encoder import EncoderUnavailable, PhraseEncoder
from modeling_gbm_mtl.runtime.topics.lists import GENERAL
from modeling_gbm_mtl.runtime.topics.wording import Wording, plain, wording_of

from ..problems.abridgement import MOST_IN_CONTEXT, abridged
from ..problems.discovery import MOST_TOPICS, discover_topics
from .grouping import group_spellings
from .mentions import Mentions, Section, passage_around
from .opinions import LabelledSpans, tone, with_negation

logger = logging.getLogger(__name__)

COMPLAINT, NEUTRAL, PRAISE = range(3)
POLARITIES = ["complaint", "neutral", "praise"]
NO_TOPIC = "no topic"
_TEXTS_FOR_DISCOVERY = 5000


@dataclass(frozen=True)
class Findings:
    section: Section  # Its bars are the topics, then general verdicts, then no topic.
    topics: Topics
    origin: str  # Of the topics: "found", "given", "saved" or "words".


class FindingCollector:
    def __init__(self, source: LabelledSpans, topics: Topics | None) -> None:
        self._source, self._given = source, topics
        self._encode = PhraseEncoder() if topics else None  # Now, rather than fail after hours of predicting.
        self._mentions, self._scores = Mentions(), array("f")
        self._saved: list[str | None] = []
        self._wordings: list[Wording] = []  # Of the first findings, and of those without spans.
        self._worded: list[int] = []

    def add(self, review: int, text: str, example: Example) -> None:
        for mark in self._source(example):
            leaning = tone(mark.label)
            word = mark.target and with_negation(text, mark.target)
            spans = [span for span in (mark.span, word) if span]
            polarity = NEUTRAL + (leaning > 0) - (leaning < 0)
            passage = passage_around(text, spans, mark.sentence)
            self._mentions.add(review, text, polarity, span=mark.span, word=word, passage=passage)
            if len(self._saved) < MOST_IN_CONTEXT or not spans:
                self._worded.append(len(self._saved))
                self._wordings.append(wording_of(text, mark))
            self._saved.append(intern(mark.topic.label) if mark.topic and mark.topic.label else None)
            self._scores.append(mark.score * mark.label_score)

    def finish(self, texts: list[str]) -> Findings:
        topics, origin, choices = self._topics(texts)
        names = [name for name in topics if name.casefold() != GENERAL]
        index = dict.fromkeys(topics, len(names)) | {name: place for place, name in enumerate(names)}
        bar_of = np.array([index.get(choice.label or "", len(names) + 1) for choice in choices], dtype=int)
        mentions, phrases = self._mentions.table(), list(self._mentions.phrases)
        clarity = np.array(self._scores) * [choice.score for choice in choices] * _readability(mentions)
        clarity[bar_of >= len(names)] /= 2
        note = "Each aspect is shown with the nearest opinion in its clause." if self._source.neighbour else ""
        bars = [*names, GENERAL, NO_TOPIC]
        section = Section("Topics", "topics", bars, POLARITIES, mentions, bar_of, phrases, clarity=clarity, note=note)
        return Findings(section, topics, origin)

    def _topics(self, texts: list[str]) -> tuple[Topics, str, list[Choice]]:
        saved = {label: Choice(label) for label in dict.fromkeys(self._saved)}
        if self._given:
            if any(saved):
                logger.info("Saved topics that --topics names stand as they are. The other findings get one anew.")
            chosen = self._assigned(self._given, self._all_wordings())
            pairs = zip(self._saved, chosen, strict=True)
            return self._given, "given", [saved[label] if label in self._given else new for label, new in pairs]
        if any(saved) or not saved:
            return {label: [] for label in saved if label}, "saved", [saved[label] for label in self._saved]
        wordings = self._all_wordings()
        try:
            self._encode = PhraseEncoder()
        except EncoderUnavailable as error:
            logger.warning("%s Without it, findings are grouped by their aspect's spelling.", error)
            return _by_spelling(wordings)
        logger.info("Grouping %s findings into topics.", f"{len(wordings):,}")
        # Complaints count double, since they are what a reader can act on.
        complaints = list(compress(wordings, self._mentions.table()["label"] == COMPLAINT))
        topics = discover_topics(wordings + complaints, texts[:: len(texts) // _TEXTS_FOR_DISCOVERY + 1], self._encode)
        return topics, "found", self._assigned(topics, wordings)

    def _all_wordings(self) -> list[Wording]:
        if len(self._saved) <= MOST_IN_CONTEXT:
            return self._wordings
        phrases, table = list(map(plain, self._mentions.phrases)), self._mentions.table()
        pairs, pair_of = np.unique(table["term"].astype(np.int64) * len(phrases) + table["word"], return_inverse=True)
        distinct = [Wording(phrases[pair // len(phrases)], phrases[pair % len(phrases)], "") for pair in pairs.tolist()]
        wordings = [distinct[pair] for pair in pair_of.tolist()]
        for place, wording in zip(self._worded, self._wordings, strict=True):
            if not (wording.aspect or wording.opinion):
                wordings[place] = wording
        return wordings

    def _assigned(self, topics: Topics, wordings: list[Wording]) -> list[Choice]:
        shortened = abridged(wordings) if len(wordings) > MOST_IN_CONTEXT else wordings
        distinct = list(dict.fromkeys(shortened))
        choices = dict(zip(distinct, TopicAssigner(topics, encode=self._encode).choose(distinct), strict=True))
        return [choices[wording] for wording in shortened]


def _by_spelling(wordings: list[Wording]) -> tuple[Topics, str, list[Choice]]:
    counts = Counter(wording.aspect for wording in wordings if wording.aspect)
    groups = group_spellings(counts, english_plurals=len(counts) > 1)
    groups = sorted(groups, key=lambda group: -sum(counts[member] for member in group.members))[:MOST_TOPICS]
    choices = {member: Choice(group.name) for group in groups for member in group.members}
    return dict(groups), "words", [choices.get(wording.aspect, Choice(None)) for wording in wordings]


def _readability(mentions: np.ndarray) -> np.ndarray:
    """1 for a sentence that reads well as a quotation, and less for a very short or a long one."""
    return np.interp(mentions["last"] - mentions["first"], [0, 35, 120, 400], [0.5, 1, 1, 0.4])
