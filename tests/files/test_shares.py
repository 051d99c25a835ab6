import pandas as pd
import pytest

from elemap.files.formulas import read_formula_table


def reading(header, cells):
    return read_formula_table(pd.DataFrame({header: cells})).reading


def test_a_header_that_says_mass_converts_alloys_and_refuses_the_rest():
    found = reading("Composition (wt%)", ["Sn63Pb37", "70SiO2-30CaO", "Ti-6Al-4V", "Fe2O3", None])
    solder, titanium = found.compositions
    assert solder["Sn"] == pytest.approx(100 / (1 + (37 / 207.2) / (63 / 118.71)), abs=0.01)
    assert dict(titanium) == pytest.approx({"Ti": 86.2, "Al": 10.2, "V": 3.6}, abs=0.05)
    assert list(found.errors) == [1, 3, 4]
    assert "header says mass" in found.errors[1].reason
    assert "by mass" in found.notes[0]


def test_a_header_that_says_atoms_gives_an_alloy_its_balance():
    found = reading("Alloy (at.%)", ["Ti-48Al-2Cr", "Fe70Ni30"])
    assert [dict(row) for row in found.compositions] == [
        {"Ti": 50, "Al": 48, "Cr": 2},
        {"Fe": 70, "Ni": 30},
    ]


def test_a_header_that_says_both_settles_nothing():
    assert not reading("Composition (at% or wt%)", ["Fe70Ni30"]).readable.any()
