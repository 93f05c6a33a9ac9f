"""What every task kind provides: a head, targets, a loss, decoding, and its place in a result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor, nn
from torch.nn import functional

from .annotations import Mark, Prediction, Range, TaskConfig, Text
from .encoding import EncodedText

UNLABELLED = -100  # Float targets use NaN.

Result = dict[str, Any]


@dataclass(frozen=True)
class Decoding:
    """What a task decodes one text from."""

    encoded: EncodedText
    logits: Sequence[Tensor]  # For each window of the task's predicted views.
    found: Mapping[str, Sequence[Prediction]]  # Of the tasks that it needs, with their raw scores.
    given: Sequence[Mark] | None = None
    threshold: float | None = None

    def keeps(self, score: float) -> bool:
        return self.threshold is None or score >= self.threshold


class Head(nn.Linear):
    """Equation 5. Row i of the weight belongs to the task's class i."""

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(states)


class Task(ABC):
    settings: ClassVar[tuple[str, ...]] = ()  # The optional fields of TaskConfig that this kind reads.
    required: ClassVar[tuple[str, ...]] = ()
    has_spans: ClassVar[bool] = False  # Whether other tasks may name it in `of` and `to`, and callers give its spans.
    piece_dimensions: ClassVar[int] = 0  # How many of a target's dimensions run over pieces.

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

    def needs(self, others: Sequence[TaskConfig]) -> tuple[str, ...]:
        """The tasks whose predictions it decodes from."""
        return self.config.parents

    def fault(self) -> str | None:
        """What is wrong with its settings, as the rest of a sentence about the task."""
        return None

    @property
    def classes(self) -> list[str]:
        """The names of the head's rows."""
        return list(self.config.labels)

    @property
    def stock_classes(self) -> list[str]:
        """The classes as `id2label` gives them to the stock pipelines."""
        return ["O" if name == self.config.background else name for name in self.classes]

    def fitted(self, seen: Sequence[str | None]) -> dict[str, Any]:
        """The settings that are read from the training data, given the label of each of its marks."""
        return {} if self.config.labels else {"labels": self._label_names(seen)}

    def _label_names(self, seen: Sequence[str | None]) -> tuple[str, ...]:
        background = [self.config.background] if self.config.background else []
        others = {label for label in seen if label is not None} - {*background, *self.config.ignore}
        return (*background, *sorted(others))

    def head(self, width: int) -> nn.Module:
        return Head(width, len(self.classes))

    @abstractmethod
    def targets(self, source: Text, encoded: EncodedText) -> list[Tensor]:
        """A target for each window of the task's view."""

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The loss summed over the labelled entries of `targets`."""
        if not targets.is_floating_point():
            return functional.cross_entropy(logits.flatten(0, -2), targets.flatten(), reduction="sum")
        known = is_labelled(targets)  # Soft labels, in which each class counts as an entry.
        return -(logits.log_softmax(-1)[known] * targets[known]).sum() * logits.shape[-1]

    @abstractmethod
    def taught_targets(self, source: Text, encoded: EncodedText, teacher: Decoding) -> list[Tensor]:
        """A teacher's probabilities or value for each window. Its own pieces and windows may be others."""

    def softened(self, target: Tensor, taught: Tensor, share: float) -> Tensor:
        """The target moved towards the teacher's. What either leaves unlabelled stays so."""
        if not target.is_floating_point():
            one_hot = functional.one_hot(target.clamp(min=0), taught.shape[-1]).float()
            target = one_hot.masked_fill(~is_labelled(target)[..., None], float("nan"))
        return target.lerp(taught, share)

    @abstractmethod
    def decode(self, decoding: Decoding) -> list[Prediction]: ...

    @abstractmethod
    def write(self, result: Result, predictions: Sequence[Prediction]) -> None:
        """Put the predictions into the JSON result, which already holds the text and the parents' spans."""


def is_labelled(targets: Tensor) -> Tensor:
    return ~targets.isnan() if targets.is_floating_point() else targets != UNLABELLED


def quoted(text: str, span: Range | None) -> Result:
    assert span is not None
    return {"text": text[span[0] : span[1]], "start": span[0], "end": span[1]}


def labelled(prediction: Prediction) -> Result:
    return {"label": prediction.label, "score": prediction.score}


def most_likely(probabilities: Sequence[float], among: Sequence[int] | None = None) -> int:
    return max(range(len(probabilities)) if among is None else among, key=probabilities.__getitem__)
