"""The known compounds across a family of pseudo-binary systems, such as A2O–MO."""

from dataclasses import dataclass
from math import gcd

import numpy as np
import pandas as pd

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS, element_numbers
from elemap.chemistry.ions import IonsLike, as_ions
from elemap.database.database import Database
from elemap.metric.catalog import element_vectors
from elemap.runtime.errors import InputError
from elemap.runtime.notebook import Shown


@dataclass(frozen=True, repr=False)
class Family(Shown):
    """The end members on each side, in Pettifor's order, and the compounds between them.

    `compounds` has `first, second, fraction, formula, id`; `fraction` is the mole fraction of
    the second end member.
    """

    firsts: list[str]
    seconds: list[str]
    compounds: pd.DataFrame

    def _headline(self) -> str:
        return (
            f"Family of {len(self.firsts)} by {len(self.seconds)} end members, with"
            f" {len(self.compounds):,} known compounds"
        )

    def _main_table(self) -> pd.DataFrame:
        return self.compounds


def family(
    first: int,
    second: int,
    anion: str = "O",
    database: Database | None = None,
    ions: IonsLike = "paper",
) -> Family:
    """Return the ordered experimental compounds of `anion` and cations of these two charges.

    >>> import elemap as em
    >>> table = em.family(2, 3).compounds.set_index("formula")
    >>> table.loc["MgAl2O4", ["first", "second", "fraction"]].to_dict()
    {'first': 'MgO', 'second': 'Al2O3', 'fraction': 0.5}
    """
    database = Database.bundled() if database is None else database
    table, named = as_ions(ions), element_numbers(anion)
    if len(named) != 1 or (charge := -min(table.get(named[0], (0,)))) <= 0:
        anions = ", ".join(SYMBOLS[e] for e, charges in table.items() if charges[0] < 0)
        raise InputError(f"{anion!r} is not one of the anions. Choose from: {anions or 'none'}.")
    x, places = named[0], np.nan_to_num(element_vectors("petti")[:, 0], nan=np.inf)

    def side(q: int) -> dict[int, str]:
        cations = sorted((e for e in table if q in table[e] and e != x), key=places.__getitem__)
        if q < 1 or not cations:
            raise InputError(f"none of the cations has the charge {q}. Choose another.")
        unit = gcd(q, charge)
        members = [{SYMBOLS[e]: charge // unit, SYMBOLS[x]: q // unit} for e in cations]
        return dict(zip(cations, Compositions(members).formulas, strict=True))

    firsts, seconds = side(first), side(second)
    rows = database.rows(include=SYMBOLS[x], elements=3, experimental=True)
    listed = database.compounds_at(rows, ["formula", "id", "ordered"])
    batch = database.compositions[rows]
    is_anion = batch.elements == x
    cations, amounts = (
        values[~is_anion].reshape(-1, 2) for values in (batch.elements, batch.amounts)
    )
    parts = []
    for a, b in ((0, 1), (1, 0)):
        balance = first * amounts[:, a] + second * amounts[:, b] - charge * batch.amounts[is_anion]
        fits = np.isin(cations[:, a], list(firsts)) & np.isin(cations[:, b], list(seconds))
        units = amounts[:, a] * gcd(first, charge), amounts[:, b] * gcd(second, charge)
        placed = listed.assign(a=cations[:, a], b=cations[:, b], fraction=units[1] / sum(units))
        parts.append(placed[fits & (balance == 0) & listed["ordered"]])
    found = pd.concat(parts)
    found = found.iloc[np.lexsort((found["fraction"], places[found["b"]], places[found["a"]]))]
    found = found.assign(first=found["a"].map(firsts), second=found["b"].map(seconds))
    compounds = found[["first", "second", "fraction", "formula", "id"]].reset_index(drop=True)
    return Family(list(firsts.values()), list(seconds.values()), compounds)
