"""Predicts from the nearest training formulas, and says how far away those were."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from elemap.learn.inputs import FormulaEstimator, formula_column, training_column
from elemap.metric.base import Floats, Neighbors
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike
from elemap.metric.graph import others_nearest, sparse_graph
from elemap.metric.index import Index
from elemap.runtime.errors import InputError


class _NeighborsModel(FormulaEstimator):
    def __init__(
        self, n_neighbors: int = 5, *, weights: str = "uniform", metric: MetricLike = DEFAULT_METRIC
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric

    def _fit_index(self, X: Any, y: NDArray[Any]) -> None:
        if self.weights not in ("uniform", "distance"):
            raise InputError(f"weights is 'uniform' or 'distance', not {self.weights!r}.")
        batch = training_column(X)
        check_consistent_length(batch.sizes, y)
        if not 1 <= self.n_neighbors <= len(batch):
            raise InputError(
                f"n_neighbors must be from 1 to the {len(batch):,} training formulas,"
                f" not {self.n_neighbors}."
            )
        self.index_ = Index(batch, self.metric)

    def _decide(self, found: Neighbors) -> NDArray[Any]:
        raise NotImplementedError

    def _shares(self, found: Neighbors) -> csr_matrix:
        """Return how much each training row counts for each query. A query's shares sum to 1."""
        distances, weights = found.distances, np.ones(found.distances.shape)
        if self.weights == "distance":
            # Relative to the nearest, so that exact matches share all the weight.
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        weights /= weights.sum(axis=1, keepdims=True)
        return sparse_graph(Neighbors(weights, found.rows), len(self.index_))

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None) -> Neighbors:
        """Return the distances and training rows of each formula's neighbours, closest first.

        With no `X`, these are each training formula's neighbours other than itself.
        """
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        if X is None:
            return others_nearest(self.index_, k)
        return self.index_.query(formula_column(X), k)

    def predict(self, X: Any) -> NDArray[Any]:
        return self._decide(self.kneighbors(X))

    def predict_with_distances(self, X: Any) -> pd.DataFrame:
        """Return each `prediction` beside what it rests on.

        `nearest` and `nearest_distance` give the closest training formula, and `mean_distance` is
        over the neighbours used. The further they are, the less a prediction deserves trust.
        """
        batch = formula_column(X)
        found = self.kneighbors(batch)
        predictions = self._decide(found)
        return pd.DataFrame(
            {
                "formula": batch.formulas,
                "prediction": predictions if predictions.ndim == 1 else list(predictions),
                "nearest": self.index_.compositions[found.rows[:, 0]].formulas,
                "nearest_distance": found.distances[:, 0],
                "mean_distance": found.distances.mean(axis=1),
            },
            index=X.index if isinstance(X, pd.Series | pd.DataFrame) else None,
        )


class NeighborsRegressor(RegressorMixin, _NeighborsModel):
    """Predicts the mean target of the `n_neighbors` nearest training formulas.

    `weights="distance"` weighs them by inverse distance. Ties keep training order.

    >>> import elemap as em
    >>> model = em.learn.NeighborsRegressor(2).fit(["NaCl", "RbCl", "MgO"], [801, 715, 2852])
    >>> model.predict_with_distances(["KCl"])
      formula  prediction nearest  nearest_distance  mean_distance
    0     KCl       758.0    NaCl               0.5            0.5
    """

    def fit(self, X: Any, y: Any) -> Self:
        targets = check_array(y, ensure_2d=False, dtype=np.float64, copy=True, input_name="y")
        self._fit_index(X, targets)
        self.targets_ = targets
        return self

    def _decide(self, found: Neighbors) -> Floats:
        return np.asarray(self._shares(found) @ self.targets_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class NeighborsClassifier(ClassifierMixin, _NeighborsModel):
    """Predicts the commonest class among the `n_neighbors` nearest training formulas.

    `weights="distance"` weighs them by inverse distance. Ties keep training order, and a tied
    vote goes to the first of `classes_`.

    >>> import elemap as em
    >>> model = em.learn.NeighborsClassifier(1).fit(["NaCl", "CuZn"], ["salt", "alloy"])
    >>> model.predict(["KBr", "AgCd"]).tolist()
    ['salt', 'alloy']
    """

    def fit(self, X: Any, y: Any) -> Self:
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        self._fit_index(X, labels)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the share of the vote for each of `classes_`."""
        return self._votes(self.kneighbors(X))

    def _votes(self, found: Neighbors) -> Floats:
        count = len(self.codes_)
        classes = csr_matrix((np.ones(count), self.codes_, np.arange(count + 1)))
        return np.asarray((self._shares(found) @ classes).toarray())

    def _decide(self, found: Neighbors) -> NDArray[Any]:
        best = self._votes(found).argmax(axis=1)
        return np.asarray(self.classes_[best])
