"""Listens on a port, and serves an application there until it is interrupted."""

import socket

import uvicorn
from fastapi import FastAPI

from elemap.runtime.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    """Take the port, so that a taken one is refused before any database is loaded."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0].lower()
        raise InputError(
            f"cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it, asyncio's own loop holds each answer back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(app: FastAPI) -> uvicorn.Server:
    """Return a server, whose `run` takes a list of sockets."""
    config = uvicorn.Config(
        app,
        # An access log would keep what everyone searched for.
        access_log=False,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)
