"""The languages of the training data, and what they make of a model's `language` and `known_languages`."""

from collections import Counter
from collections.abc import Sequence

from ..model.annotations import Example
from ..model.configuration_gbm_mtl import GbmMtlConfig
from ..model.errors import UsageError
from ..model.segmentation import shared_segmenter
from ..runtime.languages import base_language, evidence, languages_in, likeliest

ANY_LANGUAGE = "xx"
_TEXTS_READ = 500
_LEAST_SHARE = 0.05  # Fewer texts are strays, or mistakes of the identifier.
_MAIN_SHARE = 0.8
_MULTILINGUAL_VOCABULARY = 100_000  # One language takes 30,000 to 50,000 pieces.


def language_shares(examples: Sequence[Example]) -> dict[str, float]:
    """The commonest first. A text in doubt goes to the likeliest of the languages that other texts are plainly in."""
    texts = [example.text for example in examples[:: len(examples) // _TEXTS_READ + 1]]
    plain = [code for code, count in languages_in(texts).most_common() if count >= _LEAST_SHARE * len(texts)] or ["en"]
    counts = Counter(likeliest(evidence(text), plain) for text in texts)
    return {code: count / len(texts) for code, count in counts.most_common() if count >= _LEAST_SHARE * len(texts)}


def splitting_language(shares: dict[str, float], start: GbmMtlConfig | None) -> str:
    """Whose rules split the text. A checkpoint keeps its own, unless most of the data is in another language."""
    main, share = next(iter(shares.items()), ("en", 1.0))
    if start:
        return start.language if base_language(start.language) == main else ANY_LANGUAGE
    try:
        return shared_segmenter(main, False).language if share >= _MAIN_SHARE else ANY_LANGUAGE
    except UsageError:  # spaCy lacks the language, or a package that it needs for it.
        return ANY_LANGUAGE


def known_languages(config: GbmMtlConfig, of_data: Sequence[str], start: GbmMtlConfig | None) -> list[str]:
    """None, which stands for any, where the encoder carries what it learns over to other languages."""
    inherited = start.known_languages if start else []
    if not inherited and getattr(config.encoder_config, "vocab_size", 0) >= _MULTILINGUAL_VOCABULARY:
        return []
    if start and not inherited and start.language == ANY_LANGUAGE:  # It does not say which ones it has learnt.
        return []
    split_as = [base_language(each.language) for each in (start, config) if each]
    return [code for code in dict.fromkeys([*inherited, *split_as, *of_data]) if code != ANY_LANGUAGE]
