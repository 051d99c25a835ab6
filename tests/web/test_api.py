"""The API gives what the library and the command line give, in the shapes that it documents."""

import gzip
import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pandas as pd
import pytest

import elemap as em
from elemap.web.app import create_app
from elemap.web.routes.search import Found

TRIANGLE = {"end_members": ["Li2S", "GeS2", "P2S5"], "top": 8}
FILTERS = [{}, {"include": "K,O"}, {"exclude": "Li Cl"}, {"elements": 2}, {"experimental": True}]
FILTERS += [{"include": "Au"}, {"include": "U"}]  # One compound passes, and none.


def records(frame):
    return json.loads(frame.to_json(orient="records", double_precision=15))


@pytest.mark.parametrize("filters", FILTERS)
def test_search_gives_the_rows_of_the_library(client, database, filters):
    response = client.get("/api/search", params={"q": "Li6PS5Br", "k": 7, **filters})
    Found.model_validate_json(response.content, strict=True)
    expected = database.search("Li6PS5Br", 7, **filters).drop(columns="query")
    assert response.json()["results"] == records(expected)


def test_searches_that_share_a_batch_each_get_their_own_answer(client, database):
    asked = [
        {"q": formula, "k": 1 + row % 2, **FILTERS[row % len(FILTERS)]}
        for row, formula in enumerate(database.compounds["formula"][2:122])
    ]
    asked[5]["q"] = "Og"
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda params: client.get("/api/search", params=params), asked))
    assert answers.pop(5).json()["error"] == "the element scale has no place for Og."
    del asked[5]
    for params, answer in zip(asked, answers, strict=True):
        expected = database.search(params.pop("q"), **params).drop(columns="query")
        assert answer.json()["results"] == records(expected)


def test_search_says_how_it_read_the_formula(client):
    reading = client.get("/api/search", params={"q": "CuSO4.5H2O"}).json()["reading"]
    assert reading["fractions"] == {"Cu": 1 / 21, "S": 1 / 21, "O": 9 / 21, "H": 10 / 21}
    assert "water of hydration" in reading["notes"][0]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("Fe0.5O", "Fe0.5O"),
        ("Ca(OH)2", "CaO2H2"),
        ("D2O", "H2O"),
        ("Fe₂O₃", "Fe2O3"),
        ("2MgO", "Mg2O2"),
    ],
)
def test_the_reading_spells_out_each_element_once(client, typed, shown):
    assert client.get("/api/search", params={"q": typed}).json()["reading"]["formula"] == shown


def test_advice_on_encodings_names_no_option(client):
    western = client.post("/api/match", content="formula;size\nNaCl;5 µm\n".encode("cp1252")).json()
    assert western["cells"][1] == ["5 µm"]
    assert "your file: read as Western Windows text (cp1252)." in western["table"]["notes"]
    other = client.post("/api/match", content="formula;name\nNaCl;галит\n".encode("cp1251"))
    assert other.json()["error"].endswith('Save it as "CSV UTF-8" or xlsx.')


