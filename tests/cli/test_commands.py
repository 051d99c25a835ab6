import io
import json
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

import elemap as em
from elemap.cli import main
from elemap.files import matrices

SAMPLES = "id,formula\n001,NaCl\n002,Fe2O3?\n003,KCl\n004,MgO\n"


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"id": str})


def commands(group=main, words=()):
    for name, command in group.commands.items():
        yield (*words, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_every_help_has_an_example(run, words):
    assert f"  elemap {' '.join(words)}" in run(*words, "--help").stdout


@pytest.mark.parametrize(
    "code",
    [
        "import elemap",
        "from elemap.cli import main; main(['--help'], standalone_mode=False)",
        "from elemap.cli import main; main(['distance', 'LiF', 'BeO'], standalone_mode=False)",
    ],
)
def test_starting_loads_neither_numba_nor_pandas(code):
    check = "; import sys; print(sorted({'numba', 'pandas'} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", code + check], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "[]"


def test_a_small_search_needs_no_kernel():
    code = "import sys, elemap; elemap.Database.bundled().search('NaCl'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "numba" not in done.stdout.split()


def test_every_public_name_loads():
    for package in (em, em.learn, em.plots):
        assert all(getattr(package, name) for name in dir(package))


def test_distance_prints_a_number_a_plan_or_a_record(run):
    assert run("distance", "LiF", "BeO").stdout == "35\n"
    plan = table(run("distance", "LiF", "BeO", "--explain", "--format", "csv"))
    assert plan[["source", "target"]].to_numpy().tolist() == [["Li", "Be"], ["F", "O"]]
    assert plan["contribution"].sum() == 35
    result = run("distance", "Na1-xKxCl", "NaCl", "--set", "x=1/2", "--format", "json")
    assert json.loads(result.stdout)[0]["distance"] == 0.25


def test_search_prints_the_table_and_names_the_database(run):
    result = run("search", "NaCl", "TiO2", "-k", 2, "--experimental", "--format", "csv")
    found = table(result)
    assert {"query", "rank", "formula", "distance", "status", "source", "id"} <= set(found)
    assert found["query"].tolist() == ["NaCl", "NaCl", "TiO2", "TiO2"]
    assert found["distance"][[0, 2]].tolist() == [0, 0]
    assert "bundled database" in result.stderr
    narrowed = run("search", "NaCl", "--include", "K", "--exclude", "Na", "--n-elements", "2")
    assert "KCl" in narrowed.stdout.splitlines()[1]
    assert "No compound passes" in run("search", "NaCl", "--include", "Og").stderr


def test_matrix_streams_in_blocks_and_keeps_the_place_of_a_bad_row(run, monkeypatch):
    monkeypatch.setattr(matrices, "CELLS_A_BLOCK", 1)
    Path("a.csv").write_text(SAMPLES + "005,CaO\n" * 20)
    result = run("matrix", "a.csv", "-o", "d.npy", "--dtype", "float32")
    assert (result.exit_code, "a.csv, line 3" in result.stderr) == (3, True)
    distances, formulas = np.load("d.npy"), ["NaCl", "KCl", "MgO", *["CaO"] * 20]
    assert distances.dtype == np.float32
    assert np.isnan(distances[1]).all()
    assert np.isnan(distances[:, 1]).all()
    readable = np.delete(np.delete(distances, 1, 0), 1, 1)
    np.testing.assert_allclose(readable, em.cdist(formulas, formulas), atol=1e-5)


def test_matrix_of_two_tables_is_labelled(run):
    Path("b.txt").write_text("KCl\nRbCl\n")
    result = run("matrix", "-", "b.txt", "--format", "csv", input="NaCl\n")
    assert table(result).to_dict("records") == [{"formula": "NaCl", "KCl": 0.5, "RbCl": 1}]


def test_match_finishes_past_a_bad_row_and_says_so(run):
    Path("a.csv").write_text(SAMPLES)
    result = run("match", "a.csv", "--format", "csv")
    assert result.exit_code == 3
    assert table(result)["id"].tolist() == ["001", "002", "003", "004"]
    assert "3 exact" in result.stderr
    assert "1 unreadable" in result.stderr


def test_a_built_database_serves_info_search_and_match(run):
    Path("a.csv").write_text("id,formula,shelf\n001,NaCl,top\n002,MgO,floor\n")
    Path("b.txt").write_text("KCl\n")
    assert run("db", "build", "a.csv", "-o", "lab.parquet").exit_code == 0
    assert table(run("db", "info", "lab.parquet", "--format", "csv"))["entries"].tolist() == [2]
    for database in ("lab.parquet", "a.csv"):
        assert table(run("search", "MgS", "--db", database, "--format", "csv"))["id"][0] == "002"
    matched = run("match", "b.txt", "--db", "lab.parquet", "--carry", "shelf", "--format", "csv")
    assert table(matched)["match_shelf"].tolist() == ["top"]
    run("db", "build", "lab.parquet", "--with-bundled", "-o", "lab.parquet")
    both = em.Database.load("lab.parquet")
    assert len(both.entries) == len(em.Database.bundled().entries) + 2
    assert both.search("NaCl", k=1)["id"][0] == "001"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("scale.csv", "element;place\nNa;1\nK;2,5\nCl;9\n", "0.75"),
        ("bare.txt", "Na,1\nK,2.5\nCl,9\n", "0.75"),
        ("scale.json", '{"Na": 1, "K": 2.5, "Cl": 9}', "0.75"),
        ("vectors.csv", "element,a,b\nNa,0,0\nK,3,4\nCl,50,50\n", "2.5"),
        ("costs.csv", ",Na,K,Cl\nNa,0,7,1\nK,7,0,1\nCl,1,1,0\n", "1"),
    ],
)
def test_a_metric_comes_from_a_file(run, name, content, expected):
    Path(name).write_text(content)
    assert run("distance", "NaCl", "KCl", "--metric", name).stdout.strip() == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("distance La2-xSrxCuO4 NaCl", "x has no value"),
        ("distance Na1-xKxCl NaCl --set x=1e999999999", "x"),
        ("distance Na1-xKxCl NaCl --set x=0.1 --set x=0.2", "x twice"),
        ("distance NaCl KCl --metric pettifor", "no metric 'pettifor'"),
        ("distance NaCl KCl --metric euclidean --explain", "no transport plan"),
        ("distance NaCl KCl --plot plan.docx", ".png"),
        ("distance NaCl OgF2", "no value for Og"),
        ("search NaCl --include Xx", "not an element"),
        ("search NaCl --n-elements two", "count or a range"),
        ("search NaCl --db missing.parquet", "missing.parquet"),
        ("search NaCl -o nowhere/out.csv", "does not exist"),
        ("match missing.csv", "missing.csv"),
        ("match a.csv --column name", "no column 'name'"),
        ("match a.csv -o ./a.csv", "would replace the input"),
        ("search NaCl --db a.csv -o a.csv", "would replace the input"),
        ("db build a.csv -o a.csv", "not a database"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(run, line, cause):
    Path("a.csv").write_text(SAMPLES)
    result = run(*line.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.csv", SAMPLES)]


def test_a_row_with_no_match_shows_people_the_closest_compound(run, tmp_path):
    (tmp_path / "known.csv").write_text("formula\nKCl\n")
    shown = run("match", "-", "--db", "known.csv", "--max-distance", 0.1, input="NaCl\nKCl\n")
    assert shown.stdout.splitlines()[1].endswith("closest: KCl, at 0.5")
    assert "closest" not in shown.stdout.splitlines()[2]
