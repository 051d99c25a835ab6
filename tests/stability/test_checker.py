"""Whole runs: with ASE's EMT for what any model shares, then with the potential and with DFT."""

import io
import logging
import shutil
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from ase import Atoms
from ase.build import bulk
from ase.calculators.emt import EMT
from ase.filters import FrechetCellFilter
from ase.io import read, write
from ase.optimize import BFGS
from distributed import LocalCluster

import elemap as em
from elemap.stability import tasks
from elemap.stability.compounds import compounds_in
from elemap.stability.espresso import espresso
from elemap.stability.models import ase_model
from elemap.stability.relaxation import relax
from elemap.stability.search import Recipe, Search, Wanted
from elemap.stability.structures.library import Library
from elemap.stability.structures.reading import given_structures
from elemap.stability.symmetry import space_group

pytestmark = pytest.mark.usefixtures("small")


class Counting(EMT):
    calls: ClassVar[list[str]] = []
    limit = np.inf

    def calculate(self, atoms, *rest, **options):
        if len(self.calls) >= self.limit:
            raise KeyboardInterrupt
        self.calls.append(atoms.get_chemical_formula(empirical=True))
        super().calculate(atoms, *rest, **options)


@pytest.fixture
def calls(monkeypatch):
    monkeypatch.setattr(Counting, "calls", [])
    return Counting.calls


def with_emt(calculator=EMT, **options):
    return em.Stability(calculator, screen=False, **options)


def relaxed_by_ase(atoms):
    atoms.calc = EMT()
    BFGS(FrechetCellFilter(atoms), logfile=None).run(0.005)
    return atoms.get_potential_energy() / len(atoms)


def test_any_calculator_gives_the_energy_that_ase_alone_gives():
    alloy = bulk("Ag", cubic=True)
    alloy.symbols = "Ag3Ni"
    expected = relaxed_by_ase(alloy) - np.dot(
        [0.75, 0.25], [relaxed_by_ase(bulk("Ag")), relaxed_by_ase(bulk("Ni"))]
    )
    row = with_emt(EMT()).check("NiAg3").iloc[0]
    assert row["mev_per_atom"] == pytest.approx(1000 * expected, abs=1.5)
    assert (row["formula"], row["verdict"]) == ("NiAg3", "unstable (EMT)")
    assert set(row["decomposes_to"].split(" + ")) == {"3 Ag", "Ni"}


