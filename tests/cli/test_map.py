import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest

SAMPLES = "id,Compound,yield\n007,NaCl,0.50\n008,KCl,0.7\n009,NaCl?,\n010,TiO2,1\n011,ZrO2,2\n"


@pytest.fixture
def samples(run):
    Path("samples.csv").write_text(SAMPLES)
    return "samples.csv"


def test_rows_come_back_unchanged_and_an_unreadable_one_keeps_its_place(run, samples):
    result = run("map", samples, "--cluster", "--format", "csv")
    assert result.exit_code == 3
    assert "4: cannot read 'NaCl?'" in result.stderr
    assert "Pearson r = " in result.stderr
    lines = result.stdout.splitlines()
    assert lines[0] == "id,Compound,yield,formula,x,y,cluster,map_note"
    for line, given in zip(lines, SAMPLES.splitlines(), strict=True):
        assert line.startswith(given + ",")
    clusters = pd.read_csv(io.StringIO(result.stdout))["cluster"].fillna(9).tolist()
    assert clusters in ([0, 0, 9, 1, 1], [1, 1, 9, 0, 0])


def test_one_run_writes_every_kind_of_file(run, samples):
    starts = {
        "m.png": b"\x89PNG",
        "m.PDF": b"%PDF",
        "m.svg": b"<?xml",
        "m.html": b"<!doctype",
        "m.parquet": b"PAR1",
        "m.elemap": b"PK",
    }
    outputs = [word for name in starts for word in ("-o", name)]
    result = run("map", samples, "--color", "yield", "--summary", "s.csv", *outputs)
    assert result.stdout == ""
    for name, start in starts.items():
        assert Path(name).read_bytes().startswith(start)
    assert pd.read_csv("s.csv")["size"].tolist() == [2, 2]


def test_known_compounds_are_mapped_saved_and_placed_on(run, samples):
    made = run(
        "map", "--include", "O", "--n-elements", 2, "--cluster", "-o", "k.elemap", "-o", "k.csv"
    )
    assert made.exit_code == 0
    assert made.stdout.split()[:3] == ["cluster", "size", "central"]
    known = pd.read_csv("k.csv").set_index("formula")
    assert set(known["status"]) == {"experimental"}
    assert known.index.str.contains("O").all()

    placed = json.loads(run("map", "k.elemap", "--place", samples, "--format", "json").stdout)
    assert [row["id"] for row in placed] == ["007", "008", "009", "010", "011"]
    assert (placed[3]["nearest"], placed[3]["nearest_distance"]) == ("TiO2", 0)
    for column in ("x", "y", "cluster"):
        assert placed[3][column] == known.loc["TiO2", column]
    assert run("map", "k.elemap", "--zoom", 1, "-o", "z.svg").exit_code == 0
    assert "Cluster 1" in Path("z.svg").read_text()


def test_typed_formulas_are_placed_and_marked_in_any_number_of_dimensions(run):
    words = "map - --dimensions 4 --place Li2-xO --place CsF --set x=0.1 --mark NaCl --mark KCl"
    result = run(*words.split(), "--format", "csv", input="NaCl\nMgO\nFe\n")
    assert "NaCl to KCl: 0.5" in result.stderr
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table) == ["formula", "x", "y", "z", "axis_4", "nearest", "nearest_distance"]
    assert table["formula"].tolist() == ["Li1.9O", "CsF"]


@pytest.mark.parametrize(
    ("folder", "typed", "placed"),
    [("cifs", "cifs", "KBr"), ("CIF", "CIF", "KBr"), ("LiF", "LiF/", "KBr"), ("LiF", "LiF", "LiF")],
)
def test_a_folder_of_cifs_is_told_from_a_formula(run, samples, folder, typed, placed):
    Path(folder).mkdir()
    Path(folder, "a.cif").write_text("data_a\n_chemical_formula_sum 'K Br'\n")
    rows = json.loads(run("map", samples, "--place", typed, "--format", "json").stdout)
    assert [(row["formula"], row["x"] is None) for row in rows] == [(placed, False)]


def test_placed_rows_that_no_file_takes_are_printed(run, samples):
    assert run("map", samples, "-o", "m.elemap").stdout == ""
    assert "KBr" in run("map", samples, "--place", "KBr", "-o", "m.elemap").stdout


def test_an_option_of_umap_chooses_umap(run, samples):
    assert "UMAP of 4" in run("map", samples, "--neighbors", 3).stderr


def test_a_close_up_names_the_marks_that_it_leaves_out(run, samples):
    words = ("--zoom", 0, "--mark", "NaCl", "--mark", "TiO2", "-o", "m.html")
    assert re.search(r"outside cluster 0: (NaCl|TiO2) \(1\)", run("map", samples, *words).stderr)


def test_a_row_that_the_metric_lacks_is_reported(run):
    result = run("map", "-", "--format", "csv", input="formula\nNaCl\nRfO2\nKCl\n")
    assert result.exit_code == 3
    assert "no value for Rf" in result.stderr
    assert len(result.stdout.splitlines()) == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("samples.csv -o map.gif", "end its name in .png"),
        ("samples.csv -o nowhere/map.png", "does not exist"),
        ("samples.csv -o samples.csv", "would replace the input"),
        ("samples.csv -o a.csv --summary a.csv", "both name"),
        ("samples.csv --include O", "add it by --place"),
        ("samples.csv --color yield", "Add -o map.png"),
        ("samples.csv --color yeild -o a.csv -o a.png", "cannot colour by 'yeild'"),
        ("samples.csv --zoom 7 -o a.png", "no cluster 7"),
        ("samples.csv --mark Xx", "Xx"),
        ("samples.csv --place missing.csv", "missing.csv"),
        ("samples.csv --place samples.csv --place NaCl", "one table"),
        ("samples.csv --dimensions 0", "from 1 to"),
        ("samples.csv --method pca --min-dist 0.5", "is for UMAP"),
        ("--sheet 2 --place NaCl", "there is neither"),
        ("old.elemap --method pca", "cannot change a saved map"),
        ("--include He,Ne,Ar", "no compound"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(run, samples, words, message):
    result = run("map", *words.split())
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]
    assert [path.name for path in Path().iterdir()] == [samples]
    assert Path(samples).read_text() == SAMPLES
