import numpy as np
import pandas as pd
import pytest

import elemap as em
from elemap.chemistry.elements import NUMBERS
from elemap.recommend.elements import entries_per_element
from elemap.recommend.evaluation import Evaluation
from elemap.recommend.models.model import Model


def test_hits_are_counted_among_the_top_candidates(trained, small, ions):
    best = trained.recommend(space="pseudo-binary", ions=ions, top=50)["formula"]
    # One is known to training already, one is no candidate, and one is listed twice.
    second = em.Database.from_table([*best[[0, 4, 5, 30, 30]], "BaTiO3", "Ni3Al"])
    result = em.evaluate(small, second, tops=(5, 10, 50), ions=ions)
    assert result.targets == 4
    hits = result.table.set_index("model")[["top_5", "top_10", "top_50"]]
    assert hits.loc["analogy"].tolist() == [2, 3, 4]
    np.testing.assert_allclose(hits.loc["random"], np.array([5, 10, 50]) * 4 / result.candidates)


@pytest.fixture
def learned(monkeypatch):
    """The compounds that each training saw."""
    seen, train = [], Model.train
    monkeypatch.setattr(Model, "train", lambda *given: seen.append(given[1]) or train(*given))
    return seen


def test_hidden_systems_are_found_again_far_more_often_than_by_chance(small, ions, learned):
    result = em.evaluate(small, hide_systems=0.3, tops=(100,), ions=ions)
    ours, random = result.table["top_100"]
    assert ours > 5 * random
    systems = {frozenset(compound) for compound in learned[0].batch}
    hits = result.rankings.query("found")["formula"]
    assert not systems & {frozenset(em.parse(formula)) for formula in hits}


def test_by_year_only_later_compounds_are_hidden_and_counted(small, ions, learned):
    later = ["BaTiO3", "LiNbO3"]
    table = small.compounds[["formula"]].assign(year=pd.NA)
    table.loc[small.locate(later), "year"] = 2010
    table.loc[small.locate(["SrTiO3"]), "year"] = 2009
    dated = em.Database.from_table(table)
    result = em.evaluate(dated, since=2010, models=["logistic"], tops=(10**6,), ions=ions)
    assert result.targets == 2
    assert sorted(result.rankings.query("found")["formula"]) == later
    formulas = set(learned[0].batch.formulas)
    assert "SrTiO3" in formulas
    assert not formulas & set(later)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a second database"),
        ({"since": 2000}, "no experimental compound to hide with a year of 2000"),
        ({"hide_systems": 1.5}, "between 0 and 1"),
        ({"hide_systems": 0.2, "models": ["svm"]}, "no model 'svm'"),
        ({"hide_systems": 0.2, "tops": [0]}, "top count of 1 or more"),
    ],
)
def test_an_evaluation_with_nothing_to_count_is_refused(small, options, message):
    with pytest.raises(em.InputError, match=message):
        em.evaluate(small, **options)


def test_a_band_that_the_ranking_cuts_short_is_left_out():
    columns = {"rank": [1, 2, 3, 4], "score": [0.6, 0.2, 0.15, 0.05], "found": [1, 1, 0, 1]}
    rankings = pd.DataFrame(columns).assign(model="analogy", seed=0)
    bands = Evaluation(pd.DataFrame(), rankings, 100, 5).bands
    assert bands[["score_above", "candidates", "hit_rate"]].to_numpy().tolist() == [
        [0.5, 1, 1],
        [0.1, 2, 0.5],
    ]


def test_element_components_are_scikit_learns_and_explain_the_papers_share():
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import scale

    from elemap.chemistry.properties import property_table

    found = em.element_similarity()
    expected = PCA(2).fit_transform(scale(property_table()[1 : NUMBERS["Cf"] + 1]))
    np.testing.assert_allclose(found.table[["pc1", "pc2"]].abs(), np.abs(expected), atol=1e-8)
    assert sum(found.explained) == pytest.approx(0.65, abs=0.02)
    clusters = found.table.set_index("element")["cluster"]
    assert clusters["K"] == clusters["Rb"] != clusters["Br"] == clusters["Cl"]


def test_entries_are_counted_unless_computed_or_partly_occupied():
    table = pd.DataFrame({"formula": ["NaCl", "NaCl", "KCl", "Fe0.9O", "RbCl"]})
    database = em.Database.from_table(table.assign(status=["experimental"] * 4 + ["computed"]))
    counts = entries_per_element(database)
    assert counts[counts > 0].to_dict() == {"Na": 2, "Cl": 3, "K": 1}


def test_a_family_holds_the_compounds_whose_charges_fit():
    database = em.Database.from_table(["Na6ZnO4", "K2NiO2", "NaNiO2", "Na2ZnS2", "Na1.9Zn1.05O2"])
    found = em.family(1, 2, database=database)
    assert found.compounds[["first", "second", "fraction"]].to_numpy().tolist() == [
        ["K2O", "NiO", 0.5],
        ["Na2O", "ZnO", 0.25],
    ]
    assert (len(found.firsts), len(found.seconds)) == (10, 24)  # The paper's Table 1.
    with pytest.raises(em.InputError, match="'Na' is not one of the anions"):
        em.family(1, 2, "Na", database)
