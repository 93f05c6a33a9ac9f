"""Starting a Ray that stays on this machine, or joining a cluster."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

import ray

from modeling_gbm_mtl.model.errors import UsageError

from .ray_loopback import NO_STATISTICS, environment, on_loopback

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_NICENESS = "RAY_worker_niceness"
_OBJECT_STORE_BYTES = 200_000_000  # Only names pass through it. The rows go through the storage.


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """A Ray that is started here is stopped afterwards. A program's own connection is used as it is."""
    if ray.is_initialized():
        yield
        return
    options: dict[str, Any] = {"address": address}
    if address is None:
        # With no TPUs declared, Ray does not ask Google's metadata service about them.
        options = {"address": "local", "include_dashboard": False, "resources": {"TPU": 0}}
        options["object_store_memory"] = _OBJECT_STORE_BYTES
    with ExitStack() as stack:
        # Ray lowers its workers' priority, and on a busy machine they then hardly run.
        stack.enter_context(environment(**{_NICENESS: os.environ.get(_NICENESS, "0")}, **NO_STATISTICS))
        if address is None or (address != "auto" and _reachable_host(address) in _LOOPBACK_NAMES):
            stack.enter_context(on_loopback())
        stack.callback(ray.shutdown)
        try:
            ray.init(**options, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:  # Ray raises the bare class, for example when the machine is too busy.
            what = f"--ray_address {address} cannot be joined" if address else "Ray did not start"
            raise UsageError(f"{what}: {error}") from error
        yield


def _reachable_host(address: str) -> str | None:
    """Ray itself would go on trying a wrong address for many minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if "://" in address or parts.port is None:
            raise ValueError("expected HOST:PORT of the head node, or auto")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise UsageError(f"--ray_address {address} cannot be joined: {error}.") from None
    return parts.hostname
