"""Does heavy work in other processes, where it can neither hold up a search nor end the server.

A thread would not do: it shares the interpreter's lock, and cannot be stopped at a limit.
"""

import asyncio
import math
import multiprocessing
import os
import signal
import tempfile
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

import psutil
from fastapi import Request
from pydantic import BaseModel, Field

from elemap.database.database import Database
from elemap.runtime import progress
from elemap.runtime.errors import InputError
from elemap.runtime.folders import cache_folder
from elemap.web.limits import LIMITS
from elemap.web.refusals import Refused

Result = TypeVar("Result")


class Activity(BaseModel):
    """What a worker is doing. Everyone may see it, so it holds nothing of any request."""

    stage: str | None = Field(default=None, description="Null while it is idle.")
    done: int = 0
    total: int | None = None
    requests: int = Field(default=0, description="Those being answered or waiting.")


class Worker:
    """A process, started on first use, that runs `task(database, *arguments)` one at a time.

    Each task runs in an empty folder, which is deleted however the task ends. A `limited` worker
    is stopped when a task takes more time or memory than `LIMITS` allow.
    """

    def __init__(self, database: Database, limited: bool) -> None:
        self.activity = Activity()
        self._database, self._limited = database, limited
        self._turn = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1)
        self._process: BaseProcess | None = None

    async def run(
        self,
        request: Request,
        task: Callable[..., Result],
        *arguments: Any,
        receive: Callable[[Request], Awaitable[bytes]] | None = None,
    ) -> Result:
        """Queue a task. What `receive` reads, once the queue has room, is its first argument."""
        with self._place_in_queue():
            if receive:
                arguments = (await receive(request), *arguments)
            async with self._turn:
                if await request.is_disconnected():
                    raise Refused("the request was withdrawn.")
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._thread, self._call, task, arguments)

    @contextmanager
    def _place_in_queue(self) -> Iterator[None]:
        if self.activity.requests >= LIMITS.waiting:
            raise Refused(f"{LIMITS.waiting} such requests are waiting already. Try again.", 429)
        self.activity.requests += 1
        try:
            yield
        except asyncio.CancelledError:
            raise Refused("the server is stopping.", 503) from None
        finally:
            self.activity.requests -= 1

    def close(self) -> None:
        """End the process, and wait until its folder is gone."""
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.kill()
        self._thread.shutdown()

    def _call(self, task: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        with tempfile.TemporaryDirectory(prefix="elemap-") as folder:
            try:
                process = self._started()
                self._report("Working")
                self._pipe.send((folder, task, arguments))
                kind, value = self._watch(process)
            except (EOFError, OSError, psutil.Error):
                self._stop()
                raise Refused("the work broke off, probably for lack of memory.", 413) from None
            finally:
                self._report(None)
        if kind == "failed":
            raise value
        result: Result = value
        return result

    def _started(self) -> BaseProcess:
        if self._process is None or not self._process.is_alive():
            self._report("Starting")
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
            self._pipe.send(self._database)
            self._pipe.recv()
            self._memory_at_rest = psutil.Process(self._process.pid).memory_info().rss
        return self._process

    def _watch(self, process: BaseProcess) -> tuple[str, Any]:
        """Pass on the task's progress until it ends or reaches a limit."""
        deadline = time.monotonic() + (LIMITS.seconds if self._limited else math.inf)
        room = self._memory_at_rest + (LIMITS.memory_bytes if self._limited else math.inf)
        watched = psutil.Process(process.pid)
        while time.monotonic() < deadline and watched.memory_info().rss < room:
            if self._pipe.poll(0.05):
                kind, value = self._pipe.recv()
                if kind != "progress":
                    return kind, value
                self._report(*value)
        self._stop()
        limits = f"{LIMITS.seconds:g} seconds or {LIMITS.memory_bytes // 2**20:,} MiB of memory"
        raise Refused(f"it needs more than the limit of {limits}. Split it.", 413)

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()

    def _report(self, stage: str | None, done: int = 0, total: int | None = None) -> None:
        self.activity.stage, self.activity.done, self.activity.total = stage, done, total


def _serve(pipe: Connection) -> None:
    """The worker's life: it ends when the server does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    # Tasks run in folders of their own, from which a relative path would lead elsewhere.
    os.environ["ELEMAP_CACHE"] = str(cache_folder().resolve())
    reported = 0.0

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal reported
        if not done or time.monotonic() - reported > 0.1:
            reported = time.monotonic()
            pipe.send(("progress", (stage, done, total)))

    progress.watchers.append(report)
    with suppress(EOFError, OSError):
        database = pipe.recv()
        pipe.send("ready")
        while True:
            pipe.send(_outcome(database, *pipe.recv()))


def _outcome(
    database: Database, folder: str, task: Callable[..., Any], arguments: tuple[Any, ...]
) -> tuple[str, Any]:
    tempfile.tempdir = folder
    try:
        with chdir(folder):
            return "done", task(database, *arguments)
    except InputError as error:
        return "failed", error if isinstance(error, Refused) else Refused(str(error))
    except Exception:
        traceback.print_exc()
        return "failed", Refused("elemap failed on this request. The server's log says why.", 500)
