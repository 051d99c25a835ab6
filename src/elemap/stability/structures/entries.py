"""One structure of a library, and one structure to relax."""

from collections.abc import Callable
from typing import NamedTuple

from elemap.stability.cells import Cell


class Entry(NamedTuple):
    """The cell is built only for entries whose stoichiometry is asked for."""

    name: str
    counts: dict[int, int]  # By atomic number.
    build: Callable[[], Cell]


class Start(NamedTuple):
    """`own` marks a structure of the very compound, not a borrowed or generated one."""

    prototype: str
    cell: Cell
    own: bool = False
