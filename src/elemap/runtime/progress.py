"""Progress bars and notes. Both go to standard error, so results can be piped."""

import logging
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

# Notes say what was assumed or chosen. The command line prints them; programs opt in to INFO.
notes = logging.getLogger("elemap")


def progress(
    items: Iterable[Item], description: str, total: int | None = None, unit: str = "step"
) -> Iterable[Item]:
    """Yield `items`, with a bar once the work has lasted a second. `TQDM_DISABLE=1` hides it."""
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, unit=unit, delay=1, mininterval=0.5)
