import logging
import pickle
import sys

import numpy as np
import pandas as pd
import pytest

import elemap as em
from elemap.recommend.models import paper
from elemap.recommend.models.model import Model

COLUMNS = [
    "rank",
    "formula",
    "score",
    "status",
    "e_above_hull",
    "nearest",
    "nearest_distance",
    "analogues",
]


def test_rows_are_ranked_and_leave_out_what_is_known(trained, small):
    table = trained.recommend(["BaO", "TiO2"], top=30)
    assert list(table.columns) == COLUMNS
    assert table["rank"].tolist() == list(range(1, 31))
    assert table["score"].is_monotonic_decreasing
    assert table["score"].between(0, 1, "neither").all()
    assert (small.locate_refined(table["formula"]) < 0).all()
    kept = trained.recommend(["BaO", "TiO2"], keep_known=True).set_index("formula")
    assert kept.loc["BaTiO3", "status"] == "experimental"


def test_a_refined_formula_counts_as_known(trained, small):
    assert small.locate(["Li10GeP2S12", "Li19.984Ge2P4S24"]).clip(max=0).tolist() == [-1, 0]
    table = trained.recommend(["Li2S", "GeS2", "P2S5"], top=None)
    assert "Li7GePS8" in table["formula"].tolist()
    assert "Li10GeP2S12" not in table["formula"].tolist()


def test_the_reasons_are_true(trained, small):
    table = trained.recommend(space="pseudo-binary", include="Rb O", top=25)
    known = small.compositions[small.reference_rows()]
    np.testing.assert_allclose(table["nearest_distance"], em.cdist(table["formula"], known).min(1))
    reasons = table[table["analogues"] != ""]
    assert len(reasons) > 20
    for formula, text in zip(reasons["formula"], reasons["analogues"], strict=True):
        for reason in text.split("; "):
            name, swaps = reason.removesuffix(")").rsplit(" (", 1)
            becomes = dict(swap.split("→") for swap in swaps.split(", "))
            swapped = {becomes.get(symbol, symbol): n for symbol, n in em.parse(name).items()}
            assert em.distance(swapped, formula) < 1e-9
            assert small.locate([name]) >= 0


def test_computed_compounds_are_shown_but_never_learned_from(trained, small):
    before = trained.recommend(["SrO", "GeO2"], top=3)
    best = before["formula"][0]
    computed = pd.DataFrame({"formula": [best], "status": "computed", "e_above_hull": 0.02})
    both = em.Recommender().fit(em.Database.join([small, em.Database.from_table(computed)]))
    after = both.recommend(["SrO", "GeO2"], top=3)
    assert after["score"].tolist() == before["score"].tolist()
    assert after.loc[0, ["formula", "status", "e_above_hull"]].tolist() == [best, "computed", 0.02]
    assert both.recommend(["SrO", "GeO2"], unlisted_only=True)["formula"][0] == before["formula"][1]


def test_every_composition_gets_a_score_whatever_its_company(trained, awkward):
    batch = awkward(
        200,
        symbols=[
            "H",
            "He",
            "Li",
            "C",
            "O",
            "Fe",
            "Ge",
            "Xe",
            "La",
            "Au",
            "U",
            "Cf",
            "Na",
            "K",
            "Ti",
            "S",
        ],
    )
    scores = trained.score(batch)
    assert ((scores >= 0) & (scores < 1)).all()
    assert trained.score(batch[::-1][:77]).tolist() == scores[::-1][:77].tolist()
    assert len(trained.score([])) == len(trained.rank([])) == 0


def test_chemistry_outscores_nonsense(trained):
    plausible, unbalanced, foreign = trained.score(["RbTaO3", "RbTaO11", "He3XeAu2"])
    assert plausible > 100 * max(unbalanced, foreign)


def test_own_candidates_are_ranked_and_doped_ones_scored_as_their_parent(trained):
    table = trained.rank(["LiF7", "Ba0.95La0.05TiO3", "BaTiO3"])
    assert table.index.tolist() == [1, 2, 0]
    assert table["scored_as"].fillna("").tolist() == ["BaTiO3", "", ""]
    assert table["status"][2] == "experimental"
    new = trained.rank(["LiF7", "BaTiO3", "LiF9", "Ba0.95La0.05TiO3"], top=2, unlisted_only=True)
    assert new["rank"].to_dict() == {3: 1, 0: 2}


def test_a_formula_written_with_halves_scores_as_it_does_in_whole_numbers(trained):
    halves, whole = trained.score(["BaTiO3.5", "Ba2Ti2O7"]), trained.score(["BaTiO3"])
    assert halves[0] == halves[1] < whole[0]


def test_a_seed_gives_one_model_on_any_number_of_cores(trained, small, tmp_path, monkeypatch):
    expected = trained.recommend(space="pseudo-binary", anions="F", top=200)
    monkeypatch.setenv("ELEMAP_CACHE", str(tmp_path))
    monkeypatch.setenv("ELEMAP_THREADS", "5")
    again = em.Recommender().fit(small).recommend(space="pseudo-binary", anions="F", top=200)
    pd.testing.assert_frame_equal(again, expected, check_exact=True)


