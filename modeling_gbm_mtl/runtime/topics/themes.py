"""The built-in themes, and what tells a general phrase from a specific one."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from .anchors import Anchors, stems
from .encoder import PhraseEncoder
from .lists import GENERAL, read_topics
from .wording import Wording, plain

# These say nothing until one knows of what: "the selection" may be of wines or of newspapers.
VAGUE_WORDS = frozenset(
    stems("selection choice variety varieties range option offering offer quality area section standard level supply")
    + stems("item assortment type amount number system function part side aspect provision of the and")
)


class Themes:
    def __init__(self, encode: PhraseEncoder) -> None:
        listed = read_topics(Path(__file__).with_name("themes.yaml"))
        phrases = {name: [plain(phrase) for phrase in (name, *examples)] for name, examples in listed.items()}
        self.general = Anchors(phrases.pop(GENERAL), encode)
        self.specific = Anchors([phrase for each in phrases.values() for phrase in each], encode)
        self.names = list(phrases)
        self.theme_of = np.repeat(np.arange(len(phrases)), [len(each) for each in phrases.values()])

    def affinity(self, vectors: np.ndarray) -> np.ndarray:
        """(vectors, themes): the mean of the similarity to a theme's nearest phrase and that to its centre."""
        members = [self.specific.vectors[self.theme_of == theme] for theme in range(len(self.names))]
        nearest = np.stack([(vectors @ each.T).max(1) for each in members], axis=1)
        centres = np.stack([each.sum(0) / np.linalg.norm(each.sum(0)) for each in members])
        return (nearest + vectors @ centres.T) / 2

    def generality(
        self, phrases: Sequence[str], vectors: np.ndarray, general: Anchors, specific: Anchors
    ) -> np.ndarray:
        """From 0 for "soup" or "noisy" to 1 for "product" or "terrible". A user's phrases add to either side."""
        to_general = (vectors @ np.vstack([self.general.vectors, general.vectors]).T).max(1)
        to_specific = np.hstack([each.similarity(phrases, vectors) for each in (self.specific, specific)]).max(1)
        generality = ramp(to_general - to_specific, -0.02, 0.08)
        for row, phrase in enumerate(phrases):
            head = phrase.rpartition(" ")[2]  # "Business lounge" is as general as "lounge".
            is_bare = not any(True for each in (self.specific, specific) for _ in each.within(phrase))
            if phrase in general or (is_bare and (head in general or head in self.general)):
                generality[row] = 1
        return generality


def sharpened(wording: Wording, vague: Collection[str]) -> Wording:
    """With "food" for the aspect "food selection", and the context for "selection"."""
    words = wording.aspect.split()
    kept = [word for word in words if not all(stem in vague for stem in stems(word))]
    return wording if len(kept) == len(words) else wording._replace(aspect=" ".join(kept) or wording.context)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, and rising to 1 at `high`."""
    return np.clip((values - low) / (high - low), 0, 1)
