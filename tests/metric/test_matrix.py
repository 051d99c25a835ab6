import numpy as np
import ot
import pytest
from scipy.spatial import distance as scipy_distance
from scipy.stats import wasserstein_distance

import elemap as em
from elemap.chemistry.elements import NUMBERS, SYMBOLS
from elemap.metric.catalog import as_metric
from elemap.metric.names import METRICS
from elemap.runtime.folders import DATA

KINDS = ["mod_petti", "magpie_sc", "euclidean"]


def symbols_of(metric):
    return [SYMBOLS[z] for z in np.flatnonzero(as_metric(metric).covered)]


def by_pot(batch, costs):
    sides = [([NUMBERS[s] for s in row], np.array(list(row.fractions.values()))) for row in batch]
    return np.array([[ot.emd2(f, g, costs[np.ix_(i, j)]) for j, g in sides] for i, f in sides])


@pytest.mark.parametrize("metric", ["mod_petti", "pauling"])
def test_a_scale_agrees_with_pot_and_scipy(metric, awkward):
    batch = awkward(50, symbols=symbols_of(metric))
    positions = as_metric(metric).table
    ours = em.cdist(batch, batch, metric)
    assert np.abs(ours - by_pot(batch, np.abs(positions[:, None] - positions))).max() < 1e-9
    for a, b, distance in zip(batch[:-1], batch[1:], np.diag(ours, 1), strict=True):
        places = [[positions[NUMBERS[s]] for s in side] for side in (a, b)]
        expected = wasserstein_distance(*places, list(a.values()), list(b.values()))
        assert distance == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("metric", ["magpie", "magpie_sc", "mat2vec", "cgcnn"])
def test_an_embedding_agrees_with_pot(metric, awkward):
    vectors = np.load(DATA / "embeddings.npz")[metric.removesuffix("_sc")]
    if metric.endswith("_sc"):
        vectors = vectors / np.nanstd(vectors, axis=0)
    batch = awkward(60, seed=1, symbols=symbols_of(metric))
    expected = by_pot(batch, scipy_distance.cdist(vectors, vectors))
    assert np.abs(em.cdist(batch, batch, metric) - expected).max() < 1e-9


@pytest.mark.parametrize("highest", [1, 2, 50])
def test_tied_and_degenerate_costs_agree_with_pot(highest, awkward):
    symbols = SYMBOLS[1:41]
    costs = np.triu(np.random.default_rng(highest).integers(0, highest + 1, (41, 41)), 1)
    costs = (costs + costs.T).astype(float)
    metric = {a: {b: costs[NUMBERS[a], NUMBERS[b]] for b in symbols} for a in symbols}
    even = [dict.fromkeys(symbols[start : start + 6], 1) for start in range(0, 30, 3)]
    batch = em.Compositions([*awkward(50, seed=2, symbols=symbols), *even])
    assert np.abs(em.cdist(batch, batch, metric) - by_pot(batch, costs)).max() < 1e-9


def test_the_largest_transport_problem_fits():
    rng = np.random.default_rng(0)
    batch = em.Compositions([dict(zip(SYMBOLS[1:], rng.random(118), strict=True)) for _ in "ab"])
    expected = by_pot(batch, as_metric("mat2vec").table)
    assert np.abs(em.cdist(batch, batch, "mat2vec") - expected).max() < 1e-9


@pytest.mark.parametrize("metric", ["euclidean", "mean_magpie"])
def test_the_baselines_agree_with_scipy(metric, awkward):
    batch = awkward(300, symbols=symbols_of(metric))
    features = batch.dense()
    if metric == "mean_magpie":
        features = features @ np.nan_to_num(np.load(DATA / "embeddings.npz")["magpie"])
    assert np.abs(em.pdist(batch, metric) - scipy_distance.pdist(features)).max() < 1e-9


@pytest.mark.parametrize("metric", METRICS)
def test_every_named_metric_obeys_the_axioms(metric, awkward):
    batch = awkward(30, seed=3, symbols=symbols_of(metric))
    matrix = em.cdist(batch, batch, metric)
    rounding = 2e-10 + 1e-14 * matrix.max()
    assert np.all(np.diag(matrix) == 0)
    assert np.all(matrix >= 0)
    assert np.abs(matrix - matrix.T).max() <= rounding
    assert np.all(matrix[:, None, :] <= matrix[:, :, None] + matrix[None, :, :] + rounding)
    assert em.distance("LiF", "NaF", metric) > 0


@pytest.mark.parametrize("metric", KINDS)
def test_every_route_gives_the_same_distance(metric, awkward):
    batch = awkward(1100 if metric == "mod_petti" else 200, seed=4, symbols=symbols_of(metric))
    matrix = em.cdist(batch, batch, metric)
    same = {"rtol": 0, "atol": 1.5e-10}
    np.testing.assert_array_equal(em.pdist(batch, metric), matrix[np.triu_indices(len(batch), 1)])
    np.testing.assert_array_equal(em.cdist(batch[5:45], batch[3:], metric), matrix[5:45, 3:])
    np.testing.assert_allclose(em.cdist(batch[5:9], batch, metric), matrix[5:9], **same)
    np.testing.assert_allclose(
        em.paired_distances(batch[:-1], batch[1:], metric), np.diag(matrix, 1), **same
    )
    np.testing.assert_allclose([em.distance(batch[0], b, metric) for b in batch], matrix[0], **same)
    single = em.cdist(batch, batch, metric, dtype="float32")
    assert single.dtype == np.float32
    assert np.all(np.diag(single) == 0)
    np.testing.assert_allclose(single, matrix, rtol=0, atol=1e-4)


@pytest.mark.parametrize("metric", KINDS)
def test_empty_input_gives_empty_output(metric):
    assert em.cdist([], ["NaCl"], metric).shape == (0, 1)
    assert em.cdist(["NaCl"], [], metric).shape == (1, 0)
    assert em.cdist([], [], metric).shape == (0, 0)
    assert em.pdist([], metric).shape == em.pdist(["NaCl"], metric).shape == (0,)


def test_other_precisions_and_unequal_pairs_are_refused():
    with pytest.raises(em.InputError, match="float32 or float64"):
        em.pdist(["NaCl", "KCl"], dtype="int32")
    with pytest.raises(em.InputError, match="cannot pair 1 compositions with 2"):
        em.paired_distances(["NaCl"], ["KCl", "LiF"])


def test_the_matrix_is_the_same_on_any_number_of_cores(awkward, monkeypatch):
    batch, matrices = awkward(2500, seed=6), []
    for threads in "13":
        monkeypatch.setenv("ELEMAP_THREADS", threads)
        matrices.append(em.cdist(batch, batch))
    np.testing.assert_array_equal(*matrices)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_dopant_below_rounding_error_changes_nothing(dtype):
    hosts = [{"Na": 1, "Cl": amount} for amount in range(1, 41)]
    doped = [{"Mg": 1e-30, "Fe": 1e-30, "Si": 1e-30} | host for host in hosts]
    assert np.allclose(em.cdist(doped, doped, dtype=dtype), em.cdist(hosts, hosts), atol=1e-4)
