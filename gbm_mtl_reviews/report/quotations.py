"""The words that reviews use of a topic, and a sentence that stands for them."""

from collections import Counter
from typing import Any

import numpy as np

from .findings import COMPLAINT, PRAISE
from .mentions import Section
from .reviews import Reviews

_MOST_PHRASES = 8
# Faint praise often opens a complaint, but on its own it does not read as one.
_FAINT_PRAISE = ("ok", "okay", "fine", "good", "nice", "decent", "adequate", "acceptable", "reasonable")


def fitting_words(section: Section) -> np.ndarray:
    """For each finding, whether its words mostly have its polarity. "Great" in an ironic complaint does not."""
    words, labels = section.mentions["word"], section.mentions["label"]
    uses = np.bincount(words * 3 + labels, minlength=3 * len(section.phrases)).reshape(-1, 3)
    is_faint = np.array([phrase in _FAINT_PRAISE for phrase in section.phrases])[words] & (labels == COMPLAINT)
    return (words > 0) & (uses[words, labels] >= uses[words, PRAISE - labels]) & ~is_faint


class Quoter:
    def __init__(self, reviews: Reviews, section: Section) -> None:
        self._reviews, self._section = reviews, section
        self._fitting = fitting_words(section)
        mentions = section.mentions
        self._cell = section.bar_of * 3 + mentions["label"]
        self._merit = (1 if section.clarity is None else section.clarity) * (0.5 + self._fitting)
        # A sentence that also says something else makes a poor quotation.
        is_mixed = (np.diff(mentions["review"]) == 0) & (np.diff(mentions["first"]) == 0) & (np.diff(self._cell) != 0)
        self._merit[1:][is_mixed] *= 0.6
        self._merit[:-1][is_mixed] *= 0.6

    def commonest(self, bar: int, polarity: int, field: str) -> list[dict[str, Any]]:
        is_chosen = (self._cell == bar * 3 + polarity) & (self._fitting if field == "word" else True)
        mentions, phrases = self._section.mentions[is_chosen], self._section.phrases
        pairs = zip(mentions[field].tolist(), mentions["review"].tolist(), strict=True)
        counts = Counter(text for text, _ in {(phrases[phrase].lower(), review) for phrase, review in pairs if phrase})
        ranked = sorted(counts, key=lambda text: (-counts[text], text))
        return [{"text": text, "reviews": counts[text]} for text in ranked[:_MOST_PHRASES]]

    def quotation(self, bar: int, polarity: int, among: np.ndarray | None = None) -> dict[str, Any] | None:
        """A clear sentence in typical words, from the reviews that `among` marks."""
        chosen = np.flatnonzero(self._cell == bar * 3 + polarity)
        if among is not None:
            chosen = chosen[among[self._section.mentions["review"][chosen]]]
        if not len(chosen):
            return None
        mentions, merit = self._section.mentions[chosen], self._merit[chosen]
        for field in ("term", "word"):
            merit = merit * np.bincount(mentions[field])[mentions[field]] ** 0.1
        best = mentions[merit.argmax()]
        text, row = self._reviews.texts[best["review"]], self._reviews.rows[best["review"]]
        return {"text": text[best["first"] : best["last"]].strip(), "row": row}
