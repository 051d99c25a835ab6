import csv
import datetime
import json
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from elemap.files.output import FILE_FORMATS, check_table_path, print_table, write_table
from elemap.runtime.errors import InputError

RISKY = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "-1+1", "{=1}", "http://example.org"]


@pytest.fixture
def awkward():
    columns = [
        ["007", 'a,"b"\nc\\', None],
        pd.array([1, None, -3], "Int64"),
        [0.1, np.nan, -1e-20],
        pd.array([True, None, False], "boolean"),
        pd.Series([1, "two", None], dtype=object),
        pd.Categorical(["µ", None, "µ"]),
    ]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(["a", "a", "", "ok", 5, "a.1"], axis=1)


def rows_of(path, separator=","):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.TSV", "\t")])
def test_delimited_text_holds_every_cell(tmp_path, awkward, name, separator):
    write_table(awkward, tmp_path / name)
    assert rows_of(tmp_path / name, separator) == [
        ["a", "a", "", "ok", "5", "a.1"],
        ["007", "1", "0.1", "True", "1", "µ"],
        ['a,"b"\nc\\', "", "", "", "two", ""],
        ["", "-3", "-1e-20", "False", "", "µ"],
    ]


def test_xlsx_keeps_types(tmp_path, awkward):
    awkward["day"] = [datetime.date(2024, 5, 1), 2**60 + 1, np.inf]
    write_table(awkward, tmp_path / "t.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)[1:] == [
        ("007", 1, 0.1, True, 1, "µ", datetime.datetime(2024, 5, 1)),
        ('a,"b"\nc\\', None, None, None, "two", None, str(2**60 + 1)),
        (None, -3, -1e-20, False, None, "µ", "inf"),
    ]


def test_xlsx_holds_as_text_what_a_sheet_would_change(tmp_path):
    zoned = pd.Series(pd.to_datetime(["2024-05-01 10:00+02:00"]))
    odd = {"inf": [-np.inf], "id": [10**15 + 1], "zoned": zoned, "dict": [{"a": 1}], "n": [2.5]}
    write_table(pd.DataFrame(odd | {"time": [datetime.time(1, 2)]}), tmp_path / "t.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)[1:] == [
        ("-inf", "1000000000000001", "2024-05-01 10:00:00+02:00", '{"a": 1}', 2.5, "01:02:00")
    ]


def test_json_and_parquet_number_repeated_names(tmp_path, awkward):
    write_table(awkward, tmp_path / "t.json")
    write_table(awkward, tmp_path / "t.parquet")
    records = json.loads((tmp_path / "t.json").read_bytes())
    assert records[0] == {"a": "007", "a.2": 1, "": 0.1, "ok": True, "5": 1, "a.1": "µ"}
    assert list(records[1].values()) == ['a,"b"\nc\\', None, None, None, "two", None]
    records[0]["5"] = "1"  # A Parquet column has one type.
    assert pq.read_table(tmp_path / "t.parquet").to_pylist() == records


def test_csv_escapes_formulas_but_not_numbers(tmp_path):
    safe = ["-1.5", "-1,5e-3", "+7", "-", "NaCl"]
    write_table(pd.DataFrame({"=head": RISKY[:7] + safe}), tmp_path / "t.csv")
    cells = [row[0] for row in rows_of(tmp_path / "t.csv")]
    assert cells == ["'=head", *("'" + cell for cell in RISKY[:7]), *safe]


