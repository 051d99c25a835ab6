"""Transformers from formulas to descriptors, and to a neighbour graph."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from elemap.chemistry.descriptors import describe, descriptor_names
from elemap.learn.inputs import (
    FormulaEstimator,
    TrainingSetTransformer,
    formula_column,
    training_column,
)
from elemap.metric.base import Floats
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike
from elemap.metric.graph import sparse_graph
from elemap.metric.index import Index
from elemap.runtime.errors import InputError


class DescriptorTransformer(TransformerMixin, FormulaEstimator):
    """Turns formulas into the 275 descriptors of `describe`. It learns nothing from `fit`.

    >>> import elemap as em
    >>> em.learn.DescriptorTransformer().fit_transform(["NaCl", "Fe2O3"]).shape
    (2, 275)
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Floats:
        return np.require(describe(formula_column(X)).to_numpy(), requirements="W")

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(descriptor_names(), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class NeighborsTransformer(TrainingSetTransformer):
    """Turns formulas into a sparse graph of their nearest training formulas.

    It feeds any estimator that takes `metric="precomputed"`. As in scikit-learn's
    `KNeighborsTransformer`, "distance" mode stores one neighbour more than asked for, since a
    training formula is its own nearest; "connectivity" mode stores ones.

    >>> import elemap as em
    >>> graph = em.learn.NeighborsTransformer(1).fit_transform(["NaCl", "KCl", "MgO"])
    >>> graph.toarray().tolist()
    [[0.0, 0.5, 0.0], [0.5, 0.0, 0.0], [33.0, 0.0, 0.0]]
    """

    def __init__(
        self, n_neighbors: int = 5, *, mode: str = "distance", metric: MetricLike = DEFAULT_METRIC
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.metric = metric

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.mode not in ("distance", "connectivity"):
            raise InputError(f"mode is 'distance' or 'connectivity', not {self.mode!r}.")
        if self.n_neighbors < 1:
            raise InputError(f"n_neighbors must be at least 1, not {self.n_neighbors}.")
        self.index_ = Index(training_column(X), self.metric)
        self._n_features_out = len(self.index_)
        return self

    def transform(self, X: Any) -> csr_matrix:
        check_is_fitted(self)
        found = self.index_.query(formula_column(X), self.n_neighbors + (self.mode == "distance"))
        if self.mode == "connectivity":
            found.distances.fill(1)
        return sparse_graph(found, len(self.index_))
