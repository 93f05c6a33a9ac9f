"""Taking a port."""

import os
import socket

from modeling_gbm_mtl.model.errors import UsageError


def bound(host: str, port: int, advice: str = "Choose another --host or --port.") -> socket.socket:
    """Not yet listening, so connections are refused until all is ready."""
    if not 0 <= port < 2**16:
        raise UsageError(f"--port is a number from 0 to 65535, not {port}.")
    try:
        family, kind, protocol, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        listener.bind(address)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}:{port}: {error.strerror}. {advice}") from None
    return listener
