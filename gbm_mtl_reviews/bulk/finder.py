"""Reviews through a model."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import tee
from typing import TYPE_CHECKING

from tqdm.auto import tqdm

from modeling_gbm_mtl.model.errors import require_known
from modeling_gbm_mtl.model.prediction import DEFAULT_BATCH_SIZE, Predictor, check_options, predicted_chunks
from modeling_gbm_mtl.model.task_config import TaskConfig
from modeling_gbm_mtl.runtime.analyser import checked_topics, topic_assigner
from modeling_gbm_mtl.runtime.checkpoints import model_name, read_config
from modeling_gbm_mtl.runtime.predictors import model_digest, open_predictor
from modeling_gbm_mtl.runtime.routing import LanguageRouter

from ..intake import StatementMaker, example_of
from ..reviews import Review
from ..store.origin import Origin

if TYPE_CHECKING:
    from modeling_gbm_mtl.runtime.topics import TopicAssigner, TopicSource


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    model: str = "included:reviews"
    tasks: Sequence[str] = ()  # By default, all of the model's.
    threshold: float | None = None
    topics: "TopicSource | None" = None
    any_language: bool = False  # Read also the texts in a language that the model does not know.
    batch_size: int = DEFAULT_BATCH_SIZE
    device: str | None = None
    dtype: str | None = None
    threads: int | None = None


class Finder:
    """Gives reviews their marks and statements. The options are checked at once; the weights load at first need."""

    def __init__(self, options: ModelOptions | None = None) -> None:
        self.options = options = options or ModelOptions()
        check_options(options.threshold, options.batch_size)
        self.config = read_config(options.model)
        self.tasks = chosen_tasks(self.config.task_configs, options.tasks)
        self.topics = checked_topics(options.topics, self.tasks)
        self._with_statements = StatementMaker(self.tasks)

    @cached_property
    def origin(self) -> Origin:
        name, digest = model_name(self.options.model), model_digest(self.config)[:16]
        return Origin(tuple(self.tasks), name, digest, self.options.threshold, self.topics)

    def __call__(self, reviews: Iterable[Review]) -> Iterator[Review]:
        return (review for chunk in self.chunks(reviews) for review in chunk)

    def chunks(self, reviews: Iterable[Review]) -> Iterator[list[Review]]:
        """In their order. Marks that a review has already are taken as given spans."""
        names, (reviews, asked) = [task.name for task in self.tasks], tee(reviews)
        for analyses in predicted_chunks(
            lambda texts, **options: self._predictor(texts, **options),
            map(example_of, asked),
            tasks=names,
            threshold=self.options.threshold,
            batch_size=self.options.batch_size,
        ):
            found = [replace(a.found, marks={n: m for n, m in a.marks.items() if n in names}) for a in analyses]
            found = self._assign_topics(found, self.tasks) if self._assign_topics else found
            yield [
                self._with_statements(replace(next(reviews), sentences=analysis.sentences), example)
                for analysis, example in zip(analyses, found, strict=True)
            ]

    def load(self) -> None:
        """Fails now if the model cannot run."""
        _ = self._predictor, self._assign_topics

    @cached_property
    def _predictor(self) -> Predictor:
        options = self.options
        predictor = open_predictor(self.config, device=options.device, dtype=options.dtype, threads=options.threads)
        if isinstance(predictor, LanguageRouter):
            predictor.tries_any_language = options.any_language
        return predictor

    @cached_property
    def _assign_topics(self) -> "TopicAssigner | None":
        return topic_assigner(self.topics, self.tasks)


def with_progress(
    chunks: Iterable[list[Review]], total: int | None, *, doing: str = "Predicting"
) -> Iterator[list[Review]]:
    """Shows a bar on standard error."""
    interval = 0.2 if sys.stderr.isatty() else 15
    with tqdm(desc=doing, total=total, unit="row", mininterval=interval) as bar:
        for chunk in chunks:
            yield chunk
            bar.update(len(chunk))


def chosen_tasks(tasks: Sequence[TaskConfig], names: Sequence[str]) -> list[TaskConfig]:
    """With the tasks whose spans they describe, since a result holds them inside those spans."""
    parents = {task.name: task.parents for task in tasks}
    for name in names:
        require_known(name, parents, "--tasks")
    wanted = {*names, *(parent for name in names for parent in parents[name])}
    return [task for task in tasks if task.name in wanted or not names]
