"""What is left of a statement's vector without what does not tell one problem from another."""

import numpy as np

from .encoder import PhraseEncoder

_THINGS = ("room", "design", "course")
_JUDGEMENTS = (
    *("bad", "terrible", "awful", "poor", "horrible", "not good", "not that great", "the worst", "very disappointing"),
    *("just okay", "average", "rubbish", "a joke", "not up to the mark", "useless", "pathetic", "appalling"),
    *("a disgrace", "good", "great", "excellent", "amazing", "really nice", "the best"),
)
_TONES = 16
# Of a sample's mean, by its length. A long mean is no longer a trade but a single problem, which has to stay.
_MEAN_LENGTHS, _SHARES_TAKEN = (0.6, 0.8), (0.85, 0.2)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def tones_of(encode: PhraseEncoder) -> np.ndarray:
    """The directions in which "poor service", "awful service" and "the service was a joke" differ."""
    frames = ("the {thing} was {judgement}", "{judgement} {thing}")
    judged = [
        encode([frame.format(thing=thing, judgement=each) for frame in frames for each in _JUDGEMENTS])
        for thing in _THINGS
    ]
    differences = np.mean([each - each.mean(0) for each in judged], axis=0)
    return np.linalg.svd(differences, full_matrices=False).Vh[: min(_TONES, encode.width // 8)]


class Gist:
    """Takes away the tone, and what all of `sample` share, which is their trade. Less than `few` say little of that."""

    def __init__(self, sample: np.ndarray, tones: np.ndarray, *, few: int) -> None:
        total = sample.sum(0)
        share = float(np.interp(np.linalg.norm(total) / max(len(sample), 1), _MEAN_LENGTHS, _SHARES_TAKEN))
        self._common, self._tones = share * total / (len(sample) + few), tones

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self._common
        return unit(centred - centred @ self._tones.T @ self._tones) * vectors.any(-1, keepdims=True)
