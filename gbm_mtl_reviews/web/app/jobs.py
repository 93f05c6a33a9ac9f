"""Long work in a process of its own, which can be stopped at any moment and needs no open tab."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection

from data_scripts.problems import DataError
from modeling_gbm_mtl.model.errors import UsageError


@dataclass(frozen=True)
class Progress:
    doing: str
    done: int = 0
    total: int | None = None
    error: str | None = None


Tell = Callable[[Progress], None]


class Job:
    def __init__(self, kind: str, work: Callable[[Tell], None]) -> None:
        self.kind, self.progress, self._began = kind, Progress("Starting"), time.monotonic()
        self._is_cancelled = False
        context = multiprocessing.get_context("spawn")
        told, tells = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(work, tells))
        self._process.start()
        tells.close()
        self._listener = threading.Thread(target=self._listen, args=[told], daemon=True)
        self._listener.start()

    @property
    def is_running(self) -> bool:
        return self._listener.is_alive()

    def as_data(self) -> dict[str, object]:
        seconds = round(time.monotonic() - self._began)
        status = {"isRunning": self.is_running, "isCancelled": self._is_cancelled}
        return {"kind": self.kind, "seconds": seconds, **status, **vars(self.progress)}

    def cancel(self) -> None:
        """A project's transactions keep what was saved."""
        self._is_cancelled = True
        self._process.kill()
        self._listener.join()

    def _listen(self, told: Connection) -> None:
        with told, suppress(EOFError, OSError):
            while True:
                self.progress = told.recv()
        self._process.join()
        if self._process.exitcode and not self._is_cancelled:
            error = "The work ended unexpectedly, perhaps for lack of memory. What was done is kept."
            self.progress = replace(self.progress, error=error)


def _work(work: Callable[[Tell], None], tells: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the app too, which then stops this.
    os.dup2(2, 1)  # The app's standard output holds its address alone.
    threading.Thread(target=_end_with_the_app, daemon=True).start()
    try:
        work(tells.send)
    except (UsageError, DataError, OSError) as error:
        tells.send(Progress("Stopped", error=str(error)))


def _end_with_the_app() -> None:
    if app := multiprocessing.parent_process():
        app.join()
        os._exit(1)
