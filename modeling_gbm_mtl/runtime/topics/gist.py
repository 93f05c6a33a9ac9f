"""What is left of a statement's vector without what the others share, which is their trade."""

import numpy as np

# Of a sample's mean, by its length. A long mean is no longer a trade but a single problem, which has to stay.
_MEAN_LENGTHS, _SHARES_TAKEN = (0.65, 0.85), (1.0, 0.2)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


class Gist:
    """A sample of less than `few` says little of its trade, so less is taken away."""

    def __init__(self, sample: np.ndarray, *, few: int) -> None:
        total = sample.sum(0)
        share = float(np.interp(np.linalg.norm(total) / max(len(sample), 1), _MEAN_LENGTHS, _SHARES_TAKEN))
        self._common = share * total / (len(sample) + few)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return unit(vectors - self._common) * vectors.any(-1, keepdims=True)
