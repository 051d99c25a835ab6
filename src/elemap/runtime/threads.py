"""Runs independent tasks on all cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from elemap.runtime.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")


def thread_count() -> int:
    """Return `ELEMAP_THREADS`, or else the number of cores that this process may use."""
    if setting := os.environ.get("ELEMAP_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"ELEMAP_THREADS must be a whole number from 1, not {setting!r}.")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_threads(work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """Return `work(task)` for each task, in order. `work` gains only if it releases the GIL."""
    tasks = list(tasks)
    threads = min(len(tasks), thread_count())
    if threads <= 1:
        return [work(task) for task in tasks]
    # A pool for each call: a shared one would be left with dead threads after a fork.
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(total)` into (start, stop) pieces of at most `size`."""
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def map_spans(work: Callable[[int, int], Result], total: int, size: int) -> list[Result]:
    """Return `work(start, stop)` for each piece of `range(total)`, in order."""
    return map_threads(lambda span: work(*span), spans(total, size))
