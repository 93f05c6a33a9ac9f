"""A folder's tasks, run by Ray Data."""

import logging
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import ray
from ray import cloudpickle

from modeling_gbm_mtl.model.deferred import torch
from modeling_gbm_mtl.model.errors import UsageError

from .folder_tasks import Outcome, PartPredictor
from .ray_cluster import connected

logger = logging.getLogger(__name__)

_MOST_BLOCKS = 10_000  # The driver keeps track of each.


class Share(NamedTuple):
    """How many workers there are, and what each has."""

    workers: int
    threads: int
    cpus: float
    gpus: float


def share_out(node_cpus: Sequence[int], gpus: int, *, workers: int | None, threads: int | None) -> Share:
    """By default a worker for each GPU, or else for each CPU. No worker has more CPUs than one node can give it."""

    def room(cpus_each: int) -> int:
        return sum(cpus // cpus_each for cpus in node_cpus)

    workers = workers or gpus or room(threads or 1) or 1
    most = max((each for each in range(1, max(node_cpus) + 1) if room(each) >= workers), default=0)
    cpus = min(most, threads or most) or _fraction(sum(node_cpus), workers) or 1
    return Share(workers, threads or most or 1, cpus, _fraction(gpus, workers))


def usable_gpus(reported: int, device: str | None, *, is_local: bool) -> int:
    """Ray reports any GPU that the machine has, also one that this build of PyTorch cannot use."""
    if not reported or device == "cpu" or (is_local and not torch.accelerator.is_available()):
        return 0
    return reported


def _fraction(devices: int, workers: int) -> float:
    """Rounded down, since Ray counts in ten-thousandths."""
    return devices and math.floor(1000 / math.ceil(workers / devices)) / 1000


@dataclass
class RayWorkers:
    """Ray starts with the first task, so a run with nothing to do is quick. `stack` stops it."""

    stack: ExitStack
    address: str | None = None
    workers: int | None = None
    threads: int | None = None
    device: str | None = None
    dtype: str | None = None

    def map(self, task: Callable[[Any], Any], arguments: Sequence[Any]) -> Iterator[Any]:
        if arguments:
            yield from _outcomes(self._dataset(arguments).map(partial(_apply, task)))

    def predict(self, make_predictor: Callable[..., PartPredictor], parts: Sequence[str]) -> Iterator[Outcome]:
        if not parts:
            return
        dataset = self._dataset(parts)
        node_cpus = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        gpus = usable_gpus(int(ray.cluster_resources().get("GPU", 0)), self.device, is_local=self.address is None)
        wanted = share_out(node_cpus, gpus, workers=self.workers, threads=self.threads).workers
        share = share_out(node_cpus, gpus, workers=min(wanted, len(parts)), threads=self.threads)
        logger.info("%d worker(s) on %d node(s), with %d thread(s) each.", share.workers, len(node_cpus), share.threads)
        # A worker sees its own GPU alone. With no device named, it takes the one that its PyTorch can use.
        device = self.device.partition(":")[0] if self.device and share.gpus else self.device
        runtime = {"device": device, "dtype": self.dtype, "threads": share.threads}
        predicted = dataset.map(
            _Actor,
            fn_constructor_args=[partial(make_predictor, has_gpu=bool(share.gpus), **runtime)],
            # With a least size of one, the run goes on when the cluster has no room for all.
            compute=ray.data.ActorPoolStrategy(
                min_size=1, initial_size=share.workers, max_size=share.workers, max_tasks_in_flight_per_actor=2
            ),
            num_cpus=share.cpus,
            num_gpus=share.gpus,
        )
        yield from _outcomes(predicted)

    def _dataset(self, arguments: Sequence[Any]) -> Any:
        self.stack.enter_context(connected(self.address))
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        rows = [{"pickled": cloudpickle.dumps(each)} for each in arguments]
        return ray.data.from_items(rows, override_num_blocks=min(len(rows), _MOST_BLOCKS))


class _Actor:
    def __init__(self, make_predictor: Callable[[], PartPredictor]) -> None:
        self._predict = make_predictor()

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return _apply(self._predict, row)


def _apply(task: Callable[[Any], Any], row: dict[str, bytes]) -> dict[str, bytes]:
    """Ray Data's rows are Arrow's, and the tasks take and give dataclasses."""
    return {"pickled": cloudpickle.dumps(task(cloudpickle.loads(row["pickled"])))}


def _outcomes(dataset: Any) -> Iterator[Any]:
    try:
        for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            yield from map(cloudpickle.loads, batch["pickled"].to_pylist())
    except ray.exceptions.RayError as error:
        # The last error in the worker's traceback, whose message may have several lines.
        cause = re.split(r"\n(?=[\w.]+Error: )", str(error).strip())[-1]
        raise UsageError(
            f"A worker failed: {cause}\nThe finished parts are kept, and the same command goes on."
        ) from error
