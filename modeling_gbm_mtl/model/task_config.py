"""A task's settings, and the shape of its annotations, on which readers, scorers and writers dispatch."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from enum import Enum

STATEMENTS_KIND = "statements"
RESERVED_NAMES = ("text", "text_pair", "start", "end", "label", "score", "value", "meta", "words", "annotated")


class Shape(Enum):
    """What a task's marks hold. Any number of kinds can share a shape."""

    LABEL = "one label of the text"
    LABELS = "any number of labels of the text"
    NUMBER = "a number for the text"
    SPANS = "spans, each with a type"
    TAGS = "a label for each word"
    SPAN_LABEL = "a label for each span of another task"
    LINKS = "links from the spans of one task to those of another"
    TUPLES = "whole opinions: an aspect, an opinion, a polarity and a category"


TEXT_SHAPES = (Shape.LABEL, Shape.LABELS, Shape.NUMBER)
WORD_SHAPES = (Shape.SPANS, Shape.TAGS)
SHAPE_OF_KIND: dict[str, Shape] = {}  # `kinds.register_kind` fills it.


@dataclass(frozen=True)
class TaskConfig:
    """One task of a model. docs/recipes.md describes each setting."""

    name: str
    kind: str
    _: KW_ONLY
    labels: tuple[str, ...] = ()
    neighbours: tuple[str, ...] | None = None  # None, for every other task, is resolved by the model's config.
    weight: float = 1.0
    of: str | None = None
    to: str | None = None
    background: str | None = None
    ignore: tuple[str, ...] = ()
    pooling: str = "mean"
    pair: bool | str = False  # True is the joint reading.
    value_range: tuple[float, float] | None = None
    losses: tuple[str, ...] = ()
    both_orders: bool = False
    all_words: bool = False
    joint_threshold: float | None = None
    strongest_only: bool = False
    tune_threshold: bool = False
    categories: tuple[str, ...] = ()
    polarity_threshold: float | None = None
    category_apart: bool = False

    def __post_init__(self) -> None:
        for name, setting in vars(self).items():
            if isinstance(setting, list):  # JSON gives lists.
                object.__setattr__(self, name, tuple(setting))

    @property
    def shape(self) -> Shape:
        return SHAPE_OF_KIND[self.kind]

    @property
    def parents(self) -> tuple[str, ...]:
        """The tasks whose spans this one describes."""
        return tuple(name for name in (self.of, self.to) if name is not None)

    @property
    def marks_some_words(self) -> bool:
        """As spans and metaphors do, and parts of speech do not."""
        return self.shape is Shape.SPANS or (self.shape is Shape.TAGS and self.background is not None)


def labelling_task(link: TaskConfig, tasks: Iterable[TaskConfig]) -> TaskConfig | None:
    """The task whose labels make triplets of `link`'s pairs. Of several it is `polarity`, else the first by name."""
    labelling = (task for task in tasks if task.shape is Shape.SPAN_LABEL and task.of == link.of)
    return min(labelling, key=lambda task: (task.name != "polarity", task.name), default=None)


def word_task(tasks: Iterable[TaskConfig], main_task: str) -> TaskConfig | None:
    """The task that token classification gives: the main one if it labels words, else the first that does."""
    main_first = sorted(tasks, key=lambda task: task.name != main_task)
    labels_spans = main_first[0].shape is Shape.SPAN_LABEL
    return main_first[0] if labels_spans else next((task for task in main_first if task.shape in WORD_SHAPES), None)
