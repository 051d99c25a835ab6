"""Measures how unlike everything known a formula is."""

from typing import Any

import pandas as pd

from elemap.chemistry.compositions import CompositionsLike, as_batch
from elemap.database.database import Database
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike
from elemap.runtime.errors import InputError


def novelty(
    formulas: CompositionsLike,
    known: "Database | CompositionsLike | None" = None,
    *,
    k: int = 1,
    metric: MetricLike = DEFAULT_METRIC,
    **filters: Any,
) -> pd.DataFrame:
    """Return each formula's `novelty`: its mean distance to the `k` nearest known compounds.

    `known` is a database (by default the bundled one) or formulas, and `filters` are those of
    `Database.search`. `nearest` and `nearest_status` describe the closest compound. With fewer
    than `k` known compounds, the mean is over all of them.

    >>> import elemap as em
    >>> em.learn.novelty(["NaCl", "RbBr"], ["KCl", "NaCl"])
      formula  novelty nearest nearest_status
    0    NaCl      0.0    NaCl   experimental
    1    RbBr      1.0     KCl   experimental
    """
    batch = as_batch(formulas)
    if known is None:
        known = Database.bundled()
    elif not isinstance(known, Database):
        known = Database.from_table(as_batch(known))
    distances, rows = known.nearest(batch, k, rows=known.rows(**filters), metric=metric)
    if not rows.shape[1]:
        raise InputError(f"no compound of {known.name} passes these filters.")
    nearest = known.compounds_at(rows[:, 0], ["formula", "status"])
    table = {
        "formula": batch.formulas,
        "novelty": distances.mean(axis=1),
        "nearest": nearest["formula"].array,
        "nearest_status": nearest["status"].array,
    }
    index = formulas.index if isinstance(formulas, pd.Series | pd.DataFrame) else None
    return pd.DataFrame(table, index=index)
