import numpy as np
import pandas as pd
import pytest

import elemap as em

OURS = [
    *("match", "match_distance", "match_kind", "match_status", "match_id"),
    *("runner_up", "runner_up_distance", "match_note"),
]


@pytest.fixture(scope="module")
def database():
    table = {
        "id": ["a", "b", "c", "d"],
        "formula": ["KCl", "FeO", "MgO", "MgS"],
        "status": ["experimental", "experimental", "computed", "experimental"],
        "colour": ["white", "black", "white", "red"],
    }
    return em.Database.from_table(pd.DataFrame(table))


def test_each_kind_of_match(database):
    result = database.match(["Cl2K2", "Fe0.98O", "NaCl", "CuZn", "Fe2O3?", None])
    kinds = ["exact", "same elements", "substituted", "none", "unreadable", "unreadable"]
    assert result["match_kind"].tolist() == kinds
    assert result["match"].fillna("").tolist() == ["KCl", "FeO", "KCl", "", "", ""]
    assert result["match_distance"][[0, 2]].tolist() == [0, 0.5]
    assert result["runner_up_distance"][3] == em.cdist(["CuZn"], database.compositions).min()
    assert "?" in result["match_note"][4]
    assert result.attrs["kinds"]["unreadable"] == 2


def test_the_threshold_includes_itself(database):
    assert database.match(["NaCl"], 0.5)["match"][0] == "KCl"
    assert database.match(["NaCl"], 0.49)["match_kind"][0] == "none"
    with pytest.raises(em.InputError, match="0 or more"):
        database.match(["NaCl"], np.nan)


def test_exact_means_equal_composition_and_not_merely_distance_zero():
    scale = {"Na": 1, "K": 1, "Rb": 1, "Cl": 5}
    result = em.Database.from_table(["NaCl", "KCl"]).match(["KCl", "RbCl", "LiCl"], metric=scale)
    assert result["match_kind"].tolist() == ["exact", "substituted", "unreadable"]
    assert result.loc[0, ["match", "runner_up", "runner_up_distance"]].tolist() == [
        "KCl",
        "NaCl",
        0,
    ]
    assert "no value for Li" in result["match_note"][2]


def test_computed_compounds_can_be_left_out(database):
    assert database.match(["MgO"])["match_status"][0] == "computed"
    assert database.match(["MgO"], experimental=True)["match"][0] == "MgS"


def test_the_users_table_comes_back_untouched(database):
    table = pd.DataFrame({"id": ["01", "02"], "sample": ["MgO", "?"], "match": [1.5, 2]}, [9, 9])
    result = database.match(table, column="sample", carry="colour")
    pd.testing.assert_frame_equal(result.iloc[:, :3], table)
    assert list(result.columns[3:]) == ["match_2", *OURS[1:], "match_colour"]
    assert result["match_colour"].iloc[0] == "white"
    with pytest.raises(em.InputError, match="no column 'color'"):
        database.match(table, carry="color")


def test_one_compound_or_no_rows_still_match():
    database = em.Database.from_table(["NaCl"])
    assert database.match(["NaCl"])[["runner_up", "runner_up_distance"]].isna().all(axis=None)
    assert list(database.match([]).columns) == ["formula", *OURS]


def test_a_computed_match_says_under_which_formula_it_was_reported():
    found = em.Database.bundled().match(["Li10GeP2S12", "Li6PS5Cl", "NaCl"])
    assert found["match_status"].tolist() == ["computed", "computed", "experimental"]
    assert found["match_note"].fillna("").tolist() == ["reported as Li19.984Ge2P4S24", "", ""]
