"""Topics for findings that come with none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from .encoder import PhraseEncoder
from .lists import GENERAL, Topics
from .themes import Themes
from .wording import Wording

FEWEST_TOPICS, MOST_TOPICS = 10, 22
_LEAST_SHARE = 0.004  # Of the findings, for a topic past the tenth.
_IN_THEME = 0.66  # The similarity at which a phrase belongs to a theme.
_CLUSTER_DISTANCE = 0.5
_MOST_PHRASES = 3000  # The commonest decide, since clustering takes the square of their number.
_EXAMPLES = 12
_DETERMINED = re.compile(r"\b(this|the) ([a-z]+)")


class _Candidate(NamedTuple):
    theme: str | None
    phrases: Counter[str]


def discover_topics(wordings: Sequence[Wording], texts: Iterable[str], encode: PhraseEncoder) -> Topics:
    """Names and example phrases, as a user might have written them. General verdicts come last.

    A finding is filed under its aspect, or under its opinion if the aspect is missing or general. Such phrases join a
    built-in theme where one is close, and the remaining aspects are clustered.
    """
    themes, aspects = Themes(encode), Counter(wording.aspect for wording in wordings if wording.aspect)
    subjects = _subjects(aspects, texts)

    def specific(counts: Counter[str]) -> Counter[str]:
        phrases = [phrase for phrase, _ in counts.most_common(_MOST_PHRASES) if phrase]
        generality = themes.generality(encode(phrases), general=[encode(subjects)] if subjects else [])
        return Counter({phrase: counts[phrase] for phrase, each in zip(phrases, generality, strict=True) if each < 0.5})

    things = specific(aspects)
    qualities = specific(Counter(wording.opinion for wording in wordings if wording.aspect not in things))
    candidates = sorted(_candidates(things, qualities, themes, encode), key=lambda each: -each.phrases.total())
    large = sum(each.phrases.total() >= max(3, _LEAST_SHARE * len(wordings)) for each in candidates)
    topics: Topics = {}
    for candidate in candidates[: min(max(large, FEWEST_TOPICS), MOST_TOPICS)]:
        examples = [phrase for phrase, _ in candidate.phrases.most_common(_EXAMPLES)]
        topics.setdefault(_name(candidate), []).extend(examples)
    return topics | {GENERAL: subjects}


def _subjects(aspects: Counter[str], texts: Iterable[str]) -> list[str]:
    """What the reviews are of. People write "this lounge" and "this app", but "the food" and "the room"."""
    uses = Counter(pair for text in texts for pair in _DETERMINED.findall(text.lower()))
    return [
        aspect
        for aspect, count in aspects.most_common(5)
        if count >= 0.02 * aspects.total() and uses["this", aspect] >= max(3, 0.15 * uses["the", aspect])
    ]


def _candidates(
    things: Counter[str], qualities: Counter[str], themes: Themes, encode: PhraseEncoder
) -> list[_Candidate]:
    counts = things + qualities
    phrases = list(counts)
    vectors = encode(phrases)
    similarity = vectors @ themes.vectors.T
    members: defaultdict[str | int, Counter[str]] = defaultdict(Counter)
    left = []
    for index, phrase in enumerate(phrases):
        if similarity[index].max() >= _IN_THEME:
            members[themes.names[themes.theme_of[similarity[index].argmax()]]][phrase] = counts[phrase]
        elif phrase in things:
            left.append(index)
    for index, cluster in zip(left, _clusters(vectors[left]), strict=True):
        members[cluster][phrases[index]] = counts[phrases[index]]
    return [_Candidate(key if isinstance(key, str) else None, each) for key, each in members.items()]


def _clusters(vectors: np.ndarray) -> list[int]:
    if len(vectors) < 2:
        return [0] * len(vectors)
    clustering = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=_CLUSTER_DISTANCE)
    return clustering.fit_predict(vectors).tolist()


def _name(candidate: _Candidate) -> str:
    if candidate.theme:
        return candidate.theme
    (first, most), *others = candidate.phrases.most_common()
    unlike = (phrase for phrase, count in others if count >= most / 2 and first[:4] not in phrase)
    return " and ".join([first, *list(unlike)[:1]])
