"""The file of a saved map: a NumPy zip of plain arrays, JSON settings and Parquet columns."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.database.storage import to_frame
from elemap.files.serialise import arrow_table
from elemap.maps.clusters import NOISE, Clustering
from elemap.maps.entries import Entries
from elemap.maps.layout import Layout
from elemap.maps.pca import Projection
from elemap.metric.base import Metric
from elemap.metric.scale import Scale
from elemap.runtime.atomic import atomic_path
from elemap.runtime.errors import InputError

FORMAT_VERSION = 1
HEADER = "elemap_map"
_PARTS = ("elements", "amounts", "offsets")
Arrays = Mapping[str, NDArray[Any]]


def write(
    path: str | os.PathLike[str],
    settings: dict[str, Any],
    layout: Layout,
    clustering: Clustering | None,
) -> None:
    """Write the map whole, or leave `path` as it was."""
    entries, projection = layout.entries, layout.projection
    header = {
        "format": FORMAT_VERSION,
        "settings": settings,
        "metric_kind": type(layout.metric).__name__,
        "metric_name": layout.metric.name,
        "has_formula": entries.has_formula,
        "faults": list(entries.faults.items()),
        "clusters": clustering and clustering.settings,
        "column_names": None if entries.columns is None else list(map(str, entries.columns)),
    }
    arrays: dict[str, Any] = {
        **{part: getattr(entries.compositions, part) for part in _PARTS},
        "formulas": _packed(pd.DataFrame({"formula": entries.formulas})),
        "usable": entries.usable,
        "first": layout.first,
        "points": layout.points,
        "metric": layout.metric.table,
    }
    if entries.columns is not None:
        arrays["columns"] = _packed(entries.columns)
        index = entries.columns.index  # A DataFrame's often names the samples.
        if any(index.names) or not index.equals(pd.RangeIndex(len(index))):
            header["index_names"] = [name and str(name) for name in index.names]
            arrays["index"] = _packed(pd.DataFrame(index=index).reset_index(allow_duplicates=True))
    if projection is not None:
        arrays |= {f"landmark_{part}": getattr(projection.landmarks, part) for part in _PARTS}
        arrays |= {"weights": projection.weights, "origin": projection.origin}
    if clustering is not None:
        arrays |= {"clusters": clustering.labels, "reach": clustering.reach}
    arrays[HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read(
    path: str | os.PathLike[str], settings: Sequence[str]
) -> tuple[dict[str, Any], Layout, Clustering | None]:
    """Return the named `settings`, the layout and the clusters."""
    if not Path(path).is_file():
        raise InputError(f"{path} does not exist.")
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            header = json.loads(arrays[HEADER].tobytes())
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has map format {header['format']}, and this elemap reads up to"
                    f" {FORMAT_VERSION}. Upgrade elemap."
                )
            layout = _layout(header, dict(arrays))
            chosen = {name: header["settings"][name] for name in settings}
            if header["clusters"] is None:
                return chosen, layout, None
            labels, reach = arrays["clusters"], arrays["reach"]
            _require(labels.shape == layout.first.shape, labels >= NOISE, labels < len(reach))
            return chosen, layout, Clustering(labels, reach, header["clusters"])
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a map that elemap saved.") from error


def _layout(header: dict[str, Any], arrays: Arrays) -> Layout:
    metric = _metric(header["metric_kind"], header["metric_name"], arrays["metric"])
    batch = _compositions(arrays, "", metric)
    batch.labels = _unpacked(arrays["formulas"])["formula"].to_numpy(object)
    usable, columns = arrays["usable"].astype(bool), None
    if header["column_names"] is not None:
        columns = _unpacked(arrays["columns"]).set_axis(header["column_names"], axis=1)
        _require(len(columns) == len(usable))
        if "index" in arrays:
            levels = [level for _, level in _unpacked(arrays["index"]).items()]
            columns = columns.set_index(levels).rename_axis(header["index_names"])
    entries = Entries(batch, usable, columns, header["has_formula"], dict(header["faults"]))
    first, points, projection = arrays["first"], arrays["points"], None
    _require(usable.sum() == len(batch) == len(batch.labels), first >= 0, first < len(batch))
    _require(points.shape == (len(first), header["settings"]["dimensions"]), np.isfinite(points))
    if "weights" in arrays:
        landmarks = _compositions(arrays, "landmark_", metric)
        projection = Projection(landmarks, arrays["weights"], arrays["origin"])
        _require(projection.weights.shape == (points.shape[1], len(landmarks)))
    return Layout(entries, metric, first, points, projection)


def _metric(kind: str, name: str, table: NDArray[Any]) -> Metric:
    """Rebuild the metric from its own table, so that a map outlives changes to the shipped ones."""
    if kind == Scale.__name__:
        _require(table.ndim == 1)
        return Scale(table, name)
    from elemap.metric.vectors import CostMatrix, MeanVector

    if kind == CostMatrix.__name__:
        _require(table.shape == (len(table), len(table)))
        return CostMatrix(table, name)
    _require(kind == MeanVector.__name__, table.ndim == 2)
    return MeanVector(table, name)


def _compositions(arrays: Arrays, prefix: str, metric: Metric) -> Compositions:
    """Check what the kernels, which test no bounds, rely on."""
    batch = Compositions.from_arrays(*(arrays[prefix + part] for part in _PARTS))
    _require(
        len(batch) > 0, batch.offsets[0] == 0, batch.sizes > 0, batch.sizes < len(metric.table)
    )
    _require(batch.offsets[-1] == len(batch.elements) == len(batch.amounts))
    _require(metric.covered[batch.elements], batch.amounts > 0, np.isfinite(batch.amounts))
    return batch


def _require(*conditions: Any) -> None:
    if not all(np.all(condition) for condition in conditions):
        raise ValueError("the arrays do not fit together")


def _packed(frame: pd.DataFrame) -> NDArray[np.uint8]:
    buffer = io.BytesIO()
    pq.write_table(arrow_table(frame), buffer)
    return np.frombuffer(buffer.getvalue(), np.uint8)


def _unpacked(array: NDArray[Any]) -> pd.DataFrame:
    with pq.ParquetFile(pa.BufferReader(array.tobytes())) as file:
        return to_frame(file.read())
