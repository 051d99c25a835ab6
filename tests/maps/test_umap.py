import numpy as np
import pytest
from scipy.optimize import brentq

import elemap as em
from elemap.maps.umap import fuzzy_graph, memberships, settle, similarity_curve
from elemap.maps.umap_kernels import TILE, advance, draw_partners
from elemap.metric.base import Neighbors
from elemap.metric.graph import others_nearest


def test_the_curve_has_the_constants_that_umap_learn_uses():
    assert similarity_curve(0.1) == pytest.approx((1.577, 0.895), abs=1e-3)


def test_memberships_solve_the_papers_equation():
    distances = np.sort(np.random.default_rng(0).random((50, 14)) ** 3 * 40)
    for row, found in zip(distances, memberships(distances), strict=True):
        beyond = row - row[0]
        sigma = brentq(lambda s, d=beyond: np.exp(-d / s).sum() - np.log2(15), 1e-6, 1e3)
        assert found == pytest.approx(np.exp(-beyond / sigma), abs=1e-4)


def test_the_graph_is_the_fuzzy_union_of_both_directions(binaries):
    nearest = others_nearest(em.Index(binaries[:80]), 6)
    directed = np.zeros((80, 80))
    np.put_along_axis(directed, nearest.rows, memberships(nearest.distances), axis=1)
    assert np.allclose(fuzzy_graph(nearest).toarray(), 1 - (1 - directed) * (1 - directed.T))


def test_partners_are_drawn_in_proportion_to_their_weights():
    offsets, columns = np.array([0, 2, 3, 4]), np.array([1, 2, 0, 0])
    weights, phases = np.array([0.9, 0.3, 0.9, 0.3]), np.full(3, 0.5)
    partners = draw_partners(offsets, columns, weights, phases, np.arange(64))
    assert np.bincount(partners[:, 0]).tolist() == [0, 48, 16]
    assert not partners[:, 1:].any()


@pytest.mark.parametrize("min_dist", [0, 0.1, 1])
def test_a_step_follows_the_published_gradients(min_dist):
    (a, b), rate, count = similarity_curve(min_dist), 0.01, 300
    rng = np.random.default_rng(0)
    points, partners = rng.normal(0, 2, (count, 3)), np.roll(np.arange(count), 1)
    before = np.ascontiguousarray(points[np.arange(count + TILE) % count].T, np.float32)
    after = np.empty_like(before)
    draws = (partners[None].astype(np.uint32), np.array([0]), np.array([[7]]))
    advance(before, after, 0, count, *draws, a, b, 1.0, rate)

    gaps = points - points[partners]
    d2 = (gaps**2).sum(axis=1, keepdims=True)
    pulled = points + rate * (-2 * a * b * d2 ** (b - 1) / (1 + a * d2**b) * gaps).clip(-4, 4)
    gaps = pulled - np.roll(points, -7, axis=0)
    d2 = (gaps**2).sum(axis=1, keepdims=True)
    pushed = pulled + rate * (2 * b / ((0.001 + d2) * (1 + a * d2**b)) * gaps).clip(-4, 4)
    assert np.allclose(after[:, :count].T - points, pushed - points, atol=0.02 * rate)


def test_a_new_point_between_two_islands_settles_on_one():
    points = np.array([[0, 0], [0.2, 0], [0.1, 0.1], [20, 0], [20.2, 0.0]])
    nearest = Neighbors(np.array([[1.0, 1.0, 1.1, 1.1, 1.2]]), np.array([[0, 3, 1, 4, 2]]))
    assert np.linalg.norm(settle(nearest, points)) < 0.3
