"""Density functional theory with Quantum ESPRESSO, through ASE: PBE, with no Hubbard U."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from elemap.chemistry.elements import NUMBERS
from elemap.runtime.errors import InputError
from elemap.stability.cells import Cell
from elemap.stability.models import Model, ase_slope
from elemap.stability.names import CUTOFF
from elemap.stability.relaxation import Surface
from elemap.stability.symmetry import Slope, Symmetry

K_SPACING = 0.3  # In 1/Å, with the factor 2π.
_MAGNETIC = [*range(23, 30), 42, 43, 44, 45, 75, 76, 77, *range(58, 71), *range(92, 97)]


def k_grid(cell: Cell, spacing: float = K_SPACING) -> tuple[int, ...]:
    reciprocal = 2 * np.pi * np.linalg.norm(np.linalg.inv(cell.lattice), axis=0)
    return tuple(np.ceil(reciprocal / spacing).astype(int).tolist())


def starting_moments(cell: Cell) -> list[float] | None:
    """Return a ferromagnetic start in Bohr magnetons, or None if no atom is likely to have one."""
    moments = 1.0 * (cell.numbers == 8).all() + 3.0 * np.isin(cell.numbers, _MAGNETIC)
    return moments.tolist() if moments.any() else None


def espresso(
    pseudopotentials: str | os.PathLike[str] | None = None,
    cutoff: float = CUTOFF,
    k_spacing: float = K_SPACING,
    command: str = "pw.x",
) -> Model:
    """Return Quantum ESPRESSO as a `calculator` for `Stability`.

    `pseudopotentials` is a folder with one UPF file for each element: by default
    `ESPRESSO_PSEUDO`, or else conda-forge's SSSP beside `pw.x`. `cutoff` is that of the wave
    functions in Ry, and the density's is eight times it.
    """
    program = shutil.which(shlex.split(command)[0])
    if program is None:
        raise InputError(
            f"cannot find {command}. Install Quantum ESPRESSO and put it on the PATH:"
            " conda install -c conda-forge qe sssp"
        )
    beside = Path(program).parent.parent / "share/sssp/efficiency"
    folder = Path(pseudopotentials or os.environ.get("ESPRESSO_PSEUDO") or beside).resolve()
    files: dict[str, str] = {}
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.[uU][pP][fF]")):
        symbol = re.split(r"[^A-Za-z]", path.name)[0].capitalize()
        if symbol in files:
            raise InputError(
                f"{folder} has two pseudopotentials for {symbol}: {files[symbol]} and {path.name}."
                " Give a folder with one for each element."
            )
        if symbol in NUMBERS:
            files[symbol] = path.name
            digest.update(path.read_bytes())
    if not files:
        raise InputError(f"{folder} has no UPF files. Name their folder with --pseudopotentials.")
    return Model(
        "Quantum ESPRESSO PBE",
        f"espresso {cutoff:g} {k_spacing:g} {digest.hexdigest()}",
        _Settings(command, folder, files, cutoff, k_spacing).surface_of,
        frozenset(NUMBERS[symbol] for symbol in files),
    )


@dataclass(frozen=True)
class _Settings:
    command: str
    folder: Path
    files: dict[str, str]
    cutoff: float
    k_spacing: float

    def surface_of(self, cell: Cell, symmetry: Symmetry) -> Surface:
        return partial(self._slope, k_grid(cell, self.k_spacing))  # One grid for all steps.

    def _slope(self, grid: tuple[int, ...], cell: Cell) -> Slope:
        from ase.calculators.espresso import Espresso, EspressoProfile

        settings = {
            "ecutwfc": self.cutoff,
            "ecutrho": 8 * self.cutoff,
            "occupations": "smearing",
            "smearing": "cold",
            "degauss": 0.01,
            "conv_thr": 1e-8 * len(cell.numbers),
            "mixing_beta": 0.5,
            "tstress": True,
            "tprnfor": True,
            "disk_io": "none",
        }
        with TemporaryDirectory(prefix="elemap-") as scratch:
            calculator = Espresso(
                profile=EspressoProfile(self.command, self.folder),
                directory=scratch,
                pseudopotentials=self.files,
                kpts=grid,
                input_data=settings | {"outdir": scratch},
            )
            try:
                return ase_slope(calculator, cell, starting_moments(cell))
            except subprocess.CalledProcessError as error:
                said = "".join(p.read_text(errors="replace") for p in Path(scratch).glob("*.pwo"))
                cause = re.search(r"Error in routine.*\n.*|convergence NOT achieved", said)
                status = f"{self.command} ended with status {error.returncode}"
                raise RuntimeError(cause[0] if cause else status) from error