def test_an_interrupted_run_loses_one_relaxation_at_most(calls, monkeypatch):
    expected = with_emt(Counting, name="whole").check("AgNi")
    whole = len(calls)
    calls.clear()
    monkeypatch.setattr(Counting, "limit", whole // 2)
    with pytest.raises(KeyboardInterrupt):
        with_emt(Counting, name="cut").check("AgNi")
    monkeypatch.setattr(Counting, "limit", np.inf)
    resumed = with_emt(Counting, name="cut").check("AgNi")
    assert whole <= len(calls) < whole + 15
    assert resumed["mev_per_atom"][0] == expected["mev_per_atom"][0]
    calls.clear()
    with_emt(Counting, name="cut").check(["AgNi", "Ag3Ni"])
    assert set(calls) == {"Ag3Ni"}


def test_results_of_a_calculator_without_a_name_are_not_kept(calls):
    with_emt(Counting).check("Ag3Ni")
    first = len(calls)
    with_emt(Counting).check("Ag3Ni")
    assert len(calls) == 2 * first


def test_a_failed_relaxation_is_reported_and_tried_again_next_time():
    class Failing(EMT):
        def calculate(self, atoms, *rest, **options):
            if len(set(atoms.numbers)) > 1:
                raise MemoryError("node\nlost")
            super().calculate(atoms, *rest, **options)

    row = with_emt(Failing, name="EMT").check("Ag3Ni").iloc[0]
    assert row["verdict"] == "failed (EMT)"
    assert "1 relaxation failed (MemoryError: node lost)" in row["note"]
    assert with_emt(EMT, name="EMT").check("Ag3Ni")["verdict"][0] == "unstable (EMT)"


def test_a_collapsed_cell_never_wins_however_low_its_energy():
    class Holed(EMT):
        def calculate(self, atoms, *rest, **options):
            super().calculate(atoms, *rest, **options)
            if atoms.get_volume() < 2 * len(atoms):
                self.results["energy"] = self.results["free_energy"] = -1e3

    crushed = Atoms("AgNi", [(0, 0, 0), (0.7, 0.7, 0.7)], cell=[1.4] * 3, pbc=True)
    row = with_emt(Holed, structures=crushed).check("AgNi").iloc[0]
    assert row["mev_per_atom"] > 0
    assert row["note"] == "1 relaxation collapsed."


def test_stages_drop_poor_starts_and_keep_the_best(calls, monkeypatch):
    monkeypatch.setattr("elemap.stability.search.FIRST_STAGE", 1)
    model, wanted = ase_model(Counting, None), [Wanted(compounds_in(["AgNi"])[0])]
    lowest, spent = [], []
    with tasks.open_runner() as runner:
        for margin in (0.0, np.inf):
            calls.clear()
            recipe = Recipe(margin, batches=0, shaken=0)
            (found,) = Search(Library(), model, model, runner, recipe).find(wanted)
            assert not found.lost
            lowest.append(found.structures[0].relaxed.energy)
            spent.append(len(calls))
    assert spent[0] < spent[1]
    assert lowest[0] == pytest.approx(lowest[1], abs=1e-3)


def test_a_competitor_is_tried_in_each_space_group_that_is_listed_for_it():
    model, (silver,) = ase_model(EMT, None), compounds_in(["Ag"])
    with tasks.open_runner() as runner:
        search = Search(Library([given_structures([bulk("Ag", "bcc", 3.3)])]), model, model, runner)
        one, both = search.starts([Wanted(silver, (229,)), Wanted(silver, (225, 229))])
    assert [space_group(start.cell).number for start in one] == [229]
    assert [space_group(start.cell).number for start in both] == [229, 225]


def test_processes_and_dask_give_the_local_result(monkeypatch):
    expected = with_emt().check("Ag3Ni")
    monkeypatch.setattr(Search, "__init__", _without_generation(Search.__init__))
    monkeypatch.setenv("ELEMAP_THREADS", "2")
    pd.testing.assert_frame_equal(with_emt().check("Ag3Ni"), expected)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with LocalCluster(n_workers=1, protocol="tcp", silence_logs=logging.ERROR, **settings) as own:
        found = with_emt(scheduler=own.scheduler_address).check("Ag3Ni")
        with pytest.raises(em.InputError, match="function that makes one"):
            with_emt(EMT(), scheduler=own.scheduler_address)
    pd.testing.assert_frame_equal(found, expected)


def _without_generation(initialise):
    """Other processes do not see `small`."""

    def patched(self, *arguments, **options):
        initialise(self, *arguments, **options)
        self.recipe = self.recipe._replace(batches=0)

    return patched


def test_a_damaged_cache_costs_only_the_keeping(tmp_path, caplog):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/relaxations.sqlite").write_text("not a database, " * 100)
    assert with_emt(name="EMT").check("Ag3Ni")["mev_per_atom"][0] > 0
    assert "will not be kept" in caplog.text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["Li0.5CoO2"], "partial occupancy. Give an ordered cell, such as LiCo2O4."),
        (["La1.83Sr0.17CuO4"], "ordered cell of at most 80 atoms"),
        (["MgO", "Ba29Ti30O89"], "148 atoms, and the limit is 80"),
        (["AmO2"], "SevenNet-l3i5 lacks Am"),
        (["Fe"], "2 to 6 elements"),
        (["MgO", "ideas.csv"], "formulas or one table"),
        (["ideas.csv"], "ideas.csv"),
        (["MgO", "--top", "2"], "--top is for a table"),
        (["MgO", "--cutoff", "40"], "for --calculator espresso"),
        (["MgO", "--structures", "nowhere"], "no file or folder nowhere"),
        (["MgO", "--export", "a/b"], "cannot export"),
    ],
)
def test_refusals_come_before_any_work(run, words, cause):
    result = run("stability", *words)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert "Checking" not in result.stderr


