import re
import tracemalloc

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

import elemap as em
from elemap.maps.clusters import find_clusters
from elemap.maps.traits import BLOCK_NAMES, blocks, electronegativity_spread


@pytest.mark.parametrize("each", [4, 10, 80])
def test_the_default_finds_a_labs_families(families, each):
    labels = em.Map().fit(families(each)).cluster()
    assert adjusted_rand_score(labels, np.repeat(range(3), each)) == 1


@pytest.mark.parametrize("method", ["dbscan", "hdbscan"])
def test_points_beyond_the_sample_join_its_clusters_largest_first(monkeypatch, method):
    monkeypatch.setattr("elemap.maps.clusters.SAMPLE", 600)
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 3000, p=[0.4, 0.3, 0.2, 0.1])
    points = np.array([[0, 0], [9, 0], [0, 9], [9, 9]])[truth] + rng.random((3000, 2))
    points[-1] = 50
    labels = find_clusters(points, method).labels
    assert np.mean(labels == truth) > 0.99
    assert labels[-1] == -1


def test_dense_clumps_are_clustered_in_little_memory():
    rng = np.random.default_rng(0)
    truth = rng.choice(2, 12_000, p=[0.7, 0.3])
    points = 100 * truth[:, None] + rng.random((12_000, 2)) / 10
    find_clusters(points[:50])  # Imports take memory too.
    tracemalloc.start()
    labels = find_clusters(points).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(labels, truth)
    assert peak < 100e6  # All neighbourhoods would take 670 MB.


def test_the_reported_settings_give_the_same_clusters_in_scikit_learn(binaries):
    chart = em.Map().fit(binaries)
    chart.cluster()
    radius, size = re.findall(r"[\d.]+", chart.clustering.settings)
    expected = DBSCAN(float(radius), min_samples=int(size)).fit_predict(chart.layout.points)
    assert adjusted_rand_score(chart.clustering.labels, expected) == 1
    assert 5 <= expected.max() <= 40
    assert np.mean(expected >= 0) > 0.85


def test_placed_formulas_get_their_familys_cluster_and_a_stranger_none(families):
    chart = em.Map().fit(families(10))
    labels = chart.cluster()
    placed = chart.place(["Li7La3Zr2O12", "LiTi2(PO4)3", "FeCo", "Cs"])
    assert placed["cluster"].tolist() == [*labels[::10], -1]
    assert placed["nearest"][0] == "Li6.9La3Zr1.9Ta0.1O12"


def test_the_summary_says_what_each_cluster_holds():
    chart = em.Map().fit(["NaCl", "KCl", "RbCl", "KBr", "KCl", "TiO2", "ZrO2", "HfO2"])
    chart.cluster(radius=3, min_size=2)
    salts, oxides = chart.summary().to_dict("records")
    assert salts == {
        "cluster": 0,
        "size": 4,
        "central": "KCl",
        "elements": "Cl 75%, K 50%",
        "stoichiometry": "AB 100%",
        "blocks": "s-p 100%",
    }
    # The modified Pettifor scale runs Zr, Hf, Ti.
    assert (oxides["central"], oxides["stoichiometry"]) == ("HfO2", "AB2 100%")


@pytest.mark.parametrize(
    "options",
    [{"method": "kmeans"}, {"radius": 0}, {"min_size": 1}, {"method": "hdbscan", "radius": 1}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(em.InputError):
        em.Map().fit(["NaCl", "KCl"]).cluster(**options)


def test_blocks_agree_with_pymatgen_but_for_helium_and_the_ends_of_the_f_rows():
    from pymatgen.core import Element

    elements = [Element.from_Z(number) for number in range(1, 119)]
    found = blocks(em.Compositions([{element.symbol: 1} for element in elements]))
    expected = {e.symbol: e.block for e in elements} | dict.fromkeys(["La", "Lu", "Ac", "Lr"], "f")
    expected["He"] = "s"
    assert [BLOCK_NAMES[bits] for bits in found] == list(expected.values())


def test_the_spread_of_electronegativity_is_the_papers_formula():
    found = electronegativity_spread(em.Compositions(["Li6PS5Cl", "Li2PSCl9", "CfO2", "EsO2"]))
    assert found[:2] == pytest.approx(np.std([0.98, 2.19, 2.58, 3.16], ddof=1))
    assert np.isnan(found).tolist() == [False, False, False, True]


@pytest.mark.parametrize("spread", ["random", "standard_normal"])
def test_a_set_with_no_gaps_is_cut_into_regions_and_its_island_is_kept(spread):
    rng = np.random.default_rng(0)
    cloud = getattr(rng, spread)((1296, 2))
    island = cloud.max(axis=0) + cloud.std() * (1 + rng.random((30, 2)) / 10)
    found = find_clusters(np.vstack([cloud, island]))
    sizes = np.bincount(found.labels[:1296] + 1)
    assert "k-means cut it into 6" in found.settings  # The fourth root of 1,296.
    assert sizes[0] < 0.03 * 1296
    assert sizes.max() < 1296 / 3
    assert set(found.labels[1296:]) == {6}
    assert "k-means" not in find_clusters(cloud, radius=1).settings


def test_a_tight_family_is_not_cut_for_being_the_most():
    truth = np.repeat([0, 1], [900, 100])
    points = 50 * truth[:, None] + np.random.default_rng(0).random((1000, 2))
    assert np.array_equal(find_clusters(points).labels, truth)


def test_results_show_a_headline_and_a_table_in_a_notebook():
    chart = em.Map()
    assert "not yet fitted" in chart._repr_html_()
    chart.fit(["NaCl", "KCl", "TiO2", "ZrO2"]).cluster()
    assert repr(chart.clustering).startswith("<Clusters: 2, holding 100% (DBSCAN")
    assert "<th>size</th>" in chart.clustering._repr_html_()
    for shown in (chart, chart.view()):
        assert "PCA of 4 compositions" in repr(shown)
        assert "<td>ZrO2</td>" in shown._repr_html_()
