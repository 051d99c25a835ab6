import numpy as np
import pytest
from ase.build import bulk
from pymatgen.analysis.phase_diagram import PDEntry, PhaseDiagram
from pymatgen.core import Composition

import elemap as em
from elemap.stability.assessment import tabulate
from elemap.stability.cells import Cell
from elemap.stability.competitors import Listed, System, end_members_of
from elemap.stability.compounds import compounds_in
from elemap.stability.corrections import correction

ENDS = {"CaO": -6.0, "TiO2": -9.0}
# CaTiO3 is 2 atoms of CaO and 3 of TiO2: (2 * -6 + 3 * -9) / 5 = -7.8 eV per atom.
LEVEL = -7.8


def names(compounds):
    return {compound.formula for compound in compounds}


def competitors(formula, *options):
    return System(compounds_in([formula])[0], *options).competitors()


def test_energy_per_atom_and_per_cation_and_the_decomposition(assessed):
    row = tabulate([assessed({"Ca2TiO4": (4 * -6 + 3 * -9) / 7 + 0.03, **ENDS})]).iloc[0]
    assert (row["mev_per_atom"], row["mev_per_cation"]) == (30, 70)
    assert (row["decomposes_to"], row["verdict"]) == ("2 CaO + TiO2", "unstable (Model)")


def test_a_gas_is_named_as_its_molecule(assessed):
    table = tabulate([assessed({"CaO2": -4.0, "CaO": -6.0, "O": -1.0})])
    assert table["decomposes_to"][0] == "CaO + 0.5 O2"


@pytest.mark.parametrize("seed", range(4))
def test_the_energy_is_that_of_pymatgens_phase_diagram(assessed, seed):
    formulas = ["LiFeO2", "Li2O", "Li2O2", "FeO", "Fe2O3", "Fe3O4", "Li5FeO4", "LiFe5O8", "Li2FeO3"]
    energies = dict(zip(formulas, np.random.default_rng(seed).uniform(-2, -1.5, 9), strict=True))
    energies |= {"Li": 0, "Fe": 0, "O": 0}
    own, *others = (PDEntry(f, e * Composition(f).num_atoms) for f, e in energies.items())
    expected = PhaseDiagram(others).get_e_above_hull(own, allow_negative=True)
    assert assessed(energies).mev_per_atom == pytest.approx(1000 * expected)


@pytest.mark.parametrize(
    ("per_cation", "outcome"),
    [(-21, "stable"), (-19, "uncertain"), (39, "uncertain"), (41, "unstable"), (-700, "uncertain")],
)
def test_the_verdict_is_uncertain_within_the_error_of_the_threshold(assessed, per_cation, outcome):
    assert assessed({"CaTiO3": LEVEL + per_cation * 0.4 / 1000, **ENDS}).outcome == outcome


def test_a_missed_competitor_is_named_and_takes_away_the_verdict(assessed):
    # Listed, CaTiO3 is 0.2 eV/atom below its end members. The model found it only 0.05 below.
    listed = {"CaO": Listed(-3.0), "TiO2": Listed(-3.0), "CaTiO3": Listed(-3.2)}
    energies = {"Ca2TiO4": -51 / 7 - 0.1, **ENDS}
    found = assessed(energies | {"CaTiO3": LEVEL - 0.05}, listed)
    assert (found.missed, found.outcome) == (["CaTiO3"], "uncertain")
    # (5 * 200 - 7 * 100) meV over 3 cations.
    assert "too stable: it may lie at 100 meV/cation" in found.notes[0]
    assert assessed(energies | {"CaTiO3": None}, listed).notes == found.notes
    whole = assessed(energies | {"CaTiO3": LEVEL - 0.195}, listed)
    assert (whole.missed, whole.notes, whole.outcome) == ([], [], "unstable")


def test_an_end_member_without_its_listed_symmetry_counts_as_missed(assessed):
    listed = {"CaO": Listed(-3.0, 0, (225,)), "TiO2": Listed(-3.0, 0, (136,))}
    assert assessed({"CaTiO3": LEVEL - 0.1, **ENDS}, listed).missed == ["TiO2"]


def test_a_compound_that_is_listed_as_stable_is_never_called_unstable(assessed):
    found = assessed({"CaTiO3": LEVEL + 0.1, **ENDS}, {"CaTiO3": Listed(above_hull=0)})
    assert found.outcome == "uncertain"
    assert "lists it at 0 meV/cation" in found.notes[0]


@pytest.mark.parametrize("lost", ["CaTiO3", "CaO"])
def test_without_a_structure_there_is_no_energy(assessed, lost):
    found = assessed({"CaTiO3": LEVEL, **ENDS} | {lost: None})
    assert found.outcome == "failed"
    assert tabulate([found])["mev_per_cation"].isna().all()
    with pytest.raises(em.InputError, match="no energy"):
        found.diagram()


