"""The commonest words of each topic, for the JSON and the workbook."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from ..intake.opinions import tone
from ..reviews import Label
from .figures import Report

_MOST = 8
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]{3,}(?![\w'’])")

Commonest = list[tuple[str, int]]  # With the reviews that use each.


@dataclass(frozen=True)
class TopicWords:
    aspects: dict[Label, Commonest]
    words: dict[Label, Commonest]
    neutral: int  # Reviews with a neutral opinion in one of its statements.


def topic_words(report: Report) -> list[TopicWords]:
    """The words are those of the opinions, or where there are none, those of the statements."""
    if (table := report.statements) is None:
        return []
    has_opinions = any(statement.opinions for statement in table.statements)
    by_review: defaultdict[tuple[int, Label], defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number in np.flatnonzero(report.is_counted[table.review_of]).tolist():
        by_review[int(table.topic_of[number]), table.statements[number].label][table.review_of[number]].append(number)

    def of_topic(topic: int) -> TopicWords:
        aspects, words, neutral = {}, {}, set()
        for label in Label:
            named: Counter[str] = Counter()
            said: Counter[str] = Counter()
            for place, numbers in by_review[topic, label].items():
                quote = report.reviews[place].quote
                opinions = [opinion for number in numbers for opinion in table.statements[number].opinions]
                named.update({quote(each.aspect).lower() for each in opinions if each.aspect})
                if has_opinions:
                    said.update({quote(each.words).lower() for each in opinions if each.words})
                else:
                    said.update(set(_WORD.findall(" ".join(map(table.text, numbers)).lower())) - ENGLISH_STOP_WORDS)
                if not all(tone(opinion.polarity) for opinion in opinions):
                    neutral.add(place)
            aspects[label], words[label] = _commonest(named), _commonest(said)
        return TopicWords(aspects, words, len(neutral))

    return [of_topic(topic) for topic in range(len(table.topics))]


def _commonest(counts: Counter[str]) -> Commonest:
    return sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:_MOST]
