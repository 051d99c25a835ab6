"""Runs a long list of independent tasks on this machine's threads or on a Dask cluster."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from elemap.runtime.errors import InputError
from elemap.runtime.progress import progress
from elemap.runtime.threads import thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """An executor, how many tasks it runs at once, and how to send it a large argument once."""

    executor: Executor
    slots: Callable[[], int]
    share: Callable[[Any], Any] = lambda value: value

    def map(
        self, work: Callable[..., Result], arguments: Iterable[Sequence[Any]]
    ) -> Iterator[Result]:
        """Yield `work(*each)` in order. `arguments` is read only a few tasks ahead."""
        running: deque[Future[Result]] = deque()
        try:
            for each in arguments:
                running.append(self.executor.submit(work, *each))
                while len(running) > 3 * self.slots():
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


@contextmanager
def open_workers(scheduler: str | None = None) -> Iterator[Workers]:
    """Yield this machine's cores, or the workers of the Dask scheduler at this address."""
    if scheduler is None:
        with ThreadPoolExecutor(thread_count()) as pool:
            yield Workers(pool, thread_count)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask. In the clone: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler}. Give the address that `dask scheduler`"
            " printed, such as tcp://127.0.0.1:8786."
        ) from error

    def share(value: Any) -> Any:
        # The result of a task, unlike scattered data, is made again when its worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(pickle.loads, pickle.dumps(value), pure=False)

    with client:
        if not client.nthreads():
            raise InputError(f"the scheduler at {scheduler} has no workers. Start `dask worker`.")
        executor = client.get_executor(pure=False)
        yield Workers(executor, lambda: max(1, sum(client.nthreads().values())), share)


def map_with_progress(
    work: Callable[[Task], Result], tasks: Sequence[Task], description: str, unit: str = "step"
) -> list[Result]:
    """Return `work(task)` for each task, computed on this machine's cores under a progress bar."""
    with open_workers() as workers:
        results = workers.map(work, ([task] for task in tasks))
        return list(progress(results, description, len(tasks), unit))