def test_xlsx_stores_text_as_text(tmp_path):
    write_table(pd.DataFrame({"=head": [*RISKY, "<r><t>x</t></r>"]}), tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=head", *RISKY, "<r><t>x</t></r>"]
    assert {cell.data_type for cell in cells} == {"s"}


@pytest.mark.parametrize(
    ("cells", "message"), [(np.zeros(1_048_576), "1,048,575 rows"), (["x" * 32_768], "row 2")]
)
def test_what_a_sheet_cannot_hold_is_refused_and_the_old_file_stays(tmp_path, cells, message):
    (path := tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(InputError, match=message):
        write_table(pd.DataFrame({"a": cells}), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("ending", FILE_FORMATS)
@pytest.mark.parametrize("rows", [0, 3])
def test_pandas_reads_back_each_format(tmp_path, ending, rows):
    write_table(pd.DataFrame({"n": np.arange(rows) / 3}), path := tmp_path / f"t.{ending}")
    read = {"tsv": pd.read_table, "xlsx": partial(pd.read_excel, engine="openpyxl")}.get(
        ending
    ) or getattr(pd, f"read_{ending}")
    assert read(path).to_numpy().ravel().tolist() == pytest.approx([0, 1 / 3, 2 / 3][:rows])


def test_a_long_table_is_joined_from_its_pieces(capsys):
    frame = pd.DataFrame({"n": range(70_000), "s": "x"})
    print_table(frame, "json")
    assert json.loads(capsys.readouterr().out) == frame.to_dict("records")
    print_table(frame, "csv")
    assert capsys.readouterr().out == frame.to_csv(index=False, lineterminator="\n")


def test_a_bad_destination_is_refused_at_once(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.tsv"):
        check_table_path(tmp_path / "t.doc")
    with pytest.raises(InputError, match="does not exist"):
        check_table_path(tmp_path / "none" / "t.csv")


def test_the_table_for_people_is_aligned_rounded_and_harmless(capsys):
    names = ["锂", "a\x1b[2J\nb", None]
    print_table(pd.DataFrame({"name": names, "d": [1 / 3, np.nan, 2e-7], "n": [1, 20, 300]}))
    assert capsys.readouterr().out.splitlines() == [
        "name            d    n",
        "锂          0.333    1",
        "a [2J b             20",
        "         2.00e-07  300",
    ]


def test_a_long_cell_is_shortened_unless_it_comes_last(capsys):
    print_table(pd.DataFrame({"a": ["x" * 500], "b": ["y" * 99]}))
    assert capsys.readouterr().out.splitlines()[1] == "x" * 59 + "…  " + "y" * 99


WIDE = pd.DataFrame(
    {
        "rank": [1, 2],
        "formula": ["NaCl", "KCl"],
        "space_group": [225, 221],
        "blank": None,
        "source": ["COD", "Materials Project"],
        "note": [None, "the sites differ in hydrogen, which X-rays miss"],
    }
)


def test_a_wide_table_folds_its_header_and_puts_sentences_below(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    print_table(WIDE, optional=["source"])
    assert capsys.readouterr().out.splitlines() == [
        "               space",
        "rank  formula  group  source",
        "   1  NaCl       225  COD",
        "   2  KCl        221  Materials Project",
        "    note: the sites differ in hydrogen,",
        "      which X-rays miss",
    ]


def test_optional_columns_give_way_and_are_named(capsys, caplog, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    with caplog.at_level("INFO", "elemap"):
        print_table(WIDE, optional=["note", 4, "rank"])
    assert capsys.readouterr().out.splitlines()[1] == "rank  formula  group"
    assert "No room for 'source', 'note'." in caplog.text


def test_what_still_does_not_fit_is_printed_in_parts_led_by_the_formula(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    print_table(WIDE.drop(columns="note"))
    assert capsys.readouterr().out.split("\n\n")[1].splitlines() == [
        "formula  source",
        "NaCl     COD",
        "KCl      Materials Project",
    ]


def test_after_an_unusually_long_formula_the_row_goes_on_below(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    glass = "70 Li2S - 25 P2S5 - 3 LiI - 2 LiBr"
    print_table(pd.DataFrame({"n": 1, "formula": [*["KCl"] * 3, glass], "distance": 0.5}))
    assert capsys.readouterr().out.splitlines()[3:] == [
        "1  KCl" + "0.500".rjust(34),
        f"1  {glass}",
        "0.500".rjust(40),
    ]


@pytest.mark.parametrize("columns", ["1", "20", "500"])
@pytest.mark.parametrize("rows", [0, 3])
def test_any_width_prints_any_table(capsys, monkeypatch, awkward, columns, rows):
    monkeypatch.setenv("COLUMNS", columns)
    print_table(awkward[:rows])
    assert "a.1" in capsys.readouterr().out
