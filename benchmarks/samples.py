"""Formulas for the benchmarks: real ones, and seeded ones of the kinds that users have."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import elemap as em
from elemap.chemistry.compositions import offsets_of
from elemap.chemistry.elements import NUMBERS, element_numbers

Draw = Callable[[np.random.Generator, int], em.Compositions]


def bundled_formulas(count: int, seed: int = 0) -> list[str]:
    """Draw different formulas at random from the bundled database."""
    database = em.Database.bundled()
    rows = np.random.default_rng(seed).choice(len(database), count, replace=False)
    return database.compounds_at(rows, ["formula"])["formula"].tolist()


def _doped(rng: np.random.Generator, count: int) -> em.Compositions:
    """Replace up to a third of a known compound's first element by one that it lacks."""
    database = em.Database.bundled()
    hosts = database.compositions[rng.choice(database.reference_rows(), count)]
    dopants = rng.choice(element_numbers("Mg Al Ti Mn Fe Co Ni Zn Ga Y Zr Nb La Eu Ta"), count)
    fits = hosts.row_sums(1 * (hosts.elements == np.repeat(dopants, hosts.sizes))) == 0
    fits &= hosts.amounts[hosts.offsets[:-1]] >= 0.1
    hosts, dopants = hosts[fits], dopants[fits]
    firsts = hosts.offsets[:-1]
    moved = (hosts.amounts[firsts] * rng.uniform(0.01, 0.33, len(hosts))).round(3)
    hosts.amounts[firsts] = (hosts.amounts[firsts] - moved).round(6)
    return em.Compositions.from_arrays(
        np.insert(hosts.elements, firsts + 1, dopants),
        np.insert(hosts.amounts, firsts + 1, moved),
        offsets_of(hosts.sizes + 1),
    )


def _some_of(rng: np.random.Generator, count: int, width: int, least: int, most: int) -> np.ndarray:
    """Return rows in which from `least` to `most` of `width` places are true."""
    return rng.random((count, width)).argsort(axis=1) < rng.integers(least, most + 1, (count, 1))


def _minerals(rng: np.random.Generator, count: int) -> em.Compositions:
    """Microprobe analyses of silicates, with 10 to 14 elements."""
    cations = "Na K Ca Sr Ba Ce Li Mg Mn Fe Zn Al Cr Ti Zr"
    amounts = rng.dirichlet(np.full(15, 0.7), count) * 6 + 0.01
    amounts *= _some_of(rng, count, 15, 6, 10)
    rest = np.column_stack([rng.uniform(5, 8, count), np.full(count, 24), *rng.random((2, count))])
    table = np.hstack([amounts, rest + np.array([0, 0, 0.01, 0.01])]).round(2)
    return em.Compositions.from_padded(element_numbers(f"{cations} Si O F Cl"), table)


def _alloys(rng: np.random.Generator, count: int) -> em.Compositions:
    """High-entropy alloys of 5 to 8 metals, in atomic percent."""
    metals = element_numbers("Al Ti V Cr Mn Fe Co Ni Cu Zr Nb Mo Hf Ta W")
    shares = rng.uniform(0.5, 1.5, (count, len(metals))) * _some_of(rng, count, len(metals), 5, 8)
    return em.Compositions.from_padded(metals, (100 * shares / shares.sum(1)[:, None]).round(1))


def _series(rng: np.random.Generator, count: int) -> em.Compositions:
    """La2-xSrxCu1-yZnyO4, in steps of 0.0001."""
    x, y = rng.integers(1, [3000, 1000], (count, 2)).T / 10_000
    amounts = np.column_stack([2 - x, x, 1 - y, y, np.full(count, 4)]).round(4)
    return em.Compositions.from_padded(element_numbers("La Sr Cu Zn O"), amounts)


def _far(rng: np.random.Generator, count: int) -> em.Compositions:
    """Twelve elements at random, which is far from every known compound."""
    pool = np.setdiff1d(np.arange(3, 84), [NUMBERS[gas] for gas in ("Ne", "Ar", "Kr", "Xe")])
    amounts = rng.integers(2, 10, (count, len(pool))) * _some_of(rng, count, len(pool), 12, 12)
    return em.Compositions.from_padded(pool, amounts)


KINDS: dict[str, Draw] = {
    "doped": _doped,
    "minerals": _minerals,
    "alloys": _alloys,
    "series": _series,
    "far": _far,
}


def generated_formulas(count: int, kind: str = "doped") -> list[str]:
    """Return different formulas of one of the `KINDS`."""
    rng, formulas = np.random.default_rng(0), dict[str, None]()
    while len(formulas) < count:
        formulas |= dict.fromkeys(KINDS[kind](rng, count - len(formulas) + 10).formulas)
    return list(formulas)[:count]


def laboratory_table(count: int) -> pd.DataFrame:
    """Return doped formulas among four other columns."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"{number:07}" for number in range(count)],
            "formula": generated_formulas(count),
            "temperature": rng.integers(300, 1500, count),
            "conductivity": rng.integers(100, 1000, count) / 1e6,
            "note": rng.choice(["", "pellet", "black, sintered twice", "600 °C in air"], count),
        }
    )
