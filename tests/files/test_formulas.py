import logging
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from pymatgen.core import Composition

import elemap as em
from elemap.chemistry.compositions import Compositions
from elemap.files.formulas import read_formula_table
from elemap.runtime.errors import InputError

SALTS = [{"Na": 1, "Cl": 1}, {"Fe": 2, "O": 3}]


def amounts(found):
    return [dict(composition) for composition in found.reading.compositions]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_formula_table("t.csv", **options)

    return read


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("id,Chemical Formula\nS1,NaCl\nS2,Fe2O3", "Chemical Formula"),
        ("precursor,formula\nKCl,NaCl\nFeO,Fe2O3", "formula"),
        ("parent formula,formula_pretty\nKCl,NaCl\nFeO,Fe2O3", "formula_pretty"),
        ("formula weight,stuff\n58.4,NaCl\n159.7,Fe2O3", "stuff"),
        ("sample,phase,stuff\nCS1,FCC,NaCl\nCS2,BCC,Fe2O3", "stuff"),
        ("Material,substrate\nNaCl,MgO\nFe2O3,Al2O3", "Material"),
        ("Reduced Composition,True Composition\nNaCl,Na4Cl4\nFe2O3,Fe4O6", "Reduced Composition"),
        ("formula,Na,Fe\nNaCl,1,0\nFe2O3,0,2", "formula"),
        ("1,NaCl\n2,Fe2O3", "formula"),
    ],
)
def test_the_formula_column_is_found_and_announced(read, caplog, text, column):
    with caplog.at_level(logging.INFO, "elemap"):
        found = read(text)
    assert (found.column, amounts(found)) == (column, SALTS)
    assert "reading the formulas in column" in caplog.text


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("anode,cathode\nLiC6,LiCoO2", {}, "--column 'anode' or --column 'cathode'"),
        ("formula,formula\nNaCl,KCl", {}, "--column 1 or --column 2"),
        ("formula,formula\nNaCl,KCl", {"column": "formula"}, "1 or 2"),
        ("who,T\nsomeone,300", {}, "no column holds formulas"),
        ("formula,T\nNaCl,300", {"column": "name"}, "It has 'formula', 'T'"),
        ("formula,T\nNaxCl,300", {"variables": {"x": "dose"}}, "neither a number nor"),
        ("host,Mg,Al\nLiCoO2,1,2", {}, "--column 'host' or --column Mg,Al"),
        ("Fe,O,P\n2,3,5\n1,1,10", {}, "--column Fe,O or --column Fe,O,P"),
        ("Fe %,Ni %\n50,50", {}, "atoms or mass"),
        ("Fe (wt%),Ni (at%)\n50,50", {}, "atoms or mass"),
        ("Fe (wt%),Ni (ppm)\n50,50", {}, "atoms or mass"),
        ("id,Fe,Ni\n,wt%,wt%\n1,50,50\n2,60,40", {}, "atoms or mass"),
        ("Iron,Cr,Ni\n70,20,10\n60,20,20", {}, "'Iron' makes up the rest"),
        ("SiO2,Na2O,Cl,F\n70,25,3,2", {}, "'Cl' may or may not count.*--column SiO2,Na2O,Cl,F"),
        ("Fe,Ni,FeOT\n7,2,3", {}, "beside the oxides"),
        ("SiO2,Na2O\n75,25", {}, r"moles or mass.*'SiO2 \(mol%\)'"),
        ("SiO2 (%),Na2O (%)\n75,25", {}, "moles or mass"),
        ("SiO2 (at%),Na2O (at%)\n75,25", {}, "moles or mass"),
        ("SiO2 (wt%),Na2O (mol%)\n75,25", {}, "moles or mass"),
        ("Basalts in wt%\nSiO2,MgO,FeOT\n55,40,5", {}, "'FeOT' may or may not count"),
        ("Basalts in wt%\nSiO2,MgO,F\n55,40,5", {}, "'F' may or may not count"),
        ("SiO2 (wt%),MgO (wt%),Other (wt%)\n55,40,5", {}, "'Other.* may or may not count"),
        ("SiO2 (wt%),MgO (wt%),Total FeO (wt%)\n55,40,4", {}, "'Total FeO.* may or may not"),
        ("Basalts in wt%\nSiO2,MgO,TFeO,Total\n55,40,4,99", {}, "'TFeO' may or may not count"),
        ("Basalts in wt%\nSiO2,MgO,iron\n55,40,5", {}, "'iron' may or may not count"),
        ("Glasses in mol%\nLi2S,P2S5,KI\n70,25,4", {}, "--column Li2S,P2S5,KI"),
        ("Glasses in mol%\nLi2S,P2S5,LiBH4\n75,25,4", {}, "--column Li2S,P2S5,LiBH4"),
        ("SiO2 (wt%),MgO (wt%),FeOT\n55,45,tr\n55,45,tr\n55,40,4", {}, "'FeOT' may or may not"),
        ("SiO2 (wt%),MgO (wt%),Si (apfu),Mg (apfu)\n60,40,0.5,0.5", {}, "'Si .* may or may not"),
        ('Fe,Ni,refs\n"1,500",250,"1,2"', {}, "1,500 may be"),
        ('formula,x\nFeOx,1\nFeOx,"1,500"', {}, "line 3: 1,500 may be a decimal or thousands"),
        ('formula,x,T\nFeOx,"1,500",0.5', {}, "1,500 may be"),
        ('Fe,Ni\n"1,500",250', {}, "1,500 may be"),
        ('Fe,Ni\n"1,500","0,5"\n0.5,1', {}, "1,500 may be"),
        ("Fe;Ni\n1.500;0,5", {}, "1.500 may be"),
    ],
)
def test_doubt_is_refused_with_the_choices(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("column", ["cathode", " CATHODE", 2, "2"])
def test_a_column_is_chosen_by_name_or_number(read, column):
    assert amounts(read("anode,cathode\nLiC6,NaCl\nLi,Fe2O3", column=column)) == SALTS


def test_an_unreadable_row_keeps_its_place(read):
    found = read("id,formula\n01,NaCl\n\n02,Xx2\n03,\n04,Fe2O3\n")
    assert found.reading.readable.tolist() == [True, False, False, True]
    assert [found.where(row) for row in found.reading.errors] == ["t.csv, line 4", "t.csv, line 5"]
    assert (amounts(found), found.frame["id"].tolist()) == (SALTS, ["01", "02", "03", "04"])


def test_a_formula_cut_by_its_decimal_comma_is_not_read(read):
    found = read("formula,note\nNaCl,dry, white\nYBa2Cu3O6,5,black\nFe2O3,red\n")
    assert amounts(found) == SALTS
    assert "more cells than the header" in str(found.reading.errors[1])


@pytest.mark.parametrize(
    ("header", "variables"),
    [("x", None), ("X", None), ("dose", {"x": "dose"}), ("other", {"x": "0,25"})],
)
def test_variables_come_from_a_column_or_a_number(read, header, variables):
    found = read(f"formula;{header}\nLa2-xSrxCuO4;0,25\nNaCl;", variables=variables)
    assert amounts(found) == [{"La": 1.75, "Sr": 0.25, "Cu": 1, "O": 4}, SALTS[0]]


def test_a_row_with_no_value_for_its_variable_is_unreadable(read):
    found = read("formula,delta\nCeO2-δ,0.5\nCeO2-δ,\n")
    assert (amounts(found), list(found.reading.errors)) == ([{"Ce": 1, "O": 1.5}], [1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No,Fe,Ni,T,P\n1,60,40,300,5\n2,100,,300,7", [{"Fe": 60, "Ni": 40}, {"Fe": 100}]),
        ("Fe;Ni;V\n0,5;0,25;0,25", [{"Fe": 0.5, "Ni": 0.25, "V": 0.25}]),
        ("Fe,Ni,V\n0.5,0.5,3.7", [{"Fe": 0.5, "Ni": 0.5}]),
        ("Y,Ba,Cu,O,T\n1,2,3,7,92", [{"Y": 1, "Ba": 2, "Cu": 3, "O": 7}]),
        ("Li,P,S,Cl\n6,1,5,1", [{"Li": 6, "P": 1, "S": 5, "Cl": 1}]),
        ("Fe,Ni,P (GPa),b,y\n1,2,3,4,5", [{"Fe": 1, "Ni": 2}]),
        ("phase,FE,NI\nBCC,1,2", [{"Fe": 1, "Ni": 2}]),
        ("Fe (at%),Cr (at%),Ni (at%)\n70 %,20at%,10", [{"Fe": 70, "Cr": 20, "Ni": 10}]),
        ("Fe（at%）,Ni（at%）\n７０．５,29.5", [{"Fe": 70.5, "Ni": 29.5}]),
        ("Fe (at%),Ni (at%)\n0.7,0.3", [{"Fe": 0.7, "Ni": 0.3}]),
        ("Fe (at%),at.% Mg,C_at%\nbal.,20,-", [{"Fe": 80, "Mg": 20}]),
    ],
)
def test_a_column_for_each_element(read, text, expected):
    found = read(text)
    assert (found.column, amounts(found)) == (None, expected)


@pytest.mark.parametrize("header", ["Fe (wt%),C (wt%)", "wt.% Fe,wt.% C", "Steels in wt%\nFe,C"])
def test_shares_by_mass_become_atoms(read, header):
    carbon = (4.3 / 12.011) / (4.3 / 12.011 + 95.7 / 55.845)
    fractions = read(f"{header}\n95.7,4.3").reading.compositions[0].fractions
    assert fractions["C"] == pytest.approx(carbon, rel=1e-4)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Fe,Cr,Ni\nmost,20,10", "not an amount of Fe"),
        ("Fe,C,Ni\n70,<0.1,30", "not an amount of C"),
        ("Cr (at%),Ni (at%)\n18,8", "they total 26%"),
        ("id,Fe,Ni\nA,1,2\nB,2,2\nTotal,3,4", "row of totals"),
    ],
)
def test_a_row_that_would_lose_an_element_or_is_a_total_is_unreadable(read, text, reason):
    (error,) = read(text).reading.errors.values()
    assert reason in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "formula;x\nFeOx;1,500\nFeOx;0,5",
        "formula;x;mass\nFeOx;1,500;12,25",
        "formula;x;mass\nFeOx;1,500;0.5\nFeOx;0,5;0.5",
        "formula,x\nFeOx,1.500",
        "Fe;O;T\n1;1,500;25,5",
    ],
)
def test_three_decimals_are_read_where_the_table_shows_its_decimal_mark(read, text):
    assert amounts(read(text))[0] == {"Fe": 1, "O": 1.5}


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("id,SiO2 (mol%),Na2O (mol%),CaO (mol%),Tg\nA,75,25,,480", None),
        ("mol% SiO₂,mol% Na₂O,Total (mol%),Porosity (%),P\nbal.,25,100,3,1", None),
        ("SIO2(MOL%),NA2O(MOL%),COO(MOL%)\n75,25,0", None),
        ("Glasses in mol%\nSiO2,Na2O,LOI\n75,25,1", None),
        ("SiO2 (mol%),Na2O (mol%),Rb (ppm)\n75,25,3", "SiO2,Na2O"),
    ],
)
def test_a_column_for_each_oxide_in_moles(read, text, column):
    assert amounts(read(text, column=column)) == [{"Si": 75, "O": 175, "Na": 50}]


