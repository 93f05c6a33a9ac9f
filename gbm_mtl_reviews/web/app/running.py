"""The app's life: take a port on loopback, tell its address, and stop its jobs at the end."""

import gc
import signal
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

import uvicorn

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import writing

from ..listening import bound
from .guard import Guard
from .library import Library
from .routes import create_app

_LOOPBACK = "127.0.0.1"


def run_app(folder: Path, port: int, model: str, announce: Callable[[str], None], *, opens_browser: bool) -> None:
    """Returns after Ctrl+C or SIGTERM. `announce` is told the address."""
    gc.set_threshold(200_000)  # A project is many lasting objects, which need no collecting.
    folder = folder.expanduser().resolve()
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Name the folder for your projects, and bring exports in the browser.")
    with writing(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with bound(_LOOPBACK, port, advice="Choose another --port.") as listener, Library(folder, model) as library:
        guard = Guard(create_app(library), listener.getsockname()[1])
        # No access log, since an address holds the token.
        quiet = {"log_level": "warning", "access_log": False}
        server = uvicorn.Server(uvicorn.Config(guard, lifespan="off", ws="none", timeout_graceful_shutdown=5, **quiet))  # type: ignore[arg-type]
        for stop in (signal.SIGINT, signal.SIGTERM):  # uvicorn passes the signal on when it has finished.
            signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
        listener.listen()
        announce(guard.address)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[guard.one_time_address()], daemon=True).start()
        threading.Thread(target=library.warm_up, daemon=True).start()
        server.run([listener])
