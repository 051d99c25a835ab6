from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from sklearn.model_selection import cross_val_score

import elemap as em
from elemap import learn


def same_partition(a, b):
    return (np.equal.outer(a, a) == np.equal.outer(b, b)).all()


@pytest.mark.parametrize("reach", [0, 0.05, 2])
def test_duplicates_and_families_are_the_linked_parts_of_the_full_matrix(reach, awkward):
    batch = awkward(700)
    close = em.cdist(batch, batch) <= reach
    assert same_partition(learn.group_duplicates(batch, reach), connected_components(close)[1])
    systems = np.array([" ".join(sorted(composition)) for composition in batch], object)
    linked = close | np.equal.outer(systems, systems)
    assert same_partition(learn.families(batch, reach), connected_components(linked)[1])


@pytest.mark.parametrize("shuffle", [{}, {"shuffle": True, "random_state": 1}])
def test_no_family_is_on_both_sides_of_a_split(shuffle, awkward):
    batch = awkward(300)
    folds = list(learn.FamilyKFold(4, **shuffle).split(batch))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(300))
    for train, test in folds:
        assert len(train) + len(test) == 300
        assert em.cdist(batch[train], batch[test]).min() > 0.25
        assert not set(map(frozenset, batch[train])) & set(map(frozenset, batch[test]))


def test_splits_serve_cross_validation_and_respect_given_groups():
    table = pd.DataFrame({"formula": ["FeO", "Fe2O3", "NaCl", "CuZn", "MgO", "SiC"], "y": range(6)})
    model, folds = learn.NeighborsRegressor(1), learn.FamilyKFold(2)
    scores = cross_val_score(model, table[["formula"]], table["y"], cv=folds, error_score="raise")
    assert len(scores) == 2
    splits = learn.FamilyKFold(3, column="formula").split(table, groups=list("abbccd"))
    assert sorted(test.tolist() for _, test in splits) == [[0, 1, 2], [3, 4], [5]]
    splits = learn.FamilyKFold(2).split(table["formula"], groups=["a", "a", None, None, "a", "a"])
    assert sorted(test.tolist() for _, test in splits) == [[0, 1, 4, 5], [2, 3]]
    with pytest.raises(em.InputError, match="no column 'name'"):
        next(learn.FamilyKFold(2, column="name").split(table))
    with pytest.raises(em.InputError, match="these formulas form 1"):
        next(folds.split(["FeO", "Fe2O3"]))


def test_a_shuffled_series_is_put_back_in_order():
    shares = np.random.default_rng(0).permutation(np.arange(1, 400))
    ordered = shares[learn.similarity_order([{"Cu": x, "Zn": 400 - x} for x in shares])]
    assert (np.abs(np.diff(ordered)) == 1).all()


@pytest.mark.parametrize("metric", ["mod_petti", "magpie_sc"])
def test_the_order_is_near_the_shortest_there_is(metric, awkward):
    symbols = ["Li", "O", "F", "Na", "Si", "S", "Fe", "Cu", "La", "Pb", "Ti", "I"]
    batch = awkward(500, symbols=symbols)
    distances, order = em.cdist(batch, batch, metric), learn.similarity_order(batch, metric)
    assert sorted(order) == list(range(500))
    # No path is shorter than the least spanning tree. Adding 1 keeps SciPy from dropping zeros.
    tree = minimum_spanning_tree(distances + 1).sum() - 499
    assert distances[order[:-1], order[1:]].sum() < 1.45 * tree
    for start in range(0, 70, 7):
        few = distances[start : start + 7, start : start + 7]
        paths = np.array(list(permutations(range(7))))
        order = learn.similarity_order(batch[start : start + 7], metric)
        assert (
            few[order[:-1], order[1:]].sum() <= 1.1 * few[paths[:, :-1], paths[:, 1:]].sum(1).min()
        )


@pytest.mark.parametrize("formulas", [[], ["NaCl"], ["NaCl", "KCl"], ["NaCl"] * 30])
def test_short_or_uniform_lists_stay_as_they_are(formulas):
    rows = list(range(len(formulas)))
    assert learn.similarity_order(formulas).tolist() == rows
    assert learn.diverse_subset(formulas, len(formulas)).tolist() == rows
    assert len(learn.group_duplicates(formulas)) == len(learn.families(formulas)) == len(rows)


def test_each_diverse_pick_is_the_furthest_from_those_before(awkward):
    batch = awkward(200)
    distances, picks = em.cdist(batch, batch), learn.diverse_subset(batch, 30)
    assert picks[0] == distances.sum(axis=1).argmin()
    for place in range(1, 30):
        assert picks[place] == distances[picks[:place]].min(axis=0).argmax()
    assert learn.diverse_subset(batch, 25, beside=batch[picks[:5]]).tolist() == picks[5:].tolist()
    with pytest.raises(em.InputError, match="201 of 200"):
        learn.diverse_subset(batch, 201)


def test_novelty_is_the_distance_to_what_is_known(awkward):
    new, known = awkward(40, seed=1), awkward(100, seed=2)
    np.testing.assert_allclose(
        learn.novelty(new, known)["novelty"], em.cdist(new, known).min(axis=1)
    )
    assert learn.novelty(["KCl"], ["NaCl", "LiCl", "MgO"], k=2)["novelty"].tolist() == [0.75]
    assert learn.novelty(["Li6PS5Cl"]).loc[0].tolist() == ["Li6PS5Cl", 0, "Li6PS5Cl", "computed"]
    assert learn.novelty(["Li6PS5Cl"], experimental=True).loc[0, "novelty"] > 0
    assert learn.novelty(pd.DataFrame({"formula": ["KCl"]}, [7]), ["NaCl"]).index.tolist() == [7]
    assert learn.novelty(["KCl"], ["NaCl", "LiCl"], k=3)["novelty"].tolist() == [0.75]
