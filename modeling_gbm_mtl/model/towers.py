"""A tower of Transformer layers for each task: equations 3 and 4. States are (texts, pieces, width)."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .bridges import BRIDGES, GatedBridge, Scale
from .task import module_key


class TowerLayer(nn.Module):
    """A post-norm Transformer layer.

    Not `nn.TransformerEncoderLayer`, which takes another code path in evaluation than the one that is exported.
    """

    def __init__(self, *, width: int, heads: int, feedforward: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.attention_output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, feedforward)
        self.contract = nn.Linear(feedforward, width)
        self.output_norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        attended = self.attend(self.query_key_value(states), mask)
        states = self.attention_norm(states + self.dropout(self.attention_output(attended)))
        return self.output_norm(states + self.dropout(self.contract(functional.relu(self.expand(states)))))

    def attend(self, projected: Tensor, mask: Any) -> Tensor:
        return self_attention(projected, self.heads, mask[:, None, None, :])


def self_attention(projected: Tensor, heads: int, mask: Tensor | None = None) -> Tensor:
    """`projected` has each token's query, key and value side by side."""
    query, key, value = projected.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    return functional.scaled_dot_product_attention(query, key, value, attn_mask=mask).transpose(1, 2).flatten(2)


class LastPooling(nn.Module):
    def __init__(self, num_blocks: int) -> None:
        super().__init__()

    def forward(self, blocks: Sequence[Tensor]) -> Tensor:
        return blocks[-1]


class MeanPooling(LastPooling):
    def forward(self, blocks: Sequence[Tensor]) -> Tensor:
        return sum(blocks[1:], blocks[0]) / len(blocks)


class WeightedPooling(nn.Module):
    """Sum of alpha[i] * H[i], with free scalars that start as the mean's: equation 4."""

    def __init__(self, num_blocks: int) -> None:
        super().__init__()
        self.alphas = nn.ModuleList(Scale(1 / num_blocks) for _ in range(num_blocks))

    def forward(self, blocks: Sequence[Tensor]) -> Tensor:
        first, *others = (alpha(block) for alpha, block in zip(self.alphas, blocks, strict=True))
        return sum(others, first)


BLOCK_POOLINGS: dict[str, type[nn.Module]] = {"weighted": WeightedPooling, "mean": MeanPooling, "last": LastPooling}


class Tower(nn.Module):
    def __init__(
        self,
        *,
        layers: Sequence[TowerLayer],
        encoder_width: int,
        width: int,
        bridge: str,
        neighbours: Sequence[str],
        block_pooling: str,
    ) -> None:
        super().__init__()
        self.entry = nn.Identity() if width == encoder_width else nn.Linear(encoder_width, width)
        self.layers = nn.ModuleList(layers)
        # Without neighbours the bridge is the identity: equation 11 over an empty sum would erase the tower.
        bridge_class = BRIDGES[bridge] if neighbours else None
        self.neighbours = tuple(neighbours) if bridge_class else ()
        self.bridges = nn.ModuleList(
            [bridge_class(width=width, neighbours=neighbours) for _ in layers[1:]] if bridge_class else []
        )
        self.pooling = BLOCK_POOLINGS[block_pooling if len(layers) > 1 else "last"](len(layers))

    def pooling_weights(self) -> Tensor:
        """alpha of equation 4. Every pooling is linear, so it is what that makes of each block alone."""
        return self.pooling(list(torch.eye(len(self.layers), device=next(self.parameters()).device)))


class Towers(nn.ModuleDict):
    """The towers, by `module_key`. They advance together, since each block reads the neighbours' previous one."""

    def forward(
        self,
        encoded: Tensor,
        mask: Tensor,
        wanted: Collection[str],
        *,
        random_neighbours: bool = False,
        gates: dict[str, list[Any]] | None = None,
    ) -> dict[str, Tensor]:
        """The pooled states of the `wanted` towers. Other towers run only as far as these read them.

        `gates`, if given, gets the gate values of each tower's bridges.
        """
        towers: Mapping[str, Tower] = self._modules  # type: ignore[assignment]
        needed = [set(wanted)]
        for _ in range(len(next(iter(towers.values())).layers) - 1):
            needed.insert(0, needed[0].union(*(towers[key].neighbours for key in needed[0])))

        blocks: list[dict[str, Tensor]] = []
        for depth, keys in enumerate(needed):
            block = {}
            for key, tower in towers.items():  # Not in the set's order: dropout must draw alike in every process.
                if key not in keys:
                    continue
                states = blocks[-1][key] if blocks else tower.entry(encoded)
                if blocks and tower.neighbours:
                    bridge, read = tower.bridges[depth - 1], blocks[-1]
                    if random_neighbours:
                        read = {name: torch.randn_like(states) for name in tower.neighbours}
                    if gates is not None and isinstance(bridge, GatedBridge):
                        gates.setdefault(key, []).append(bridge.gates(states, read))
                    states = bridge(states, read, mask)
                block[key] = tower.layers[depth](states, mask)  # (3)
            blocks.append(block)
        return {key: towers[key].pooling([block[key] for block in blocks]) for key in wanted}  # (4)


def build_towers(config: Any, encoder_width: int, layer_class: type[TowerLayer] = TowerLayer) -> Towers:
    """A tower for each task of a model's config, and those that have outlived their tasks."""
    neighbours = {task["name"]: task["neighbours"] for task in config.tasks} | config.headless_towers
    towers = Towers()
    for name, reads in neighbours.items() if config.num_blocks else ():
        sizes = {"width": config.tower_width, "heads": config.tower_heads, "feedforward": config.tower_feedforward}
        towers[module_key(name)] = Tower(
            layers=[layer_class(**sizes, dropout=config.tower_dropout) for _ in range(config.num_blocks)],
            encoder_width=encoder_width,
            width=config.tower_width,
            bridge=config.bridge,
            neighbours=[module_key(other) for other in reads or ()],
            block_pooling=config.block_pooling,
        )
    return towers
