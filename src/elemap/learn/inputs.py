"""What the scikit-learn components share: their `X` is one column of formulas."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from elemap.chemistry.compositions import Compositions, as_batch
from elemap.runtime.errors import InputError


def formula_column(X: Any) -> Compositions:
    """Return the batch in a list, a Series, or a table or array with one column."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2:
        if shape[1] != 1:
            raise InputError(
                f"X must be one column of formulas, not {shape[1]} columns. Select the column, or"
                " use a ColumnTransformer."
            )
        X = np.asarray(X)[:, 0]
    return as_batch(X)


def training_column(X: Any) -> Compositions:
    """Return `formula_column(X)`, which may not be empty."""
    batch = formula_column(X)
    if not len(batch):
        raise InputError("there are no formulas to fit to.")
    return batch


class FormulaEstimator(BaseEstimator):
    """Tells scikit-learn that `X` is text."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags
