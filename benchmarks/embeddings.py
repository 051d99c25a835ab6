"""Times the transport solver and the search under element embeddings.

Run as `python -m benchmarks.embeddings`. POT is timed on a sample of the pairs, and scaled.
"""

import numpy as np
import ot
from scipy.spatial.distance import cdist

import elemap as em
from benchmarks.samples import bundled_formulas
from benchmarks.timing import best_time, report_ratio
from elemap.metric.catalog import as_metric

SIDE, PEER_SIDE, QUERIES, BRUTE_QUERIES = 2000, 100, 2000, 40


def matrix() -> None:
    batch, table = em.Compositions(bundled_formulas(SIDE)), em.element_table("magpie_sc")
    costs = cdist(table, table)
    sides = [
        (table.index.get_indexer(list(one)), np.array(list(one.fractions.values())))
        for one in batch[:PEER_SIDE]
    ]

    def with_pot() -> list[list[float]]:
        return [[ot.emd2(a, b, costs[i[:, None], j]) for j, b in sides] for i, a in sides]

    few = batch[:PEER_SIDE]
    assert np.abs(em.cdist(few, few, "magpie_sc") - with_pot()).max() < 1e-9
    ours = best_time(lambda: em.cdist(batch, batch, "magpie_sc"))
    theirs = best_time(with_pot, 2) * (SIDE / PEER_SIDE) ** 2
    report_ratio(
        f"{SIDE:,} × {SIDE:,} matrix, `magpie_sc`", ours, "a loop over POT's `emd2`", theirs
    )


def search(metric: str) -> None:
    """Query with compounds that are left out of the index, so that none finds itself."""
    everything = em.Database.bundled().compositions
    supported = np.flatnonzero(as_metric(metric).supports(everything))
    order = np.random.default_rng(0).permutation(supported)
    queries, known = everything[order[:QUERIES]], everything[order[QUERIES:]]

    def brute_force() -> np.ndarray:
        distances = em.cdist(queries[:BRUTE_QUERIES], known, metric)
        return np.sort(np.partition(distances, 15)[:, :15])

    def indexed() -> np.ndarray:
        return em.Index(known, metric).query(queries, 15).distances

    assert (indexed()[:BRUTE_QUERIES] == brute_force()).all()
    name = f"15 nearest of {len(known):,} for {QUERIES:,} queries, `{metric}`, with the index build"
    theirs = best_time(brute_force, 1) * QUERIES / BRUTE_QUERIES
    report_ratio(name, best_time(indexed, 2), "our own brute force", theirs)


if __name__ == "__main__":
    matrix()
    search("magpie_sc")
    search("mat2vec")
