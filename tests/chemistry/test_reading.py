import pandas as pd
import pytest

import elemap as em
from elemap.runtime.errors import InputError


def cells_read(cells, variables=None):
    """Return each cell's amounts, or the reason why it was refused."""
    reading = em.read_formulas(cells, variables)
    rows = iter(reading.compositions)
    return [
        dict(next(rows)) if readable else reading.errors[row].reason
        for row, readable in enumerate(reading.readable)
    ]


@pytest.mark.parametrize("copies", [1, 20_000])
def test_unreadable_cells_keep_their_places_in_a_column_of_any_length(copies):
    reading = em.read_formulas([None, "NaCl", "β-Li3PS4", "YBCO", "Fe₂O₃", {"K": 1}] * copies)
    assert reading.readable.tolist() == [False, True, True, False, True, True] * copies
    assert reading.compositions.amounts.tolist() == [1, 1, 3, 1, 4, 2, 3, 1] * copies
    assert reading.compositions.formulas.tolist() == ["NaCl", "β-Li3PS4", "Fe₂O₃", "K"] * copies
    assert list(reading.errors) == list(range(0, 6 * copies, 3))
    assert list(reading.notes) == list(range(2, 6 * copies, 6))


def test_a_variable_takes_its_value_from_each_row():
    x = pd.Series([0.25, None, 1.0, None], index=[9, 8, 7, 6])
    read = cells_read(["Fe1-xNixO1+y"] * 3 + ["NaCl"], {"x": x, "y": 0.5})
    assert read[0] == {"Fe": 0.75, "Ni": 0.25, "O": 1.5}
    assert "x has no value" in read[1]
    assert read[2:] == [{"Ni": 1, "O": 1.5}, {"Na": 1, "Cl": 1}]


def test_a_value_that_is_no_number_spoils_only_the_row_that_uses_it():
    read = cells_read(["Fe1-xO", "Fe1-xO", "β-Li3PS4"], {"x": ["0.25", "n/a", "n/a"]})
    assert read[0] == {"Fe": 0.75, "O": 1}
    assert "x has no value" in read[1]
    assert read[2] == {"Li": 3, "P": 1, "S": 4}


def test_a_variable_needs_a_value_for_every_row():
    with pytest.raises(InputError, match="2 values for 3 formulas"):
        em.read_formulas(["FeOx"] * 3, {"x": [1, 2]})


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_a_column_in_one_letter_case_is_repaired_where_it_has_one_reading(case):
    read = cells_read([case(text) for text in ["NaCl", "MgO", "Fe2O3", "SiO2", "CO2", "NCM811"]])
    assert read[:3] == [{"Na": 1, "Cl": 1}, {"Mg": 1, "O": 1}, {"Fe": 2, "O": 3}]
    assert "SiO2 or SIO2" in read[3]
    assert "Co2 or CO2" in read[4]
    assert isinstance(read[5], str)


def test_a_column_that_needs_no_small_letters_is_not_taken_for_capitals():
    assert cells_read(["H2O", "KOH", "CO2"])[2] == {"C": 1, "O": 2}


@pytest.mark.parametrize(
    "cells", [["run1", "run2", "run3"], ["s1", "s2", "s3"], ["yes", "no", "yes"], ["iron", "tin"]]
)
def test_a_column_of_labels_is_not_repaired(cells):
    assert not em.read_formulas(cells).readable.any()
