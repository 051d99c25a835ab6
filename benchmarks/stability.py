"""How well and how fast `Stability` finds energies above the hull.

    python -m benchmarks.stability table3|random|staged|held-out|potential [STRUCTURES]

STRUCTURES is a library, as for `elemap stability --structures`. Each candidate's own structures
are left out of it. Relaxations are cached, so an interrupted run goes on where it stopped.
"""

import argparse
import os
import tempfile
import time
from unittest.mock import patch

import numpy as np
import pandas as pd

import elemap as em
from benchmarks.timing import report_ratio
from elemap.chemistry.stoichiometry import reduced
from elemap.stability.assessment import tabulate
from elemap.stability.compounds import compounds_in
from elemap.stability.names import ERROR, THRESHOLD
from elemap.stability.search import FULL, STAGED, Found, Recipe, Search, Wanted
from elemap.stability.tasks import open_runner

# Table 3 of Seko, Hayashi and Tanaka (2018): meV per cation above the pseudo-binary hull, by DFT.
_TABLE_3 = """LiNaO 29 LaNaO2 0 Li3SbO3 0 BiSbO3 36 InK3O3 22 MgZrO3 0 La2SrO4 98 GaNa3O3 0
    CaMgO2 169 BiLaO3 61 Ba2Nb2O7 0 GaLi3O3 54 CaZnO2 94 AlLi3O3 73 AlNa3O3 0 InNa3O3 76 BaMgO2 65
    Bi2TiO5 0 Ba2Ga2O5 0 Al4Y2O9 32 NaSb3O5 96 Na4ZnO3 6 MgSrO2 164 K4MgO3 42 La2ZrO5 21
    La2ZnO4 62 Ca2TiO4 0 CaTi3O7 154 CaLa2O4 272 SbScO3 70""".split()  # noqa: SIM905
TABLE_3 = dict(zip(_TABLE_3[::2], map(float, _TABLE_3[1::2]), strict=True))
# The rule for dropping a start was set on every third row of that table, and never on these.
HELD_OUT = ["Li4GeS4", "Bi2TiO5", "K4MgO3", "NaSb3O5", "Na3AlS3", "Li5SiN3", "Na3ScF6", "Li3SbO3"]


def compare(stability: em.Stability, reference: dict[str, float]) -> None:
    """Print each result beside its reference in meV per cation, and then how they agree."""
    assessments = []
    for formula, listed in reference.items():
        (found,) = stability.assess([formula])
        assessments.append(found)
        row = tabulate([found]).fillna("").iloc[0]
        cells = [formula, f"{listed:.0f}", f"{found.mev_per_cation:.0f}", found.outcome]
        print("|", " | ".join([*cells, row["prototype"], row["decomposes_to"], row["note"]]), "|")
    theirs = np.array(list(reference.values()))
    ours = np.array([found.mev_per_cation for found in assessments]).clip(min=0)
    stable, errors = theirs < THRESHOLD, np.nan_to_num(np.abs(ours - theirs), nan=np.inf)
    agree = np.where(stable, ours < THRESHOLD, ours >= THRESHOLD)
    shares = np.array([found.candidate.compound.cation_share for found in assessments])
    print(f"On the same side of {THRESHOLD:g} meV/cation: {agree.sum()} of {len(agree)}")
    print(f"  of the stable ones: {agree[stable].sum()} of {stable.sum()}")
    print(f"Median error: {np.median(errors):.1f} meV/cation,", end=" ")
    print(f"{np.median(errors * shares):.1f} meV/atom")
    print(f"Within {ERROR:g} meV/cation: {(errors <= ERROR).sum()} of {len(errors)}")
    print("Errors:", *np.sort(errors).round().tolist())
    outcomes = pd.Series([found.outcome for found in assessments], name="verdict")
    print(pd.crosstab(outcomes, pd.Series(stable, name="stable in the reference")))


def random_oxides(count: int) -> dict[str, float]:
    """Draw ternary oxides from the bundled computed entries, among all that are not refused."""
    database, stability = em.Database.bundled(), em.Stability()
    rows = database.rows(include="O", elements=3)
    listed = database.compounds_at(rows, ["e_above_hull"])["e_above_hull"].to_numpy(float)
    drawn = {}
    for place in np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(listed))):
        composition = reduced(database.compositions[rows[[place]]])[0]
        if list(composition)[-1] == "O" and not stability.refusal(composition):
            (compound,) = compounds_in([composition])
            drawn[compound.formula] = 1000 * listed[place] / compound.cation_share
        if len(drawn) == count:
            break
    return drawn


