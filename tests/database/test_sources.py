"""Exports as other programs write them. All of them are invented."""

import datetime

import pandas as pd
import pytest

import elemap as em
from elemap.runtime.errors import InputError


def entries(**columns):
    table = pd.DataFrame({"formula": ["NaCl", "KCl"], **columns})
    return em.Database.from_table(table).entries.set_index("formula").loc[["NaCl", "KCl"]]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Experimentally Observed", ["true", "false"]),
        ("is_experimental", [1, 0]),
        ("Synthesized?", ["yes", None]),
        ("theoretical", ["0.0", "1.0"]),
        ("theoretical", [False, None]),
        ("Theoretical", [None, "x"]),
        ("Status", ["Experimental", "Theoretical"]),
        ("status", ["synthesized", "predicted"]),
    ],
)
def test_a_column_tells_what_has_been_made(header, cells):
    assert entries(**{header: cells})["status"].tolist() == ["experimental", "computed"]


def test_measured_and_calculated_values_tell_no_status():
    assert set(entries(experimental=[0, 5.2], theoretical=[1, 4.1])["status"]) == {"experimental"}


def test_a_flag_that_is_neither_yes_nor_no_is_refused():
    with pytest.raises(InputError, match="row 2: the status is neither"):
        entries(theoretical=["True", "?"])


def test_an_export_of_calculations_without_a_flag_is_computed():
    assert set(entries(material_id=["mp-1", "mp-2"], e_above_hull=[0, 0])["status"]) == {"computed"}


def test_a_cif_that_is_named_for_a_calculation_is_computed(tmp_path):
    for name in ("NaCl_mp-22862_computed", "temp-1"):
        (tmp_path / f"{name}.cif").write_text("data_x\n_chemical_formula_sum 'Na Cl'\n")
    found = em.Database.from_files(tmp_path).entries.set_index("id")["status"]
    assert found.to_dict() == {"NaCl_mp-22862_computed": "computed", "temp-1": "experimental"}


def test_the_materials_projects_formulas_are_taken_as_written():
    database = em.Database.from_table(pd.DataFrame({"formula_pretty": ["NaN", "K2SIO7"]}))
    assert [list(row) for row in database.compositions] == [["Na", "N"], ["K", "S", "I", "O"]]


def test_cells_survive_being_stored():
    evening = datetime.datetime(2026, 1, 3, 18, 5)
    found = entries(
        id=[12345678901234, None],
        day=[datetime.date(2026, 1, 2), evening],
        serial=[10**22 + 1, 2],
        hash=pd.array([2**64 - 1, None], "UInt64"),
        symmetry=[{"number": 225}, None],
    )
    assert found["id"].iloc[0] == "12345678901234"
    assert found["day"].iloc[1] == evening
    assert found["serial"].iloc[0] == "10000000000000000000001"
    assert found["hash"].iloc[0] == 2**64 - 1
    assert found["symmetry"].iloc[0] == '{"number": 225}'


def test_an_export_that_never_quotes_keeps_its_titles(tmp_path):
    titles = ['"Red" iron oxide', 'A 5" boule of "salt"']
    path = tmp_path / "export.txt"
    path.write_text(
        f"ICSD code\tTitle\tSumFormula\n1\t{titles[0]}\tFe2 O3\n2\t{titles[1]}\tCl Na\n"
    )
    found = em.Database.from_files(path).entries
    assert (found["Title"].tolist(), found["id"].tolist()) == (titles, ["1", "2"])


def test_a_database_is_not_written_under_a_tables_name(run):
    result = run("db", "build", "samples.csv", "-o", "lab.csv")
    assert result.exit_code == 2
    assert "Name it lab.parquet" in result.stderr
