"""The server's life: take the port, load the model, listen, and finish the requests under way on a signal."""

import ipaddress
import logging
import os
import signal
import sys
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.checkpoints import model_name, read_config
from modeling_gbm_mtl.runtime.predictors import model_digest

from .listening import bound
from .server_app import Settings, create_app
from .server_batching import open_analysers
from .server_connection import WatchedConnection
from .server_metrics import Identity

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "GBM_MTL_API_TOKEN"
# PyTorch releases the GIL for every operation, and by default would wait 5 ms to get it back from a busy thread.
_SWITCH_SECONDS = 0.0005


def token_from_environment() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE)
    if token is not None and not token.strip():
        raise UsageError(f"{TOKEN_VARIABLE} is empty. Set it to a secret, or unset it to serve without a token.")
    return token and token.strip()


def serve(model: str, host: str, port: int, settings: Settings, **options: Any) -> None:
    """Returns after SIGTERM. `options` are the topics and the runtime's settings."""
    with bound(host, port) as listener:
        config = read_config(model)
        analysers = open_analysers(config, **options)
        for analyser in analysers:
            analyser(
                {"text": "The first run is slow, and we are not happy about that.", "text_pair": "It is done here."}
            )
        app = create_app(*analysers, Identity(model_name(model), model_digest(config)), settings)
        sys.setswitchinterval(_SWITCH_SECONDS)
        server = http_server(app, settings)
        # uvicorn passes the signal on when it has finished, and the default handler would then kill the process.
        signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
        listener.listen()
        address, port = listener.getsockname()[:2]
        if not (settings.token or ipaddress.ip_address(address).is_loopback):
            logger.warning(
                "Anyone who can reach this port can use the model. Set %s to require a token.", TOKEN_VARIABLE
            )
        logger.info("Serving %s at http://%s:%d", model, f"[{address}]" if ":" in address else address, port)
        server.run([listener])


def http_server(app: FastAPI, settings: Settings) -> uvicorn.Server:
    connection: Any = partial(WatchedConnection, seconds=settings.stall_seconds)
    config = uvicorn.Config(
        app,
        http=connection,
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # A URL can hold text.
        timeout_graceful_shutdown=settings.shutdown_seconds,
    )
    return uvicorn.Server(config)
