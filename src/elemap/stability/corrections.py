"""The Materials Project's corrections, which energies learned from its raw ones need too.

They cancel between oxides of the same ions, but not against a metal, a gas or a peroxide.
"""

import warnings
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from elemap.stability.cells import Cell
from elemap.stability.compounds import Compound
from elemap.stability.tasks import Runner, Task


def corrections(compound: Compound, cells: Sequence[Cell], runner: Runner) -> list[float]:
    """Return each cell's `correction`. They are kept, since pymatgen takes seconds to load."""
    scheme = "MP2020", version("pymatgen")
    tasks = [Task([scheme, compound, c.listed()], correction, (compound, c)) for c in cells]
    return runner.run(tasks, "correcting", here=True)


@cache
def _scheme() -> Any:
    from pymatgen.analysis.compatibility import MaterialsProject2020Compatibility

    return MaterialsProject2020Compatibility(check_potcar=False)


def correction(compound: Compound, cell: Cell) -> float:
    """Return what pymatgen's MP2020 scheme adds to the energy, in eV per atom."""
    from pymatgen.core.entries import ComputedStructureEntry
    from pymatgen.core.structure import Structure

    hubbard = _scheme().u_settings.get(compound.symbols[-1], {})
    hubbards = {symbol: hubbard[symbol] for symbol in compound.symbols if hubbard.get(symbol)}
    entry = ComputedStructureEntry(
        Structure(cell.lattice, cell.numbers.tolist(), cell.positions),
        0.0,
        parameters={"run_type": "GGA+U" if hubbards else "GGA", "hubbards": hubbards},
        data={"oxidation_states": dict(zip(compound.symbols, compound.charges, strict=True))},
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return float(
            sum(step.value for step in _scheme().get_adjustments(entry)) / len(cell.numbers)
        )
