"""Loads the server with 50 clients over loopback, beside an empty endpoint of the same server.

python -m benchmarks.web [--seconds 60]

Each client sends its next request when it has the answer to its last. The formulas are over half a
million different ones: bundled compounds, each doped at random. The server caches no answers.
"""

import argparse
import asyncio
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle, repeat
from urllib.parse import quote

import httpx
import numpy as np

from benchmarks.samples import generated_formulas
from benchmarks.server import Server, serving
from benchmarks.timing import report_row, show_time
from elemap.chemistry.elements import SYMBOLS

CLIENTS = 50
ROUNDS = 6
LENGTH = re.compile(rb"content-length: (\d+)")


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
        report_row([*cells, str(self.errors)])


async def measure(server: Server, seconds: float) -> None:
    formulas = cycle(generated_formulas(600_000))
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
    url = f"{server.address}/api/match?format=csv"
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
    with serving() as server:
        asyncio.run(measure(server, seconds))


if __name__ == "__main__":
    main()
