import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from ase import Atoms
from pymatgen.core import Composition as PeerComposition
from pymatgen.core import Lattice, Structure

import elemap as em
from elemap.runtime.errors import InputError

FORMULAS = ["NaCl", "Fe2O3", "CuSO4·5H2O"]
AMOUNTS = [{"Na": 1, "Cl": 1}, {"Fe": 2, "O": 3}, {"Cu": 1, "S": 1, "O": 9, "H": 10}]


@pytest.mark.parametrize(
    "column",
    [
        tuple,
        iter,
        np.array,
        pa.array,
        pl.Series,
        lambda cells: pd.Series(cells, index=[7, 3, 5]),
        lambda cells: pd.Series(cells, dtype="category"),
        lambda cells: pd.DataFrame({"composition": cells}),
        lambda cells: pl.DataFrame({"composition": cells}),
        lambda cells: pa.table({"composition": cells}),
        lambda cells: np.array(cells)[:, None],
        em.Compositions,
    ],
)
def test_a_column_of_any_library_is_read_in_order(column):
    batch = em.Compositions(column(FORMULAS))
    assert list(batch) == AMOUNTS
    assert batch.formulas.tolist() == FORMULAS


@pytest.mark.parametrize(
    ("item", "amounts"),
    [
        ("Fe2O3", {"Fe": 2, "O": 3}),
        ({"D": 1, "H": 1, "O": 1, "Na": 0}, {"H": 2, "O": 1}),
        (PeerComposition({"Fe2+": 1, "Fe3+": 2, "O2-": 4}), {"Fe": 3, "O": 4}),
        (PeerComposition("D2O"), {"H": 2, "O": 1}),
        (
            Structure(Lattice.cubic(3), [{"Cu": 0.25, "Au": 0.5}], [[0, 0, 0]]),
            {"Cu": 0.25, "Au": 0.5},
        ),
        (Atoms("OH2"), {"O": 1, "H": 2}),
        (
            Atoms("Au", info={"occupancy": {"0": {"Au": 0.75, "Cu": 0.25}}}),
            {"Au": 0.75, "Cu": 0.25},
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_object_is_one_composition_alone_or_in_a_list(item, amounts):
    assert list(em.Compositions(item)) == [amounts]
    batch = em.Compositions(["KF", item])
    assert list(batch) == [{"K": 1, "F": 1}, amounts]
    assert em.parse(batch.formulas[1]) == amounts


def test_a_series_of_amounts_by_element_is_not_taken_for_formulas():
    with pytest.raises(em.FormulaError, match="not a formula"):
        em.Compositions(pd.Series({"Fe": 2, "O": 3}))


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (None, "empty"),
        (float("nan"), "empty"),
        (pd.NA, "empty"),
        ("NaN", "missing value"),
        (3, "type int"),
        ({}, "needs an element"),
        ({"Xx": 1}, "not an element"),
        ({"Fe": -1, "O": 1}, "amount of Fe"),
        ({"Fe": float("nan"), "O": 1}, "amount of Fe"),
        ({"Fe2+": 2, "Fe3+": -1}, "amount of Fe"),
        (Atoms("XO"), "not an element"),
    ],
    ids=str,
)
def test_the_first_bad_item_is_refused_by_row(item, cause):
    with pytest.raises(em.FormulaError, match=f"row 1: .*{cause}"):
        em.Compositions(["NaCl", item, "?"])


@pytest.mark.parametrize(
    "table", [pd.DataFrame({"Fe": [1], "O": [1]}), pl.DataFrame({"a": ["NaCl"]}).lazy()], ids=type
)
def test_a_whole_table_is_refused(table):
    with pytest.raises(InputError, match="one column"):
        em.Compositions(table)


def test_a_batch_is_flat_arrays_that_slice_and_join():
    batch = em.Compositions(FORMULAS)
    assert batch.elements.tolist() == [11, 17, 26, 8, 29, 16, 8, 1]
    assert batch.offsets.tolist() == [0, 2, 4, 8]
    assert batch.dense()[1, [26, 8]].tolist() == [0.4, 0.6]
    assert batch[-1] == AMOUNTS[2]
    joined = em.Compositions.concatenate(
        [batch[[2, 0]], batch[:0], batch[np.array([0, 1, 0], bool)]]
    )
    assert list(joined) == [AMOUNTS[2], AMOUNTS[0], AMOUNTS[1]]
    assert joined.formulas.tolist() == [FORMULAS[2], FORMULAS[0], FORMULAS[1]]


def test_an_empty_batch_has_no_rows():
    batch = em.Compositions([])
    assert (len(batch), batch.fractions.size, batch.formulas.size) == (0, 0, 0)


def test_a_composition_is_an_immutable_mapping():
    composition = em.parse("Fe4O6")
    assert composition.fractions == {"Fe": 0.4, "O": 0.6}
    assert {composition: 1}[em.parse("O6Fe4")] == 1
    with pytest.raises(TypeError):
        composition["Fe"] = 1


def test_a_few_formulas_load_no_heavy_library():
    code = (
        "import sys, elemap as em; em.parse('La₀.₇Sr₀.₃MnO₃').formula;"
        "em.Compositions(['NaCl', 'CuSO4·5H2O', {'Fe': 1}] * 1000).formulas;"
        "print({'numba', 'pandas', 'polars', 'pymatgen', 'ase'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
