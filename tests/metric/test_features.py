import numpy as np
import pytest

import elemap as em


def test_pooled_features_are_numpys_statistics():
    iron, oxygen = em.element_table("magpie").loc[["Fe", "O"]].to_numpy()
    atoms = np.array([iron] * 2 + [oxygen] * 3)
    found = em.featurize(["NaCl", "Fe2O3"], "magpie", ["mean", "std", "min", "max", "range"])
    expected = [f(atoms, axis=0) for f in (np.mean, np.std, np.min, np.max, np.ptp)]
    np.testing.assert_allclose(found.loc["Fe2O3"], np.concatenate(expected), atol=1e-9)


@pytest.mark.parametrize("name", ["mod_petti", "megnet16"])
def test_a_metrics_table_is_that_metric(name):
    pair = ("Li6PS5Cl", "LaGaO3")
    assert em.distance(*pair, em.element_table(name)) == em.distance(*pair, name)


def test_a_missing_element_or_statistic_is_named():
    with pytest.raises(em.InputError, match="no value for Og"):
        em.featurize(["OgF2"])
    with pytest.raises(em.InputError, match="median"):
        em.featurize(["NaCl"], statistics="median")
