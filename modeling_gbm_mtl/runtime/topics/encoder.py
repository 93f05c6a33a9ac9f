"""Phrases as unit vectors, from a sentence-transformers model."""

import os
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from modeling_gbm_mtl.model.deferred import torch
from modeling_gbm_mtl.model.errors import UsageError

from ..hardware import cpu_has_bf16

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER_VARIABLE = "GBM_MTL_TOPIC_ENCODER"
_MOST_TOKENS = 48
_BATCH_SIZE = 128


class EncoderUnavailable(UsageError):
    pass


class PhraseEncoder:
    def __init__(self) -> None:
        from transformers import AutoModel, AutoTokenizer  # Its import takes seconds.

        name = os.environ.get(ENCODER_VARIABLE) or DEFAULT_ENCODER
        try:
            self._model = AutoModel.from_pretrained(name, dtype=torch.bfloat16 if cpu_has_bf16() else torch.float32)
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._model.requires_grad_(False)
        except (OSError, ValueError) as error:
            raise EncoderUnavailable(
                f"Topics need the sentence encoder '{name}', which is not on this machine and could not be downloaded. "
                f"Run once with a network connection, or set {ENCODER_VARIABLE} to a folder that holds it."
            ) from error

    def __call__(self, phrases: Sequence[str]) -> np.ndarray:
        """(phrases, width). An empty phrase is all zeros, and so similar to nothing."""
        distinct = list(dict.fromkeys(filter(None, phrases)))
        vectors = np.zeros((len(distinct) + 1, self._model.config.hidden_size), dtype=np.float32)
        readable = [phrase.encode(errors="replace").decode() for phrase in distinct]
        tokens = self._tokenizer(readable, truncation=True, max_length=_MOST_TOKENS)["input_ids"] if distinct else []
        by_length = sorted(range(len(distinct)), key=lambda index: len(tokens[index]))
        for _, same_length in groupby(by_length, key=lambda index: len(tokens[index])):  # So nothing is padded.
            for batch in torch.tensor(list(same_length)).split(_BATCH_SIZE):
                states = self._model(torch.tensor([tokens[index] for index in batch.tolist()])).last_hidden_state
                vectors[batch.numpy()] = torch.nn.functional.normalize(states.float().mean(1)).numpy()
        row = {phrase: index for index, phrase in enumerate(distinct)}
        return vectors[[row.get(phrase, -1) for phrase in phrases]]
