import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import pearsonr
from sklearn.decomposition import KernelPCA

import elemap as em
from elemap.metric.vectors import MeanVector

METHODS = ["umap", "pca"]


def test_pca_is_the_pca_of_the_centred_gram_matrix(binaries):
    batch = binaries[:200]
    gram = -0.5 * em.cdist(batch, batch) ** 2
    expected = KernelPCA(3, kernel="precomputed", eigen_solver="dense").fit_transform(gram)
    assert np.allclose(abs(em.Map("pca", 3).fit_transform(batch)), abs(expected), atol=1e-5)


def test_landmarks_recover_points_that_lie_in_a_plane(binaries):
    vectors = np.random.default_rng(0).random((119, 2))
    expected = binaries.dense() @ vectors
    found = em.Map("pca", metric=MeanVector(vectors, "plane")).fit_transform(binaries)
    assert np.allclose(pdist(found), pdist(expected), atol=1e-6)


def test_a_few_outliers_shape_the_axes_though_landmarks_are_a_sample():
    series = [{"Fe": 1, "Ni": x} for x in np.linspace(1, 1.1, 20_000)]
    outliers = ["CsF", "CO2", "Cs"]
    points = em.Map("pca").fit_transform([*series, *outliers])
    assert np.allclose(pdist(points[-4:]), em.pdist([series[-1], *outliers]), rtol=0.25)


def test_a_stranger_is_not_flung_off_a_map_that_is_nearly_a_line():
    chart = em.Map("pca").fit(["NaCl", "KCl", "CsCl", {"K": 1, "Cl": 0.9999, "Br": 0.0001}])
    for stranger in ("KI", "FeO", "CsF", "Fe"):
        furthest = em.cdist([stranger], chart.layout.compositions).max()
        assert np.linalg.norm(chart.transform(stranger)) <= furthest + 1e-6


@pytest.mark.parametrize(("method", "paper"), [("umap", 0.748), ("pca", 0.938)])
def test_maps_are_at_least_as_true_as_the_papers(binaries, method, paper):
    chart = em.Map(method).fit(binaries)
    exact = pearsonr(em.pdist(binaries), pdist(chart.coordinates)).statistic
    assert exact > paper
    assert chart.quality.pearson_r == pytest.approx(exact, abs=0.005)


def test_umap_keeps_more_neighbours_than_pca(binaries):
    umap, pca = (em.Map(method).fit(binaries).quality.neighbors_kept for method in METHODS)
    assert umap > 0.65
    assert umap > pca + 0.1


