"""The built-in themes, as vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .encoder import PhraseEncoder
from .lists import GENERAL, read_topics
from .wording import plain


class Themes:
    """The specific themes' phrases in one matrix, and apart from them the general verdicts."""

    def __init__(self, encode: PhraseEncoder) -> None:
        listed = read_topics(Path(__file__).with_name("themes.yaml"))
        phrases = {name: [plain(phrase) for phrase in (name, *examples)] for name, examples in listed.items()}
        self.general = encode(phrases.pop(GENERAL))
        self.names = list(phrases)
        self.vectors = encode([phrase for each in phrases.values() for phrase in each])
        self.theme_of = np.repeat(np.arange(len(phrases)), [len(each) for each in phrases.values()])

    def affinity(self, vectors: np.ndarray) -> np.ndarray:
        """(vectors, themes): the mean of the similarity to a theme's nearest phrase and that to its centre."""
        members = [self.vectors[self.theme_of == theme] for theme in range(len(self.names))]
        nearest = np.stack([(vectors @ each.T).max(1) for each in members], axis=1)
        centres = np.stack([each.sum(0) / np.linalg.norm(each.sum(0)) for each in members])
        return (nearest + vectors @ centres.T) / 2

    def generality(
        self, vectors: np.ndarray, *, general: Sequence[np.ndarray] = (), specific: Sequence[np.ndarray] = ()
    ) -> np.ndarray:
        """From 0 for "soup" or "noisy" to 1 for "product" or "terrible". The keywords add phrases to either side."""
        to_general = (vectors @ np.vstack([self.general, *general]).T).max(1)
        to_specific = (vectors @ np.vstack([self.vectors, *specific]).T).max(1)
        is_named_general = (vectors @ np.vstack(general).T).max(1) > 0.99 if general else False
        return np.where(is_named_general, 1, ramp(to_general - to_specific, -0.02, 0.08))


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, and rising to 1 at `high`."""
    return np.clip((values - low) / (high - low), 0, 1)
