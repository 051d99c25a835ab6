from itertools import combinations_with_replacement, product
from math import gcd

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import elemap as em
from elemap.chemistry.charges import all_species, assign, customary, learn_habits
from elemap.chemistry.end_members import EndMembers
from elemap.chemistry.ions import as_ions, coprime_amounts, neutral_amounts, shipped_ions
from elemap.chemistry.stoichiometry import parents, reduced


def by_brute_force(charges, largest, mixed):
    """Give every atom its own charge, and keep the assignments that the rule allows."""
    found = []
    for amounts in product(range(1, largest + 1), repeat=len(charges)):
        sites = [
            combinations_with_replacement(*pair) for pair in zip(charges, amounts, strict=True)
        ]
        for atoms in product(*sites):
            split = [(s, own) for s, own in zip(atoms, charges, strict=True) if len(set(s)) > 1]
            signs = [site[0] < 0 for site in atoms]
            if (
                gcd(*amounts) == 1
                and sum(map(sum, atoms)) == 0
                and signs == sorted(signs)
                and len(split) <= mixed
                and all(s[0] > 0 and own.index(s[-1]) - own.index(s[0]) == 1 for s, own in split)
            ):
                found.append(list(amounts))
                break
    return found


CHARGES = st.sets(st.sampled_from([-3, -2, -1, 1, 2, 3, 5]), min_size=1, max_size=3)


@settings(max_examples=60)
@given(st.lists(CHARGES, min_size=1, max_size=2), st.sampled_from([(-2,), (-1, 5)]), st.booleans())
def test_neutral_amounts_are_those_of_brute_force(others, anion, mixed):
    charges = (*(tuple(sorted(each)) for each in others), anion)
    assert neutral_amounts(charges, 4, mixed).tolist() == by_brute_force(charges, 4, mixed)


def test_coprime_amounts_leave_out_multiples():
    assert coprime_amounts(2, 2).tolist() == [[1, 1], [1, 2], [2, 1]]


def test_the_papers_table_has_its_counts_of_each_charge():
    charges = [charge for each in shipped_ions("paper").values() for charge in each]
    counts = {1: 10, 2: 24, 3: 32, 4: 23, 5: 11, 6: 8, 7: 2, -1: 4, -2: 4, -3: 1, -4: 1}
    assert {charge: charges.count(charge) for charge in set(charges)} == counts


@pytest.mark.parametrize("text", ["Fe3+ O2-", "Fe+3,O-2", "Fe³⁺; O²⁻", "Fe^3+ O2−"])
def test_ions_are_read_as_chemists_write_them(text):
    assert as_ions(text) == {26: (3,), 8: (-2,)}


@pytest.mark.parametrize("text", ["Fe", "Fe3", "SO42-", "Xx2+", "Fe9+", ""])
def test_what_is_no_ion_is_refused(text):
    with pytest.raises(em.InputError):
        as_ions(text)


@pytest.fixture(scope="module")
def habits():
    return learn_habits(
        reduced(em.Compositions(["Fe2O3", "NiO", "CuO", "Ta2O5", "Li3N", "BaSO4"] * 3))
    )


@pytest.mark.parametrize(
    ("formula", "charges"),
    [("FeSO4", [2, 6, -2]), ("KMnO4", [1, 7, -2]), ("NaH", [1, -1]), ("Ni3Al", [0, 0])],
)
def test_oxidation_states_are_the_textbook_ones(habits, formula, charges):
    found = assign(reduced(em.Compositions([formula])), habits)
    assert all_species().charge[found.species].tolist() == charges
    assert found.imbalance == 0


def test_formulas_are_put_in_the_customary_order(habits):
    usual = ["NiFe2O4", "La2CuO4", "BaTaO2N", "Li6PS5Cl", "LaOF", "NaHCO3"]
    assert customary(reduced(em.Compositions(usual)), habits).formulas.tolist() == usual


def test_only_amounts_that_are_not_whole_are_rounded():
    batch = em.Compositions(["Fe0.5O0.75", "Fe0.999O", "Fe999O1000", "Fe0.95O"])
    assert reduced(batch, 0.005).amounts.tolist() == [2, 3, 1, 1, 999, 1000, 18, 19]


def test_a_doped_formula_has_its_host_for_a_parent():
    doped = em.Compositions(["Ba0.9Sr0.1Ti0.95Zr0.05O3", "YBa2Cu3O6.9"])
    assert parents(doped).formulas.tolist() == ["BaTiO3", "YBa2Cu3O7"]


def test_mixtures_are_the_distinct_whole_number_sums():
    mixed = EndMembers(["CaO", "SiO2"]).mixtures(2)
    assert sorted(mixed.formulas) == ["Ca2SiO4", "CaSi2O5", "CaSiO3"]


def test_simple_decimals_are_cleared_and_doped_end_members_refused():
    assert EndMembers(["Li0.5La0.5TiO3", "Li2O"]).mixtures(1).formulas.tolist() == ["Li3LaTi2O7"]
    with pytest.raises(em.InputError, match=r"cannot mix Li0.333La0.557TiO3: .* doped"):
        EndMembers(["Li2O", "Li0.333La0.557TiO3"]).mixtures(1)


def test_coordinates_count_units_as_written_and_refuse_outsiders():
    places = EndMembers(["Li2O", "Al2O3"]).coordinates(["LiAl5O8", "LiAl", "NaAlO2", "Li2O2"])
    np.testing.assert_allclose(places[0], [1 / 6, 5 / 6])
    assert np.isnan(places[1:]).all()


def test_end_members_must_differ_and_be_independent_to_be_placed():
    with pytest.raises(em.InputError, match="P2S5 and P4S10 have the same composition"):
        EndMembers(["P2S5", "P4S10"])
    with pytest.raises(em.InputError, match="more than one way"):
        EndMembers(["CaO", "SiO2", "CaSiO3"]).coordinates(["Ca2SiO4"])
