"""The kinds that judge a whole text or a pair: `label`, `labels` and `value`. Long texts average over windows."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .annotations import Prediction, Text
from .encoding import EncodedText
from .task import UNLABELLED, Decoding, Head, Result, Task, is_labelled, labelled, most_likely

TEXT_POOLINGS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mean": lambda states, mask: (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True),
    "first": lambda states, mask: states[:, 0],
}


class TextHead(Head):
    """centre + unit * Linear(pooled states), of shape (texts, classes)."""

    def __init__(self, width: int, classes: int, *, pooling: str, centre: float = 0.0, unit: float = 1.0) -> None:
        super().__init__(width, classes)
        self.pooling, self.centre, self.unit = pooling, centre, unit

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        return self.centre + self.unit * super().forward(TEXT_POOLINGS[self.pooling](states, mask), mask).float()


class TextTask(Task):
    @property
    def view(self) -> str:
        return "pair" if self.config.pair else "text"

    def head(self, width: int) -> nn.Module:
        return TextHead(width, len(self.classes), pooling=self.config.pooling)

    @abstractmethod
    def target(self, labels: Sequence[str]) -> Tensor: ...

    @abstractmethod
    def predictions(self, logits: Tensor, threshold: float | None) -> list[Prediction]: ...

    def targets(self, source: Text, encoded: EncodedText) -> list[Tensor]:
        target = self.target([mark.label for mark in source.marks[self.name] if mark.label is not None])
        return [target] * len(encoded.windows[self.view])

    def decode(self, decoding: Decoding) -> list[Prediction]:
        if not decoding.logits:
            return []
        return self.predictions(torch.stack(list(decoding.logits)).mean(0), decoding.threshold)


class Label(TextTask):
    settings = ("labels", "ignore", "pooling", "pair")

    def target(self, labels: Sequence[str]) -> Tensor:
        known = [self.config.labels.index(label) for label in labels if label in self.config.labels]
        return torch.tensor(known[0] if known else UNLABELLED)

    def predictions(self, logits: Tensor, threshold: float | None) -> list[Prediction]:
        probabilities = logits.softmax(-1).tolist()
        best = most_likely(probabilities)
        return [Prediction(self.config.labels[best], score=probabilities[best])]

    def write(self, result: Result, predictions: Sequence[Prediction]) -> None:
        result[self.name] = labelled(predictions[0]) if predictions else None


class Labels(TextTask):
    settings = ("labels", "ignore", "pooling", "pair")

    def target(self, labels: Sequence[str]) -> Tensor:
        return torch.tensor([float(label in labels) for label in self.config.labels])

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = is_labelled(targets)
        loss = functional.binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")
        return loss * len(self.classes)  # Each label counts as an entry; a text should weigh as it does in `label`.

    def predictions(self, logits: Tensor, threshold: float | None) -> list[Prediction]:
        scores = zip(self.config.labels, logits.sigmoid().tolist(), strict=True)
        least = 0.5 if threshold is None else threshold
        found = [Prediction(label, score=score) for label, score in scores if score >= least]
        return sorted(found, key=lambda prediction: -prediction.score)

    def write(self, result: Result, predictions: Sequence[Prediction]) -> None:
        result[self.name] = [labelled(prediction) for prediction in predictions]


class Value(TextTask):
    """A number. The head and the loss work in fifths of `value_range`, so stars and prices train alike."""

    settings = ("value_range", "pooling", "pair")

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
        centre = sum(self.config.value_range or ()) / 2
        return TextHead(width, 1, pooling=self.config.pooling, centre=centre, unit=self.unit)

    def target(self, labels: Sequence[str]) -> Tensor:
        return torch.tensor([float(labels[0]) if labels else torch.nan])

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = is_labelled(targets)
        return functional.mse_loss(logits[known] / self.unit, targets[known] / self.unit, reduction="sum")

    def predictions(self, logits: Tensor, threshold: float | None) -> list[Prediction]:
        return [Prediction(repr(logits.item()))]

    def write(self, result: Result, predictions: Sequence[Prediction]) -> None:
        result[self.name] = {"value": float(predictions[0].label or "nan")} if predictions else None
