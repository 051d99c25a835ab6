"""Runs the web server on loopback for a benchmark, with an empty endpoint added."""

import multiprocessing
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import psutil

import elemap as em
from elemap.web.app import create_app
from elemap.web.server import listen, server_for


@dataclass
class Server:
    port: int
    process: psutil.Process

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def _serve(listener: socket.socket) -> None:
    app = create_app(em.Database.bundled())

    @app.get("/api/empty")
    async def empty() -> None:
        pass

    app.router.routes.insert(0, app.router.routes.pop())  # The first route is found soonest.
    server_for(app).run([listener])


@contextmanager
def serving() -> Iterator[Server]:
    """Yield a server in a process of its own, once it answers."""
    with listen("127.0.0.1", 0) as listener:
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(listener,))
        process.start()
        try:
            server = Server(listener.getsockname()[1], psutil.Process(process.pid))
            httpx.get(f"{server.address}/api/about", timeout=300, trust_env=False)
            yield server
        finally:
            process.terminate()
            process.join()
