import numpy as np
import pytest
from pymatgen.core import Element

import elemap as em
from elemap.chemistry.descriptors import descriptor_matrix
from elemap.chemistry.elements import NUMBERS, SYMBOLS
from elemap.chemistry.properties import LAST_ELEMENT, property_names, property_table


def value(symbol, name):
    return property_table()[NUMBERS[symbol], property_names().index(name)]


def test_descriptors_are_numpys_weighted_moments(awkward):
    batch = awkward(150, symbols=SYMBOLS[1 : LAST_ELEMENT + 1])
    table = em.describe(batch).to_numpy()
    for row, composition in zip(table, batch, strict=True):
        values = property_table()[[NUMBERS[symbol] for symbol in composition]]
        weights = list(composition.values())
        covariance = np.cov(values, rowvar=False, aweights=weights, ddof=0)
        spread = np.sqrt(np.diag(covariance))
        mean = np.average(values, axis=0, weights=weights)
        expected = np.concatenate([mean, spread, covariance[np.triu_indices(22, 1)]])
        np.testing.assert_allclose(row, expected, rtol=1e-7, atol=1e-6)


def test_a_covariance_stands_under_its_name():
    # Na and Cl lie 3 atomic numbers and 8 groups to either side of their mean.
    row = em.describe(["NaCl"]).iloc[0]
    assert row["cov_atomic_number__group"] == 3 * 8
    assert row["std_period"] == row["cov_atomic_number__period"] == 0


def test_leaving_out_covariances_changes_nothing_else():
    batch = em.Compositions(["Li7GePS8", "Fe"])
    short = descriptor_matrix(batch, covariances=False)
    np.testing.assert_array_equal(short, descriptor_matrix(batch)[:, :44])


def test_no_formulas_give_an_empty_table():
    assert em.describe([]).shape == (0, 275)


def test_an_element_without_properties_is_named():
    with pytest.raises(em.InputError, match="Es2O3: the properties of Es are not known"):
        em.describe(["NaCl", "Es2O3"])


def test_every_element_to_californium_has_all_22_properties():
    assert property_table()[1 : NUMBERS["Cf"] + 1].shape == (98, 22)
    assert (property_table()[1 : NUMBERS["Cf"] + 1] >= 0).all()


@pytest.mark.parametrize(
    ("name", "attribute", "tolerance"),
    [
        ("atomic_mass", "atomic_mass", 0.01),
        ("first_ionization_energy", "ionization_energy", 0.01),
        ("pauling_electronegativity", "X", 0.01),
        ("boiling_point", "boiling_point", 0.1),
    ],
)
def test_properties_agree_with_pymatgen(name, attribute, tolerance):
    for symbol in [
        "H",
        "Li",
        "B",
        "O",
        "Na",
        "Si",
        "Cl",
        "K",
        "Ti",
        "Fe",
        "Cu",
        "Ge",
        "Sr",
        "Ag",
        "I",
        "Ba",
        "La",
        "Gd",
        "Hf",
        "Au",
        "Bi",
        "U",
    ]:
        expected = float(getattr(Element(symbol), attribute))
        assert value(symbol, name) == pytest.approx(expected, rel=tolerance), symbol


def test_known_faults_of_the_sources_are_repaired():
    assert value("Au", "allen_electronegativity") == pytest.approx(1.92, abs=0.01)
    assert value("La", "allen_electronegativity") < value("Y", "allen_electronegativity")
    assert value("K", "heat_of_fusion") == pytest.approx(2.33, abs=0.02)
    assert value("He", "atomic_radius") < value("Ne", "atomic_radius") < 1
    assert value("At", "melting_point") < value("At", "boiling_point")
    assert value("Fr", "heat_of_fusion") < value("K", "heat_of_fusion")
    assert value("Cl", "heat_of_vaporization") == pytest.approx(20.4 / 2, abs=0.1)
