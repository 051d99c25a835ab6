"""What every metric offers to single pairs, matrices and the index."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS
from elemap.runtime.errors import InputError

Floats = NDArray[np.float64]
Amounts = Mapping[str, float]  # A `Composition`, or a dict that keeps its rules.


class Move(NamedTuple):
    """One step of a transport plan: `amount` is a fraction of all atoms, `cost` is per unit."""

    source: str
    target: str
    amount: float
    cost: float


class Rows(NamedTuple):
    """A batch as the kernels take it."""

    elements: NDArray[np.uint8]
    fractions: Floats
    offsets: NDArray[np.int64]


class Neighbors(NamedTuple):
    """A row for each query, closest first: the distances, and the rows of the searched batch."""

    distances: Floats
    rows: NDArray[np.int64]


def checked_count(k: int) -> int:
    """Return `k`, if it can be a number of neighbours."""
    if operator.index(k) < 1:
        raise InputError(f"the number of neighbours must be at least 1, not {k}.")
    return int(k)


class Window(NamedTuple):
    """The part of a matrix that one task fills.

    Row `first_row + r` against column `c` goes to `cells[origins[r] + c]`, for each `c` from
    `first_columns[r]` on. That describes both a full matrix and a condensed one.
    """

    cells: NDArray[Any]
    first_row: int
    origins: NDArray[np.int64]
    first_columns: NDArray[np.int64]

    def part(self, start: int, stop: int) -> "Window":
        """Return the window of some of these rows."""
        rows = slice(start, stop)
        return Window(
            self.cells, self.first_row + start, self.origins[rows], self.first_columns[rows]
        )


class Metric(ABC):
    """A distance between compositions, defined by a table with a row for each atomic number.

    The row of an element that the metric lacks is NaN.
    """

    # The index bounds this metric from below by the L1 or L2 distance between sketches.
    sketch_norm = 2
    # How many rows of a matrix share the cost of preparing its columns.
    rows_a_task = 4

    def __init__(self, table: Floats, name: str) -> None:
        self.table = np.array(table, np.float64, order="C")
        self.name = name
        self.covered = np.asarray(~np.isnan(self.table.reshape(len(SYMBOLS), -1)).all(axis=1))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Metric) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> tuple[type, bytes]:
        return type(self), self.table.tobytes()

    @property
    @abstractmethod
    def diameter(self) -> float:
        """The largest distance there is."""

    @property
    def has_kernel(self) -> bool:
        """Whether `exp(-distance)` is sure to be positive definite, as for L1 and L2 distances."""
        return True

    @cached_property
    def steps(self) -> float:
        """Distances are multiples of `1 / steps`: ten decimals, or more on a small scale.

        Rounding removes floating-point noise, so equal compositions are exactly 0 apart, equal
        distances tie, and every route to a distance gives the same number.
        """
        return 10.0 ** max(10, 12 - math.floor(math.log10(self.diameter or 1)))

    def supports(self, batch: Compositions) -> NDArray[np.bool_]:
        """Say, for each row, whether the metric has all of its elements."""
        return batch.count(np.flatnonzero(~self.covered).tolist()) < 1

    def lacks(self, composition: Composition) -> InputError:
        """Return the error for a composition that the metric does not support."""
        missing = [symbol for symbol in composition if not self.covered[SYMBOLS.index(symbol)]]
        return InputError(
            f"the metric {self.name} has no value for {', '.join(missing)} (in {composition})."
            " Choose a metric that has."
        )

    def check(self, batch: Compositions) -> None:
        """Refuse a batch with an element that the metric lacks."""
        if not self.covered[batch.elements].all():
            raise self.lacks(batch[int(np.argmin(self.supports(batch)))])

    def rows(self, batch: Compositions) -> Rows:
        """Return `batch` for the kernels, once it is checked."""
        self.check(batch)
        return Rows(batch.elements, batch.fractions, batch.offsets)

    @abstractmethod
    def distance(self, a: Amounts, b: Amounts) -> float:
        """Return the distance of one pair."""

    @abstractmethod
    def moves(self, a: Composition, b: Composition) -> Iterable[tuple[str, str, float, float]]:
        """Return an optimal transport plan, as the fields of each `Move`."""

    @abstractmethod
    def filler(self, a: Rows, b: Rows, dtype: np.dtype[Any]) -> Callable[[Window], None]:
        """Return a function, safe to call from many threads, that fills a window of `a` by `b`."""

    @abstractmethod
    def sketch(self, rows: Rows) -> NDArray[np.float32]:
        """Return a short vector for each row, whose distances never exceed the true ones."""

    @property
    @abstractmethod
    def ground(self) -> tuple[Floats | None, Floats | None, Floats | None]:
        """The positions, costs and vectors that `exact_kernels` take. Two of them are None."""
