import datetime
import gzip
import io
import json
import logging
import sys

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from elemap.files.content import read_content
from elemap.files.tables import read_table
from elemap.runtime.errors import InputError

CLEAN = [["id", "formula", "T"], ["007", "NaCl", "NA"], ["010", "Fe2O3", "300"]]


def grid(table):
    cells = table.frame.astype(object).where(table.frame.notna(), None)
    return [list(table.frame.columns), *cells.to_numpy().tolist()]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(name, **options)

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "id,formula,T\n007,NaCl,NA\n010,Fe2O3,300",
        "id;formula;T\r\n007;NaCl;NA\r\n010;Fe2O3;300\r\n",
        "id\tformula\tT\r007\tNaCl\tNA\r010\tFe2O3\t300\r",
        '"id","formula","T"\r\n"007", "NaCl",NA\r\n010,"Fe2O3",300\r\n',
        "sep=;\nid;formula;T\n007;NaCl;NA\n010;Fe2O3;300\n",
        "Samples, May 2024\n\nid;formula;T\n\n007;NaCl;NA\n;;\n010;Fe2O3;300\n \n",
        "Samples,,\nOperator,A. B.,\nDate,2024,\nid,formula,T\n007,NaCl,NA\n010,Fe2O3,300\n",
        "# made by hand, with care, in May\nid,formula,T,\n007,NaCl,NA,\n010,Fe2O3,300,\n",
        ",id,formula,T\n,007,NaCl,NA\n,010,Fe2O3,300\n",
    ],
)
def test_untidy_text_reads_as_the_clean_table(read, text):
    assert grid(read(text)) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    "cell", ["CaSO4·½H2O", "5 µm", "25 °C", "Größe", "5.6 Å", "1×10-3", "séchée\xa0»…", "····"]
)
def test_western_text_survives_each_encoding(read, encoding, cell):
    table = read(f"formula,note\nNaCl,{cell}\n".encode(encoding))
    assert grid(table) == [["formula", "note"], ["NaCl", cell]]


def test_a_windows_character_far_down_the_file_survives_with_a_note(read, caplog):
    with caplog.at_level(logging.INFO, "elemap"):
        table = read(("formula\n" + "NaCl\n" * 100_000 + "CuSO4·5H2O\n").encode("cp1252"))
    assert table.frame.iloc[-1, 0] == "CuSO4·5H2O"
    assert "t.csv: read as Western Windows text" in caplog.text


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        ("cp1251", "белый порошок"),
        ("cp1253", "λευκή σκόνη"),
        ("cp1256", "مسحوق أبيض"),
        ("gbk", "样品"),
        ("cp932", "白い粉末です"),
        ("cp949", "시료"),
    ],
)
def test_another_script_is_not_garbled_and_is_read_once_named(read, encoding, cell):
    content = f"formula,note\r\nKCl,{cell}\r\n".encode(encoding)
    with pytest.raises(InputError, match=r"line 2 is neither UTF-8 nor Western.*--encoding"):
        read(content)
    assert read(content, encoding=encoding).frame.iloc[-1, 1] == cell


def test_an_encoding_that_is_unknown_or_does_not_fit_is_refused(read):
    with pytest.raises(InputError, match="'western' is no text encoding"):
        read("NaCl", encoding="western")
    with pytest.raises(InputError, match="not text in cp1252"):
        read(b"NaCl\nKCl\x81", encoding="cp1252")


