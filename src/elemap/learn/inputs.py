"""What the scikit-learn components share: their `X` is one column of formulas."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from elemap.chemistry.compositions import Compositions, as_batch
from elemap.runtime.errors import InputError


def formula_column(X: Any) -> Compositions:
    """Return the batch in a list, a Series, or a table or array with one column."""
    if isinstance(X, list | tuple) and X and all(isinstance(row, list | tuple) for row in X):
        X = np.array(X, object)
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2:
        if shape[1] != 1:
            raise InputError(
                f"X must be one column of formulas, not {shape[1]} columns. Select the column, or"
                " name it to a ColumnTransformer or as FamilyKFold's column."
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


class TrainingSetTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, FormulaEstimator):
    """A transformer whose result has a column for each training formula."""

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        # Fitting would use an iterator up, and leave nothing to transform.
        return super().fit_transform(list(X) if isinstance(X, Iterator) else X, y, **fit_params)
