"""Picks formulas that are as unlike each other as possible."""

import numpy as np

from elemap.chemistry.compositions import CompositionsLike, as_batch
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike, as_metric
from elemap.metric.exact_kernels import paired
from elemap.metric.graph import Ints
from elemap.metric.index import Index
from elemap.metric.matrix import cdist
from elemap.runtime.errors import InputError

CENTRE_SAMPLE = 500


def diverse_subset(
    formulas: CompositionsLike,
    count: int,
    *,
    beside: CompositionsLike = (),
    metric: MetricLike = DEFAULT_METRIC,
) -> Ints:
    """Return the rows of `count` formulas, each the furthest from those picked before it.

    `beside` holds formulas that count as picked already, such as samples that have been made.
    Without any, the first pick is a central one. Any first part of the result is diverse too.

    >>> import elemap as em
    >>> em.learn.diverse_subset(["NaCl", "KCl", "MgO", "CaO", "CuZn"], 2, beside=["NaBr"]).tolist()
    [4, 2]
    """
    batch, held = as_batch(formulas), as_batch(beside)
    if not 0 <= count <= len(batch):
        raise InputError(f"cannot pick {count:,} of {len(batch):,} formulas.")
    picks = np.empty(count, np.int64)
    if not count:
        return picks
    if len(held):
        gaps = Index(held, metric).query(batch, 1).distances[:, 0]
        pick = int(gaps.argmax())
    else:
        gaps = np.full(len(batch), np.inf)
        step = 1 + len(batch) // CENTRE_SAMPLE
        pick = step * int(cdist(batch[::step], batch[::step], metric).sum(axis=1).argmin())
    chosen = as_metric(metric)
    rows, everyone = chosen.rows(batch), np.arange(len(batch))
    for place in range(count):
        picks[place] = pick
        picked = np.full(len(batch), pick)
        gaps = np.minimum(gaps, paired(rows, picked, rows, everyone, *chosen.ground, chosen.steps))
        gaps[pick] = -1  # Below its own copies, which are at 0.
        pick = int(gaps.argmax())
    return picks