def test_an_analysis_by_mass_gives_the_mineral(read):
    # Forsterite is 2 x 40.304 g of MgO and 60.084 g of SiO2; magnetite 71.844 and 159.69 g.
    text = "MgO (wt%),SiO2 (wt%),FeO (wt%),Fe2O3 (wt%)\n57.294,42.706,,\n,,31.03,68.97\n9,42,,"
    found = read(text)
    forsterite, magnetite = (row.fractions for row in found.reading.compositions)
    assert forsterite == pytest.approx({"Mg": 2 / 7, "Si": 1 / 7, "O": 4 / 7}, abs=1e-4)
    assert magnetite == pytest.approx({"Fe": 3 / 7, "O": 4 / 7}, abs=1e-4)
    assert "they total 51%" in found.reading.errors[2].reason


def test_chosen_percentages_need_not_total_100(read):
    assert amounts(read("Cr (at%),Ni (at%)\n18,8", column="Cr,Ni")) == [{"Cr": 18, "Ni": 8}]


def test_element_columns_can_be_named_and_bad_amounts_are_errors(read):
    found = read("Fe,O,P\n2,3,5\n-1,1,1\n1,<0.1,1\n0,,1", column="Fe, O")
    assert (amounts(found), list(found.reading.errors)) == (SALTS[1:], [1, 2, 3])