@pytest.fixture
def quick(monkeypatch, tmp_path):
    monkeypatch.setenv("ELEMAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(paper, "FOREST_TREES", 15)
    monkeypatch.setattr(paper, "BOOSTING_ROUNDS", 20)


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize("model", ["logistic", "boosting", "forest"])
def test_the_papers_models_learn_the_same_on_any_number_of_cores(small, ions, model, monkeypatch):
    real = small.compositions[small.rows(elements=3)]
    absent = [f"Li{n}K{11 - n}F11" for n in range(1, 11)]
    scores = []
    for threads in ("1", "3"):
        monkeypatch.setenv("ELEMAP_THREADS", threads)
        fitted = em.Recommender(model, ions=ions).fit(small, hide=[0])  # So it is not cached.
        scores.append(fitted.score(real).tolist())
    assert scores[0] == scores[1]
    assert np.median(scores[0]) > 3 * fitted.score(absent).max()
    if model == "forest":  # The paper's Table 2 has 0.996.
        assert fitted.accuracy_rate() > 0.9


@pytest.mark.usefixtures("quick")
def test_a_model_is_trained_once_for_its_data_and_settings(small, ions, tmp_path, monkeypatch):
    trainings, train = [], Model.train
    monkeypatch.setattr(Model, "train", lambda *given: trainings.append(1) or train(*given))

    def score(database=small, seed=0):
        return em.Recommender("logistic", seed, ions).fit(database).score(["RbTaO3"])

    first = score()
    assert (score(), len(trainings)) == (first, 1)
    (kept,) = (tmp_path / "cache" / "models").iterdir()
    with np.load(kept, allow_pickle=False) as arrays:
        assert all(array.dtype != object for array in arrays.values())
    kept.write_bytes(kept.read_bytes()[:1000])
    assert (score(), len(trainings)) == (first, 2)
    assert score(seed=1) != first
    assert score(em.Database.join([small, em.Database.from_table(["RbTa5O13"])])) != first


def test_a_cache_that_cannot_be_written_costs_only_time(small, ions, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ELEMAP_CACHE", str(tmp_path / "file"))
    fitted = em.Recommender("logistic", ions=ions).fit(small)
    assert len(fitted.recommend(elements="Li Ge O", top=3)) == 3
    assert "Cannot keep the model" in caplog.text


def test_rows_are_hidden_by_number_or_by_mask(small, ions):
    row = small.locate(["BaTiO3"])[0]
    for hide in ([row], np.arange(len(small)) == row):
        fitted = em.Recommender("logistic", ions=ions).fit(small, hide=hide)
        assert "BaTiO3" in fitted.recommend(["BaO", "TiO2"], top=None)["formula"].tolist()


def test_boosting_without_its_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(em.InputError, match=r'pip install "\.\[boosting\]"'):
        em.Recommender("boosting")


def test_results_show_a_headline_and_their_main_table(trained):
    shown = {
        "Landscape of BaO–TiO2: 143 candidates": trained.landscape(["BaO", "TiO2"]),
        "Family of ": em.family(1, 2),
        "Similarity of 98 elements": em.element_similarity(),
    }
    assert "not trained" in repr(em.Recommender())
    assert f"compounds of {trained.database.name}" in repr(trained)
    for headline, result in shown.items():
        assert repr(result).startswith(f"<{headline}")
        assert "<table" in result._repr_html_()


def test_a_system_that_is_all_known_says_so(trained, caplog):
    with caplog.at_level(logging.WARNING, "elemap"):
        assert trained.recommend(elements="Na F").empty
    assert "every candidate in Na-F is already known" in caplog.text


def test_a_trained_recommender_can_be_sent_to_another_process(trained):
    copy = pickle.loads(pickle.dumps(trained))
    pd.testing.assert_frame_equal(copy.rank(["RbTaO3"]), trained.rank(["RbTaO3"]))


def test_misuse_is_refused(trained):
    with pytest.raises(em.InputError, match="no model 'svm'"):
        em.Recommender("svm")
    with pytest.raises(em.InputError, match="not trained yet"):
        em.Recommender().recommend(["Li2S", "P2S5"])
    with pytest.raises(em.InputError, match=r"at least 50 experimental compounds .* there are 2"):
        em.Recommender().fit(em.Database.from_table(["NaCl", "KCl", "Fe0.9O"]))
    with pytest.raises(em.InputError, match="top must be at least 1"):
        trained.recommend(["Li2S", "P2S5"], top=0)


def test_a_landscape_places_candidates_and_known_compounds(trained):
    surveyed = trained.landscape(["Li2S", "GeS2", "P2S5"])
    shares = ["Li2S", "GeS2", "P2S5"]
    mine = surveyed.candidates.set_index("formula").loc["Li7GePS8", shares]
    np.testing.assert_allclose(mine.astype(float), [0.7, 0.2, 0.1])
    theirs = surveyed.known.set_index("formula").loc["Li3PS4", shares]
    np.testing.assert_allclose(theirs.astype(float), [0.75, 0, 0.25], atol=1e-12)


def test_scores_of_compounds_with_carbon_and_hydrogen_are_disowned(trained, caplog):
    trained.rank(["NaHCO3", "NaOH"])
    assert "both C and H, so the scores of 1 such" in caplog.text
