"""What the colours of a map stand for. `plots` chooses the colours themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.files.cells import numbers_in
from elemap.files.serialise import as_text
from elemap.metric.base import Floats

MAX_CATEGORIES = 12
Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Categories:
    """A place in `names` for each point, or -1 for those that the legend calls `rest`."""

    title: str
    codes: Ints
    names: Sequence[str]
    rest: str = "no value"


@dataclass(frozen=True, eq=False)
class Numbers:
    """A value for each point, or NaN, on a scale from `low` to `high` that some may exceed."""

    title: str
    values: Floats
    low: float
    high: float
    logarithmic: bool

    @property
    def shares(self) -> Floats:
        """How far along the scale each value is, from 0 to 1."""
        scale: Any = np.log if self.logarithmic else np.asarray
        low, high = scale(self.low), scale(self.high)
        shares: Floats = ((scale(self.values) - low) / (high - low)).clip(0, 1)
        return shares


Coloring: TypeAlias = Categories | Numbers


def by_number(title: str, values: Floats) -> Numbers:
    """Scale logarithmically over three decades or more. In a crowd, outliers set no limit."""
    values = np.where(np.isfinite(values), values, np.nan)
    known = values[~np.isnan(values)]
    low, high = (known.min(), known.max()) if len(known) else (0, 1)
    if len(known) > 1000 and np.ptp(bulk := np.quantile(known, [0.005, 0.995])):
        low, high = bulk
    if low == high:
        return Numbers(title, values, low - (abs(low) or 1), high + (abs(high) or 1), False)
    return Numbers(
        title, values, low, high, bool(known.min(initial=1) > 0 and high >= 1000 * low > 0)
    )


def by_commonest(title: str, codes: Ints, names: Sequence[str], rest: str) -> Categories:
    """Keep the commonest categories, as more colours than a dozen cannot be told apart."""
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    kept = np.argsort(-counts, kind="stable")[: min(MAX_CATEGORIES, np.count_nonzero(counts))]
    places = np.full(len(names) + 1, -1)
    places[kept] = np.arange(len(kept))
    if np.count_nonzero(counts) > len(kept):
        rest = "other"
    return Categories(title, places[codes], [names[code] for code in kept], rest)


def by_column(title: str, cells: "pd.Series[Any]") -> Coloring:
    """Colour by a scale where most cells are numbers, and otherwise by category."""
    cells = cells.infer_objects()
    if cells.dtype.kind in "iuf":
        return by_number(title, numbers_in(cells))
    texts = pd.Series(as_text(cells), dtype="string[pyarrow]").str.strip().replace("", None)
    numbers = _numbers(texts.str.removesuffix("%"))
    if np.count_nonzero(~np.isnan(numbers)) > texts.count() / 2:
        return by_number(title, numbers)
    codes, names = pd.factorize(texts, sort=True)
    return by_commonest(title, codes, names.tolist(), "no value")


def _numbers(texts: "pd.Series[str]") -> Floats:
    """Read a comma as decimal, unless the column shows that it groups thousands: 950 and 1,200."""
    # Spaces between thousands, and full stops before a decimal comma, leave no doubt.
    texts = texts.str.replace("(\\d)[ \u00a0\u202f](\\d{3})", r"\1\2", regex=True)
    points = texts.str.fullmatch(r"-?\d{1,3}(?:\.\d{3})+,\d+", na=False)
    texts = texts.mask(points, texts.str.replace(".", ""))
    commas = texts.str.contains(",", na=False).to_numpy(bool)
    grouped = texts[commas].str.fullmatch(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
    if commas.any() and grouped.all() and texts.str.contains(r"\.|,.*,|^-?\d{3}$").any():
        return numbers_in(texts.str.replace(",", ""))
    return numbers_in(texts)