def test_a_row_of_the_papers_table_with_its_figure_and_export(run):
    result = run("stability", "CaMgO2", "--format", "csv", "--plot", "hull.svg", "--export", "out")
    row = pd.read_csv(io.StringIO(result.stdout)).iloc[0]
    assert result.exit_code == 0
    assert row["mev_per_cation"] == pytest.approx(169, abs=30)
    assert (row["decomposes_to"], row["verdict"]) == ("CaO + MgO", "unstable (SevenNet-l3i5)")
    assert Path("hull.svg").stat().st_size
    index = pd.read_csv("out/index.csv")
    assert index.groupby("role")["formula"].agg(set).to_dict() == {
        "candidate": {"CaMgO2"},
        "product": {"CaO", "MgO"},
    }
    for name, formula in zip(index["folder"], index["formula"], strict=True):
        cif, poscar = read(f"out/{name}/{name}.cif"), read(f"out/{name}/POSCAR")
        assert em.distance(cif, formula) == em.distance(poscar, formula) == 0
        assert np.linalg.det(poscar.cell) / len(poscar) == pytest.approx(
            cif.get_volume() / len(cif), rel=1e-3
        )
        kinds = [
            line.split("_")[0] for line in Path("out", name, "POTCAR.spec").read_text().split()
        ]
        assert kinds == list(dict.fromkeys(poscar.symbols))
    incar = dict(line.split(" = ") for line in Path("out", name, "INCAR").read_text().splitlines())
    assert [float(incar[tag]) for tag in ("ENCUT", "EDIFF", "EDIFFG")] == [550, 1e-6, -0.01]
    assert "it exists" in run("stability", "CaMgO2", "--export", "out").stderr


def test_a_table_keeps_its_columns_and_its_bad_rows(run):
    Path("ideas.csv").write_text(
        "rank,formula,score\n1,Li0.5CoO2,0.4\n2,CaMgO2,0.30\n3,???,0.2\n4,BaMgO2,0.1\n"
    )
    Path("cifs").mkdir()
    write("cifs/lime.cif", bulk("CaO", "rocksalt", 4.8))
    result = run("stability", "ideas.csv", "--top", 3, "--structures", "cifs", "-o", "out.csv")
    table = pd.read_csv("out.csv", dtype=str)
    assert result.exit_code == 3
    assert table["score"].tolist() == ["0.4", "0.30", "0.2"]
    assert table["verdict"].fillna("").tolist() == ["", "unstable (SevenNet-l3i5)", ""]
    assert "partial occupancy" in table["note"][0]
    assert "cannot read" in table["note"][2]
    assert "Li0.5CoO2" in run("stability", "ideas.csv", "--top", 1).stdout


@pytest.fixture
def quantum_espresso(monkeypatch):
    if not shutil.which("pw.x"):
        pytest.skip("pw.x is not on the PATH: conda install -c conda-forge qe sssp")
    # One process needs no network, and Open MPI would spend seconds looking for one.
    for name, value in {"OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.mark.usefixtures("quantum_espresso")
def test_quantum_espresso_relaxes_the_best_structures_of_a_whole_hull():
    coarse = espresso(cutoff=16, k_spacing=0.6)
    (found,) = em.Stability(coarse, refined=1, structures=bulk("Si")).assess("AlSi")
    # Aluminium and silicon form no compound. In PBE their lattices are 4.04 and 5.47 Å.
    assert found.verdict == "unstable (Quantum ESPRESSO PBE)"
    volumes = {p.formula: p.polymorphs[0].structure.relaxed.cell.volume for p in found.competitors}
    assert volumes == pytest.approx({"Al": 4.04**3 / 4, "Si": 5.47**3 / 8}, rel=0.06)


@pytest.mark.usefixtures("quantum_espresso")
def test_an_error_of_quantum_espresso_is_passed_on(tmp_path, cell_of):
    (tmp_path / "Al.upf").write_text("")
    with pytest.raises(RuntimeError, match="Error in routine"):
        relax(cell_of(bulk("Al")), espresso(tmp_path).surface_of, 1)
    (tmp_path / "al_other.UPF").write_text("")
    with pytest.raises(em.InputError, match="two pseudopotentials for Al"):
        espresso(tmp_path)


def test_a_missing_quantum_espresso_is_named(run, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "cannot find pw.x" in run("stability", "MgO", "--calculator", "espresso").stderr
