"""Fewer distinct phrases for the encoder, so that a million findings take seconds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from modeling_gbm_mtl.runtime.topics.wording import Wording

MOST_IN_CONTEXT = 25_000  # Findings. Past this number, they are abridged.
_MOST_PHRASES = 8000  # Of aspects, and again of opinions and of single words.
_MOST_WORDS = 12


def abridged(wordings: Sequence[Wording]) -> list[Wording]:
    """Without the context, and with each rare phrase cut to its longest common part."""
    aspects = _common_parts(each.aspect for each in wordings)
    opinions = _common_parts(each.opinion if each.aspect or each.opinion else each.context for each in wordings)
    shared = cache(Wording)  # One object for equal wordings.
    return [shared(aspect, opinion, "") for aspect, opinion in zip(aspects, opinions, strict=True)]


def _common_parts(phrases: Iterable[str]) -> list[str]:
    listed = list(phrases)
    counts = Counter(listed)
    words = Counter(word for phrase in counts for word in phrase.split())
    known = dict(words.most_common(_MOST_PHRASES // 2)) | dict(counts.most_common(_MOST_PHRASES))

    def common_part(phrase: str) -> str:
        split = phrase.split()[:_MOST_WORDS]
        for length in range(len(split), 0, -1):
            runs = (" ".join(split[start : start + length]) for start in range(len(split) - length + 1))
            if found := [run for run in runs if run in known]:
                return min(found, key=lambda run: words[run] or known[run])  # The rarest says the most.
        return ""

    shortened = {phrase: phrase if phrase in known else common_part(phrase) for phrase in counts}
    return [shortened[phrase] for phrase in listed]
