"""Finds the columns of a table that each give the amount of one element or one compound."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from elemap.files.amounts import amounts_in, holds_amounts
from elemap.files.cells import numbers_in, sample_of
from elemap.files.headers import OFTEN_OTHER, UNITS, AmountColumn, read_any_compound, read_header
from elemap.files.shares import SAYS_ATOMS, SAYS_MASS
from elemap.files.table import Table
from elemap.runtime.errors import InputError

# Also FeOT, TFe2O3, H2O+ and AL2O3, which are parts of an analysis but no formulas.
_LIKE_OXIDE = re.compile(
    r"\s*(?:(?i:total)\s*|T)?(?!NO\b)[A-Z][A-Za-z]?[2-6₂-₆]?O(?![A-SU-Za-su-z])"
)
_NO_PART = re.compile(
    rf"\W*(?:totals?|sum|l\.?o\.?i\.?)[\W_]*(?:{'|'.join(UNITS.values())})[\W_]*", re.I
)


def amount_columns(table: Table) -> list[AmountColumn]:
    """Return the columns of elements if they can be a composition, or else those of compounds."""
    return _element_columns(table) or _compound_columns(table)


def named_columns(table: Table, names: Sequence[str]) -> list[AmountColumn]:
    """Return the columns that `names` pick by header or formula, or none unless each picks one."""
    headers = enumerate(map(str, table.frame.columns))
    found = [c for each in headers if (c := read_header(*each) or read_any_compound(*each))]
    picked = [
        [c for c in found if c.name.strip() == name] or [c for c in found if c.formula == name]
        for name in map(str.strip, names)
    ]
    return [match for (match,) in picked] if all(len(match) == 1 for match in picked) else []


def settle_doubts(table: Table, columns: list[AmountColumn]) -> list[AmountColumn]:
    """Leave out the columns, such as a pressure P, that are evidently no element, or refuse."""
    # Elements beside an analysis are its traces or its cations, and lack its oxygen.
    if _compound_columns(table):
        return _only_compounds(table)
    amounts = _sample(table, columns)
    odd = [
        i for i, column in enumerate(columns) if column.doubtful and not _fits(i, columns, amounts)
    ]
    for size in range(min(len(odd), 3) + 1):
        for dropped in itertools.combinations(odd, size):
            if _is_whole(np.delete(amounts, list(dropped), 1).sum(axis=1)):
                return [column for i, column in enumerate(columns) if i not in dropped]
    names = ",".join(column.formula for i, column in enumerate(columns) if i not in odd)
    headers = map(str, table.frame.columns)
    if any(not c.is_element and _is_numeric(table, c.position) for c in _headed(table)) or any(
        _LIKE_OXIDE.match(name) and not read_header(i, name) and _is_numeric(table, i)
        for i, name in enumerate(headers)
    ):
        return _only_compounds(table)
    for i, (name, cells) in enumerate(table.frame.items()):
        rest = np.nan_to_num(numbers_in(sample_of(cells)))
        if all(i != c.position for c in columns) and _is_whole(amounts.sum(axis=1) + rest):
            raise InputError(
                f"{table.name}: the column {str(name)[:40]!r} makes up the rest of each row. Head "
                f"it with an element's symbol, or leave it out with --column {names}."
            )
    if odd:
        raise InputError(
            f"{table.name}: the column {columns[odd[0]].name!r} may or may not be an element. "
            f"Name the element columns: --column {names} or --column "
            f"{','.join(column.formula for column in columns)}."
        )
    return columns


def _headed(table: Table) -> list[AmountColumn]:
    found = (read_header(i, str(name)) for i, name in enumerate(table.frame.columns))
    return [column for column in found if column]


def _is_numeric(table: Table, position: int) -> bool:
    return holds_amounts(table.frame.iloc[:, position])


def _compound_columns(table: Table) -> list[AmountColumn]:
    compounds = [column for column in _headed(table) if not column.is_element]
    return compounds if sum(_is_numeric(table, c.position) for c in compounds) > 1 else []


def _element_columns(table: Table) -> list[AmountColumn]:
    found = [column for column in _headed(table) if column.is_element]
    numeric = [column for column in found if _is_numeric(table, column.position)]
    # Cells that cannot be read are no reason to leave an evident element out of every row.
    columns = [c for c in found if c in numeric or (not c.doubtful and c.formula in c.name)]
    if any(len(c.formula) == 2 and c.formula in c.name for c in columns):
        # Beside Fe, the columns b, c and y are not boron, carbon and yttrium.
        columns = [c for c in columns if len(c.formula) == 2 or c.formula in c.name]
    sure = any(not column.doubtful and column in numeric for column in columns)
    if len(columns) < 2 or not (sure or _is_whole(_sample(table, columns).sum(axis=1))):
        return []
    return columns


def _only_compounds(table: Table) -> list[AmountColumn]:
    """Return the columns of compounds, unless another column may be a part of the analysis too."""
    headed = {c.position: c for c in _headed(table) if c.formula not in OFTEN_OTHER or c.unit}
    compounds = [column for column in headed.values() if not column.is_element]
    totals = _sample(table, compounds).sum(axis=1) if compounds else np.zeros(1)
    for i, name in enumerate(map(str, table.frame.columns)):
        values = np.nan_to_num(numbers_in(sample_of(table.frame.iloc[:, i])))
        other = None if i in headed else read_any_compound(i, name)
        if i in headed:
            part = headed[i].is_element and _is_numeric(table, i)
        elif _NO_PART.fullmatch(name):
            part = False
        else:
            signs = _LIKE_OXIDE.match(name), SAYS_MASS.search(name), SAYS_ATOMS.search(name)
            # HV and ID spell formulas too, so capitals count only where the rows have room.
            spelt = other and (not name.isupper() or (totals + values <= 101).all())
            completes = _is_whole(totals + values) and not _is_whole(totals)
            part = bool(any(signs) or spelt or completes) and bool(values.any())
        if part:
            names = ",".join(c.formula for c in [*headed.values(), other] if c)
            raise InputError(
                f"{table.name}: the column {name[:40]!r} may or may not count beside the oxides or "
                f"other compounds. Head each part with its formula, and name those that count, as "
                f"in --column {names}."
            )
    return compounds


def _sample(table: Table, columns: Sequence[AmountColumn]) -> NDArray[np.float64]:
    samples = [amounts_in(sample_of(table.frame.iloc[:, c.position]), c.unit) for c in columns]
    return np.nan_to_num(np.array(samples).T)


def _is_whole(totals: NDArray[np.float64]) -> bool:
    """Say whether nearly all rows add up to 1, or to 100."""
    totals = totals[totals != 0]
    return len(totals) > 0 and any(
        np.mean(abs(totals / whole - 1) < 0.002) >= 0.9 for whole in (1, 100)
    )


def _fits(i: int, columns: Sequence[AmountColumn], amounts: NDArray[np.float64]) -> bool:
    """Say whether a doubtful column stands among the other elements, and behaves as they do."""
    column, values = columns[i], amounts[:, i]
    places = {other.position for other in columns}
    left, right = column.position - 1 in places, column.position + 1 in places
    counts_rows = len(values) > 2 and values[0] <= 1 and (np.diff(values) >= 1).all()
    largest = max(amounts[:, j].max(initial=0) for j in range(len(columns)) if j != i)
    if (values < 0).any() or values.max(initial=0) > 20 * largest or not (left or right):
        return False
    if any(other.unit for other in columns) or (counts_rows and not left):
        return False
    later = any(other.formula not in OFTEN_OTHER for other in columns[i + 1 :])
    return column.formula not in OFTEN_OTHER or (right and later) or bool((values == 0).any())