@pytest.mark.parametrize(
    "lines",
    [
        ["NaCl", "KCl"],
        ["Li0,5CoO2", "La0,7Sr0,3MnO3"],
        ["Li1,5Mn2O4", "Li1,2Mn2O4"],
        ["YBa2Cu3O6,5", "NaCl"],
        ["(Mg,Fe)2SiO4", "(Ca,Sr)CO3"],
        ["[Co(NH3)6]Cl3", "NaCl"],
        ["La2-xSrxCuO4", "NaCl"],
        ["nacl", "fe2o3", "kcl"],
        ["Si", "Fe2O3"],
        ["1T-TaS2", "NaCl"],
        ["[box]Fe_2_O_4_", "(Mg,Fe(OH))O", "NaCl"],
        ["Li0,5CoO2", "KCl", "C12 H8 N2, C20 H14 O2", "NaCl"],
        ["NaN"],
    ],
)
@pytest.mark.parametrize("header", [[], ["formula"], ["My samples"]])
def test_one_formula_a_line_keeps_every_line_whole(read, header, lines):
    table = read("\n".join(header + lines), "t.txt")
    assert grid(table) == [header or ["column 1"], *([line] for line in lines)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("formula T\nNaCl 2\nKCl 3", [["formula", "T"], ["NaCl", "2"], ["KCl", "3"]]),
        ("  salt   T\n  NaCl   2\n  KCl    3 ", [["salt", "T"], ["NaCl", "2"], ["KCl", "3"]]),
        ("Fe2O3 0,5\nKCl 3", [["column 1", "column 2"], ["Fe2O3", "0,5"], ["KCl", "3"]]),
        ("Chemical formula\nSiO 2\nTiO 2", [["Chemical formula"], ["SiO 2"], ["TiO 2"]]),
        ("Fe 2 O 3\nAl 2 O 3", [["column 1"], ["Fe 2 O 3"], ["Al 2 O 3"]]),
        ("Fe2 O3\nCl Na", [["column 1"], ["Fe2 O3"], ["Cl Na"]]),
        ("2 NaCl\n3 KCl", [["column 1"], ["2 NaCl"], ["3 KCl"]]),
    ],
)
def test_spaces_between_columns_are_told_from_spaces_in_formulas(read, text, expected):
    assert grid(read(text)) == expected


def test_a_number_after_a_space_that_may_be_an_amount_or_a_cell_is_refused(read):
    with pytest.raises(InputError, match="one formula, or two cells"):
        read("Li6PS5Cl 0.5\nNaCl 2\n")


def test_a_comma_that_may_be_decimal_or_a_separator_is_refused(read):
    with pytest.raises(InputError, match="decimal comma, or two cells"):
        read("YBa2Cu3O6,5\nYBa2Cu3O6,9\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fe2O3,1.5\nNaCl,2", [["column 1", "column 2"], ["Fe2O3", "1.5"], ["NaCl", "2"]]),
        (
            "Li0,5CoO2;1,5\nKCl;2,5",
            [["column 1", "column 2"], ["Li0,5CoO2", "1,5"], ["KCl", "2,5"]],
        ),
        ("Title\nNaCl,n/a\nKCl,2", [["column 1", "column 2"], ["NaCl", "n/a"], ["KCl", "2"]]),
        ("formula,T\nFe2O3,300", [["formula", "T"], ["Fe2O3", "300"]]),
        ("formula,300\nFe2O3,1", [["formula", "300"], ["Fe2O3", "1"]]),
        ("Xx2\nKCl", [["column 1"], ["Xx2"], ["KCl"]]),
        ("quartz", [["column 1"], ["quartz"]]),
        ("# from the bench\nKCl", [["column 1"], ["KCl"]]),
        ("LFP,3\nKCl,4", [["column 1", "column 2"], ["LFP", "3"], ["KCl", "4"]]),
        (
            "quartz,SiO2\nhalite,NaCl",
            [["column 1", "column 2"], ["quartz", "SiO2"], ["halite", "NaCl"]],
        ),
        ("Title\nformula,T\nKCl\nLiF", [["formula", "T"], ["KCl", None], ["LiF", None]]),
        ("Title\nsalt,T\nSiO2,5\nTiO2,6", [["salt", "T"], ["SiO2", "5"], ["TiO2", "6"]]),
        ("Fe,Co\n1,2", [["Fe", "Co"], ["1", "2"]]),
        ("H,1\nHe,2", [["column 1", "column 2"], ["H", "1"], ["He", "2"]]),
        (",H,He\nH,0,1\nHe,1,0", [["", "H", "He"], ["H", "0", "1"], ["He", "1", "0"]]),
        ("a,,a\nNaCl,1,2", [["a", "", "a"], ["NaCl", "1", "2"]]),
        ("formula,T\n,K\nNaCl,1", [["formula", "T"], [None, "K"], ["NaCl", "1"]]),
        ("formula,T\n", [["formula", "T"]]),
        ("id,formula,note\n", [["id", "formula", "note"]]),
    ],
)
def test_the_header_is_told_from_the_data(read, text, expected):
    assert grid(read(text)) == expected


