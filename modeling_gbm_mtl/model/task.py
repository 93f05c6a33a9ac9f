"""What every task kind provides: a head, targets, a loss and decoding.

Decoding works on NumPy arrays, and heads are imported where they are built, so that an export runs without PyTorch.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import quote

import numpy as np

from .annotations import Example, Mark
from .deferred import torch
from .encoding import EncodedText
from .task_config import Shape, TaskConfig

if TYPE_CHECKING:
    from torch import Tensor, nn

UNLABELLED = -100  # Float targets use NaN.


@dataclass(frozen=True)
class Decoding:
    """What a task decodes one text from."""

    encoded: EncodedText
    logits: Sequence[np.ndarray]  # For each window of the task's predicted views.
    found: Mapping[str, Sequence[Mark]]  # Of the tasks that it needs, with their raw scores.
    given: Sequence[Mark] | None = None
    threshold: float | None = None

    def keeps(self, score: float) -> bool:
        return self.threshold is None or score >= self.threshold


class Task(ABC):
    shape: ClassVar[Shape]
    settings: ClassVar[tuple[str, ...]] = ()  # The optional fields of TaskConfig that this kind reads.
    required: ClassVar[tuple[str, ...]] = ()
    piece_dimensions: ClassVar[int] = 0  # How many of a target's dimensions run over pieces.
    longest_window: ClassVar[int] = 512  # In tokens, unless the model sets its own.

    def __init__(self, config: TaskConfig) -> None:
        self.config = config
        self.name = config.name

    @property
    def view(self) -> str:
        """Which of a text's windows it reads."""
        return "words"

    @property
    def predicted_views(self) -> tuple[str, ...]:
        """Those that it decodes from, once trained."""
        return (self.view,)

    @property
    def reads_apart(self) -> bool:
        """Whether the two texts of a pair pass through the model separately."""
        return False

    @property
    def given_task(self) -> str:
        """The task whose given spans it decodes from."""
        return self.name

    def needs(self, others: Sequence[TaskConfig]) -> tuple[str, ...]:
        """The tasks whose predictions it decodes from."""
        return self.config.parents

    @property
    def gives_embeddings(self) -> bool:
        """Whether its head's `embed` gives vectors that are compared by their cosine."""
        return False

    def check_settings(self) -> None:  # noqa: B027
        """Raise a UsageError if the values of its settings do not fit together."""

    @property
    def classes(self) -> list[str]:
        """The names of the head's rows."""
        return list(self.config.labels)

    @property
    def stock_classes(self) -> list[str]:
        """The classes as `id2label` gives them to the stock pipelines."""
        return ["O" if name == self.config.background else name for name in self.classes]

    def fitted(self, seen: Sequence[Mark]) -> dict[str, Any]:
        """The settings that are read from the training data, given all its marks there."""
        return {} if self.config.labels else {"labels": self._label_names([self.label_of(mark) for mark in seen])}

    def label_of(self, mark: Mark) -> str | None:
        return mark.label

    def unknown_to(self, own: Sequence[Mark], seen: Sequence[Mark]) -> frozenset[str]:
        """`Example.unknown` of a source with the marks `own`, where all sources together have `seen`."""
        return frozenset()

    def _label_names(self, seen: Sequence[str | None]) -> tuple[str, ...]:
        background = [self.config.background] if self.config.background else []
        others = {label for label in seen if label is not None} - {*background, *self.config.ignore}
        return (*background, *sorted(others))

    def head(self, width: int) -> nn.Module:
        from .token_heads import Head

        return Head(width, len(self.classes))

    @abstractmethod
    def targets(self, source: Example, encoded: EncodedText) -> list[Tensor]:
        """A target for each window of the task's view."""

    def label_count(self, targets: Tensor) -> Tensor:
        """What the summed loss of a target, or of a batch of them, is divided by."""
        return is_labelled(targets).sum()

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The loss summed over the labelled entries of `targets`."""
        if not targets.is_floating_point():
            return torch.nn.functional.cross_entropy(logits.flatten(0, -2), targets.flatten(), reduction="sum")
        known = is_labelled(targets)  # Soft labels, in which each class counts as an entry.
        return -(logits.log_softmax(-1)[known] * targets[known]).sum() * logits.shape[-1]

    @abstractmethod
    def taught_targets(self, source: Example, encoded: EncodedText, teacher: Decoding) -> list[Tensor]:
        """A teacher's probabilities or value for each window. Its own pieces and windows may be others."""

    def softened(self, target: Tensor, taught: Tensor, share: float) -> Tensor:
        """The target moved towards the teacher's. What either leaves unlabelled stays so."""
        if not target.is_floating_point():
            one_hot = torch.nn.functional.one_hot(target.clamp(min=0), taught.shape[-1]).float()
            target = one_hot.masked_fill(~is_labelled(target)[..., None], float("nan"))
        return target.lerp(taught, share)

    @abstractmethod
    def decode(self, decoding: Decoding) -> list[Mark]: ...


def module_key(task: str) -> str:
    """A task's name among the weights. PyTorch allows neither dots nor names such as `type` and `items`."""
    return "task_" + quote(task, safe="").replace(".", "%2E")


def is_labelled(targets: Tensor) -> Tensor:
    return ~targets.isnan() if targets.is_floating_point() else targets != UNLABELLED


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def most_likely(probabilities: Sequence[float], among: Sequence[int] | None = None) -> int:
    return max(range(len(probabilities)) if among is None else among, key=probabilities.__getitem__)
