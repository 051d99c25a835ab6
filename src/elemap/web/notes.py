"""Collects, in a worker, the notes that the command line would print."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler

from elemap.runtime.progress import notes
from elemap.web.refusals import reworded


@contextmanager
def gathered_notes() -> Iterator[list[str]]:
    """Yield a list that, after the block, holds what the library assumed or chose within it."""
    handler, level = BufferingHandler(100), notes.level
    gathered: list[str] = []
    notes.addHandler(handler)
    notes.setLevel(logging.INFO)
    try:
        yield gathered
    finally:
        notes.removeHandler(handler)
        notes.setLevel(level)
    gathered += dict.fromkeys(reworded(record.getMessage()) for record in handler.buffer)
