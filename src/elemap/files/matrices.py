"""Writes a distance matrix, in which an unreadable row keeps its place as NaN."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from elemap.chemistry.compositions import offsets_of
from elemap.files.formulas import FormulaTable
from elemap.metric.catalog import MetricLike
from elemap.metric.matrix import Matrix
from elemap.runtime.atomic import atomic_path
from elemap.runtime.errors import InputError
from elemap.runtime.progress import progress
from elemap.runtime.threads import spans

CELLS_A_BLOCK = 2**25
MAX_TABLE_SIDE, MAX_TABLE_CELLS = 16_000, 25_000_000


def write_npy(
    a: FormulaTable, b: FormulaTable, path: Path, metric: MetricLike, dtype: DTypeLike
) -> None:
    """Stream the matrix to a `.npy` file, holding only a block of it in memory."""
    shape, kind = (len(a.frame), len(b.frame)), np.dtype(dtype)
    size, free = shape[0] * shape[1] * kind.itemsize, shutil.disk_usage(path.resolve().parent).free
    if size > free:
        raise InputError(
            f"cannot write {path}: it needs {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} are free."
        )
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        header = {"descr": kind.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for block in _blocks(a, b, metric, kind):
            file.write(block.data)


def matrix_frame(
    a: FormulaTable, b: FormulaTable, metric: MetricLike, dtype: DTypeLike
) -> pd.DataFrame:
    """Return the matrix as a table, with the formulas as its first column and its header."""
    shape = (len(a.frame), len(b.frame))
    if shape[1] > MAX_TABLE_SIDE or shape[0] * shape[1] > MAX_TABLE_CELLS:
        raise InputError(
            f"{shape[0]:,} by {shape[1]:,} is too large for a table (the limits are"
            f" {MAX_TABLE_SIDE:,} columns and {MAX_TABLE_CELLS:,} cells). Add -o FILE.npy."
        )
    blocks = [np.empty((0, shape[1]), dtype), *_blocks(a, b, metric, np.dtype(dtype))]
    frame = pd.DataFrame(np.concatenate(blocks), columns=_labels(b))
    frame.insert(0, "formula", _labels(a))
    return frame


def _labels(table: FormulaTable) -> NDArray[np.object_]:
    labels = np.empty(len(table.frame), object)
    labels[table.reading.readable] = list(map(str.strip, table.reading.compositions.formulas))
    for row in table.reading.errors:
        labels[row] = f"(unreadable: {table.table.unit} {table.table.numbers[row]})"
    return labels


def _blocks(
    a: FormulaTable, b: FormulaTable, metric: MetricLike, dtype: np.dtype[Any]
) -> Iterator[NDArray[Any]]:
    rows, columns = a.reading.readable, b.reading.readable
    matrix = Matrix(a.reading.compositions, b.reading.compositions, metric, dtype)
    before = offsets_of(rows)
    pieces = spans(len(rows), max(8, CELLS_A_BLOCK // max(1, len(columns))))
    for start, stop in progress(pieces, "Distances", unit="block"):
        block = matrix.block(int(before[start]), int(before[stop]))
        if block.shape != (stop - start, len(columns)):
            full = np.full((stop - start, len(columns)), np.nan, dtype)
            full[np.ix_(rows[start:stop], columns)] = block
            block = full
        yield block