def test_ragged_rows_lose_no_cell(read):
    table = read("formula,note\nNaCl\nKCl,dry,white\nLiF,wet\n")
    assert grid(table)[1:] == [["NaCl", None, None], ["KCl", "dry", "white"], ["LiF", "wet", None]]
    assert table.overfull.tolist() == [1]


def test_rows_know_their_line_past_blank_lines_and_line_breaks(read):
    table = read('Title\n\nformula,note\nNaCl,"two\r\nlines"\n\nKCl,"a ""b"""\n')
    assert [table.where(0), table.where(1)] == ["t.csv, line 4", "t.csv, line 7"]
    assert table.frame["note"].tolist() == ["two\r\nlines", 'a "b"']


def test_an_open_quote_is_refused_rather_than_swallowing_rows(read):
    with pytest.raises(InputError, match="line 2 has a quote"):
        read('formula,note\nNaCl,"dry\nKCl,wet\n')


def test_gzip_on_standard_input(monkeypatch):
    content = gzip.compress("\n".join(map(",".join, CLEAN)).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    table = read_table("-")
    assert (grid(table), table.where(0)) == (CLEAN, "standard input, line 2")


def test_gzip_is_refused_once_it_outgrows_the_limit(tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(bytes(2**22)))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_content(tmp_path / "t.gz", 2**20)


def test_a_sheet_keeps_its_types_and_row_numbers(read):
    day = datetime.date(2024, 5, 1)
    rows = [["Batch"], [], ["id", "formula", "n", "made"], ["007", "NaCl", 1, day], [8, "KCl"]]
    table = read(workbook(empty=[], runs=rows), "t.xlsx")
    assert grid(table) == [rows[2], rows[3], [8, "KCl", None, None]]
    assert table.frame["n"].dtype == "Int64"
    assert table.where(1) == "t.xlsx, sheet 'runs', row 5"


def test_a_sheet_is_chosen_by_name_or_number(read):
    content = workbook(one=[["NaCl"]], Two=[["KCl"]])
    for sheet in ("two", 2, "2"):
        assert read(content, "t.xlsx", sheet=sheet).frame.iloc[0, 0] == "KCl"
    with pytest.raises(InputError, match="It has 'one', 'Two'"):
        read(content, "t.xlsx", sheet="three")


@pytest.mark.parametrize("inline", [False, True])
def test_rich_text_joins_subscripts_and_keeps_superscripts_apart(read, inline):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"constant_memory": inline}) as book:
        low, high = (book.add_format({"font_script": n}) for n in (2, 1))
        sheet = book.add_worksheet()
        sheet.write_rich_string(0, 0, "Fe", low, "2", "O", low, "3")
        sheet.write_rich_string(1, 0, "Fe", high, "3+", low, "2", "O", low, "3")
        sheet.write_rich_string(2, 0, "Fe", high, "III", "PO", low, "4")
    cells = read(file.getvalue(), "t.xlsx").frame.iloc[:, 0].tolist()
    assert cells == ["Fe2O3", "Fe³⁺2O3", "Fe^{III}PO4"]


