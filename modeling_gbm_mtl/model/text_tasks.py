"""The kinds that judge a whole text or a pair: `label`, `labels` and `value`. Long texts average over windows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .annotations import Example, Mark
from .deferred import torch
from .encoding import EncodedText
from .errors import UsageError, require_known
from .pairs import EMBEDDING_LOSSES, PAIR_READINGS, READ_APART, Sides
from .task import UNLABELLED, Decoding, Task, is_labelled, most_likely, sigmoid, softmax
from .task_config import Shape

if TYPE_CHECKING:
    from torch import Tensor, nn


def _mean_pooling(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def _first_pooling(states: Tensor, mask: Tensor) -> Tensor:
    return states[:, 0]


TEXT_POOLINGS = {"mean": _mean_pooling, "first": _first_pooling}


class TextTask(Task):
    settings: ClassVar[tuple[str, ...]] = ("pooling", "pair", "both_orders", "losses")
    own_loss: ClassVar[str] = "cross_entropy"

    @property
    def view(self) -> str:
        return "pair" if self.config.pair else "text"

    @property
    def predicted_views(self) -> tuple[str, ...]:
        return (self.view, "swapped_pair") if self.config.both_orders else (self.view,)

    @property
    def reads_apart(self) -> bool:
        return self.config.pair in READ_APART

    @property
    def gives_embeddings(self) -> bool:
        return self.config.pair == "cosine"

    def check_settings(self) -> None:
        require_known(self.config.pooling, TEXT_POOLINGS, f"The pooling of task '{self.name}'")
        if isinstance(self.config.pair, str):
            require_known(self.config.pair, PAIR_READINGS, f"How task '{self.name}' reads a `pair`")
        if self.config.both_orders and not self.config.pair:
            raise UsageError(
                f"Task '{self.name}' reads one text, so it has no use for `both_orders`. "
                "Give it a `pair`, or leave that out."
            )
        losses = [self.own_loss, *(EMBEDDING_LOSSES if self.gives_embeddings else ())]
        for name in self.config.losses:
            if name not in losses:
                hint = " It needs `pair: cosine`." if name in EMBEDDING_LOSSES else ""
                raise UsageError(
                    f"Task '{self.name}' cannot have the loss '{name}'.{hint} Choose from: {', '.join(losses)}."
                )

    def head(self, width: int) -> nn.Module:
        from .text_heads import CombinedHead, CosineHead, TextHead

        pooling = TEXT_POOLINGS[self.config.pooling]
        if self.gives_embeddings:
            return CosineHead(width, pooling=pooling)
        return (CombinedHead if self.reads_apart else TextHead)(width, len(self.classes), pooling=pooling)

    def summed_pair_loss(self, head: nn.Module, sides: Sides, targets: Tensor) -> Tensor:
        """The kind's own loss always fits the cosine's scale. Unless it is listed, it leaves the embeddings alone."""
        losses = self.config.losses or (self.own_loss,)
        own = self.summed_loss(head(*(side if self.own_loss in losses else side.detach() for side in sides)), targets)
        known = is_labelled(targets).reshape(len(targets), -1).any(1)
        entries = targets[0].numel()  # Of one pair: two for soft labels.
        others = [EMBEDDING_LOSSES[name] for name in dict.fromkeys(losses) if name != self.own_loss]
        return own + entries * sum(
            loss(sides[0][known], sides[1][known], self.alike(targets)[known]) for loss in others
        )

    def alike(self, targets: Tensor) -> Tensor:
        """Which pairs the losses on embeddings draw together."""
        return targets[:, 1] > 0.5 if targets.is_floating_point() else targets == 1

    @abstractmethod
    def target(self, marks: Sequence[Mark], unknown: Collection[str]) -> Tensor: ...

    @abstractmethod
    def expected(self, logits: np.ndarray) -> np.ndarray:
        """The probabilities, or the value."""

    @abstractmethod
    def predictions(self, logits: np.ndarray, threshold: float | None) -> list[Mark]: ...

    def targets(self, source: Example, encoded: EncodedText) -> list[Tensor]:
        target = self.target(source.marks[self.name], source.unknown.get(self.name, ()))
        return [target] * len(encoded.windows[self.view])

    def taught_targets(self, source: Example, encoded: EncodedText, teacher: Decoding) -> list[Tensor]:
        return [torch.tensor(self.expected(np.mean(teacher.logits, 0)))] * len(encoded.windows[self.view])

    def decode(self, decoding: Decoding) -> list[Mark]:
        if not decoding.logits:
            return []
        return self.predictions(np.mean(decoding.logits, 0), decoding.threshold)


class Label(TextTask):
    shape = Shape.LABEL
    settings = ("labels", "ignore", *TextTask.settings)

    def check_settings(self) -> None:
        if self.gives_embeddings and len(self.config.labels) != 2:
            raise UsageError(
                f"Task '{self.name}' reads a cosine, so it needs two `labels` in this order: "
                "that of unlike pairs, that of alike ones."
            )
        super().check_settings()

    def target(self, marks: Sequence[Mark], unknown: Collection[str]) -> Tensor:
        known = [self.config.labels.index(mark.label) for mark in marks if mark.label in self.config.labels]
        return torch.tensor(known[0] if known else UNLABELLED)

    def expected(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def predictions(self, logits: np.ndarray, threshold: float | None) -> list[Mark]:
        probabilities = self.expected(logits).tolist()
        best = most_likely(probabilities)
        return [Mark(self.config.labels[best], score=probabilities[best])]


class Labels(TextTask):
    shape = Shape.LABELS
    settings = ("labels", "ignore", "tune_threshold", *TextTask.settings)

    def check_settings(self) -> None:
        if self.gives_embeddings:
            raise UsageError(
                f"Task '{self.name}' has several labels, which one cosine cannot tell. "
                "Take `pair: combined` or `pair: joint`."
            )
        super().check_settings()

    def target(self, marks: Sequence[Mark], unknown: Collection[str]) -> Tensor:
        labels = {mark.label for mark in marks}
        return torch.tensor([torch.nan if label in unknown else float(label in labels) for label in self.config.labels])

    def unknown_to(self, own: Sequence[Mark], seen: Sequence[Mark]) -> frozenset[str]:
        return frozenset(mark.label for mark in seen if mark.label) - {mark.label for mark in own}

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = is_labelled(targets)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")
        return loss * len(self.classes)  # Each label counts as an entry; a text should weigh as it does in `label`.

    def expected(self, logits: np.ndarray) -> np.ndarray:
        return sigmoid(logits)

    def predictions(self, logits: np.ndarray, threshold: float | None) -> list[Mark]:
        scores = zip(self.config.labels, self.expected(logits).tolist(), strict=True)
        least = 0.5 if threshold is None else threshold
        found = [Mark(label, score=score) for label, score in scores if score >= least]
        return sorted(found, key=lambda prediction: -prediction.score)


class Value(TextTask):
    """A number. The head and the loss work in fifths of `value_range`, so stars and prices train alike."""

    shape = Shape.NUMBER
    settings = ("value_range", *TextTask.settings)
    own_loss = "mse"

    @property
    def classes(self) -> list[str]:
        return [self.name]

    @property
    def unit(self) -> float:
        low, high = self.config.value_range or (0, 5)
        return (high - low) / 5 or 1.0

    def fitted(self, seen: Sequence[Mark]) -> dict[str, Any]:
        values = [mark.value for mark in seen if mark.value is not None]
        return {"value_range": (min(values), max(values))} if values and not self.config.value_range else {}

    def head(self, width: int) -> nn.Module:
        from .text_heads import CombinedHead, CosineValueHead, TextHead

        pooling = TEXT_POOLINGS[self.config.pooling]
        if self.gives_embeddings:
            low, high = self.config.value_range or (0, 5)
            return CosineValueHead(width, pooling=pooling, low=low, high=high)
        centre = sum(self.config.value_range or ()) / 2
        linear = CombinedHead if self.reads_apart else TextHead
        return linear(width, 1, pooling=pooling, centre=centre, unit=self.unit)

    def alike(self, targets: Tensor) -> Tensor:
        return targets[:, 0] > sum(self.config.value_range or (0, 5)) / 2

    def target(self, marks: Sequence[Mark], unknown: Collection[str]) -> Tensor:
        return torch.tensor([marks[0].value if marks else torch.nan])

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = is_labelled(targets)
        return torch.nn.functional.mse_loss(logits[known] / self.unit, targets[known] / self.unit, reduction="sum")

    def expected(self, logits: np.ndarray) -> np.ndarray:
        return logits

    def predictions(self, logits: np.ndarray, threshold: float | None) -> list[Mark]:
        return [Mark(value=logits.item())]
