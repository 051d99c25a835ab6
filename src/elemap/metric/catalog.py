"""The named metrics, and the one place where `metric=` is understood."""

import csv
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from elemap.chemistry.elements import CODES
from elemap.metric.base import Floats, Metric
from elemap.metric.names import BASELINES, METRICS, SCALES
from elemap.metric.names import DEFAULT_METRIC as DEFAULT_METRIC
from elemap.metric.scale import Scale
from elemap.runtime.errors import InputError
from elemap.runtime.folders import DATA

if TYPE_CHECKING:
    import pandas as pd

MetricLike: TypeAlias = "str | Metric | Mapping[str, Any] | pd.Series[Any] | pd.DataFrame"


def as_metric(metric: MetricLike) -> Metric:
    """Return the metric with this name, or the one that the user's own values define."""
    if isinstance(metric, str):
        return _named(metric)
    if isinstance(metric, Metric):
        return metric
    from elemap.metric.custom import custom_metric

    return custom_metric(metric)


@cache
def _named(name: str) -> Metric:
    if name == "fast":  # ElMD's name for it.
        return _named(DEFAULT_METRIC)
    vectors = element_vectors(name)
    if name in SCALES:
        return Scale(vectors[:, 0], name)

    from elemap.metric.vectors import CostMatrix, MeanVector

    return (
        MeanVector(vectors, name) if name in BASELINES else CostMatrix.from_vectors(vectors, name)
    )


def element_vectors(name: str) -> Floats:
    """Return a named metric's row for each atomic number: NaN for an element that it lacks."""
    if name not in METRICS:
        advice = "Give read_metric(path) for a file, or choose" if "." in str(name) else "Choose"
        raise InputError(f"there is no metric {name!r}. {advice} from {', '.join(METRICS)}.")
    if name in SCALES:
        with (DATA / "scales.csv").open(encoding="utf-8") as file:
            positions = [float(row[name] or "nan") for row in csv.DictReader(file)]
        return np.array([np.nan, *positions])[:, None]
    if name in ("elemnet", "euclidean"):
        return np.vstack([np.full(CODES - 1, np.nan), np.eye(CODES - 1)])
    with np.load(DATA / "embeddings.npz") as tables:
        vectors: Floats = tables[name.removeprefix("mean_").removesuffix("_sc")]
    if name.endswith("_sc"):
        varied = vectors[:, np.nanmax(vectors, axis=0) > np.nanmin(vectors, axis=0)]
        vectors = (varied - np.nanmean(varied, axis=0)) / np.nanstd(varied, axis=0)
    return vectors