def test_a_number_shown_with_leading_zeros_keeps_them(read):
    book = openpyxl.Workbook()
    for row in (["id", "formula", "n"], [7, "NaCl", 7], [1234, "KCl", 8]):
        book.active.append(row)
    book.active["A2"].number_format = book.active["A3"].number_format = "000"
    book.active["C2"].number_format = "0.00"
    book.save(file := io.BytesIO())
    assert grid(read(file.getvalue(), "t.xlsx"))[1:] == [["007", "NaCl", 7], ["1234", "KCl", 8]]


def test_parquet_keeps_large_whole_numbers_beside_missing_ones(tmp_path):
    pq.write_table(pa.table({"f": ["NaN", None], "n": [2**60 + 1, None]}), tmp_path / "t.parquet")
    assert grid(read_table(tmp_path / "t.parquet")) == [
        ["f", "n"],
        ["NaN", 2**60 + 1],
        [None, None],
    ]


@pytest.mark.parametrize("shape", ["records", "lines", "columns", "split", "lists", "wrapped"])
def test_json_in_each_usual_shape(read, shape):
    frame = pd.DataFrame({"formula": ["NaCl", "KCl"], "n": [1, 2]})
    text = {
        "lines": lambda: frame.to_json(orient="records", lines=True),
        "lists": lambda: json.dumps(frame.to_dict("list")),
        "wrapped": lambda: json.dumps({"version": 1, "data": frame.to_dict("records")}),
    }.get(shape, lambda: frame.to_json(orient=shape, indent=1))()
    assert grid(read(text, "t.json")) == [["formula", "n"], ["NaCl", 1], ["KCl", 2]]


def test_json_list_of_strings_without_an_extension(read):
    assert grid(read('["NaCl", null]', "t")) == [["column 1"], ["NaCl"], [None]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "it is empty"),
        ("t.csv", " \n,,\n", "it is empty"),
        ("t.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d\xd8", "not text"),
        ("t.csv", "," * 20_000 + "a", "past the limit"),
        ("t.csv.gz", gzip.compress(b"NaCl\n" * 99)[:-9], "cut short"),
        ("t.xlsx", b"PK\x03\x04 and no more", "as a workbook"),
        ("t.parquet", "NaCl", "as Parquet"),
        ("t.csv", "formula,note\nNaCl,dry\0\nKCl,wet\n", "line 2 holds a NUL"),
        ("t.json", "\n", "it is empty"),
        ("t.json", '{"a": 1}\n{"a": }', "line 2, column 7"),
        ("t.json", '[{"a": 1, "a": 2}]', "'a' twice"),
        ("t.json", '["\\ud800"]', "escape pair"),
        ("t.json", "[" * 100_000, "too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused_by_name(read, name, content, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        read(content, name)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(InputError, match="cannot read it"):
        read_table(tmp_path)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*',;\t"\n\r #[]{}:', "NaCl", "1", "0,5", "formula", "é"])))
def test_any_text_gives_a_table_or_a_refusal(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes("".join(pieces).encode())
    try:
        table = read_table(path)
    except InputError:
        return
    assert len(table.numbers) == len(table.frame)


def test_a_cif_under_another_name_is_not_read_as_a_list_of_its_sites(tmp_path):
    path = tmp_path / "salt.txt"
    path.write_text("data_salt\nloop_\n_atom_site_label\n_atom_site_fract_x\nNa1 0\nCl1 0.5\n")
    with pytest.raises(InputError, match="it is a CIF"):
        read_table(path)


def test_parquet_keeps_an_index_of_names_and_drops_one_of_row_numbers(tmp_path):
    path = tmp_path / "table.parquet"
    for index, expected in ((["NaCl", "KCl"], [[1, "NaCl"], [2, "KCl"]]), ([7, 3], [[1], [2]])):
        pd.DataFrame({"n": [1, 2]}, index).to_parquet(path)
        assert read_table(path).frame.to_numpy().tolist() == expected
