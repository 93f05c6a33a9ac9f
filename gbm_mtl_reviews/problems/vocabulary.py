"""The words of a file that could name a topic."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import regex

from modeling_gbm_mtl.runtime.topics.wording import stem, words_of

_ARTICLES = frozenset(
    words_of(
        "the a an my your our their no of le la les l un une mon ma mes des du el los las una mi del der die das den "
        "dem ein eine mein meine de het een mijn o os as um uma il"
    )
)
_CLAUSE = regex.compile(r"[^,;:.!?()]+")
_NEGATED = regex.compile(r"\w+n't\b")
_BEFORE_A_NOUN = 0.3  # Such a word may be an adjective.
_MOST_NOUNS = 300


def stop_words(languages: Counter[str]) -> frozenset[str]:
    usual = [language for language, count in languages.items() if count >= 0.02 * languages.total()]
    return frozenset().union(*map(_stop_words, {"en", *usual}))


class Noun(NamedTuple):
    stem: str
    spelling: str  # As it is mostly written: "service" may be "customer service".
    sureness: float  # That it is a noun, from 0 to 1.


def nouns_of(texts: Iterable[str], languages: Counter[str]) -> list[Noun]:
    """The commonest words that may be nouns, which is told by how often one stands after an article.

    A language without articles gives all its words.
    """
    fillers = stop_words(languages) | _ARTICLES
    counts, as_noun = Counter[str](), defaultdict[str, float](float)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for clause in _CLAUSE.findall(_NEGATED.sub("not", text.lower())):
            words = ["", *words_of(clause), ""]
            for before, word, after in zip(words, words[1:], words[2:], strict=False):
                if word in fillers or (len(word) < 3 and word.isascii()):
                    continue
                counts[stem(word)] += 1
                pairs = [pair for pair in ((before, word), (word, after)) if all(pair) and fillers.isdisjoint(pair)]
                spellings[stem(word)].update([word, *map(" ".join, pairs)])
                as_noun[stem(word)] += (before in _ARTICLES) * (1 if not after or after in fillers else _BEFORE_A_NOUN)
    has_articles = sum(as_noun.values()) > 0.02 * counts.total()
    nouns = [word for word in counts if as_noun[word] or not has_articles]
    return [
        Noun(word, _usual_spelling(spellings[word], counts[word]), min(1, 10 * as_noun[word] / counts[word]))
        for word in sorted(nouns, key=lambda word: (-counts[word], word))[:_MOST_NOUNS]
    ]


def _usual_spelling(spellings: Counter[str], count: int) -> str:
    compounds = [each for each in spellings if " " in each and spellings[each] >= max(5, 0.55 * count)]
    return min(compounds or spellings, key=lambda each: (-spellings[each], each))


@cache
def _stop_words(language: str) -> frozenset[str]:
    from spacy.util import get_lang_class  # It takes seconds, and the app opens a project without it.

    try:
        return frozenset(word for each in get_lang_class(language).Defaults.stop_words for word in words_of(each))
    except ImportError:  # spaCy does not know every language that can be told.
        return frozenset()
