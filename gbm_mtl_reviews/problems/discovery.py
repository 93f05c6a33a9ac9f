"""Topics for findings that come with none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import CountVectorizer

from modeling_gbm_mtl.runtime.topics.anchors import Anchors
from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder
from modeling_gbm_mtl.runtime.topics.lists import GENERAL, Topics
from modeling_gbm_mtl.runtime.topics.themes import VAGUE_WORDS, Themes, sharpened
from modeling_gbm_mtl.runtime.topics.wording import Wording

FEWEST_TOPICS, MOST_TOPICS = 10, 24
_LEAST_SHARE = 0.004  # Of the findings, for a topic past the tenth.
_IN_THEME = 0.7  # The similarity at which a phrase belongs to a theme.
_CLUSTER_DISTANCE = 0.5
_MOST_PHRASES = 3000  # The commonest decide, since clustering takes the square of their number.
_EXAMPLES = 12
_WORD = re.compile(r"[\w']+|[.,!?]")

_Candidate = tuple[str, Counter[str]]  # A name, and its phrases.


def discover_topics(wordings: Sequence[Wording], texts: Iterable[str], encode: PhraseEncoder) -> Topics:
    """Names and example phrases, as a user might have written them. General verdicts come last.

    A finding is filed under its aspect, or under its opinion if the aspect is missing or general. Such phrases join a
    built-in theme where one is close, and the others are clustered.
    """
    themes, counts = Themes(encode), Counter[tuple[str, str]]()
    for wording, count in Counter((aspect, opinion) for aspect, opinion, _ in wordings).items():
        counts[sharpened(Wording(*wording, ""), VAGUE_WORDS)[:2]] += count
    aspects = _totals((aspect, count) for (aspect, _), count in counts.items())
    subjects = _subjects(aspects, texts, themes)
    general, no_others = Anchors(subjects, encode), Anchors([], encode)

    def specific(phrases: Counter[str]) -> Counter[str]:
        common = [phrase for phrase, _ in phrases.most_common(_MOST_PHRASES)]
        generality = themes.generality(common, encode(common), general, no_others)
        return Counter({phrase: phrases[phrase] for phrase, each in zip(common, generality, strict=True) if each < 0.5})

    things = specific(aspects)
    qualities = specific(_totals((opinion, n) for (aspect, opinion), n in counts.items() if aspect not in things))
    candidates = sorted(_candidates(things, qualities, themes, encode), key=lambda each: -each[1].total())
    large = sum(phrases.total() >= max(4, _LEAST_SHARE * len(wordings)) for _, phrases in candidates)
    topics: Topics = {}
    for name, phrases in candidates[: min(max(large, FEWEST_TOPICS), MOST_TOPICS)]:
        topics.setdefault(name, []).extend(phrase for phrase, _ in phrases.most_common(_EXAMPLES))
    return topics | {GENERAL: subjects}


def _totals(counted: Iterable[tuple[str, int]]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for phrase, count in counted:
        totals[phrase] += count
    del totals[""]
    return totals


def _subjects(aspects: Counter[str], texts: Iterable[str], themes: Themes) -> list[str]:
    """What the reviews are of. People write "this lounge" and "this app", but "the food" and "the room"."""
    pairs: Counter[tuple[str, str]] = Counter()
    for text in texts:
        words = _WORD.findall(text.lower())
        pairs.update(pairwise(words))
    subjects = [
        aspect
        for aspect, count in aspects.most_common(5)
        if count >= 0.02 * aspects.total() and pairs["this", aspect] >= max(3, 0.15 * pairs["the", aspect])
    ]
    # Its other names stand before it, as in "banking app" and "Emirates lounge".
    return subjects + [
        aspect
        for aspect, count in aspects.most_common(100)
        if aspect not in subjects
        and not list(themes.specific.within(aspect))
        and sum(pairs[aspect.rpartition(" ")[2], subject] for subject in subjects) >= max(2, count / 5)
    ]


def _candidates(
    things: Counter[str], qualities: Counter[str], themes: Themes, encode: PhraseEncoder
) -> Iterator[_Candidate]:
    counts = things + qualities
    phrases = list(counts)
    vectors = encode(phrases)
    similarity = themes.specific.similarity(phrases, vectors)
    is_themed = similarity.max(1) >= _IN_THEME

    def grouped(places: Sequence[int], keys: Iterable[int]) -> dict[int, Counter[str]]:
        members: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for place, key in zip(places, keys, strict=True):
            members[key][phrases[place]] = counts[phrases[place]]
        return members

    themed = np.flatnonzero(is_themed).tolist()
    for theme, members in grouped(themed, themes.theme_of[similarity[themed].argmax(1)]).items():
        yield themes.names[theme], members
    # A short opinion that no theme knows is mostly a misspelt verdict.
    left = [p for p, phrase in enumerate(phrases) if not is_themed[p] and (phrase in things or phrase.count(" ") > 1)]
    for members in grouped(left, _clusters(vectors[left])).values():
        named = Counter({phrase: count for phrase, count in members.items() if phrase in things})
        if name := _name_of_things(named) if 2 * named.total() > members.total() else _shared_words(members):
            yield name, members


def _clusters(vectors: np.ndarray) -> list[int]:
    if len(vectors) < 2:
        return [0] * len(vectors)
    clustering = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=_CLUSTER_DISTANCE)
    return clustering.fit_predict(vectors).tolist()


def _name_of_things(things: Counter[str]) -> str:
    (first, most), *others = things.most_common()
    unlike = (phrase for phrase, count in others if count >= most / 2 and first[:4] not in phrase)
    return " and ".join([first, *list(unlike)[:1]])


def _shared_words(opinions: Counter[str]) -> str | None:
    """Two words that many of the opinions have, such as "developer options"."""
    pairs_of = CountVectorizer(ngram_range=(2, 2), stop_words="english").build_analyzer()
    pairs = _totals((pair, 1) for opinion in opinions for pair in dict.fromkeys(pairs_of(opinion)))
    return next((pair for pair, count in pairs.most_common(1) if count >= max(3, len(opinions) / 3)), None)