@pytest.mark.parametrize(
    "source",
    [
        ["NaCl", "Fe2O3"],
        (Composition("NaCl"), {"Fe": 2, "O": 3}),
        Compositions(SALTS),
        read_formula_table(["NaCl", "Fe2O3"]),
        pd.Series(["NaCl", "Fe2O3"], index=[7, 7]),
        pd.DataFrame({0: [1, 2], 1: ["NaCl", "Fe2O3"]}, index=["a", "b"]),
        pd.DataFrame({"n": [1, 2], "thing": [Composition("NaCl"), Composition("Fe2O3")]}),
        pd.DataFrame(SALTS),
        pl.Series(["NaCl", "Fe2O3"]),
        pl.DataFrame({"n": [1, None], "formula": ["NaCl", "Fe2O3"]}),
    ],
    ids=lambda source: type(source).__name__,
)
def test_objects_in_memory(source):
    found = read_formula_table(source)
    assert (amounts(found), len(found.frame)) == (SALTS, 2)


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["Measured in May"]}).to_excel(book, sheet_name="notes", index=False)
        pd.DataFrame({"formula": ["NaCl", "Fe2O3"]}).to_excel(book, sheet_name="data")
    found = read_formula_table(tmp_path / "t.xlsx")
    assert amounts(found) == SALTS
    assert found.where(0).endswith("sheet 'data', row 2")