def test_neighbours_kept_agrees_with_a_count_over_full_matrices(binaries):
    batch = binaries[:300]
    chart = em.Map("umap").fit(batch)
    true, drawn = em.cdist(batch, batch), squareform(pdist(chart.coordinates))
    shown = np.take_along_axis(true, np.argsort(drawn)[:, 1:16], axis=1)
    assert chart.quality.neighbors_kept == pytest.approx(np.mean(shown <= np.sort(true)[:, [15]]))
    assert (chart.quality.neighbors, chart.quality.pairs) == (15, 300 * 299 // 2)


def test_the_default_is_pca_for_a_hundred_compositions_and_umap_beyond(binaries):
    assert em.Map().fit([*binaries[:100], *binaries[:100]]).layout.method == "pca"
    assert em.Map().fit(binaries[:101]).layout.method == "umap"


@pytest.mark.parametrize("method", METHODS)
def test_row_order_and_copies_do_not_change_the_map(binaries, method):
    rows = np.random.default_rng(1).permutation([*range(1500), *range(200), *[7] * 500])
    expected = em.Map(method).fit_transform(binaries)[rows]
    assert np.array_equal(em.Map(method).fit_transform(binaries[rows]), expected)


def test_another_seed_gives_another_umap(binaries):
    first, second = (em.Map(seed=seed).fit_transform(binaries[:200]) for seed in (0, 1))
    assert not np.allclose(first, second, atol=0.01)


def test_the_number_of_threads_does_not_change_the_map(binaries, monkeypatch):
    monkeypatch.setattr("elemap.maps.umap.LEAST_TILES_A_TASK", 1)
    monkeypatch.setattr("elemap.maps.umap.ROUNDS", 50)
    maps = []
    for threads in "13":
        monkeypatch.setenv("ELEMAP_THREADS", threads)
        maps.append(em.Map().fit_transform(binaries))
    assert np.array_equal(*maps)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dimensions", [1, 2, 5])
@pytest.mark.parametrize(
    "formulas", [["NaCl"], ["NaCl", "Na2Cl2"], ["NaCl", "KCl"], ["NaCl", "KCl", "Fe2O3"]]
)
def test_the_smallest_tables_work(method, dimensions, formulas):
    chart = em.Map(method, dimensions).fit(formulas)
    assert chart.coordinates.shape == (len(formulas), dimensions)
    assert np.isfinite([*chart.coordinates, *chart.transform("MgO")]).all()
    assert len(chart.cluster()) == len(chart.cluster("hdbscan")) == len(chart.table())
    assert "nan" not in str(chart.quality)


@pytest.mark.parametrize("method", METHODS)
def test_compositions_that_a_scale_cannot_tell_apart_work(method):
    flat = {"Fe": 1, "Co": 1, "Ni": 1}
    chart = em.Map(method, metric=flat).fit([{"Fe": 1, "Ni": x} for x in range(1, 30)])
    assert np.isfinite([*chart.coordinates, *chart.transform("Co")]).all()
    assert len(chart.cluster()) == 29


@pytest.mark.parametrize("metric", ["pauling", "magpie_sc", "euclidean"])
@pytest.mark.parametrize("method", METHODS)
def test_every_kind_of_metric_maps_awkward_compositions(awkward, method, metric):
    batch = awkward(120, symbols=["Li", "Na", "Mg", "Al", "Si", "Ti", "Fe", "Cu", "O", "S", "F"])
    chart = em.Map(method, 3, metric=metric).fit(batch)
    assert pearsonr(em.pdist(batch, metric), pdist(chart.coordinates)).statistic > 0.5


def test_parts_that_no_edge_joins_keep_their_arrangement(families):
    rows = families(60)
    centers = em.Map("umap").fit_transform(rows).reshape(3, 60, 2).mean(axis=1)
    true = em.pdist(rows[30::60])
    assert np.allclose(pdist(centers) / pdist(centers).sum(), true / true.sum(), atol=0.08)


@pytest.mark.parametrize("method", METHODS)
def test_a_mapped_composition_is_placed_on_its_own_point(binaries, method):
    chart = em.Map(method).fit(binaries)
    assert np.array_equal(chart.transform(binaries[:50]), chart.coordinates[:50])


@pytest.mark.parametrize("method", METHODS)
def test_new_formulas_land_by_their_true_neighbours_whatever_comes_with_them(binaries, method):
    chart, new = em.Map(method).fit(binaries[:1300]), binaries[1300:]
    placed = chart.transform(new)
    nearest = chart.coordinates[em.cdist(new, binaries[:1300]).argmin(axis=1)]
    gaps = np.linalg.norm(placed - nearest, axis=1)
    assert np.quantile(gaps, 0.9) < 0.15 * np.median(pdist(chart.coordinates))
    assert np.array_equal(chart.transform(new[7:8]), placed[7:8])
    assert chart.transform([]).shape == (0, 2)


def test_a_table_keeps_its_columns_and_its_unreadable_rows():
    frame = pd.DataFrame(
        {"id": ["007", "b", "c", "d"], "Compound": ["NaCl", "what?", "KCl", "RfO2"]},
        index=[9, 9, 3, 1],
    )
    chart = em.Map().fit(frame)
    table = chart.table()
    pd.testing.assert_frame_equal(table.iloc[:, :2], frame)
    assert list(table.columns[2:]) == ["formula", "x", "y", "map_note"]
    assert np.isnan(chart.coordinates).all(axis=1).tolist() == [False, True, False, True]
    assert abs(table["x"].iloc[0] - table["x"].iloc[2]) == 0.5
    assert "Rf" in table["map_note"].iloc[3]


def test_a_series_keeps_its_own_x_and_is_shown_as_read():
    frame = pd.DataFrame({"name": ["La2-xSrxCuO4"] * 2, "x": [0.1, 0.2]})
    table = em.Map().fit(frame).table()
    assert list(table) == ["name", "x", "formula", "map_x", "map_y"]
    assert table["x"].tolist() == [0.1, 0.2]
    assert table["formula"].tolist() == ["La1.9Sr0.1CuO4", "La1.8Sr0.2CuO4"]


def test_a_database_gives_its_experimental_inorganic_compounds():
    status = ["experimental"] * 3 + ["computed"]
    frame = pd.DataFrame({"formula": ["NaCl", "NaHCO3", "KCl", "NaBr"], "status": status})
    database = em.Database.from_table(frame)
    assert em.Map().fit(database).table()["formula"].tolist() == ["NaCl", "KCl"]
    everything = em.Map().fit(database, everything=True, include="Na")
    assert everything.table()["formula"].tolist() == ["NaCl", "NaHCO3", "NaBr"]
    with pytest.raises(em.InputError, match="--all"):
        em.Map().fit(database, include="Br")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: em.Map("tsne"), "no method 'tsne'"),
        (lambda: em.Map(dimensions=0), "dimensions"),
        (lambda: em.Map(dimensions=2.5), "dimensions"),
        (lambda: em.Map(neighbors=1), "neighbours"),
        (lambda: em.Map(min_dist=float("nan")), "from 0 to 1"),
        (lambda: em.Map(seed=-1), "seed"),
        (lambda: em.Map().fit([]), "no compositions"),
        (lambda: em.Map().fit(["NaCl", "RfO2"]), "no value for Rf"),
        (lambda: em.Map().transform("NaCl"), "fit first"),
        (lambda: em.Map().fit(["NaCl"]).summary(), "cluster first"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(em.InputError, match=message):
        mistake()
