"""Says what each cluster of a map holds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.elements import SYMBOLS
from elemap.chemistry.identity import members_of
from elemap.maps.clusters import Clustering
from elemap.maps.layout import Layout
from elemap.maps.traits import BLOCK_NAMES, blocks, stoichiometries
from elemap.metric.matrix import cdist

COLUMNS = ["cluster", "size", "central", "elements", "stoichiometry", "blocks"]
CENTRAL_SAMPLE = 500


def summarise(layout: Layout, clustering: Clustering) -> pd.DataFrame:
    """Return a row for each cluster. Sizes and shares count each distinct composition once.

    The central formula has the least sum of true distances to the others, in a sample of 500.
    """
    batch = layout.compositions
    patterns, pattern_names = stoichiometries(batch)
    kinds = blocks(batch)
    points, offsets = members_of(clustering.labels + 1)
    rows = []
    for cluster, members in enumerate(np.split(points, offsets[1:])[1:-1]):
        sample = batch[members[:CENTRAL_SAMPLE]]
        central = members[np.argmin(cdist(sample, sample, layout.metric).sum(axis=1))]
        size = len(members)
        rows.append(
            (
                cluster,
                size,
                layout.entries.formulas[layout.first[central]],
                _commonest(batch[members].elements, SYMBOLS, size, 4),
                _commonest(patterns[members], pattern_names, size, 2),
                _commonest(kinds[members], BLOCK_NAMES, size, 2),
            )
        )
    return pd.DataFrame(rows, columns=COLUMNS)


def _commonest(codes: NDArray[np.integer], names: Sequence[str], size: int, most: int) -> str:
    counts = np.bincount(codes[codes >= 0])
    top = np.argsort(-counts, kind="stable")[:most]
    shown = [
        f"{names[code]} {counts[code] / size:.0%}"
        for code in top
        if counts[code] >= max(2, size / 20)
    ]
    return ", ".join(shown) or "mixed"
