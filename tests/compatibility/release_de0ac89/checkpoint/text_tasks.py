"""The kinds that judge a whole text or a pair: `label`, `labels` and `value`. Long texts average over windows."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from .annotations import Prediction, Text
from .encoding import EncodedText
from .pairs import EMBEDDING_LOSSES, READ_APART, Sides
from .task import UNLABELLED, Decoding, Result, Task, is_labelled, labelled, most_likely
from .text_heads import CombinedHead, CosineHead, CosineValueHead, TextHead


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

    def fault(self) -> str | None:
        if self.config.both_orders and not self.config.pair:
            return "reads one text, so it has no use for `both_orders`. Give it a `pair`, or leave that out."
        losses = [self.own_loss, *(EMBEDDING_LOSSES if self.config.pair == "cosine" else ())]
        for name in self.config.losses:
            if name not in losses:
                hint = " It needs `pair: cosine`." if name in EMBEDDING_LOSSES else ""
                return f"cannot have the loss '{name}'.{hint} Choose from: {', '.join(losses)}."
        return None

    def head(self, width: int) -> nn.Module:
        if self.config.pair == "cosine":
            return CosineHead(width, pooling=self.config.pooling)
        return (CombinedHead if self.reads_apart else TextHead)(width, len(self.classes), pooling=self.config.pooling)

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
    def target(self, labels: Sequence[str]) -> Tensor: ...

    @abstractmethod
    def expected(self, logits: Tensor) -> Tensor:
        """The probabilities, or the value."""

    @abstractmethod
    def predictions(self, logits: Tensor, threshold: float | None) -> list[Prediction]: ...

    def targets(self, source: Text, encoded: EncodedText) -> list[Tensor]:
        target = self.target([mark.label for mark in source.marks[self.name] if mark.label is not None])
        return [target] * len(encoded.windows[self.view])

    def taught_targets(self, source: Text, encoded: EncodedText, teacher: Decoding) -> list[Tensor]:
        return [self.expected(torch.stack(list(teacher.logits)).mean(0))] * len(encoded.windows[self.view])

    def decode(self, decoding: Decoding) -> list[Prediction]:
        if not decoding.logits:
            return []
        return self.predictions(torch.stack(list(decoding.logits)).mean(0), decoding.threshold)


class Label(TextTask):
    settings = ("labels", "ignore", *TextTask.settings)

    def fault(self) -> str | None:
        if self.config.pair == "cosine" and len(self.config.labels) != 2:
            return "reads a cosine, so it needs two `labels` in this order: that of unlike pairs, that of alike ones."
        return super().fault()

    def target(self, labels: Sequence[str]) -> Tensor:
        known = [self.config.labels.index(label) for label in labels if label in self.config.labels]
        return torch.tensor(known[0] if known else UNLABELLED)

    def expected(self, logits: Tensor) -> Tensor:
        return logits.softmax(-1)

    def predictions(self, logits: Tensor, threshold: float | None) -> list[Prediction]:
        probabilities = self.expected(logits).tolist()
        best = most_likely(probabilities)
        return [Prediction(self.config.labels[best], score=probabilities[best])]

    def write(self, result: Result, predictions: Sequence[Prediction]) -> None:
        result[self.name] = labelled(predictions[0]) if predictions else None


class Labels(TextTask):
    settings = ("labels", "ignore", "tune_threshold", *TextTask.settings)

    def fault(self) -> str | None:
        if self.config.pair == "cosine":
            return "has several labels, which one cosine cannot tell. Take `pair: combined` or `pair: joint`."
        return super().fault()

    def target(self, labels: Sequence[str]) -> Tensor:
        return torch.tensor([float(label in labels) for label in self.config.labels])

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = is_labelled(targets)
        loss = functional.binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")
        return loss * len(self.classes)  # Each label counts as an entry; a text should weigh as it does in `label`.

    def expected(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

    def predictions(self, logits: Tensor, threshold: float | None) -> list[Prediction]:
        scores = zip(self.config.labels, self.expected(logits).tolist(), strict=True)
        least = 0.5 if threshold is None else threshold
        found = [Prediction(label, score=score) for label, score in scores if score >= least]
        return sorted(found, key=lambda prediction: -prediction.score)

    def write(self, result: Result, predictions: Sequence[Prediction]) -> None:
        result[self.name] = [labelled(prediction) for prediction in predictions]


class Value(TextTask):
    """A number. The head and the loss work in fifths of `value_range`, so stars and prices train alike."""

    settings = ("value_range", *TextTask.settings)
    own_loss = "mse"

    @property
    def classes(self) -> list[str]:
        return [self.name]

    @property
    def unit(self) -> float:
        low, high = self.config.value_range or (0, 5)
        return (high - low) / 5 or 1.0

    def fitted(self, seen: Sequence[str | None]) -> dict[str, Any]:
        values = [float(label) for label in seen if label is not None]
        return {"value_range": (min(values), max(values))} if values and not self.config.value_range else {}

    def head(self, width: int) -> nn.Module:
        if self.config.pair == "cosine":
            low, high = self.config.value_range or (0, 5)
            return CosineValueHead(width, pooling=self.config.pooling, low=low, high=high)
        centre = sum(self.config.value_range or ()) / 2
        linear = CombinedHead if self.reads_apart else TextHead
        return linear(width, 1, pooling=self.config.pooling, centre=centre, unit=self.unit)

    def alike(self, targets: Tensor) -> Tensor:
        return targets[:, 0] > sum(self.config.value_range or (0, 5)) / 2

    def target(self, labels: Sequence[str]) -> Tensor:
        return torch.tensor([float(labels[0]) if labels else torch.nan])

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = is_labelled(targets)
        return functional.mse_loss(logits[known] / self.unit, targets[known] / self.unit, reduction="sum")

    def expected(self, logits: Tensor) -> Tensor:
        return logits

    def predictions(self, logits: Tensor, threshold: float | None) -> list[Prediction]:
        return [Prediction(repr(logits.item()))]

    def write(self, result: Result, predictions: Sequence[Prediction]) -> None:
        result[self.name] = {"value": float(predictions[0].label or "nan")} if predictions else None
