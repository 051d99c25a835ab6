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
    ("metric", "message"),
    [
        ("pettifor", "no metric 'pettifor'. Choose from mod_petti"),
        (3, "cannot use a int"),
        ({}, "no elements"),
        ({"Li": 1, "Xx": 2}, "'Xx' is not an element"),
        ({"Li": 1, "K": float("nan")}, "value of K is missing"),
        ({"Li": 1, "K": "high"}, "value of K is missing or not a number"),
        ({"Li": [1, 2], "K": [1, 2, 3]}, "K has 3 values, Li 2"),
        ({"Li": 1, "Na": 2}, "no value for K"),
        (pd.Series([1, 2], ["Li", "Li"]), "Li is given twice"),
        (COSTS[["Li", "Na"]], "K has only one"),
        (-COSTS, "cannot be negative"),
        (COSTS + 1, "staying put must cost 0"),
        (COSTS * [1, 1, 2], "Li to K costs 18, but the way back must cost the same"),
    ],
)
def test_a_faulty_metric_is_refused_with_its_fault(metric, message):
    with pytest.raises(em.InputError, match=message):
        em.distance("Li", "K", metric=metric)
