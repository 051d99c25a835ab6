"""Distance matrices, whole, condensed or a block at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from elemap.chemistry.compositions import CompositionsLike, as_batch
from elemap.metric.base import Floats, Window
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike, as_metric
from elemap.runtime.errors import InputError
from elemap.runtime.threads import map_spans, thread_count

CELLS_A_TASK = 2**20


def cdist(
    a: CompositionsLike,
    b: CompositionsLike,
    metric: MetricLike = DEFAULT_METRIC,
    dtype: DTypeLike = "float64",
) -> NDArray[Any]:
    """Return the distance from each of `a` (rows) to each of `b` (columns).

    "float32" takes half the time and memory, and is right to about 1e-4 on the default scale.

    >>> import elemap as em
    >>> em.cdist(["NaCl", "LiF"], ["KCl", "NaCl", "MgO"]).tolist()
    [[0.5, 0.0, 33.0], [1.5, 1.0, 33.0]]
    """
    matrix = Matrix(a, b, metric, dtype)
    return matrix.block(0, matrix.shape[0])


def pdist(
    a: CompositionsLike, metric: MetricLike = DEFAULT_METRIC, dtype: DTypeLike = "float64"
) -> NDArray[Any]:
    """Return the distance of each pair within `a`, condensed as by SciPy's `pdist`.

    >>> import elemap as em
    >>> em.pdist(["NaCl", "KCl", "LiF"]).tolist()
    [0.5, 1.0, 1.5]
    """
    batch = as_batch(a)
    count = len(batch)
    matrix = Matrix(batch, batch, metric, dtype)
    cells = np.empty(count * (count - 1) // 2, matrix.dtype)
    rows = np.arange(count)
    matrix.fill(Window(cells, 0, rows * count - (rows + 1) * (rows + 2) // 2, rows + 1))
    return cells


def paired_distances(
    a: CompositionsLike, b: CompositionsLike, metric: MetricLike = DEFAULT_METRIC
) -> Floats:
    """Return the distance from each of `a` to the composition in the same place of `b`.

    >>> import elemap as em
    >>> em.paired_distances(["NaCl", "LiF"], ["KCl", "LiF"]).tolist()
    [0.5, 0.0]
    """
    from elemap.metric.exact_kernels import paired

    left, right, chosen = as_batch(a), as_batch(b), as_metric(metric)
    if len(left) != len(right):
        raise InputError(f"cannot pair {len(left):,} compositions with {len(right):,}.")
    sources, targets, distances = chosen.rows(left), chosen.rows(right), np.empty(len(left))

    def fill(start: int, stop: int) -> None:
        rows = np.arange(start, stop)
        distances[start:stop] = paired(sources, rows, targets, rows, *chosen.ground, chosen.steps)

    map_spans(fill, len(left), 2**16)
    return distances


class Matrix:
    """The distances from `a` to `b`, computed only for the rows that are asked for."""

    def __init__(
        self, a: CompositionsLike, b: CompositionsLike, metric: MetricLike, dtype: DTypeLike
    ) -> None:
        self.dtype = np.dtype(dtype)
        if self.dtype not in (np.float32, np.float64):
            raise InputError(f"distances come as float32 or float64, not {self.dtype}.")
        chosen = as_metric(metric)
        rows = chosen.rows(as_batch(a))
        columns = rows if b is a else chosen.rows(as_batch(b))
        self.shape = (len(rows.offsets) - 1, len(columns.offsets) - 1)
        self._rows_a_task = chosen.rows_a_task
        self._fill: Callable[[Window], None] = chosen.filler(rows, columns, self.dtype)

    def fill(self, window: Window) -> None:
        """Fill `window` on all cores."""
        count, threads = len(window.origins), thread_count()
        tasks = max(1, count // (self._rows_a_task * threads)) * threads
        shared = -(-count // tasks)  # Equal tasks, as many for each core.
        size = max(1, shared, CELLS_A_TASK // max(1024, self.shape[1]))
        map_spans(lambda start, stop: self._fill(window.part(start, stop)), count, size)

    def block(self, start: int, stop: int) -> NDArray[Any]:
        """Return the rows from `start` to `stop`."""
        count, width = stop - start, self.shape[1]
        block = np.empty((count, width), self.dtype)
        origins = np.arange(count) * width
        self.fill(Window(block.reshape(-1), start, origins, np.zeros_like(origins)))
        return block
