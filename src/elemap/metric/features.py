"""The element tables behind the named metrics, and features pooled from them."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from elemap.chemistry.compositions import Compositions, CompositionsLike, as_batch
from elemap.chemistry.elements import SYMBOLS
from elemap.metric.base import Floats
from elemap.metric.catalog import as_metric, element_vectors
from elemap.runtime.errors import InputError
from elemap.runtime.threads import map_spans


def _mean(batch: Compositions, values: Floats) -> Floats:
    return batch.row_sums(values * batch.fractions[:, None])


def _std(batch: Compositions, values: Floats) -> Floats:
    return np.sqrt(_mean(batch, (values - np.repeat(_mean(batch, values), batch.sizes, 0)) ** 2))


# Each takes a batch, and the vector of each of its `elements`.
STATISTICS: dict[str, Callable[[Compositions, Floats], Floats]] = {
    "mean": _mean,
    "std": _std,
    "min": lambda batch, values: np.minimum.reduceat(values, batch.offsets[:-1]),
    "max": lambda batch, values: np.maximum.reduceat(values, batch.offsets[:-1]),
    "range": lambda *both: STATISTICS["max"](*both) - STATISTICS["min"](*both),
}


def element_table(metric: str) -> pd.DataFrame:
    """Return the positions or vectors of a named metric, with a row for each element it has.

    An edited copy can be given back as `metric=`.

    >>> import elemap as em
    >>> em.element_table("mod_petti").loc[["Na", "K"], "mod_petti"].tolist()
    [11.0, 10.0]
    """
    vectors = element_vectors(metric)
    width = vectors.shape[1]
    names = [f"{metric}_{axis}" for axis in range(width)] if width > 1 else [metric]
    return pd.DataFrame(vectors, pd.Index(SYMBOLS, name="element"), names, copy=True).dropna()


def featurize(
    compositions: CompositionsLike, metric: str = "magpie", statistics: str | Sequence[str] = "mean"
) -> pd.DataFrame:
    """Return statistics of each composition's rows of `element_table(metric)`.

    They are "mean" and "std", which are weighted by atomic fraction, "min", "max" and "range".

    >>> import elemap as em
    >>> em.featurize(["Fe2O3"], "atomic", ["mean", "range"]).round(1).to_dict("records")
    [{'mean_atomic': 15.2, 'range_atomic': 18.0}]
    """
    chosen = [statistics] if isinstance(statistics, str) else list(statistics)
    if not chosen or not STATISTICS.keys() >= set(chosen):
        raise InputError(f"the statistics are {', '.join(STATISTICS)}, not {statistics!r}.")
    batch, vectors = as_batch(compositions), element_vectors(metric)
    as_metric(metric).check(batch)
    names = [f"{name}_{axis}" for name in chosen for axis in element_table(metric).columns]
    features = np.empty((len(batch), len(names)))

    def fill(start: int, stop: int) -> None:
        part = batch[start:stop]
        values = vectors[part.elements]
        features[start:stop] = np.hstack([STATISTICS[name](part, values) for name in chosen])

    map_spans(fill, len(batch), 2048)
    return pd.DataFrame(features, pd.Index(batch.formulas, name="formula"), names, copy=False)
