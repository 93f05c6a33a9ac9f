"""Texts from many requests, run in shared batches.

A request is cut into slices, and queues one at a time, so a long list takes turns with other requests. A long text
cannot be cut, so those have a thread of their own, and the two threads take turns at the network.
"""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.prediction import Predictor
from modeling_gbm_mtl.model.results import to_result
from modeling_gbm_mtl.runtime.analyser import Analyser, topic_assigner
from modeling_gbm_mtl.runtime.checkpoints import read_config, read_tokenizer
from modeling_gbm_mtl.runtime.predictors import open_network

BATCH_CHARACTERS = 12_000
LONG_TEXT_CHARACTERS = 6_000
_LEAST_CHARACTERS = 20  # Even an empty text costs something.
_PAUSE, _MOST_PAUSES = 0.002, 8  # Seconds, while clients that were just answered send their next requests.


def open_analysers(model: str, *, topics: str | None = None, **runtime: Any) -> tuple[Analyser, Analyser]:
    """One for short texts and one for long ones. They share the weights, and have a tokenizer each."""
    config = read_config(model)
    # OpenMP starts a team for each thread that calls PyTorch, and slows down once the teams outnumber the cores.
    torch_thread = ThreadPoolExecutor(1)

    def in_turn(function: Any) -> Any:
        return lambda *arguments, **options: torch_thread.submit(function, *arguments, **options).result()

    network = in_turn(in_turn(open_network)(config, **runtime))
    assigner = in_turn(topic_assigner)(topics, config.task_configs)
    assign = assigner and in_turn(assigner)
    short, long = (Analyser(Predictor(config, read_tokenizer(config), network), assign) for _ in range(2))
    return short, long


@dataclass(frozen=True)
class _Slice:
    queries: list[Example]
    threshold: float | None
    answer: asyncio.Future[list[str]]


class Batcher:
    def __init__(self, short: Analyser, long: Analyser, *, batch_size: int, on_batch: Callable[[int], None]) -> None:
        self._short, self._long = (_Lane(analyser, batch_size, on_batch) for analyser in (short, long))

    async def results(self, queries: Sequence[Example], threshold: float | None) -> AsyncIterator[list[str]]:
        """The results as JSON, a slice at a time."""
        for part in _slices(queries):
            lane = self._long if _size(part[0]) > LONG_TEXT_CHARACTERS else self._short
            yield await lane.submit(part, threshold)


class _Lane:
    """Runs whatever has arrived while the last batch ran, so a lone client waits for nothing."""

    def __init__(self, analyser: Analyser, batch_size: int, on_batch: Callable[[int], None]) -> None:
        self._analyser, self._batch_size, self._on_batch = analyser, batch_size, on_batch
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[_Slice] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._clients = 0

    def submit(self, queries: list[Example], threshold: float | None) -> asyncio.Future[list[str]]:
        self._waiting.append(_Slice(queries, threshold, answer := asyncio.get_running_loop().create_future()))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return answer

    async def _drain(self) -> None:
        while self._waiting:
            await self._let_clients_return()
            batch = self._next_batch()
            self._on_batch(sum(len(each.queries) for each in batch))
            outcomes = await asyncio.get_running_loop().run_in_executor(self._thread, self._outcomes, batch)
            self._clients = len(batch) + len(self._waiting)
            for each, outcome in zip(batch, outcomes, strict=True):
                if each.answer.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    each.answer.set_exception(outcome)
                else:
                    each.answer.set_result(outcome)

    async def _let_clients_return(self) -> None:
        """Else steady clients split into two small batches, whose HTTP work takes the cores from each other's model."""
        for _ in range(_MOST_PAUSES):
            if len(self._waiting) >= self._clients:
                return
            await asyncio.sleep(_PAUSE)

    def _next_batch(self) -> list[_Slice]:
        """The oldest slice, and as many others with its threshold as fit."""
        batch: list[_Slice] = []
        room = BATCH_CHARACTERS
        for _ in range(len(self._waiting)):
            each = self._waiting.popleft()
            size = sum(map(_size, each.queries))
            if not batch or (size <= room and each.threshold == batch[0].threshold):
                batch.append(each)
                room -= size
            else:
                self._waiting.append(each)
        return batch

    def _outcomes(self, batch: list[_Slice]) -> list[list[str] | Exception]:
        """If the batch fails, each slice is run alone, and only the one at fault gets the error."""
        try:
            queries = [query for each in batch for query in each.queries]
            analyses = self._analyser.analyses(queries, threshold=batch[0].threshold, batch_size=self._batch_size)
            written = (json.dumps(to_result(each.found, self._analyser.tasks)) for each in analyses)
            return [[next(written) for _ in each.queries] for each in batch]
        except Exception as error:
            return [error] if len(batch) == 1 else [self._outcomes([each])[0] for each in batch]


def _size(query: Example) -> int:
    return max(_LEAST_CHARACTERS, len(query.text) + len(query.text_pair or ""))


def _slices(queries: Sequence[Example]) -> Iterator[list[Example]]:
    """A long text is a slice by itself."""
    part: list[Example] = []
    size = 0
    for query in queries:
        if part and size + _size(query) > LONG_TEXT_CHARACTERS:
            yield part
            part, size = [], 0
        part.append(query)
        size += _size(query)
    if part:
        yield part
