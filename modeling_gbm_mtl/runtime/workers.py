"""Threads that each run whole batches, with PyTorch held to one thread in each.

PyTorch's own threads share every operation and wait for each other after it, which on a busy machine can take ten
times as long as one thread. These never wait for each other, and their number cannot change a result.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache
from threading import Barrier
from typing import Any, TypeVar

import numpy as np

from ..model.deferred import torch
from ..model.prediction import RunBatch

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def shared_out(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """`map` on as many workers as PyTorch has threads. No more items than that queue, so that callers take turns."""
    count = torch.get_num_threads()
    workers = _workers(count, os.getpid())  # A forked process has lost its parent's.
    started: deque[Future[Outcome]] = deque()
    for item in items:
        if len(running := [each for each in started if not each.done()]) >= count:
            wait(running, return_when=FIRST_COMPLETED)
        started.append(workers.submit(function, item))
        while started and started[0].done():
            yield started.popleft().result()
    while started:
        yield started.popleft().result()


def in_one_thread(function: Callable[[], Outcome]) -> Outcome:
    return _workers(torch.get_num_threads(), os.getpid()).submit(function).result()


@cache
def _workers(count: int, process: int) -> ThreadPoolExecutor:
    workers, all_have_started = ThreadPoolExecutor(count, "gbm-mtl"), Barrier(count)

    def start(_: int) -> None:
        torch.get_num_threads()  # A thread's first call takes over the process's number.
        torch.set_num_threads(1)
        all_have_started.wait()

    list(workers.map(start, range(count)))
    torch.set_num_threads(count)  # The workers have also changed the number for threads that start later.
    return workers


@dataclass(frozen=True)
class SharedRun:
    """A `RunBatch` that is a `RunsMany` too."""

    network: RunBatch

    @property
    def at_once(self) -> int:
        return torch.get_num_threads()

    def __call__(self, batch: dict[str, np.ndarray], tasks: Sequence[str]) -> Mapping[str, Iterable[Any]]:
        return in_one_thread(lambda: self.network(batch, tasks))

    def each(
        self, batches: Iterable[dict[str, np.ndarray]], tasks: Sequence[str]
    ) -> Iterator[Mapping[str, Iterable[Any]]]:
        return shared_out(lambda batch: self.network(batch, tasks), batches)
