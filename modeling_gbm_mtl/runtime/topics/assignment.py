"""Which of the given topics a statement or an opinion belongs to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modeling_gbm_mtl.model.annotations import Choice, Example
from modeling_gbm_mtl.model.task_config import Shape, TaskConfig

from .encoder import PhraseEncoder
from .lists import TopicSource, read_topics
from .wording import wording_of

_LEAST_SCORE = 0.2


def takes_topics(task: TaskConfig) -> bool:
    return task.shape is Shape.TUPLES or (task.shape is Shape.SPANS and task.name == "statements")


class TopicAssigner:
    def __init__(self, topics: TopicSource) -> None:
        self.topics, self._encode = read_topics(topics), PhraseEncoder()
        phrases = [(name, phrase) for name, topic in self.topics.items() for phrase in (name, *topic.phrases)]
        self._names, self._vectors = [name for name, _ in phrases], self._encode([phrase for _, phrase in phrases])

    def __call__(self, examples: Sequence[Example], tasks: Sequence[TaskConfig]) -> list[Example]:
        """The examples with a topic on each statement and tuple."""
        names = [task.name for task in tasks if takes_topics(task)]
        found = [(example.text, mark) for example in examples for name in names for mark in example.marks.get(name, ())]
        choices = iter(self.choose(self._encode([" ".join(wording_of(text, mark)) for text, mark in found])))

        def with_topics(example: Example) -> Example:
            own = {name: example.marks[name] for name in names if name in example.marks}
            marks = {name: [replace(mark, topic=next(choices)) for mark in each] for name, each in own.items()}
            return replace(example, marks=example.marks | marks)

        return list(map(with_topics, examples))

    def choose(self, vectors: np.ndarray) -> list[Choice]:
        fits = vectors @ self._vectors.T
        return [
            Choice(self._names[best] if fit >= _LEAST_SCORE else None, round(fit, 4))
            for best, fit in zip(fits.argmax(1).tolist(), fits.max(1).tolist(), strict=True)
        ]
