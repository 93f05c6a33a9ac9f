"""A checkpoint on a BERT or RoBERTa encoder, run on a CPU without padding and without importing transformers.

A batch's tokens lie end to end in one (tokens, width) matrix. Only attention and the heads need to know where a window
ends, and they take the windows of each length together.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from ..model.kinds import build_tasks
from ..model.saved_config import SavedConfig
from ..model.towers import TowerLayer, build_towers, module_key, self_attention
from .int8 import SAMPLE_TEXTS, Edges, Int8Linear
from .kernels import PreparedLinear, prepare_linear_layers

WEIGHTS_FILE = "model.safetensors"
# The matrix is filled up to a multiple of this, since oneDNN compiles kernels for each height.
_ROWS_AT_ONCE, _INT8_ROWS_AT_ONCE = 64, 16

Groups = Sequence[tuple[int, int]]  # How many windows, of what length, follow one another.


def can_be_packed(config: SavedConfig) -> bool:
    encoder = config.encoder_config
    return (
        encoder["model_type"] in ("bert", "roberta", "xlm-roberta")
        and encoder.get("hidden_act") == "gelu"
        and not encoder.get("is_decoder")
        and config.bridge != "attention"
        and not config.random_neighbours
        and not any(task.reads_apart for task in build_tasks(config.task_configs).values())
        and config.file(WEIGHTS_FILE) is not None
    )


def _by_length(states: Tensor, groups: Groups) -> Iterator[Tensor]:
    """(windows, length, width) for each group."""
    start = 0
    for count, length in groups:
        yield states[start : start + count * length].view(count, length, -1)
        start += count * length


def _attention(projected: Tensor, heads: int, groups: Groups) -> Tensor:
    attended = [self_attention(group, heads).flatten(0, 1) for group in _by_length(projected, groups)]
    filling = attended[0].new_zeros(len(projected) - sum(map(len, attended)), attended[0].shape[1])
    return torch.cat([*attended, filling])


class _PackedTowerLayer(TowerLayer):
    def attend(self, projected: Tensor, mask: Any) -> Tensor:
        return _attention(projected, self.heads, groups=mask)


def _under(prefix: str, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {key.removeprefix(prefix): weight for key, weight in weights.items() if key.startswith(prefix)}


def _norm(weights: Mapping[str, Tensor], config: Mapping[str, Any]) -> nn.LayerNorm:
    norm = nn.LayerNorm(config["hidden_size"], eps=config["layer_norm_eps"])
    norm.load_state_dict(weights)
    return norm


class _EncoderLayer(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], config: Mapping[str, Any], dtype: torch.dtype) -> None:
        super().__init__()

        def linear(*names: str, gelu: bool = False, overwrites: bool = False) -> nn.Module:
            weight, bias = (torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
            if dtype == torch.int8:
                return Int8Linear(weight.float(), bias.float(), gelu, overwrites)
            return PreparedLinear(weight.to(dtype), bias.to(dtype), gelu)

        self.heads = config["num_attention_heads"]
        self.query_key_value = linear("attention.self.query", "attention.self.key", "attention.self.value")
        self.attention_output = linear("attention.output.dense", overwrites=True)
        self.attention_norm = _norm(_under("attention.output.LayerNorm.", weights), config)
        self.expand = linear("intermediate.dense", gelu=True)
        self.contract = linear("output.dense", overwrites=True)
        self.output_norm = _norm(_under("output.LayerNorm.", weights), config)

    def forward(self, states: Tensor, groups: Groups, edges: Edges) -> Tensor:
        attended = _attention(self.query_key_value(states, edges), self.heads, groups)
        states = self.attention_norm(self.attention_output(attended, edges).add_(states))
        return self.output_norm(self.contract(self.expand(states, edges), edges).add_(states))


class PackedEncoder(nn.Module):
    """With int8 as `dtype`, only its matrix products are in that, and the states are float32."""

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        config: Mapping[str, Any],
        tokenizer: Tokenizer,
        dtype: torch.dtype,
        rows: int = _ROWS_AT_ONCE,
    ) -> None:
        super().__init__()
        self.dtype, self.rows = (torch.float32, 1) if dtype == torch.int8 else (dtype, rows)
        self.words, self.positions, self.types = (
            weights[f"embeddings.{table}_embeddings.weight"] for table in ("word", "position", "token_type")
        )
        self.first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self.embedding_norm = _norm(_under("embeddings.LayerNorm.", weights), config)
        self.layers = nn.ModuleList(
            _EncoderLayer(_under(f"encoder.layer.{index}.", weights), config, dtype)
            for index in range(config["num_hidden_layers"])
        )
        if dtype == torch.int8:
            longest = len(self.positions) - self.first_position
            samples = [_unpadded(tokenizer.encode(text)) for text in SAMPLE_TEXTS]
            with torch.inference_mode():
                self(padded([[*ids[:-1][: longest - 1], ids[-1]] for ids in samples]))
            self.rows = _INT8_ROWS_AT_ONCE

    def forward(self, batch: dict[str, np.ndarray]) -> tuple[Tensor, Groups]:
        """The (tokens, width) states, with filling at their end."""
        is_token = batch["attention_mask"].astype(bool)
        lengths = torch.from_numpy(is_token.sum(1))
        groups = [(len(list(alike)), length) for length, alike in groupby(lengths.tolist())]
        ends = lengths.cumsum(0)
        edges = Edges(torch.cat([ends - lengths, ends - 1]), torch.arange(2).repeat_interleave(len(lengths)))
        states = self._embedded(batch, is_token)
        for layer in self.layers:
            states = layer(states, groups, edges)
        return states, groups

    def _embedded(self, batch: dict[str, np.ndarray], is_token: np.ndarray) -> Tensor:
        ids, positions = batch["input_ids"][is_token], is_token.nonzero()[1] + self.first_position
        types = batch["token_type_ids"][is_token] * (len(self.types) > 1)
        states = sum(
            functional.embedding(torch.from_numpy(indices), table).float()
            for table, indices in ((self.words, ids), (self.types, types), (self.positions, positions))
        )
        return functional.pad(self.embedding_norm(states).to(self.dtype), (0, 0, 0, -len(ids) % self.rows))


def _unpadded(encoding: Encoding) -> list[int]:
    return encoding.ids[: sum(encoding.attention_mask)]


def padded(windows: Sequence[Sequence[int]]) -> dict[str, np.ndarray]:
    """A batch from the ids of each window's tokens."""
    lengths = np.array(list(map(len, windows)))
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, dtype=np.int64)
    ids[mask] = np.concatenate(windows)
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": np.zeros_like(ids)}


