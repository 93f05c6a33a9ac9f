"""The rows of each study: a recipe, changed in one respect at a time. The first row is the baseline."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..corpora.schema import Recipe
from ..model.bridges import BRIDGES


@dataclass(frozen=True)
class Variant:
    name: str
    title: str
    settings: dict[str, Any] = field(default_factory=dict)
    only_main_task: bool = False
    only_main_task_reads: bool = False


@dataclass(frozen=True)
class Design:
    rows: Callable[[Recipe], list[Variant]]
    varies: tuple[str, ...]  # The settings that a flag cannot fix.
    defaults: dict[str, Any] = field(default_factory=dict)  # These beat the recipe, and a flag beats them.
    needs_two_blocks: bool = True
    probes: bool = False


def _bridge(recipe: Recipe) -> str:
    return recipe.bridge if recipe.bridge not in (None, "none") else "gbm"


def _ablation(recipe: Recipe) -> list[Variant]:
    hard, bridge = {"bridge": "none", "block_pooling": "last"}, _bridge(recipe)
    return [
        Variant("hard_sharing", "hard sharing, last layer only", hard),
        Variant("bridge", f"+ {bridge} bridge", hard | {"bridge": bridge}),
        Variant("weighted", "+ weighted-sum pooling", hard | {"block_pooling": "weighted"}),
        Variant("mean", "+ mean pooling", hard | {"block_pooling": "mean"}),
        Variant("full", f"+ {bridge} bridge + weighted-sum pooling", {"bridge": bridge, "block_pooling": "weighted"}),
        Variant("alone", "the main task alone", hard, only_main_task=True),
    ]


def _bridges(recipe: Recipe) -> list[Variant]:
    return [Variant(name, name, {"bridge": name}) for name in dict.fromkeys(["none", *BRIDGES])]


def _blocks(recipe: Recipe) -> list[Variant]:
    return [Variant(str(count), f"{count} block{'s' * (count > 1)}", {"num_blocks": count}) for count in range(1, 5)]


def _probe(recipe: Recipe) -> list[Variant]:
    bridge = {"bridge": _bridge(recipe)}
    return [
        Variant("real", "real neighbours", bridge, only_main_task_reads=True),
        Variant("random", "random states", bridge | {"random_neighbours": True}, only_main_task_reads=True),
    ]


DESIGNS = {
    "ablation": Design(_ablation, varies=("block_pooling",)),
    "bridges": Design(_bridges, varies=("bridge",), defaults={"block_pooling": "last"}),
    "blocks": Design(_blocks, varies=("num_blocks",), needs_two_blocks=False),
    "probe": Design(_probe, varies=(), defaults={"block_pooling": "last"}, probes=True),
}
