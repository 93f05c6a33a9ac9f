"""Texts from many requests, run in shared batches.

A request is cut into slices, and queues one at a time, so a long list takes turns with other requests. A long text
cannot be cut, so those have a thread of their own, and the two threads take turns at the network.
"""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

from modeling_gbm_mtl.model.annotations import Example
from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.model.prediction import RunBatch
from modeling_gbm_mtl.model.saved_config import SavedConfig
from modeling_gbm_mtl.runtime.analyser import Analyser, topic_assigner
from modeling_gbm_mtl.runtime.predictors import open_network, predictor_on

from .server_protocol import Question, Refusal

logger = logging.getLogger(__name__)

BATCH_CHARACTERS = 12_000
LONG_TEXT_CHARACTERS = 6_000
_LEAST_CHARACTERS = 20  # Even an empty text costs something.
_PAUSE, _MOST_PAUSES = 0.002, 8  # Seconds, while clients that were just answered send their next requests.


def open_analysers(config: SavedConfig, *, topics: str | None = None, **runtime: Any) -> tuple[Analyser, Analyser]:
    """One for short texts and one for long ones. They share the weights, and have a tokenizer each."""
    shared_thread = ThreadPoolExecutor(1)  # So that the sibling is opened once, and topics are assigned in turn.

    def in_turn(function: Any) -> Any:
        return lambda *arguments, **options: shared_thread.submit(function, *arguments, **options).result()

    @in_turn
    @cache
    def open_sibling(name: str) -> RunBatch:
        try:
            return open_network(name, **runtime)
        except UsageError as error:  # It is no mistake of the client's.
            logger.error("%s", error)
            raise Refusal(500, f"A text needs {name}, which cannot be opened. The server's log says why.") from None

    network = open_network(config, **runtime)
    assigner = topic_assigner(topics, config.task_configs)
    assign = assigner and in_turn(assigner)
    short, long = (Analyser(predictor_on(network, config, open_sibling), assign) for _ in range(2))
    return short, long


@dataclass(frozen=True)
class _Slice:
    queries: list[Example]
    question: Question
    answer: asyncio.Future[list[str]]


class Batcher:
    def __init__(self, short: Analyser, long: Analyser, *, batch_size: int, on_batch: Callable[[int], None]) -> None:
        self._short = _Lane(short, batch_size, on_batch)
        self._long = _Lane(long, max(1, batch_size // 8), on_batch)  # A short text may wait for one of its batches.

    async def answer(self, question: Question) -> str:
        """As JSON."""
        results: list[str] = []
        for part in _slices(question.queries):
            lane = self._long if _size(part[0]) > LONG_TEXT_CHARACTERS else self._short
            results += await lane.submit(part, question)
        return f"[{', '.join(results)}]" if question.is_list else results[0]


class _Lane:
    """Runs whatever has arrived while the last batch ran, so a lone client waits for nothing."""

    def __init__(self, analyser: Analyser, batch_size: int, on_batch: Callable[[int], None]) -> None:
        self._analyser, self._batch_size, self._on_batch = analyser, batch_size, on_batch
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[_Slice] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._clients = 0

    def submit(self, queries: list[Example], question: Question) -> asyncio.Future[list[str]]:
        self._waiting.append(_Slice(queries, question, answer := asyncio.get_running_loop().create_future()))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return answer

    async def _drain(self) -> None:
        while self._waiting:
            await self._let_clients_return()
            if not (batch := self._next_batch()):
                continue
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
        """The oldest slice, and as many others with its threshold as fit. Those whose client has left are dropped."""
        batch: list[_Slice] = []
        room = BATCH_CHARACTERS
        for _ in range(len(self._waiting)):
            each = self._waiting.popleft()
            if each.answer.cancelled():
                continue
            size = sum(map(_size, each.queries))
            if not batch or (size <= room and each.question.threshold == batch[0].question.threshold):
                batch.append(each)
                room -= size
            else:
                self._waiting.append(each)
        return batch

    def _outcomes(self, batch: list[_Slice]) -> list[list[str] | Exception]:
        """If the batch fails, each slice is run alone, and only the one at fault gets the error."""
        try:
            queries = [query for each in batch for query in each.queries]
            analyses = self._analyser.analyses(
                queries, threshold=batch[0].question.threshold, batch_size=self._batch_size
            )
            return [[json.dumps(each.question.write(next(analyses).found)) for _ in each.queries] for each in batch]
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
