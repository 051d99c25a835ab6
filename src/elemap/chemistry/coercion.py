"""Turns whatever users hold into a `Composition`."""

from typing import Any

from elemap.chemistry.composition import Composition
from elemap.chemistry.formula import parse


def as_composition(item: Any) -> Composition:
    """Return the composition of a formula or a mapping of amounts."""
    if isinstance(item, Composition):
        return item
    return parse(item) if isinstance(item, str) else Composition(item)
