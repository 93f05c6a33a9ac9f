"""The words of a file that could name a topic."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

import regex
from spacy.util import get_lang_class

from modeling_gbm_mtl.runtime.topics.wording import stem, words_of

_ARTICLES = frozenset(
    words_of(
        "the a an my your our their no of le la les l un une mon ma mes des du el los las una mi del der die das den "
        "dem ein eine mein meine de het een mijn o os as um uma il"
    )
)
_CLAUSE = regex.compile(r"[^,;:.!?()]+")
_MOST_NOUNS = 300


def stop_words(languages: Counter[str]) -> frozenset[str]:
    usual = [language for language, count in languages.items() if count >= 0.02 * languages.total()]
    return frozenset().union(*map(_stop_words, {"en", *usual}))


def nouns_of(texts: Iterable[str], languages: Counter[str]) -> dict[str, str]:
    """The commonest, by stem, each as it is mostly written: "service" may be "customer service".

    A noun is told by where it stands: after an article, and last in its phrase. A language without articles gives all
    its words.
    """
    fillers = stop_words(languages) | _ARTICLES
    counts, as_noun = Counter[str](), Counter[str]()
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for clause in _CLAUSE.findall(text.lower()):
            words = ["", *words_of(clause), ""]
            for before, word, after in zip(words, words[1:], words[2:], strict=False):
                if word in fillers or (len(word) < 3 and word.isascii()):
                    continue
                is_compound = bool(before) and before not in fillers
                counts[stem(word)] += 1
                spellings[stem(word)].update([word, f"{before} {word}"] if is_compound else [word])
                if not after or after in fillers:
                    as_noun[stem(word)] += before in _ARTICLES
    has_articles = as_noun.total() > 0.02 * counts.total()
    nouns = [word for word, count in counts.items() if not has_articles or as_noun[word] >= 0.04 * count]
    commonest = sorted(nouns, key=lambda word: (-counts[word], word))[:_MOST_NOUNS]
    return {word: _usual_spelling(spellings[word], counts[word]) for word in commonest}


def _usual_spelling(spellings: Counter[str], count: int) -> str:
    compounds = [each for each in spellings if " " in each and spellings[each] >= max(5, 0.55 * count)]
    return min(compounds or spellings, key=lambda each: (-spellings[each], each))


@cache
def _stop_words(language: str) -> frozenset[str]:
    try:
        return frozenset(word for each in get_lang_class(language).Defaults.stop_words for word in words_of(each))
    except ImportError:  # spaCy does not know every language that can be told.
        return frozenset()