@pytest.mark.parametrize(
    ("query", "field", "words"),
    [
        ("q=Ca(OH2", "q", "never closed"),
        ("q=", "q", "empty"),
        ("", "q", "required"),
        (f"q={'H' * 301}", "q", "300 characters"),
        ("q=NaCl&k=101", "k", "100"),
        ("q=NaCl&k=0", "k", "1"),
        ("q=NaCl&include=li", "include", "Did you mean Li?"),
        ("q=NaCl&exclude=Qq", "exclude", "not an element"),
        ("q=NaCl&db=other.parquet", "db", "not permitted"),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(client, query, field, words):
    response = client.get(f"/api/search?{query}")
    assert (response.status_code, response.json()["field"]) == (400, field)
    assert words in response.json()["error"]


@pytest.mark.parametrize(
    ("formula", "advice", "followed"),
    [
        ("La2-xSrxCuO4", "(x = 0.15)", "La2-xSrxCuO4 (x = 0.15)"),
        ("YBa2Cu3O7-δ", "(δ = 0.15)", "YBa2Cu3O7-δ (δ = 0.15)"),
        ("T2O", "write H", "H2O"),
        ("(CoCrFeNi)94Ti2Al4", "each element's amount", "Co23.5Cr23.5Fe23.5Ni23.5Ti2Al4"),
    ],
)
def test_advice_can_be_followed_on_the_page(client, formula, advice, followed):
    error = client.get("/api/search", params={"q": formula}).json()["error"]
    assert advice in error
    assert not re.search("--|Python", error)
    assert client.get("/api/search", params={"q": followed}).status_code == 200


def test_the_plan_of_the_papers_example(client):
    plan = client.get("/api/explain?a=LiF&b=BeO").json()
    assert plan["distance"] == 35
    assert [tuple(move.values()) for move in plan["moves"]] == [
        ("Li", "Be", 0.5, 65),
        ("F", "O", 0.5, 5),
    ]
    assert "0.5 × 65 = 32.5" in client.post("/api/explain/figure?a=LiF&b=BeO").json()["svg"]


def test_match_names_the_column_and_each_rows_place(client, samples):
    answer = client.post("/api/match", content=samples).json()
    assert answer["table"]["columns"][answer["table"]["formula_column"]] == "formula"
    assert (answer["unit"], answer["numbers"]) == ("line", [3, 4, 5, 6, 7])
    assert answer["formulas"] == ["Na2Cl2", "K2.001O", "RbCl", "UFe2", None]
    results = answer["results"]
    assert results["match"] == ["NaCl", "K2O", "KCl", None, None]
    assert results["match_kind"] == ["exact", "same elements", "substituted", "none", "unreadable"]
    assert "x has no value. Write (x = 0.15)" in results["match_note"][4]


def test_a_matched_table_can_be_matched_again(client, samples):
    once = client.post("/api/match?format=csv&max_distance=0", content=samples).content
    answer = client.post("/api/match?column=formula", content=once).json()
    assert answer["results"]["match"][:3] == ["NaCl", "K2O", "KCl"]


def test_the_download_is_the_command_lines_file(client, database, run, tmp_path):
    table = b"id,formula\n007,RbCl\n=1+1,Ca(OH2\n"
    (tmp_path / "in.csv").write_bytes(table)
    run("match", "in.csv", "--db", database.name, "--max-distance", 0.4, "-o", "out.csv")
    response = client.post("/api/match?format=csv&max_distance=0.4", content=table)
    assert response.content == (tmp_path / "out.csv").read_bytes()
    assert b"\n'=1+1," in response.content


def test_text_in_a_downloaded_workbook_is_no_spreadsheet_formula(client, samples):
    content = client.post("/api/match?format=xlsx", content=samples).content
    cell = openpyxl.load_workbook(io.BytesIO(content)).active["C2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_sheet_and_element_columns_can_be_chosen(client):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        pd.DataFrame({"formula": ["NaCl"]}).to_excel(writer, sheet_name="salts", index=False)
        pd.DataFrame({"Ti": [1], "O": [2]}).to_excel(writer, sheet_name="oxides", index=False)
    first = client.post("/api/match", content=book.getvalue()).json()
    assert (first["table"]["sheets"], first["formulas"]) == (["oxides"], ["NaCl"])
    assert not any("--" in note for note in first["table"]["notes"])
    second = client.post("/api/match?sheet=oxides&column=Ti,O", content=book.getvalue()).json()
    assert (second["table"]["formula_column"], second["results"]["match"]) == (None, ["TiO2"])


@pytest.mark.parametrize(
    "table", ["a,b\nNaCl,MgO\nKCl,CaO\n", "a,b\n1,2\n3,4\n", "Fe,Ni,rest\n50,30,20\n60,30,10\n"]
)
def test_where_the_column_is_in_doubt_the_choices_are_offered(client, table):
    problem = client.post("/api/match", content=table).json()
    assert problem["table"]["columns"] == table.split("\n")[0].split(",")
    assert "--" not in problem["error"]


@pytest.mark.parametrize("packing", ["plain", "windows", "gzip", "zip"])
def test_a_cif_is_refused_and_its_sites_are_not_matched_as_formulas(client, packing):
    cif = b"data_salt\nloop_\n_atom_site_label\n_atom_site_fract_x\nNa1 0\nCl1 0.5\n"
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mine/salt.CIF", cif)
    content = {
        "plain": cif,
        "windows": b"\xef\xbb\xbf" + cif.replace(b"\n", b"\r\n"),
        "gzip": gzip.compress(cif),
        "zip": zipped.getvalue(),
    }
    response = client.post("/api/match", content=content[packing])
    assert (response.status_code, "tables, not CIFs" in response.text) == (400, True)


def test_recommend_gives_the_ranking_of_the_library(client, database):
    answer = client.post("/api/recommend", params=TRIANGLE).json()
    expected = em.Recommender().fit(database).recommend(TRIANGLE["end_members"], top=8)
    ours = pd.DataFrame(answer["candidates"])
    for column in ("formula", "score", "status", "nearest", "analogues"):
        assert ours[column].tolist() == expected[column].tolist()
    saved = client.post("/api/recommend", params=TRIANGLE | {"format": "csv"})
    assert list(pd.read_csv(io.BytesIO(saved.content))) == list(expected)


def test_candidates_lie_where_their_shares_put_them_in_the_triangle(client):
    answer = client.post("/api/recommend", params=TRIANGLE | {"top": 30}).json()
    shares = np.array([list(each["shares"].values()) for each in answer["candidates"]])
    for each, (lithium, germanium, _) in zip(answer["candidates"], shares, strict=True):
        amounts = em.parse(each["formula"])
        assert amounts.get("Li", 0) * germanium == pytest.approx(2 * lithium * amounts.get("Ge", 0))
    size = np.array(re.search(r'viewBox="0 0 (\S+) (\S+)"', answer["svg"]).groups(), float)
    places = np.array([each["place"] for each in answer["candidates"]]) * size
    corners = np.linalg.lstsq(shares, places)[0]
    assert np.abs(shares @ corners - places).max() < 0.01
    # The figure's own outline joins those corners.
    ends = np.array(re.findall(r"[ML] ([\d.]+) ([\d.]+)", answer["svg"]), float)
    assert all(np.abs(ends - corner).max(axis=1).min() < 0.05 for corner in corners)


@pytest.mark.parametrize(
    ("params", "drawn"),
    [
        ({"end_members": ["BaO", "TiO2"]}, True),
        ({"elements": "Ba Ti S"}, True),
        ({"elements": "Li Ge P S"}, False),
        ({"end_members": ["Li2O", "TiO2", "Li2TiO3"]}, False),
    ],
)
def test_a_system_gets_a_figure_or_the_reason_for_none(client, params, drawn):
    answer = client.post("/api/recommend", params=params | {"top": 3}).json()
    assert [bool(each["place"]) for each in answer["candidates"]] == [drawn] * 3
    assert (bool(answer["svg"]), "figure" in answer["notes"][-1]) == (drawn, not drawn)


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({}, "either end members"),
        ({"end_members": ["Li2S"]}, "2 to 4"),
        ({"end_members": ["LiF", "NaF", "KF", "RbF", "CsF"]}, "2 to 4"),
        ({"end_members": ["Li2S", "Ti02"]}, "cannot read 'Ti02'"),
        ({"end_members": ["Li2S", "Li4S2"]}, "same composition"),
        ({"elements": "Li Na K Rb Cs Ba O"}, "2 to 6"),
        ({"elements": "He O"}, "no charge-neutral candidate"),
        ({"elements": "Li O", "top": 501}, "500"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(client, params, words):
    response = client.post("/api/recommend", params=params)
    assert response.status_code == 400
    assert words in response.json()["error"]
    assert "--" not in response.json()["error"]


def test_formulas_and_samples_go_where_the_librarys_map_puts_them(client, database, samples):
    chart = em.Map().fit(database)
    point = client.post("/api/map?q=RbCl").json()["point"]
    assert [[point["x"], point["y"]]] == chart.transform(["RbCl"]).tolist()
    assert (point["nearest"], point["nearest_distance"]) == ("KCl", 0.5)
    placed = client.post("/api/map/samples", content=samples).json()
    assert (len(placed["points"]), placed["points"][2]) == (4, point)
    assert placed["left_out"][0].startswith("your file, line 7: cannot read 'Li2-xO'")


def test_a_database_of_one_computed_compound_is_searched_and_mapped(serving):
    tiny = em.Database.from_table(["NaCl"], status="computed")
    with serving(create_app(tiny)) as client:
        assert client.get("/api/search?q=KCl").json()["results"][0]["distance"] == 0.5
        assert client.get("/api/search?q=KCl&experimental=true").json()["results"] == []
        assert client.get("/map/page").status_code == 404
        assert client.post("/api/map?q=KCl").json()["point"]["nearest"] == "NaCl"


def test_space_groups_have_the_short_symbols_of_the_international_tables(client):
    symbols = client.get("/api/about").json()["space_groups"]
    assert [symbols[n] for n in ("1", "14", "149", "227")] == [
        "P 1",
        "P 21/c",
        "P 3 1 2",
        "F d -3 m",
    ]


def test_every_route_and_parameter_is_in_the_manual(client, request):
    manual = (request.config.rootpath / "docs" / "web.md").read_text(encoding="utf-8")
    for path, methods in client.get("/api/openapi.json").json()["paths"].items():
        for method, route in methods.items():
            (line,) = re.findall(rf"^\| `{method.upper()} {path}` .*", manual, re.MULTILINE)
            assert all(f"`{each['name']}`" in line for each in route.get("parameters", []))
