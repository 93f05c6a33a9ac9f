"""What sort of phrase a vector stands for: a bare verdict, a piece of a story, or a point."""

from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from .encoder import PhraseEncoder

SORTS = ("verdict", "story", "complaint", "praise", "request")
VERDICT, STORY = 0, 1
_SHARPNESS, _RIDGE = 3.0, 0.3
LEAST_VERDICT = 0.43
_CHUNK = 8192


class Sorter:
    """Kernel ridge regression on the examples in sorts.yaml. The multilingual encoder carries it to other languages."""

    def __init__(self, encode: PhraseEncoder) -> None:
        listed = YAML(typ="base").load(Path(__file__).with_name("sorts.yaml").read_bytes())
        examples = [listed[sort] for sort in SORTS]
        self._examples = encode([phrase for phrases in examples for phrase in phrases])
        targets = np.repeat(np.eye(len(SORTS)), list(map(len, examples)), axis=0)
        kernel = self._kernel(self._examples) + _RIDGE * np.eye(len(targets))
        self._weights = np.linalg.solve(kernel, targets).astype(np.float32)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """(vectors, sorts), from about 0 to 1. A zero vector, which has no words, is a verdict."""
        scores = np.zeros((len(vectors), len(SORTS)), dtype=np.float32)
        for start in range(0, len(vectors), _CHUNK):
            chunk = vectors[start : start + _CHUNK].astype(np.float32)
            scores[start : start + _CHUNK] = self._kernel(chunk) @ self._weights
        scores[~vectors.any(1), VERDICT] = 1
        return scores

    def _kernel(self, vectors: np.ndarray) -> np.ndarray:
        return np.exp(_SHARPNESS * (vectors @ self._examples.T - 1))
