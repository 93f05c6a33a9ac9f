"""Which language a text is in. A short text says little, so it is taken to be in a language that is expected."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

_HEAD = 300  # Characters that tell the language.
_UNEXPECTED = 12  # The log-odds that an unexpected language needs. "Good Service...Hygenic Food" stays below.
_NO_LANGUAGE = "zxx"
# The identifier gives these names to colloquial text in the larger language.
_KIN = {"pcm": "en", "ary": "ar", "arz": "ar", "wuu": "zh", "yue": "zh", "ms": "id", "jv": "id"}


def base_language(code: str) -> str:
    return code.casefold().replace("_", "-").partition("-")[0]


def evidence(text: str) -> dict[str, float]:
    """The log-likelihood of each language, likeliest first. It is empty for a text without letters."""
    head = text.strip()[:_HEAD].lower().encode(errors="replace").decode()
    ranked: dict[str, float] = {}
    for language, likelihood in _identifier().rank(head) if any(map(str.isalpha, head)) else ():
        if language != _NO_LANGUAGE:
            ranked.setdefault(_KIN.get(language, language), likelihood)
    return ranked


def likeliest(ranked: Mapping[str, float], expected: Sequence[str]) -> str:
    """One of the `expected` languages, unless the evidence is plainly against them all."""
    usual = next((language for language in ranked if language in expected), None)
    if usual is None:
        return expected[0]
    best = next(iter(ranked))
    return best if ranked[best] - ranked[usual] > _UNEXPECTED else usual


def languages_in(texts: Iterable[str]) -> Counter[str]:
    """How many of the texts are in each language. Those in doubt count as English."""
    return Counter(likeliest(evidence(text), ["en"]) for text in texts)


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)
