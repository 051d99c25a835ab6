"""Runs independent tasks on all cores or on Dask, and keeps each result the moment it arrives."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from elemap.runtime.executors import open_workers
from elemap.runtime.folders import cache_folder
from elemap.runtime.progress import notes, progress
from elemap.runtime.threads import thread_count

# Raise it when the same task would give another result.
RECIPE = 5
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Task(NamedTuple):
    """`key` holds all that the result depends on, or is None if it may not be kept.

    Key and result are what JSON can hold. A result that is a dict with an `error` is not kept,
    since the cause may pass.
    """

    key: Any
    work: Callable[..., Any]
    arguments: tuple[Any, ...]


class Runner:
    """Only this process touches the cache, so workers need no shared disk."""

    def __init__(self, store: sqlite3.Connection, executor: Executor | None) -> None:
        self._store, self._executor = store, executor

    def recall(self, key: Any) -> Any:
        found = self._store.execute("SELECT value FROM results WHERE key = ?", [_digest(key)])
        return None if (row := found.fetchone()) is None else json.loads(row[0])

    def keep(self, key: Any, result: Any) -> None:
        if key is not None and not (isinstance(result, dict) and result.get("error")):
            row = _digest(key), json.dumps(result)
            self._store.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", row)

    def run(self, tasks: Sequence[Task], description: str, here: bool = False) -> list[Any]:
        """Return each task's result. With `here`, they run in this process, one at a time."""
        results = [self.recall(task.key) for task in tasks]
        left = {place: task for place, task in enumerate(tasks) if results[place] is None}
        finished = self._finish(left, None if here else self._executor)
        with closing(finished):
            for place, result in progress(finished, description, len(left), "cell"):
                self.keep(tasks[place].key, result)
                results[place] = result
        return results

    @staticmethod
    def _finish(tasks: dict[int, Task], executor: Executor | None) -> Any:
        if executor is None:
            yield from ((place, task.work(*task.arguments)) for place, task in tasks.items())
            return
        places = {executor.submit(t.work, *t.arguments): place for place, t in tasks.items()}
        try:
            yield from ((places[future], future.result()) for future in as_completed(places))
        finally:
            for future in places:
                future.cancel()


def _digest(key: Any) -> bytes:
    return hashlib.sha256(json.dumps([RECIPE, key]).encode()).digest()


def _open_store() -> sqlite3.Connection:
    path = cache_folder() / "relaxations.sqlite"
    schema = "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value TEXT)"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        store = sqlite3.connect(path, timeout=600, isolation_level=None)
        # Setting the version is a write, which shows now whether the file takes any.
        store.executescript(f"{schema}; PRAGMA user_version = 1")
    except (OSError, sqlite3.Error) as error:
        notes.warning("Relaxations will not be kept: cannot use %s (%s).", path, error)
        store = sqlite3.connect(":memory:", isolation_level=None)
        store.execute(schema)
    return store


@contextmanager
def open_runner(scheduler: str | None = None) -> Iterator[Runner]:
    """Yield a runner on this machine's cores, or on the Dask scheduler at this address."""
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        executor = None
        if scheduler is not None:
            executor = stack.enter_context(open_workers(scheduler)).executor
        elif thread_count() > 1:
            # Unlike multiprocessing, loky neither forks nor runs the user's script again.
            from loky import ProcessPoolExecutor

            executor = ProcessPoolExecutor(thread_count(), env=_ONE_THREAD)
            stack.callback(executor.shutdown, kill_workers=True)
        else:
            stack.enter_context(threadpool_limits(1))
        yield Runner(stack.enter_context(closing(_open_store())), executor)
