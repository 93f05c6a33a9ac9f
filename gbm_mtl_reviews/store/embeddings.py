"""Embeddings that were made along with a folder's results, so that its report need not make them.

A file is a NumPy table of keys and vectors. A key is a hash of the encoder and the phrase, so a vector is only ever
taken for the very phrase that it was made of. The files can be deleted, and what they lack is embedded when needed.
"""

import hashlib
import io
import logging
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from modeling_gbm_mtl.runtime.topics.encoder import PhraseEncoder

logger = logging.getLogger(__name__)

EMBEDDINGS = "_embeddings"  # Readers of Parquet folders skip names that start with an underscore.


def embeddings_file(encode: PhraseEncoder, phrases: Iterable[str]) -> bytes:
    distinct = sorted({*phrases} - {""})
    table = np.zeros(len(distinct), dtype=[("key", "<u8"), ("vector", "<f2", encode.width)])
    table["key"], table["vector"] = _keys(encode, distinct), encode(distinct)
    np.save(written := io.BytesIO(), table)
    return written.getvalue()


class SavedEmbeddings:
    """Those in a folder of results, which may have none. Only their keys are held in memory."""

    def __init__(self, results: Path | None = None) -> None:
        keys: dict[Path, np.ndarray] = {}
        for file in sorted(results.glob(f"**/{EMBEDDINGS}/*.npy")) if results else ():
            try:
                keys[file] = np.array(np.lib.format.open_memmap(file, "r")["key"])
            except (ValueError, IndexError):
                logger.info("%s is damaged, so its statements are embedded again.", file.name)
        self._files, self._starts = list(keys), np.cumsum([0, *map(len, keys.values())])
        self._keys, self._rows = np.unique(np.concatenate([np.zeros(0, "<u8"), *keys.values()]), return_index=True)

    def completed(self, encode: PhraseEncoder, phrases: Sequence[str]) -> np.ndarray:
        """(phrases, width). New vectors are rounded as the saved ones were, so one kind of CPU gives one result."""
        vectors, is_saved = np.zeros((len(phrases), encode.width), dtype=np.float16), np.zeros(len(phrases), dtype=bool)
        if len(self._keys):
            keys = _keys(encode, phrases)
            places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
            is_saved, rows = self._keys[places] == keys, self._rows[places]
            file_of = np.searchsorted(self._starts, rows, side="right") - 1
            for file in np.unique(file_of[is_saved]):
                own, table = is_saved & (file_of == file), np.lib.format.open_memmap(self._files[file], "r")
                vectors[own] = table["vector"][rows[own] - self._starts[file]]
        vectors[~is_saved] = encode([*compress(phrases, ~is_saved)])
        return vectors.astype(np.float32)


def _keys(encode: PhraseEncoder, phrases: Sequence[str]) -> np.ndarray:
    named = (f"{encode.digest} {phrase}".encode(errors="replace") for phrase in phrases)
    return np.frombuffer(b"".join(hashlib.blake2b(each, digest_size=8).digest() for each in named), dtype="<u8")
