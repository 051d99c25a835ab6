"""Loads the server with 50 clients over loopback, beside an empty endpoint of the same server.

python -m benchmarks.web [--seconds 60]

Each client sends its next request when it has the answer to its last. The formulas are over half a
million different ones: bundled compounds, each doped at random. The server caches no answers.
"""

import argparse
import asyncio
import multiprocessing
import re
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle, repeat
from urllib.parse import quote

import httpx
import numpy as np
import psutil
import uvloop

import elemap as em
from benchmarks.timing import show_time
from elemap.chemistry.compositions import offsets_of
from elemap.chemistry.elements import SYMBOLS
from elemap.web.app import create_app
from elemap.web.server import listen, server_for

CLIENTS = 50
ROUNDS = 6
LENGTH = re.compile(rb"content-length: (\d+)")


def serve(listener: socket.socket) -> None:
    app = create_app(em.Database.bundled())

    @app.get("/api/empty")
    async def empty() -> None:
        pass

    app.router.routes.insert(0, app.router.routes.pop())  # The first route is found soonest.
    server_for(app).run([listener])


def doped_formulas(count: int) -> list[str]:
    """Replace up to a third of a bundled compound's first element by one that it lacks."""
    rng, known = np.random.default_rng(0), em.Database.bundled().compositions
    hosts = known[rng.integers(len(known), size=count)]
    dopants = rng.integers(3, 84, count)
    fits = hosts.row_sums(1 * (hosts.elements == np.repeat(dopants, hosts.sizes))) == 0
    fits &= hosts.amounts[hosts.offsets[:-1]] >= 0.1
    hosts, dopants = hosts[fits], dopants[fits]
    firsts = hosts.offsets[:-1]
    moved = (hosts.amounts[firsts] * rng.uniform(0.01, 0.33, len(hosts))).round(3)
    hosts.amounts[firsts] = (hosts.amounts[firsts] - moved).round(6)
    doped = em.Compositions.from_arrays(
        np.insert(hosts.elements, firsts + 1, dopants),
        np.insert(hosts.amounts, firsts + 1, moved),
        offsets_of(hosts.sizes + 1),
    )
    return list(dict.fromkeys(doped.formulas))


def searches(formulas: Iterator[str], filtered: float) -> Iterator[str]:
    """Yield addresses of searches for 10 results, of which a share has a random filter."""
    rng = np.random.default_rng(1)
    for formula in formulas:
        address = f"/api/search?q={quote(formula)}"
        if rng.random() < filtered:
            one, other = (SYMBOLS[number] for number in rng.integers(3, 84, 2))
            filters = (f"include={one}", f"exclude={one},{other}", "experimental=true")
            address += f"&{filters[rng.integers(3)]}"
        yield address


@dataclass
class Server:
    port: int
    process: psutil.Process


@dataclass
class Load:
    """The requests of one kind, and what became of them."""

    name: str
    addresses: Iterator[str]
    seconds: float = 0
    server_seconds: float = 0
    errors: int = 0
    latencies: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    async def run(self, server: Server, seconds: float, clients: int = CLIENTS) -> None:
        start, used = time.perf_counter(), sum(server.process.cpu_times()[:2])
        await asyncio.gather(*(self._client(server.port, start + seconds) for _ in range(clients)))
        self.server_seconds += sum(server.process.cpu_times()[:2]) - used
        self.seconds += time.perf_counter() - start

    async def _client(self, port: int, deadline: float) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (start := time.perf_counter()) < deadline:
            address = next(self.addresses)
            writer.write(f"GET {address} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(LENGTH.search(head)[1]))
            self.latencies.append(time.perf_counter() - start)
            complete = address == "/api/empty" or b'"rank": 1,' in body
            self.errors += not (head.startswith(b"HTTP/1.1 200") and complete)
        writer.close()

    def report(self, empty: "Load | None" = None) -> None:
        share = f"{self.rate / empty.rate:.2f}" if empty else ""
        cost = self.server_seconds / len(self.latencies)
        times = map(show_time, [cost, *np.percentile(self.latencies, [50, 99])])
        cells = [self.name, f"{len(self.latencies):,}", f"{self.rate:,.0f}", share, *times]
        print("| " + " | ".join([*cells, str(self.errors)]) + " |", flush=True)


async def measure(server: Server, seconds: float) -> None:
    formulas = cycle(doped_formulas(700_000))
    await Load("warm-up", searches(formulas, 0.5)).run(server, 2)
    print("| Load | Requests | A second | Of empty | Server CPU | Median | 99% | Errors |")
    print("|---" * 8 + "|")

    # The kinds take turns, so that a machine whose speed drifts treats them alike.
    empty = Load("Empty endpoint", repeat("/api/empty"))
    plain = Load("Search", searches(formulas, 0))
    filtered = Load("Search, all with a filter", searches(formulas, 1))
    for _ in range(ROUNDS):
        for load in (empty, plain, filtered):
            await load.run(server, seconds / 60)
    for load in (empty, plain, filtered):
        load.report(empty)

    steady = Load(f"Search for {seconds:g} s, a tenth with a filter", searches(formulas, 0.1))
    memory = [server.process.memory_info().rss]
    running = asyncio.create_task(steady.run(server, seconds))
    for _ in range(ROUNDS):
        await asyncio.sleep(seconds / ROUNDS)
        memory.append(server.process.memory_info().rss)
    await running
    steady.report(empty)

    alone = Load("Search, one client", searches(formulas, 0))
    await alone.run(server, 1, clients=1)
    alone.report()
    beside = Load("Search, one client, while 100,000 rows are matched", searches(formulas, 0))
    table = "\n".join(["formula", *(next(formulas) for _ in range(100_000))])
    url = f"http://127.0.0.1:{server.port}/api/match?format=csv"
    async with httpx.AsyncClient(timeout=300, trust_env=False) as client:
        matching = asyncio.create_task(client.post(url, content=table))
        while not matching.done():
            await beside.run(server, 0.2, clients=1)
    matching.result().raise_for_status()
    beside.report()
    print("\nThe server's MB during the long run:", *(f"{rss / 1e6:.1f}" for rss in memory))
    print(f"The match, with the start of its worker: {show_time(beside.seconds)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="the length of the long run")
    seconds = parser.parse_args().seconds
    with listen("127.0.0.1", 0) as listener:
        server = multiprocessing.get_context("spawn").Process(target=serve, args=(listener,))
        server.start()
        try:
            port = listener.getsockname()[1]
            httpx.get(f"http://127.0.0.1:{port}/api/about", timeout=300, trust_env=False)
            uvloop.run(measure(Server(port, psutil.Process(server.pid)), seconds))
        finally:
            server.terminate()
            server.join()


if __name__ == "__main__":
    main()
