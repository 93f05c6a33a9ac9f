"""`pipeline("gbm-mtl")`: raw text in, spans with offsets into that text out."""

from collections.abc import Iterable, Iterator, Sized
from functools import cached_property
from typing import Any

import torch
from transformers import AutoTokenizer, Pipeline

from .annotations import Example
from .errors import UsageError, require_known
from .prediction import (
    DEFAULT_BATCH_SIZE,
    Analysis,
    Predictor,
    check_options,
    in_chunks,
    predicted_chunks,
    run_in_torch,
)
from .queries import is_one_input, read_query
from .results import Result
from .task_config import Shape
from .towers import module_key


class GbmMtlPipeline(Pipeline):
    """A string or a dict gives one result; a list or a column, a list; a generator, a generator.

    Its three stages work on many texts at once, so that sentences are batched by length across texts.
    """

    _load_tokenizer = None  # Optional: for a model that is passed as an object, __init__ finds it.
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, tokenizer: Any = None, **kwargs: Any) -> None:
        super().__init__(model, tokenizer, **kwargs)
        if self.tokenizer is None:
            source = getattr(model, "source_folder", None) or model.name_or_path
            self.tokenizer: Any = AutoTokenizer.from_pretrained(source, config=model.config)
        self.predictor = Predictor(model.config, self.tokenizer, run_in_torch(model.eval()))

    def _sanitize_parameters(self, threshold: float | None = None) -> tuple[Result, Result, Result]:
        return {}, {} if threshold is None else {"threshold": threshold}, {}

    def __call__(
        self, inputs: Any, *, threshold: float | None = None, batch_size: int | None = None
    ) -> Result | list[Result] | Iterator[Result]:
        if threshold is None:
            threshold = self._forward_params.get("threshold")
        if batch_size is None:
            batch_size = self._batch_size or DEFAULT_BATCH_SIZE
        check_options(threshold, batch_size)
        if is_one_input(inputs):
            return next(self._results(self.preprocess([inputs]), threshold, batch_size))
        if isinstance(inputs, Sized):  # Every input is checked before the first is run.
            return list(self._results(list(self.preprocess(inputs)), threshold, batch_size))
        return self._results(self.preprocess(inputs), threshold, batch_size)

    def embed(self, texts: Any, *, task: str | None = None, batch_size: int = DEFAULT_BATCH_SIZE) -> torch.Tensor:
        """A unit vector for a text, or a row for each of many, from the projection of a task with `pair: cosine`.

        `task` is by default the last such task. An empty text gets zeros.
        """
        names = [name for name, each in self.predictor.tasks.items() if each.gives_embeddings]
        if not names:
            raise UsageError("Embeddings come from a task with `pair: cosine`, and this model has none.")
        name = task or names[-1]
        require_known(name, names, "The tasks that give embeddings")
        check_options(None, batch_size)
        if is_one_input(texts):
            return self.embed([texts], task=name, batch_size=batch_size)[0]
        zeros = torch.zeros(self.model.heads[module_key(name)].projection.out_features)
        with self.device_placement():
            chunks = in_chunks(self.preprocess(texts), lambda query: query)
            rows = [row for chunk in chunks for row in self._embedder.embed(chunk, name, batch_size)]
        return (
            torch.stack([zeros if row is None else torch.from_numpy(row) for row in rows])
            if rows
            else zeros.expand(0, -1)
        )

    @cached_property
    def _embedder(self) -> Predictor:
        return Predictor(self.model.config, self.tokenizer, run_in_torch(self.model, "task_embeddings"))

    def _results(self, queries: Iterable[Example], threshold: float | None, batch_size: int) -> Iterator[Result]:
        for analyses in predicted_chunks(self._forward, queries, threshold=threshold, batch_size=batch_size):
            yield from self.postprocess(analyses)

    def preprocess(self, inputs: Any) -> Iterator[Example]:
        span_tasks = [name for name, task in self.predictor.tasks.items() if task.shape is Shape.SPANS]
        for number, item in enumerate(inputs, start=1):
            yield read_query(item, span_tasks=span_tasks, place=f"Input {number} (index {number - 1})")

    def _forward(self, queries: list[Example], **options: Any) -> list[Analysis]:
        with self.device_placement():
            return self.predictor(queries, **options)

    def postprocess(self, analyses: list[Analysis]) -> list[Result]:
        return [self.predictor.as_result(analysis) for analysis in analyses]

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        return self.model.push_to_hub(repo_id, **kwargs)
