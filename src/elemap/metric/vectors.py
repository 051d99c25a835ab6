"""Metrics over element vectors or costs: general transport, and the Euclidean baselines."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS
from elemap.metric import exact_kernels
from elemap.metric.base import Amounts, Floats, Metric, Rows, Window
from elemap.metric.classical import classical_scaling
from elemap.metric.vector_kernels import fill_euclidean, lay_vectors, mean_vectors
from elemap.runtime.errors import InputError

SKETCH_WIDTH = 32


def separations(vectors: Floats) -> Floats:
    """Return the Euclidean distance between every two rows."""
    return np.array([np.linalg.norm(vectors - vector, axis=1) for vector in vectors])


class _Compiled(Metric):
    """A metric that even one pair needs a kernel for."""

    @property
    @abstractmethod
    def _sketch_vectors(self) -> Floats:
        """Element vectors that are never further apart than the elements are."""

    def sketch(self, rows: Rows) -> NDArray[np.float32]:
        # No plan can move the mean of these vectors further than it moves the atoms.
        vectors = self._sketch_vectors
        padding = ((0, 0), (0, -vectors.shape[1] % exact_kernels.BLOCK))
        return mean_vectors(rows, np.pad(vectors - vectors[self.covered].mean(axis=0), padding))

    def distance(self, a: Amounts, b: Amounts) -> float:
        rows = self.rows(Compositions([a, b]))
        first, second = np.array([0]), np.array([1])
        return float(exact_kernels.paired(rows, first, rows, second, *self.ground, self.steps)[0])


class CostMatrix(_Compiled):
    """Moving an atom costs `table[source, target]`, which need not obey the triangle inequality."""

    @classmethod
    def from_vectors(cls, vectors: Floats, name: str) -> Self:
        """Take the Euclidean distances between element vectors as the costs."""
        return cls(separations(vectors), name)

    @cached_property
    def diameter(self) -> float:
        return float(np.nanmax(self.table))

    @property
    def has_kernel(self) -> bool:
        # Where all moves cost the same, transport is the L1 distance between fractions.
        costs = self.table[np.ix_(self.covered, self.covered)]
        return bool((costs[~np.eye(len(costs), dtype=bool)] == self.diameter).all())

    @property
    def ground(self) -> tuple[None, Floats, None]:
        return None, self.table, None

    @cached_property
    def _sketch_vectors(self) -> Floats:
        costs = self.table[np.ix_(self.covered, self.covered)]
        points = classical_scaling(costs, SKETCH_WIDTH)
        # Classical scaling never stretches Euclidean costs. It may stretch others, so shrink the
        # points until no pair is, which makes the bound hold for any matrix. The allowance is for
        # rounding, and is far inside the index's own.
        stretch = separations(points) / (costs + 1e-8 * (self.diameter or 1))
        vectors = np.zeros((len(self.table), points.shape[1]))
        vectors[self.covered] = points / max(1, stretch.max())
        return vectors

    def moves(self, a: Composition, b: Composition) -> list[tuple[str, str, float, float]]:
        rows = self.rows(Compositions([a, b]))
        flows = exact_kernels.first_to_second_plan(rows, self.table)
        sources, targets = np.split(rows.elements, rows.offsets[1:2])
        return [
            (
                SYMBOLS[source],
                SYMBOLS[target],
                float(flows[i, j]),
                float(self.table[source, target]),
            )
            for i, source in enumerate(sources)
            for j, target in enumerate(targets)
        ]

    def filler(self, a: Rows, b: Rows, dtype: np.dtype[Any]) -> Callable[[Window], None]:
        return lambda window: exact_kernels.fill_pairs(window, a, b, *self.ground, self.steps)


class MeanVector(_Compiled):
    """The Euclidean distance between the means of element vectors, `table[atomic number]`."""

    @cached_property
    def diameter(self) -> float:
        return float(np.nanmax(separations(self.table)))

    @property
    def ground(self) -> tuple[None, None, Floats]:
        return None, None, self.table

    @property
    def _sketch_vectors(self) -> Floats:
        return self.table

    def moves(self, a: Composition, b: Composition) -> list[tuple[str, str, float, float]]:
        raise InputError(
            f"the metric {self.name} compares averages and moves no atoms, so it has no transport"
            " plan. Choose a scale or an embedding, such as mod_petti."
        )

    def filler(self, a: Rows, b: Rows, dtype: np.dtype[Any]) -> Callable[[Window], None]:
        present = self.table[np.union1d(a.elements, b.elements)]
        vectors = np.ascontiguousarray(self.table[:, present.any(axis=0)])
        tiles = lay_vectors(b, vectors)
        count = len(b.offsets) - 1
        return lambda window: fill_euclidean(window, a, tiles, count, vectors, self.steps)
