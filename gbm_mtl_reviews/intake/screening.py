"""Which rows are no reviews to analyse: the empty, the repeated, and those in another language."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from modeling_gbm_mtl.model.annotations import Example

REASONS = {"empty": "empty", "repeated": "repeated", "other_language": "in another language"}

_UNIQUE_WORDS = 20  # Two people do not write the same text of this length.
_COMMON_WORDS = 6  # Many write the same text below this length.
_CLOCK_TIME = re.compile(r"\d:\d\d:(?!00)\d\d")
_HEAD = 200  # Characters that tell the language.
_ODDS = 100  # Against the expected language. "good app" and "excellent service" stay far below.
_PLAINLY_ENGLISH = re.compile(r"\b(?:the|and|was|were|with|this|that|very|not|but|have|you|they|is|it)\b")


class Screen:
    def __init__(self, language: str, *, keep_repeats: bool) -> None:
        self._language = base_language(language)
        self._keep_repeats = keep_repeats
        self._seen: set[int] = set()

    def reason(self, example: Example) -> str | None:
        """A key of REASONS, or None for a row to keep."""
        words = example.text.casefold().split()
        if not words:
            return "empty"
        if not self._keep_repeats and self._is_repeat(words, example):
            return "repeated"
        return "other_language" if _is_foreign(example.text, self._language) else None

    def _is_repeat(self, words: list[str], example: Example) -> bool:
        cells = repr(example.meta) if len(words) < _UNIQUE_WORDS else ""
        if len(words) < _COMMON_WORDS and not _CLOCK_TIME.search(cells):
            return False
        key = hash((*words, cells, example.text_pair))
        is_seen = key in self._seen
        self._seen.add(key)
        return is_seen


def base_language(code: str) -> str:
    return code.casefold().replace("_", "-").partition("-")[0]


def main_language(texts: Iterable[str]) -> str:
    """English, unless most of the texts are clearly not."""
    votes = Counter(_identifier().classify(text[:_HEAD])[0] if _is_foreign(text, "en") else "en" for text in texts)
    return votes.most_common(1)[0][0] if votes.total() >= 10 and votes["en"] < votes.total() / 4 else "en"


def _is_foreign(text: str, language: str) -> bool:
    head = text[:_HEAD].lower().encode(errors="replace").decode()
    if language == "en" and len(set(_PLAINLY_ENGLISH.findall(head))) > 2:  # Spares the identifier most rows.
        return False
    identifier = _identifier()
    if language not in identifier.nb_classes or not any(map(str.isalpha, head)):
        return False
    likeliest, probability = identifier.classify(head)
    return likeliest not in (language, "zxx") and probability > _ODDS * dict(identifier.rank(head))[language]


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