def timed_search(formula: str, recipe: Recipe, structures: list[str]) -> tuple[Found, float]:
    """Search with nothing cached, in one process. Count making the starts and the last shaking."""
    stability = em.Stability(structures=structures)
    model, library = stability.model, stability.library
    wanted = [Wanted(*compounds_in([formula]), borrowed_only=True)]
    with (
        tempfile.TemporaryDirectory() as cache,
        patch.dict(os.environ, ELEMAP_CACHE=cache, ELEMAP_THREADS="1"),
        open_runner() as runner,
    ):
        start = time.process_time()
        (found,) = Search(library, model, model, runner, recipe).find(wanted)
        return found, time.process_time() - start


def staged_against_full(formulas: list[str], structures: list[str]) -> None:
    timed_search("Li3AlN2", Recipe(steps=1, batches=1), [])  # Loads the kernels and the tables.
    seconds, gaps = [], []
    print("| Formula | Starts | Staged, CPU s | Full, CPU s | Ratio | Staged - full, meV/atom |")
    for formula in formulas:
        found, spent = zip(
            *(timed_search(formula, recipe, structures) for recipe in (STAGED, FULL)), strict=True
        )
        seconds.append(spent)
        gaps.append(1000 * np.subtract(*(each.structures[0].relaxed.energy for each in found)))
        cells = f"{spent[0]:.1f} | {spent[1]:.1f} | {spent[1] / spent[0]:.1f}× | {gaps[-1]:.1f}"
        print(f"| {formula} | {found[0].tried} | {cells} |", flush=True)
    staged, full = np.sum(seconds, axis=0)
    report_ratio("Staged search", staged, "relaxing every start fully", full)
    print(f"Within 5 meV/atom: {sum(gap <= 5 for gap in gaps)} of {len(gaps)}")


def potential_speed(stability: em.Stability) -> None:
    """Time the potential and a relaxation against the authors' calculator and ASE's optimiser."""
    import torch
    from ase.constraints import FixSymmetry
    from ase.filters import FrechetCellFilter
    from ase.optimize import LBFGS
    from threadpoolctl import threadpool_limits

    from elemap.stability.models import ase_slope, torch_calculator
    from elemap.stability.potential.network import Network
    from elemap.stability.relaxation import MAX_FORCE, relax
    from elemap.stability.symmetry import symmetry_of

    def timed(work, *arguments):
        start = time.process_time()
        return work(*arguments), time.process_time() - start

    def relax_with_ase(cell):
        atoms = cell.atoms()
        atoms.calc = calculator
        atoms.set_constraint(FixSymmetry(atoms))
        LBFGS(FrechetCellFilter(atoms), logfile=None).run(MAX_FORCE, 150)
        return atoms.get_potential_energy() / len(atoms)

    calculator = torch_calculator("cpu")
    torch.set_num_threads(1)
    threadpool_limits(1)
    for compound in compounds_in(["SrZrO3", "LiGaO2", "Na2ZnO2"]):
        cell = stability.library.substituted(compound)[0].cell
        shaken = cell._replace(positions=np.random.default_rng(0).normal(cell.positions, 0.003))
        network = Network(shaken, symmetry_of(shaken))
        for warming in (cell, shaken, cell):
            network(shaken), ase_slope(calculator, warming)
        (ours, fast), (theirs, slow) = timed(network, shaken), timed(ase_slope, calculator, shaken)
        work = f"{compound.formula}, {len(cell.numbers)} atoms"
        report_ratio(f"{work}: one call, no symmetry", fast, "sevenn", slow)
        gap = abs(ours.energy - theirs.energy) / len(cell.numbers)
        force = np.abs(ours.by_positions - theirs.by_positions).max()
        (ours, fast), (theirs, slow) = timed(relax, cell, Network, 150), timed(relax_with_ase, cell)
        report_ratio(f"{work}: relaxation", fast, "sevenn and ASE's LBFGS", slow)
        print(f"One call differs by {gap:.0e} eV/atom and {force:.0e} eV/Å;", end=" ")
        print(f"the relaxation by {1000 * (ours.energy - theirs):.2f} meV/atom.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["table3", "random", "staged", "held-out", "potential"])
    parser.add_argument("structures", nargs="*")
    given = parser.parse_args()
    if given.part == "table3":
        compare(
            em.Stability(structures=given.structures, leave_out=True, hull="end-members"), TABLE_3
        )
    elif given.part == "random":
        compare(em.Stability(structures=given.structures, leave_out=True), random_oxides(20))
    elif given.part == "staged":
        staged_against_full(list(TABLE_3)[::3], given.structures)
    elif given.part == "held-out":
        staged_against_full(HELD_OUT, given.structures)
    else:
        potential_speed(em.Stability(structures=given.structures))
