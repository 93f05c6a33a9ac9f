"""Keeping Ray on this machine. This is the one use of its private API, and the reason why its version is pinned."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ray._private import node, ray_constants

NO_STATISTICS = {"RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def on_loopback() -> Iterator[None]:
    """Within this, Ray listens on loopback alone and contacts no other address.

    That takes more than its options. With the dashboard and the usage statistics off, Ray still starts its API server,
    which asks the metadata services of three clouds where it is running. Nothing here needs that process.
    """
    with (
        environment(**NO_STATISTICS, **{ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}),
        _replaced(ray_constants, "ENABLE_RAY_CLUSTER", False),
        _replaced(node.Node, "start_api_server", lambda *_, **__: None),
    ):
        yield


@contextmanager
def environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)  # If Ray has moved it, this fails before anything starts.
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
