"""UMAP (McInnes, Healy and Melville, 2018) on the exact neighbour graph.

The fuzzy graph and the forces are the published ones. The layout starts from the PCA map and takes
small steps, so it keeps that map's overall arrangement, also of parts that no edge joins.
"""

import numpy as np
from scipy.optimize import curve_fit
from scipy.sparse import csr_matrix

from elemap.maps.pca import fit_projection
from elemap.maps.umap_kernels import TILE, advance, draw_partners
from elemap.metric.base import Floats, Neighbors
from elemap.metric.graph import others_nearest, sparse_graph
from elemap.metric.index import Index
from elemap.runtime.progress import progress
from elemap.runtime.threads import map_spans, thread_count

DECIMALS = 5
START_LANDMARKS = 256
START_RADIUS = 6.0  # Near the root mean square radius at which the forces balance.
SLOTS = 64
ROUNDS, STEPS_A_ROUND = 1000, 8
PUSHES_A_STEP, PUSH = 2, 1.5
LEAST_TILES_A_TASK = 48


def memberships(distances: Floats) -> Floats:
    """Return how strongly each row belongs with its neighbours, given closest first.

    The closest has weight 1, and the rest decay at the rate that makes a row's weights sum to
    log2 of the neighbourhood's size, which counts the point itself.
    """
    closest = np.where(distances > 0, distances, distances[:, -1:]).min(axis=1, keepdims=True)
    scale = distances.mean(axis=1, keepdims=True)
    beyond = (distances - closest).clip(0) / np.where(scale > 0, scale, 1)
    target, rates = np.log2(distances.shape[1] + 1), np.zeros_like(scale)
    # The sum is convex in the rate, so Newton's steps rise to it. Ties can put it out of reach.
    for _ in range(12):
        weights = np.exp(-rates * beyond)
        slopes = np.maximum((weights * beyond).sum(axis=1, keepdims=True), 1e-30)
        rates = (rates + (weights.sum(axis=1, keepdims=True) - target) / slopes).clip(0, 1000)
    return np.asarray(np.exp(-rates * beyond))


def fuzzy_graph(nearest: Neighbors) -> csr_matrix:
    """Return the chance that either end of an edge counts the other as its neighbour."""
    weights = nearest._replace(distances=memberships(nearest.distances))
    graph = sparse_graph(weights, len(nearest.rows))
    return csr_matrix(graph + graph.T - graph.multiply(graph.T))


def similarity_curve(min_dist: float) -> tuple[float, float]:
    """Return the a and b with which 1 / (1 + a d^2b) is about 1 up to `min_dist`, then decays."""
    d = np.linspace(0, 3, 300)
    (a, b), _ = curve_fit(
        lambda d, a, b: 1 / (1 + a * d ** (2 * b)), d, np.exp(min_dist - d).clip(max=1)
    )
    return round(float(a), 4), round(float(b), 4)


def lay_out(
    index: Index, dimensions: int, neighbors: int, min_dist: float, rng: np.random.Generator
) -> Floats:
    """Return a point for each composition of `index`. They must be distinct, and shuffled."""
    count = len(index)
    if count == 1:
        return np.zeros((1, dimensions))
    graph = fuzzy_graph(others_nearest(index, neighbors - 1))
    offsets, columns = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
    partners = draw_partners(
        offsets, columns, graph.data, rng.random(count), rng.permutation(SLOTS)
    )
    wrapped = np.arange(count + TILE) % count
    before = np.ascontiguousarray(_start(index, dimensions, rng)[wrapped].T, np.float32)
    after = np.empty_like(before)
    a, b = similarity_curve(min_dist)
    # A small graph is soon tidy, and larger steps would only fold it over itself.
    first_rate = float(np.clip(count / 40_000, 0.03, 1))
    tiles = max(LEAST_TILES_A_TASK, count // TILE // thread_count() + 1)

    def take_round(number: int) -> None:
        slots = (np.arange(STEPS_A_ROUND) + number * STEPS_A_ROUND) % SLOTS
        shifts = rng.integers(1, count, (STEPS_A_ROUND, PUSHES_A_STEP))
        fixed = (partners, slots, shifts, a, b, PUSH, first_rate * (1 - number / ROUNDS) ** 2)
        map_spans(
            lambda start, stop: advance(before, after, start, stop, *fixed), count, tiles * TILE
        )
        after[:, count:] = after[:, wrapped[count:]]

    for number in progress(range(ROUNDS), "Laying out", ROUNDS):
        take_round(number)
        before, after = after, before
    return np.ascontiguousarray(before[:, :count].T, np.float64).round(DECIMALS)


def _start(index: Index, dimensions: int, rng: np.random.Generator) -> Floats:
    batch, metric = index.compositions, index.metric
    points = fit_projection(batch, metric, dimensions, rng, START_LANDMARKS).apply(batch, metric)
    radii = np.linalg.norm(points, axis=1, keepdims=True)
    typical = np.sqrt(np.mean(radii**2)) or 1
    # Forces fade with distance, so an outlier would stay far out and leave the map mostly empty.
    points *= START_RADIUS / np.hypot(typical, radii / 5)
    return points + rng.normal(0, 1e-3, points.shape)


def settle(nearest: Neighbors, points: Floats) -> Floats:
    """Return where the pull of its `nearest` among `points` brings each new point to rest.

    The neighbours may lie on several islands, and their mean in the void between. So a point
    starts on the neighbour where the pull is least strained, and distant ones count for little.
    """
    weights, around = memberships(nearest.distances), points[nearest.rows]

    def squares_from(places: Floats) -> Floats:
        squares: Floats = ((around - places[:, None]) ** 2).sum(axis=2)
        return squares

    strains = [
        (weights * np.log1p(squares_from(around[:, column]))).sum(axis=1)
        for column in range(around.shape[1])
    ]
    places: Floats = around[np.arange(len(around)), np.argmin(strains, axis=0)]
    for _ in range(5):
        pulls = (weights / (1 + squares_from(places)))[:, :, None]
        places = (pulls * around).sum(axis=1) / pulls.sum(axis=1)
    return places.round(DECIMALS)
