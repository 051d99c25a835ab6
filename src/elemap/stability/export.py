"""Writes candidates and their competitors as CIFs, and as VASP inputs with the paper's settings."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from elemap.files.output import write_table
from elemap.runtime.errors import InputError
from elemap.stability.assessment import Assessment
from elemap.stability.cells import Cell
from elemap.stability.espresso import k_grid, starting_moments
from elemap.stability.phases import Polymorph

POLYMORPHS = 3  # Of each candidate. A competitor has one.
INCAR = {
    # The paper's: PBE, 550 eV, energies to 0.001 meV, atoms and lattice to 0.01 eV/Å.
    "GGA": "PE",
    "ENCUT": 550,
    "EDIFF": 1e-6,
    "EDIFFG": -0.01,
    "ISIF": 3,
    # It leaves these unsaid.
    "IBRION": 2,
    "NSW": 200,
    "PREC": "Accurate",
    "ISMEAR": 0,
    "SIGMA": 0.05,
}


def check_export_folder(folder: str | os.PathLike[str]) -> None:
    """Refuse a folder that `export` would refuse, before any long work is spent on it."""
    path = Path(folder)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"cannot export to {path}: it exists. Give a new or an empty folder.")
    parent = path if path.exists() else path.parent
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"cannot export to {path}: {parent} is not a folder that can be written.")


def export(assessments: Iterable[Assessment], folder: str | os.PathLike[str]) -> pd.DataFrame:
    """Write a subfolder for each structure, and return the table that is written as `index.csv`.

    A competitor that several candidates share is written once.
    """
    check_export_folder(folder)
    Path(folder).mkdir(exist_ok=True)
    written: dict[tuple[str, float], str] = {}
    rows = []
    for assessment in assessments:
        for phase in (assessment.candidate, *assessment.competitors):
            own = phase is assessment.candidate
            role = "product" if phase.formula in assessment.decomposition else "competitor"
            for polymorph in phase.polymorphs[: POLYMORPHS if own else 1]:
                key = phase.formula, polymorph.energy
                if key not in written:
                    # The number also keeps Co and CO apart where file names have no case.
                    written[key] = f"{len(written) + 1:03}-{phase.formula}"
                    _write(polymorph, Path(folder, written[key]))
                rows.append(
                    {
                        "candidate": assessment.formula,
                        "role": "candidate" if own else role,
                        "formula": phase.formula,
                        "folder": written[key],
                        "prototype": polymorph.prototype,
                        "space_group": polymorph.space_group.symbol,
                        "ev_per_atom": round(polymorph.energy, 5),
                        "model": assessment.model,
                    }
                )
    index = pd.DataFrame(rows)
    write_table(index, Path(folder, "index.csv"))
    return index


def _write(polymorph: Polymorph, folder: Path) -> None:
    from pymatgen.core.structure import Structure
    from pymatgen.io.cif import CifWriter
    from pymatgen.io.vasp.inputs import Incar, Kpoints, Poscar
    from pymatgen.io.vasp.sets import MPRelaxSet

    lattice, positions, numbers = polymorph.structure.relaxed.cell
    order = np.argsort(numbers, kind="stable")
    hand = np.sign(np.linalg.det(lattice))  # VASP takes right-handed axes only.
    cell = Cell(hand * lattice, hand * positions[order] % 1, numbers[order])
    structure = Structure(cell.lattice, cell.numbers.tolist(), cell.positions)
    poscar, moments = Poscar(structure), starting_moments(cell)
    folder.mkdir()
    CifWriter(structure, symprec=0.01).write_file(folder / f"{folder.name}.cif")
    poscar.write_file(folder / "POSCAR")
    Incar(INCAR | ({"ISPIN": 2, "MAGMOM": moments} if moments else {})).write_file(folder / "INCAR")
    Kpoints(kpts=[k_grid(cell)], comment="Gamma-centred").write_file(str(folder / "KPOINTS"))
    # The PAW data are licensed, so only their names are given.
    names = [MPRelaxSet.CONFIG["POTCAR"].get(symbol, symbol) for symbol in poscar.site_symbols]
    (folder / "POTCAR.spec").write_text("\n".join([*names, ""]), encoding="utf-8")
