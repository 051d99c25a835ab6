import numpy as np
import pandas as pd
import pytest

import elemap as em

COSTS = pd.DataFrame([[0, 1, 9], [1, 0, 1], [9, 1, 0]], ["Li", "Na", "K"], ["Li", "Na", "K"])


def test_numbers_make_a_scale():
    scale = {"Li": 0.5, "Na": 2, "F": -3}
    for metric in (scale, pd.Series(scale), pd.Series(scale).to_frame("position")):
        assert em.distance("LiF", "NaF", metric=metric) == 1.5 / 2


def test_lists_make_an_embedding():
    vectors = {"Li": [0, 0], "Na": [3, 4], "F": [50, 50]}
    for metric in (vectors, pd.DataFrame(vectors).T):
        assert em.distance("LiF", "NaF", metric=metric) == 5 / 2


def test_a_cost_matrix_is_read_by_label_and_takes_no_detour():
    assert em.distance("Li", "K", metric=COSTS[["K", "Li", "Na"]]) == 9
    # Shifting Li to Na and Na to K is cheaper than leaving Na where it is.
    assert em.distance("LiNa", "NaK", metric=COSTS) == 1


@pytest.mark.parametrize(
    "costs",
    [
        dict(COSTS),
        COSTS.where(np.tri(3, dtype=bool)),
        COSTS.astype("Float64").mask(np.tri(3, dtype=bool)),
        {"Li": {"Na": 1, "K": 9}, "Na": {"Li": 1, "K": 1}, "K": {"Li": 9, "Na": 1}},
    ],
)
def test_costs_may_be_series_or_half_a_matrix(costs):
    assert em.cdist(["Li"], ["Li", "Na", "K"], costs).tolist() == [[0, 1, 9]]


def test_labelled_vectors_are_read_by_label():
    vectors = {"Li": pd.Series({"a": 0, "b": 1}), "K": pd.Series({"b": 5, "a": 3})}
    assert em.distance("Li", "K", vectors) == 5


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_an_element_with_no_value_is_one_that_the_metric_lacks(gap):
    scale = {"He": gap, "Li": 1, "K": 4}
    assert em.distance("Li", "K", scale) == 3
    with pytest.raises(em.InputError, match="no value for He"):
        em.distance("Li", "He", scale)


def test_elmds_name_for_the_default_scale_works():
    assert em.distance("NaCl", "KCl", "fast") == 0.5


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("pettifor", "no metric 'pettifor'. Choose from mod_petti"),
        (3, "cannot use a int"),
        ({}, "no elements"),
        ({"Li": 1, "Xx": 2}, "'Xx' is not an element"),
        ("scale.csv", "read_metric"),
        ({"Li": [1, 2], "K": [1, np.nan]}, "value of K is missing"),
        ({"Li": {"a": 1}, "K": {"a": 1, "b": 2}}, "value of Li is missing"),
        ({"Li": 1, "K": "high"}, "value of K is not a number"),
        ({"Li": 1, "K": 1e39}, "larger unit"),
        ({"Li": 1e-300, "K": 0}, "smaller unit"),
        (COSTS.set_axis(["a", "a", "b"], axis=1), "a is given twice"),
        (COSTS.set_axis(["Li", "NA", "K"], axis=1), "'NA' has only one"),
        (COSTS.assign(Z=[3, 11, 19]), "'Z' has only one"),
        (COSTS.where(COSTS < 9), "cost of Li to K is missing"),
        ({"Li": [1, 2], "K": [1, 2, 3]}, "K has 3 values, Li 2"),
        ({"Li": 1, "Na": 2}, "no value for K"),
        (pd.Series([1, 2], ["Li", "Li"]), "Li is given twice"),
        (COSTS[["Li", "Na"]], "'K' has only one"),
        (-COSTS, "cannot be negative"),
        (COSTS + 1, "staying put must cost 0"),
        (COSTS * [1, 1, 2], "Li to K costs 18, but the way back must cost the same"),
    ],
)
def test_a_faulty_metric_is_refused_with_its_fault(metric, message):
    with pytest.raises(em.InputError, match=message):
        em.distance("Li", "K", metric=metric)
