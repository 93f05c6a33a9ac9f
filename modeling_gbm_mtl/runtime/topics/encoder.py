"""Phrases as unit vectors, from a sentence encoder that is pinned to a commit, with our tuning laid over it."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from modeling_gbm_mtl.model.errors import UsageError

from ..cache import filling_cache
from ..workers import in_one_thread, shared_out

PUBLISHED = {
    "english": ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "multilingual": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
}
ENCODER_VARIABLE = "GBM_MTL_TOPIC_ENCODER"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_CHANGES = Path(__file__).parents[1] / "included" / "phrases"
_MOST_TOKENS = 64
_MOST_CHARACTERS = 600
# In floats every batch is filled to this, since another height would round a phrase's vector otherwise.
_BATCH_TOKENS = 256
_INT8_BATCH_TOKENS = 1024
_CHUNK = 8192
_FOREIGN_SHARE = 0.03


class _Network(NamedTuple):
    tokenizer: Tokenizer
    mean_states: Callable[[list[list[int]]], np.ndarray]  # From each phrase's tokens to (phrases, width).
    width: int
    digest: str  # The same on every machine, and different for other weights.
    batch_tokens: int = _BATCH_TOKENS


class PhraseEncoder:
    """The small English encoder, or the multilingual one. One that the environment names stands for both."""

    @filling_cache()
    def __init__(self, *, multilingual: bool = False) -> None:
        self.is_multilingual = multilingual
        own, included = os.environ.get(ENCODER_VARIABLE, ""), "multilingual" if multilingual else "english"
        self.name, commit = (own, None) if own else PUBLISHED[included]
        try:
            network = _open(own, None if own else included)
        except (OSError, ValueError) as error:
            fetch = (
                f"run\n  hf download {self.name} {' '.join(_FILES)} --revision {commit}\nelsewhere and copy its cache"
            )
            raise UsageError(
                f"Problems and topics need the sentence encoder '{self.name}', which is not on this machine and could "
                f"not be downloaded. Run once with a network connection, or {'name another' if own else fetch}. "
                f"{ENCODER_VARIABLE} may name a folder that holds an encoder."
            ) from error
        self._tokenizer, self._mean_states, self.width, self.digest, self._batch_tokens = network

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """(phrases, width). An empty phrase is all zeros, and so similar to nothing."""
        vectors = np.zeros((len(phrases), self.width), dtype=np.float32)
        for start in range(0, len(phrases), _CHUNK):
            batches = list(self._batches(phrases[start : start + _CHUNK]))
            all_means = shared_out(self._mean_states, (tokens for _, tokens in batches))
            for (rows, _), means in zip(batches, all_means, strict=True):
                vectors[start + np.array(rows)] = means / np.linalg.norm(means, axis=1, keepdims=True)
        return vectors

    def _batches(self, phrases: Sequence[str]) -> Iterator[tuple[list[int], list[list[int]]]]:
        readable = [phrase[:_MOST_CHARACTERS].encode(errors="replace").decode() for phrase in phrases]
        tokens = [each.ids for each in self._tokenizer.encode_batch_fast(readable)]
        batches: list[list[int]] = []
        room = 0
        for row in sorted((row for row, phrase in enumerate(phrases) if phrase), key=lambda row: len(tokens[row])):
            if len(tokens[row]) > room:
                batches.append([])
                room = self._batch_tokens
            batches[-1].append(row)
            room -= len(tokens[row])
        return ((rows, [tokens[row] for row in rows]) for rows in batches)


def needs_multilingual(languages: Counter[str]) -> bool:
    """A few stray texts are not worth the larger encoder, which is slower and knows English less well."""
    return languages.total() - languages["en"] > _FOREIGN_SHARE * languages.total()


@lru_cache(maxsize=2)
def _open(own: str, included: str | None) -> _Network:
    network = _included(included) if included else _users_own(own)
    network.tokenizer.no_padding()
    network.tokenizer.enable_truncation(_MOST_TOKENS)
    return network


def _included(which: str) -> _Network:
    # These imports take seconds, and a run without topics needs none of them.
    import torch
    from safetensors.torch import load_file

    from ..hardware import cpu_has_bf16
    from ..included.differences import restored
    from ..kernels import has_onednn
    from ..packed import PackedEncoder, padded

    name, commit = PUBLISHED[which]
    config_file, tokenizer_file, weights_file = (hf_hub_download(name, file, revision=commit) for file in _FILES)
    config = json.loads(Path(config_file).read_bytes())
    dtype = torch.bfloat16 if cpu_has_bf16() else torch.int8 if has_onednn(torch.int8) else torch.float32
    changes_file = _CHANGES / f"{which}.safetensors"
    published, changes = load_file(weights_file), load_file(changes_file)
    weights = {key: restored(key, weight.shape, changes, published) for key, weight in published.items()}
    tokenizer = Tokenizer.from_file(tokenizer_file)
    encoder = in_one_thread(lambda: PackedEncoder(weights, config, tokenizer, dtype, rows=_BATCH_TOKENS))

    @torch.inference_mode()
    def mean_states(tokens: list[list[int]]) -> np.ndarray:
        states, _ = encoder(padded(tokens))
        lengths = np.array(list(map(len, tokens)))
        return np.add.reduceat(states[: lengths.sum()].float().numpy(), lengths.cumsum() - lengths) / lengths[:, None]

    batch_tokens = _INT8_BATCH_TOKENS if dtype == torch.int8 else _BATCH_TOKENS
    return _Network(tokenizer, mean_states, config["hidden_size"], _digest([changes_file.read_bytes()]), batch_tokens)


def _users_own(name: str) -> _Network:
    """It may be of any family."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    from ..packed import padded

    model = AutoModel.from_pretrained(name, dtype=torch.float32)

    @torch.inference_mode()
    def mean_states(tokens: list[list[int]]) -> np.ndarray:
        ids, mask = (torch.from_numpy(padded(tokens)[name]) for name in ("input_ids", "attention_mask"))
        states = model(input_ids=ids, attention_mask=mask).last_hidden_state
        return ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).numpy()

    digest = _digest(weight.detach().numpy().tobytes() for weight in model.parameters())
    return _Network(
        AutoTokenizer.from_pretrained(name).backend_tokenizer, mean_states, model.config.hidden_size, digest
    )


def _digest(weights: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for each in weights:
        digest.update(each)
    return digest.hexdigest()