def test_cifs_serve_as_a_table_in_which_a_bad_file_is_an_unreadable_row(tmp_path):
    (tmp_path / "a.cif").write_text("no CIF")
    (tmp_path / "b.cif").write_text("data_b\n_chemical_formula_sum 'Na Cl'")
    found = read_formula_table(tmp_path)
    assert (amounts(found), found.frame["id"][0]) == (SALTS[:1], "b")
    assert found.reading.readable.tolist() == [True, False]
    assert "a.cif: it is not a valid CIF" in str(found.reading.errors[1])


def test_a_database_serves_as_a_table_without_its_private_columns(tmp_path):
    em.Database.from_table(["NaCl", "Fe2O3"]).save(tmp_path / "t.parquet")
    found = read_formula_table(tmp_path / "t.parquet")
    assert amounts(found) == SALTS
    assert not any(name.startswith("_") for name in found.frame.columns)


def test_a_small_table_does_not_load_numba(tmp_path):
    (tmp_path / "t.csv").write_text("id,stuff\n1,NaCl\n")
    script = (
        "import sys; from elemap.files.formulas import read_formula_table as read;"
        "read('t.csv'); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"False"


def test_a_variables_column_may_hold_fractions():
    table = pd.DataFrame({"formula": ["Li1-xCoO2"] * 2, "x": ["1/4", "0,5"]})
    assert [row["Li"] for row in read_formula_table(table).reading.compositions] == [0.75, 0.5]


def test_a_first_line_that_is_a_formula_is_never_a_header(tmp_path):
    (tmp_path / "list.txt").write_text("Mg\nNaCl\nto do\n")
    assert read_formula_table(tmp_path / "list.txt").frame["formula"].tolist()[0] == "Mg"


def test_a_table_and_its_reading_show_what_was_read_and_what_was_not(read):
    found = read("id,formula\n" + "<b>,CuSO4.5H2O\n" * 50 + "last,YBCO\n")
    assert repr(found) == "<t.csv: 50 of 51 rows read>"
    page = found._repr_html_()
    assert all(text in page for text in ("&lt;b&gt;", "CuSO9H10", "water", "last", "YBCO is an"))
    assert "YBCO is an" in found.reading._repr_html_()
    assert "<th>Cu</th>" in found.reading.compositions._repr_html_()
    assert repr(found.table) == "<t.csv: 51 rows of 2 columns>"


def test_a_named_column_may_be_any_compound(read):
    found = read("Li2S (mol%),KI (mol%),Ca(OH)2 (mol%)\n70,20,10", column="Li2S,KI,Ca(OH)2")
    assert amounts(found) == [{"Li": 140, "S": 70, "K": 20, "I": 20, "Ca": 10, "O": 20, "H": 20}]


def test_properties_and_totals_beside_an_analysis_are_no_parts(read):
    found = read("SiO2 (mol%),Na2O (mol%),HV,Tg,LOI (wt%),Total\n74,25,540,480,1,100")
    assert amounts(found) == [{"Si": 74, "O": 173, "Na": 50}]
