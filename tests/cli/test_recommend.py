import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest


def table(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def test_the_papers_compound_leads_its_system(run):
    found = table(run("recommend", "Li2S", "GeS2", "P2S5", "--no-subsystems", "--format", "csv"))
    first = found.iloc[0]
    assert first[["formula", "status", "nearest"]].tolist() == ["Li7GePS8", "unlisted", "Li7SiPS8"]
    assert first["analogues"].startswith("Li7SiPS8 (Si→Ge)")


def test_the_table_for_people_fits_a_terminal_and_a_plot_is_written(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    result = run("recommend", "Li2S", "GeS2", "P2S5", "--plot", "triangle.svg")
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert "Li2SnS3 (Sn→Ge)" in result.stdout
    assert "Searched the bundled database" in result.stderr
    assert Path("triangle.svg").read_text().startswith("<?xml")


def test_a_kept_model_answers_without_the_libraries_of_training(run):
    run("recommend", "Li2S", "P2S5")
    script = (
        "import sys; from elemap.cli import main;"
        " main(['recommend', 'Li2S', 'P2S5'], standalone_mode=False);"
        " assert not {'scipy.linalg', 'scipy.sparse', 'sklearn'} & set(sys.modules);"
        " import scipy.linalg.cython_blas"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_elements_are_listed_as_several_words(run):
    found = table(run("recommend", "--elements", "Ba", "Ta", "O", "N", "--format", "csv"))
    assert found["formula"][0] == "BaTaO2N"


def test_a_space_is_narrowed_and_keeps_unlisted_compounds_only(run):
    words = "--space pseudo-binary --anions O --include Li --exclude Fe V --unlisted-only --top 30"
    found = table(run("recommend", *words.split(), "--format", "csv"))
    assert found["formula"].str.fullmatch(r"(?!.*(Fe|V)).*Li.*O\d*").sum() == 30
    assert set(found["status"]) == {"unlisted"}


def test_a_table_keeps_its_columns_and_its_unreadable_rows(run):
    Path("ideas.csv").write_text("name,compound\nodd,NaCl7\nbad,Fe2O3?\ngood,NiFe2O4\nhot,EsO\n")
    result = run("recommend", "--table", "ideas.csv", "-o", "ranked.csv")
    assert result.exit_code == 3
    assert "line 3" in result.stderr
    assert "line 5: the properties of Es" in result.stderr
    ranked = pd.read_csv("ranked.csv")
    assert ranked["name"].tolist() == ["good", "odd", "bad", "hot"]
    assert ranked["rank"].fillna(0).tolist() == [1, 2, 0, 0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give one of"),
        ("Li2S P2S5 --space binary", "give one of"),
        ("Li2S P2S5?", "cannot read 'P2S5?'"),
        ("--elements Ne O", "no charge is listed for Ne"),
        ("--elements Li O --plot a.png", "two or three end members"),
        ("CaO SiO2 CaSiO3 --plot a.png", "more than one way"),
        ("Li2S P2S5 --unlisted-only --keep-known", "unlisted only or keep known"),
        ("Li2S P2S5 --scheduler x", "--scheduler is for"),
        ("--space pseudo-binary --ions missing.csv", "missing.csv"),
    ],
)
def test_a_bad_question_is_refused_in_one_line_before_training(run, monkeypatch, words, message):
    monkeypatch.setattr("elemap.recommend.recommender.Recommender.fit", None)
    result = run("recommend", *words.split())
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr


def test_a_model_is_trained_and_judged_on_the_users_own_files(run):
    cations = ["Li", "Na", "K", "Rb", "Cs", "Ag"], ["Al", "Ga", "In", "Sc", "Y", "La", "Fe"]
    known = [f"{a}{b}{x}2" for a in cations[0] for b in cations[1] for x in "OS"]
    Path("mine.csv").write_text("\n".join(["formula", *known[1:]]))
    Path("theirs.csv").write_text("\n".join(["formula", *known[:5]]))
    found = table(run("recommend", "Li2O", "Al2O3", "--db", "mine.csv", "--format", "csv"))
    assert found["formula"][0] == "LiAlO2"
    words = "--db mine.csv --against theirs.csv --include Li --top 10 --plot curves.png"
    counted = table(run("evaluate", *words.split(), "--format", "csv"))
    assert counted.set_index("model").loc["analogy", "top_10"] == 1
    assert Path("curves.png").read_bytes().startswith(b"\x89PNG")


def test_descriptors_stand_beside_the_users_columns(run):
    result = run("describe", "-", "--format", "csv", input="name,formula\nsalt,NaCl\nbad,Fe2O3?\n")
    found = pd.read_csv(io.StringIO(result.stdout))
    assert (result.exit_code, found.shape) == (3, (2, 277))
    assert found["mean_atomic_number"].fillna(0).tolist() == [14, 0]


def test_elements_and_families_are_counted_and_drawn(run):
    Path("mine.csv").write_text("formula\nNa6ZnO4\nNaCl\n")
    shared = ("--db", "mine.csv", "--format", "csv")
    found = table(run("elements", "--periodic-table", "table.svg", *shared))
    assert found.set_index("element").loc[["Na", "Zn", "K"], "entries"].tolist() == [2, 1, 0]
    found = table(run("family", 1, 2, "--plot", "family.svg", *shared))
    assert found[["first", "second", "fraction"]].to_numpy().tolist() == [["Na2O", "ZnO", 0.25]]
    assert {path.name for path in Path().glob("*.svg")} == {"table.svg", "family.svg"}
