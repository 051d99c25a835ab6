"""Times the matrix, the index and one distance on the default scale, beside their best peers.

Run as `python -m benchmarks.distances`. The peers' cumulative vectors are made before timing.
"""

import sys

import faiss
import numpy as np
from ElMD import ElMD, elmd
from scipy.spatial.distance import cdist

import elemap as em
from benchmarks.samples import bundled_formulas
from benchmarks.timing import best_time, report_ratio, run_process, show_time
from elemap.chemistry.elements import NUMBERS
from elemap.runtime.threads import map_spans, thread_count

SIDE, NEIGHBORS, PEER_QUERIES, PAIRS = 12_623, 15, 2000, 2000


def cumulative(batch: em.Compositions) -> np.ndarray:
    """Return vectors whose L1 distances are the element mover's: the scale's steps are all 1."""
    scale = em.element_table("mod_petti")["mod_petti"].sort_values()
    columns = [NUMBERS[symbol] for symbol in scale.index[:-1]]
    return np.ascontiguousarray(batch.dense()[:, columns].cumsum(axis=1))


def matrices() -> None:
    batch = em.Compositions(bundled_formulas(SIDE))
    double = cumulative(batch)
    single = double.astype(np.float32)

    def with_faiss() -> np.ndarray:
        return faiss.pairwise_distances(single, single, faiss.METRIC_L1)

    def with_scipy() -> np.ndarray:
        out = np.empty((SIDE, SIDE))
        map_spans(lambda a, b: cdist(double[a:b], double, "cityblock", out=out[a:b]), SIDE, 256)
        return out

    def only_write(dtype: str) -> np.ndarray:
        out = np.empty((SIDE, SIDE), dtype)
        map_spans(lambda a, b: out[a:b].fill(1), SIDE, 256)
        return out

    for dtype, peer, work, repeats in (
        ("float32", "faiss L1", with_faiss, 3),
        ("float64", "SciPy cityblock", with_scipy, 1),
    ):
        expected = cdist(double[:99], double, "cityblock")
        assert np.allclose(em.cdist(batch[:99], batch, dtype=dtype), expected, atol=1e-4)
        ours = best_time(lambda dtype=dtype: em.cdist(batch, batch, dtype=dtype), 5)
        name = f"{SIDE:,} × {SIDE:,} matrix, {dtype}"
        report_ratio(name, ours, peer, best_time(work, repeats))
        report_ratio(name, ours, "only writing", best_time(lambda dtype=dtype: only_write(dtype)))


def index() -> None:
    batch = em.Database.bundled().compositions
    vectors = cumulative(batch).astype(np.float32)
    flat = faiss.IndexFlat(vectors.shape[1], faiss.METRIC_L1)
    flat.add(vectors)
    sample = np.random.default_rng(0).choice(len(batch), PEER_QUERIES, replace=False)
    found = em.Index(batch).query(batch[sample], NEIGHBORS).distances
    assert np.allclose(found, flat.search(vectors[sample], NEIGHBORS)[0], atol=1e-3)
    theirs = best_time(lambda: flat.search(vectors[sample], NEIGHBORS), 2)
    ours = best_time(lambda: em.Index(batch).query(batch, NEIGHBORS))
    name = f"{NEIGHBORS} nearest for each of {len(batch):,} compounds, with the index build"
    report_ratio(name, ours, "faiss flat L1", theirs * len(batch) / PEER_QUERIES)


def pairs() -> None:
    formulas = [text for text in bundled_formulas(12 * PAIRS, seed=1) if "(" not in text]
    fresh = iter(formulas)  # No call sees a string twice, so no cache can help.

    def seconds(distance) -> float:
        distance("LiF", "BeO")
        rounds = [[(next(fresh), next(fresh)) for _ in range(PAIRS // 2)] for _ in range(3)]
        return best_time(lambda: [distance(a, b) for a, b in rounds.pop()]) / (PAIRS // 2)

    ours, name = seconds(em.distance), "one distance from two new strings"
    report_ratio(name, ours, "`elmd`", seconds(elmd))
    fast = seconds(lambda a, b: ElMD(a, metric="fast").elmd(b))
    report_ratio(name, ours, '`ElMD(metric="fast")`', fast)


def memory() -> None:
    join = "import elemap as em; db = em.Database.bundled(); db.nearest(db.compositions, 15)"
    seconds, peak = min(run_process([sys.executable, "-c", join]) for _ in range(3))
    print(f"15 nearest for every compound, as a process: {show_time(seconds)}, {peak:.2f} GB")


if __name__ == "__main__":
    faiss.omp_set_num_threads(thread_count())
    print(f"{thread_count()} threads")
    matrices()
    index()
    pairs()
    memory()