@pytest.mark.parametrize(
    ("formula", "members"),
    [
        ("LaNaO2", {"Na2O", "La2O3"}),
        ("NaSb3O5", {"Na2O", "Sb2O3"}),
        ("LaOF", {"La2O3", "LaF3"}),
        ("Li7GePS8", {"Li2S", "GeS2", "P2S5"}),
        ("Fe3O4", {"Fe", "O"}),
        ("Cu3Au", {"Cu", "Au"}),
    ],
)
def test_end_members(formula, members):
    assert names(end_members_of(compounds_in([formula])[0])) == members


def test_known_ternaries_compete_and_the_candidate_does_not():
    assert {"CaO", "TiO2", "CaTiO3"} <= names(competitors("Ca2TiO4"))
    assert not {"Ca", "O", "TiO"} & names(competitors("Ca2TiO4"))
    assert "CaTiO3" not in names(competitors("CaTiO3"))


def test_redox_products_compete_unless_only_the_end_members_may():
    # Cu+ and Fe2+ beside each other give copper metal and delafossite.
    assert {"Cu", "FeCuO2"} <= names(competitors("Cu2FeO2"))
    assert not {"Cu", "FeCuO2"} & names(competitors("Cu2FeO2", True))


def test_corrections_are_those_published_for_mp2020(cell_of):
    def corrected(formula, cell):
        return correction(compounds_in([formula])[0], cell)

    assert corrected("MgO", cell_of(bulk("MgO", "rocksalt", 4.2))) == pytest.approx(-0.687 / 2)
    iron = corrected("FeO", cell_of(bulk("FeO", "rocksalt", 4.3)))
    assert iron == pytest.approx((-0.687 - 2.256) / 2)
    assert corrected("Fe", cell_of(bulk("Fe"))) == 0
    sites = [(0.5, 0.5, 0.5), (0, 0, 0.15), (0, 0, 0.85)]
    peroxide = Cell.of(np.diag([4, 4, 5]), sites, [56, 8, 8])
    assert corrected("BaO2", peroxide) == pytest.approx(2 * -0.465 / 3)


def test_a_line_shows_formation_energies_per_cation(assessed):
    found = assessed({"Ca2TiO4": -51 / 7, **ENDS, "CaTiO3": LEVEL - 0.1, "Ti": -7.0})
    diagram = found.diagram()
    lowest = diagram.points.query("lowest").set_index("formula")
    assert lowest["TiO2"].to_dict() == pytest.approx(
        {"Ca2TiO4": 1 / 3, "CaO": 0, "TiO2": 1, "CaTiO3": 0.5}
    )
    assert lowest["energy"].tolist() == pytest.approx([0, 0, 0, -250], abs=1e-6)
    tie_lines = {frozenset(diagram.points["formula"][facet]) for facet in diagram.facets}
    assert tie_lines == {frozenset({"CaO", "CaTiO3"}), frozenset({"CaTiO3", "TiO2"})}


def test_figures_name_every_phase_on_a_line_and_in_a_triangle(assessed):
    line = assessed({"CaTiO3": LEVEL, **ENDS})
    triangle = assessed({"CaMgSiO4": -1.1, "CaO": -1, "MgO": -1, "SiO2": -1, "MgSiO3": -1.05})
    redox = assessed({"Cu2FeO2": -0.9, "Cu2O": -1, "FeO": -1, "Cu": -1, "Fe3O4": -2, "Fe": -1})
    assert len(triangle.diagram().facets) == 4
    assert set(redox.diagram().corners) == {"Cu", "Fe3O4", "Cu2O"}
    panels = em.plots.hull([line, triangle, redox]).axes
    assert "+0 meV/cation, uncertain (Model)" in panels[0].get_title("left")
    labels = {text.get_text() for text in panels[1].texts}
    assert {"CaO", "MgO", r"MgSiO$_{\mathregular{3}}$", r"CaMgSiO$_{\mathregular{4}}$"} <= labels


def test_results_show_a_headline_and_a_table_in_a_notebook(assessed):
    found = assessed({"CaMgO2": -0.9, "CaO": -1, "MgO": -1})
    assert repr(found) == "<Assessment of CaMgO2: 200 meV/cation, unstable (Model)>"
    assert "<td>CaO + MgO</td>" in found._repr_html_()
    assert found.candidate._repr_html_().count("<td>Fm-3m</td>") == 2
    assert repr(found.candidate.polymorphs[0]) == "<Polymorph Fm-3m: -0.9000 eV/atom, type>"


def test_a_compound_listed_as_stable_may_lie_far_below_the_others(assessed):
    energies = {"CaSO4": -1.7, "CaO": -1, "SO3": -1}
    assert assessed(energies).outcome == "uncertain"
    known = assessed(energies, {"CaSO4": Listed(above_hull=0.0)})
    assert (known.outcome, known.notes) == ("stable", [])
