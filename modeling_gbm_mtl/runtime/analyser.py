"""`load`: a checkpoint or an export as a function from texts to results."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

from ..model.annotations import Example
from ..model.errors import UsageError
from ..model.prediction import DEFAULT_BATCH_SIZE, Analysis, Predictor, check_options, predicted_chunks
from ..model.queries import is_one_input, read_query
from ..model.results import Result
from ..model.task_config import Shape, TaskConfig
from .checkpoints import read_config
from .own_words import reads_feedback, with_skipped
from .predictors import open_predictor

if TYPE_CHECKING:
    import pandas

    from .topics import TopicAssigner, TopicSource

Text = str | Mapping[str, Any] | None


def load(
    model: str | os.PathLike[str] = "included:reviews",
    *,
    topics: "TopicSource | None" = None,
    device: str | None = None,
    dtype: str | None = None,
    threads: int | None = None,
) -> "Analyser":
    """Open a checkpoint or an export, from a folder or the Hub. With `topics`, each opinion gets one of them."""
    config = read_config(os.fspath(model))
    predictor = open_predictor(config, device=device, dtype=dtype, threads=threads)
    return Analyser(predictor, topic_assigner(topics, config.task_configs))


def checked_topics(topics: "TopicSource | None", tasks: Sequence[TaskConfig]) -> dict[str, Any] | None:
    """The topics as plain data, which can be stored and sent to a worker."""
    if topics is None:
        return None
    from .topics.assignment import takes_topics
    from .topics.lists import read_topics, topics_as_data

    if not any(map(takes_topics, tasks)):
        raise UsageError("Topics need a model with statements or a task of the kind tuples, and this one has neither.")
    return topics_as_data(read_topics(topics))


def topic_assigner(topics: "TopicSource | None", tasks: Sequence[TaskConfig]) -> "TopicAssigner | None":
    if (checked := checked_topics(topics, tasks)) is None:
        return None
    from .topics import TopicAssigner

    return TopicAssigner(checked)


class Analyser:
    """A string or a dict gives one result; a list or a column, a list; an iterator, an iterator."""

    def __init__(self, predictor: Predictor, assign_topics: "TopicAssigner | None" = None) -> None:
        self.predictor = predictor
        self.assign_topics = assign_topics
        self.tasks = predictor.task_configs

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, inputs: Text, *, threshold: float | None = None, batch_size: int = ...
    ) -> Result: ...
    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, inputs: Iterator[Text], *, threshold: float | None = None, batch_size: int = ...
    ) -> Iterator[Result]: ...
    @overload
    def __call__(
        self, inputs: Iterable[Text], *, threshold: float | None = None, batch_size: int = ...
    ) -> list[Result]: ...
    def __call__(
        self, inputs: Any, *, threshold: float | None = None, batch_size: int = DEFAULT_BATCH_SIZE
    ) -> Result | list[Result] | Iterator[Result]:
        check_options(threshold, batch_size)
        is_one = is_one_input(inputs)
        queries = self.queries([inputs] if is_one else inputs)
        is_whole = is_one or isinstance(inputs, Sized)  # Then every input is checked before the first is run.
        analyses = self.analyses(list(queries) if is_whole else queries, threshold=threshold, batch_size=batch_size)
        results = map(self.predictor.as_result, analyses)
        return next(results) if is_one else list(results) if is_whole else results

    def to_frame(
        self, texts: Iterable[Text], *, threshold: float | None = None, batch_size: int = DEFAULT_BATCH_SIZE
    ) -> "pandas.DataFrame":
        """A row for each finding, under the index of its text. A text without findings has no row."""
        from .frames import findings_frame

        check_options(threshold, batch_size)
        queries = list(self.queries([texts] if is_one_input(texts) else texts))
        analyses = self.analyses(queries, threshold=threshold, batch_size=batch_size)
        return findings_frame(analyses, self.tasks, texts, topics=self.assign_topics is not None)

    def queries(self, inputs: Iterable[Any]) -> Iterator[Example]:
        span_tasks = [task.name for task in self.tasks if task.shape is Shape.SPANS]
        for number, item in enumerate(inputs, start=1):
            yield read_query(item, span_tasks=span_tasks, place=f"Input {number} (index {number - 1})")

    def analyses(self, queries: Iterable[Example], **options: Any) -> Iterator[Analysis]:
        """`options` are those of the predictor."""
        queries = map(with_skipped, queries) if reads_feedback(self.tasks) else queries
        for analyses in predicted_chunks(self.predictor, queries, **options):
            if self.assign_topics:
                found = self.assign_topics([each.found for each in analyses], self.tasks)
                analyses = [replace(each, marks=own.marks) for each, own in zip(analyses, found, strict=True)]
            yield from analyses
