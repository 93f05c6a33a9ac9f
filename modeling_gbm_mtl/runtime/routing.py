"""A predictor for a model that says which languages it knows, and which model reads the others."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..model.annotations import Example, Words
from ..model.encoding import blanked
from ..model.prediction import Analysis, Predictor, RunBatch
from .languages import evidence, likeliest

_PLAINLY_OTHER = 7  # Log-odds for one of the other model's languages.
_PROBABLY_OTHER = 2  # Enough where half of the words are not in this model's vocabulary either.
_WORD = re.compile(r"[^\W\d_]+")


class LanguageRouter(Predictor):
    """A text in a language that neither model knows is marked, and gets no findings.

    The other model is opened when the first text needs it, since that may take a download.
    """

    tries_any_language = False  # With this, such a text goes to the model that knows the most languages.

    def __init__(
        self,
        config: Any,
        tokenizer: Any,
        run: RunBatch,
        other_languages: Sequence[str] = (),
        open_other: Callable[[], Predictor] | None = None,
    ) -> None:
        super().__init__(config, tokenizer, run)
        self._other_languages = [each for each in other_languages if each not in config.known_languages]
        self._open_other = open_other

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*super().__reduce__()[1], self._other_languages, self._open_other)

    def __call__(
        self, texts: Sequence[Example], *, tasks: Sequence[str] | None = None, **options: Any
    ) -> list[Analysis]:
        known, names = self.config.known_languages, self.with_needed(tasks)
        told = [(text, self._language(text)) for text in texts]
        if self.tries_any_language:
            read = [*self._other_languages, *known]
            told = [(text, language if language in read else read[0]) for text, language in told]
        own = iter(super().__call__([text for text, language in told if language in known], tasks=tasks, **options))
        others = iter(
            self._by_other([text for text, language in told if language in self._other_languages], names, options)
        )

        def analysis(text: Example, language: str) -> Analysis:
            if language in known:
                return next(own)
            if language not in self._other_languages:
                return Analysis(replace(text, unknown_language=language), Words([]), [], {name: [] for name in names})
            found = next(others)
            return replace(found, source=text, marks={name: found.marks.get(name, []) for name in names})

        return [analysis(*each) for each in told]

    def _by_other(self, texts: Sequence[Example], names: Sequence[str], options: dict[str, Any]) -> list[Analysis]:
        if not texts:
            return []
        shared = [name for name in names if name in self._other.tasks]
        given = [{name: marks for name, marks in text.marks.items() if name in shared} for text in texts]
        queries = [replace(text, marks=marks) for text, marks in zip(texts, given, strict=True)]
        return self._other(queries, tasks=shared, **options)

    @cached_property
    def _other(self) -> Predictor:
        assert self._open_other is not None
        return self._open_other()

    def _language(self, example: Example) -> str:
        text, known = blanked(example.text, example.skipped), self.config.known_languages
        ranked = evidence(text)
        language = likeliest(ranked, [*known, *self._other_languages])
        if language not in self._other_languages:
            return language
        odds = ranked[language] - max(ranked.get(each, -float("inf")) for each in known)
        is_other = odds > _PLAINLY_OTHER or (odds > _PROBABLY_OTHER and self._has_strange_words(text))
        return language if is_other else known[0]

    def _has_strange_words(self, text: str) -> bool:
        words = _WORD.findall(text.lower())
        return 2 * sum(self._tokenizer.backend_tokenizer.token_to_id(word) is None for word in words) >= len(words)
