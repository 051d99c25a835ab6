"""Progress bars and notes. Both go to standard error, so results can be piped."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

Item = TypeVar("Item")

# Notes say what was assumed or chosen. The command line prints them; programs opt in to INFO.
notes = logging.getLogger("elemap")
# These replace the bar. Each is told the work's description, its steps done, and any total.
watchers: list[Callable[[str, int, int | None], None]] = []


def progress(
    items: Iterable[Item], description: str, total: int | None = None, unit: str = "step"
) -> Iterable[Item]:
    """Yield `items`, with a bar once the work has lasted a second. `TQDM_DISABLE=1` hides it."""
    from tqdm import tqdm

    if watchers:
        known = len(items) if total is None and isinstance(items, Sized) else total
        return _watched(items, description, known)
    return tqdm(items, description, total, leave=False, unit=unit, delay=1, mininterval=0.5)


def _watched(items: Iterable[Item], description: str, total: int | None) -> Iterator[Item]:
    def tell(done: int) -> None:
        for watcher in watchers:
            watcher(description, done, total)

    tell(0)
    for done, item in enumerate(items, 1):
        yield item
        tell(done)
