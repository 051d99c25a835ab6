import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import elemap as em
from elemap.chemistry.elements import SYMBOLS

COMMON = [symbol for symbol in SYMBOLS[3:57] if symbol not in ("Ne", "Ar", "Kr", "Xe")]


def shortcut_costs():
    """Costs that break the triangle inequality badly: most are 10, and a few almost free."""
    rng = np.random.default_rng(0)
    costs = np.triu(np.where(rng.random((len(COMMON),) * 2) < 0.15, 0.1, 10), 1)
    rows = zip(COMMON, costs + costs.T, strict=True)
    return {symbol: dict(zip(COMMON, row, strict=True)) for symbol, row in rows}


METRICS = {
    **{name: name for name in ("mod_petti", "pauling", "magpie_sc", "jarvis", "cgcnn")},
    **{name: name for name in ("euclidean", "mean_magpie")},
    "far from zero": {symbol: 1e6 + place / 100 for place, symbol in enumerate(COMMON)},
    "tiny": {symbol: place * 1e-12 for place, symbol in enumerate(COMMON)},
    "shortcuts": shortcut_costs(),
}


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_search_agrees_with_brute_force(metric, awkward):
    batch = awkward(1500, symbols=COMMON)
    queries = em.Compositions([*batch[:40], *awkward(40, seed=1, symbols=COMMON)])
    matrix = em.cdist(queries, batch, metric)
    rounding = max(1e-12 * matrix.max(), min(2e-10, 1e-9 * matrix.max()))
    index = em.Index(batch, metric)
    for k in (1, 15, 100):
        distances, rows = index.query(queries, k)
        assert np.abs(distances - np.sort(matrix)[:, :k]).max() <= rounding
        assert np.abs(distances - np.take_along_axis(matrix, rows, 1)).max() <= rounding
        assert all(len(set(row)) == k for row in rows)


def test_ties_keep_the_order_of_the_batch():
    # Thirds are not exact in floating point, yet all of these are a third of a step away.
    tied = ["Na2Se", "KNaS", "Na2O", "LiNaS", "Na0.2Se0.1", "Na2Se"]
    for batch in (tied, tied[::-1]):
        distances, rows = em.Index(batch * 20).query(["Na2S"], k=50)
        assert rows.tolist() == [list(range(50))]
        assert set(distances[0]) == {0.3333333333}


def test_rows_are_those_of_a_stable_sort():
    batch = em.Database.bundled().compositions[::20]
    expected = np.argsort(em.cdist(batch[::70], batch), axis=1, kind="stable")[:, :15]
    np.testing.assert_array_equal(em.Index(batch).query(batch[::70], 15).rows, expected)


def test_a_series_of_dopings_finer_than_float32_is_ranked_exactly():
    amounts = np.random.default_rng(0).permutation(2000) + 1
    index = em.Index([{"Si": 1 - amount * 1e-7, "P": amount * 1e-7} for amount in amounts])
    assert amounts[index.query(["Si"], k=20).rows[0]].tolist() == list(range(1, 21))


@pytest.mark.parametrize("radius", [0, 0.5, 8, np.inf])
def test_a_radius_query_finds_all_within_it(radius, awkward):
    batch = awkward(1200, seed=2)
    distances, rows, offsets = em.Index(batch).query_radius(batch[:30], radius)
    for query, expected in enumerate(em.cdist(batch[:30], batch)):
        found = slice(offsets[query], offsets[query + 1])
        assert sorted(rows[found]) == np.flatnonzero(expected <= radius).tolist()
        assert np.all(np.diff(distances[found]) >= 0)


def test_k_beyond_the_batch_gives_the_whole_batch():
    distances, rows = em.Index(["MgO", "KCl"]).query(["NaCl"], k=10**12)
    assert rows.tolist() == [[1, 0]]
    assert distances.tolist() == [[0.5, (73 - 11) / 2 + (101 - 97) / 2]]


def test_empty_batches_give_empty_results():
    assert em.Index([]).query(["NaCl"], k=3).rows.shape == (1, 0)
    assert em.Index(["NaCl"]).query([], k=3).rows.shape == (0, 1)
    assert em.Index([]).query_radius(["NaCl"], 1).offsets.tolist() == [0, 0]
    assert em.Index(["NaCl"]).query_radius([], 1).offsets.tolist() == [0]


def test_senseless_k_and_radius_are_refused():
    index = em.Index(["NaCl"])
    with pytest.raises(em.InputError, match="at least 1"):
        index.query(["KCl"], k=0)
    for radius in (-1, np.nan):
        with pytest.raises(em.InputError, match="radius"):
            index.query_radius(["KCl"], radius)


def test_many_threads_may_call_at_once(awkward):
    batch = awkward(1500)
    index = em.Index(batch)
    rows, matrix = index.query(batch).rows, em.pdist(batch)
    with ThreadPoolExecutor(6) as pool:
        for result in pool.map(lambda _: (index.query(batch).rows, em.pdist(batch)), range(6)):
            np.testing.assert_array_equal(result[0], rows)
            np.testing.assert_array_equal(result[1], matrix)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_work_after_a_fork(awkward):
    batch = awkward(1500)
    index = em.Index(batch)
    rows, matrix = index.query(batch).rows, em.pdist(batch)

    def again():
        np.testing.assert_array_equal(index.query(batch).rows, rows)
        np.testing.assert_array_equal(em.pdist(batch), matrix)

    child = multiprocessing.get_context("fork").Process(target=again, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_an_index_can_be_sent_to_another_process():
    index = pickle.loads(pickle.dumps(em.Index(["MgO", "KCl"], "magpie_sc")))
    assert index.query(["KCl"], k=1).rows.tolist() == [[1]]


@pytest.mark.parametrize("metric", ["mod_petti", "magpie_sc"])
@pytest.mark.parametrize("share", [0, 0.004, 0.1, 0.9])
def test_searching_among_some_rows_is_searching_an_index_of_those_rows(metric, share, awkward):
    batch = awkward(1500, symbols=COMMON)
    among = np.random.default_rng(0).random(len(batch)) < share
    distances, rows = em.Index(batch, metric).query(batch[:60], 10, among)
    expected = em.Index(batch[among], metric).query(batch[:60], 10)
    assert distances.tolist() == expected.distances.tolist()
    assert rows.tolist() == np.flatnonzero(among)[expected.rows].tolist()


@pytest.mark.parametrize("among", [[True], [0, 1]])
def test_among_must_be_a_truth_value_for_each_row(among):
    with pytest.raises(ValueError, match="each of the 2 rows"):
        em.Index(["NaCl", "KCl"]).query(["NaBr"], 1, among)