class PackedModel(nn.Module):
    """A `RunBatch`. The encoder works in `dtype`, the towers in that of its states, and the heads in float32."""

    def __init__(self, config: SavedConfig, tokenizer: Tokenizer, dtype: torch.dtype) -> None:
        super().__init__()
        weights, encoder = load_file(config.folder / WEIGHTS_FILE), config.encoder_config
        self.encoder = PackedEncoder(_under("encoder.", weights), encoder, tokenizer, dtype)
        self.towers = build_towers(config, encoder["hidden_size"], _PackedTowerLayer)
        self.towers.load_state_dict(_under("towers.", weights))
        prepare_linear_layers(self.towers.to(self.encoder.dtype))
        width = config.tower_width if config.num_blocks else encoder["hidden_size"]
        tasks = build_tasks(config.task_configs)
        self.heads = nn.ModuleDict({module_key(name): task.head(width) for name, task in tasks.items()})
        self.heads.load_state_dict(_under("heads.", weights))
        self.eval()

    @torch.inference_mode()
    def forward(self, batch: dict[str, np.ndarray], tasks: Sequence[str]) -> dict[str, list[np.ndarray]]:
        states, groups = self.encoder(batch)
        keys = [module_key(task) for task in tasks]
        pooled = self.towers(states, groups, keys) if self.towers else dict.fromkeys(keys, states)
        logits: dict[str, list[np.ndarray]] = defaultdict(list)
        for task, key in zip(tasks, keys, strict=True):
            for group in _by_length(pooled[key].float(), groups):
                logits[task].extend(self.heads[key](group, torch.ones(group.shape[:2], dtype=torch.bool)).numpy())
        return logits
