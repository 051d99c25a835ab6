"""The kernel `exp(-distance / length_scale)`, for Gaussian processes and kernel methods."""

from typing import Any, Self

import numpy as np
from sklearn.gaussian_process.kernels import GenericKernelMixin, Hyperparameter, Kernel
from sklearn.utils.validation import check_is_fitted

from elemap.learn.inputs import TrainingSetTransformer, formula_column, training_column
from elemap.metric.base import Floats, Metric
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike, as_metric
from elemap.metric.matrix import cdist, pdist
from elemap.runtime.errors import InputError

MEDIAN_SAMPLE = 2000


def _kernel_metric(metric: MetricLike) -> Metric:
    chosen = as_metric(metric)
    if not chosen.has_kernel:
        raise InputError(
            f"exp(-d/l) need not be positive definite under the metric {chosen.name}, so it is no"
            " kernel. Choose a scale, such as mod_petti, or a baseline, such as mean_magpie_sc."
        )
    return chosen


def _decay(distances: Floats, length_scale: float) -> Floats:
    """Turn `distances` into the kernel, in place."""
    if not length_scale > 0:
        raise InputError(f"length_scale must be above 0, not {length_scale}.")
    distances /= -length_scale
    return np.exp(distances, out=distances)


class MoversKernel(GenericKernelMixin, Kernel):
    """A Gaussian-process kernel on formulas, whose `length_scale` the process optimises.

    It adds to and multiplies with `ConstantKernel` and `WhiteKernel`. A metric under which it may
    not be positive definite is refused.

    >>> import elemap as em
    >>> em.learn.MoversKernel(0.5)(["NaCl"], ["NaCl", "KCl"]).round(3).tolist()
    [[1.0, 0.368]]
    """

    def __init__(
        self,
        length_scale: float = 10.0,
        length_scale_bounds: tuple[float, float] | str = (1e-3, 1e5),
        metric: MetricLike = DEFAULT_METRIC,
    ) -> None:
        _kernel_metric(metric)
        self.length_scale = length_scale
        self.length_scale_bounds = length_scale_bounds
        self.metric = metric

    @property
    def hyperparameter_length_scale(self) -> Hyperparameter:
        return Hyperparameter("length_scale", "numeric", self.length_scale_bounds)

    def __call__(self, X: Any, Y: Any = None, eval_gradient: bool = False) -> Any:
        rows = formula_column(X)
        columns = rows if Y is None else formula_column(Y)
        distances = cdist(rows, columns, _kernel_metric(self.metric))
        if not eval_gradient:
            return _decay(distances, self.length_scale)
        values = _decay(distances.copy(), self.length_scale)
        # Scikit-learn takes the gradient by the logarithm of each free hyperparameter.
        gradient = (values * distances / self.length_scale)[:, :, None]
        return values, gradient[:, :, : self.n_dims]

    def diag(self, X: Any) -> Floats:
        return np.ones(len(formula_column(X)))

    def is_stationary(self) -> bool:
        return False

    def __repr__(self) -> str:
        name = as_metric(self.metric).name
        return f"MoversKernel(length_scale={self.length_scale:.3g}, metric={name!r})"


class KernelTransformer(TrainingSetTransformer):
    """Turns formulas into their kernel against the training formulas.

    It feeds `KernelRidge`, `SVC` or `KernelPCA` with `kernel="precomputed"`. By default the length
    scale, `length_scale_`, is the median distance between different training formulas.

    >>> import elemap as em
    >>> em.learn.KernelTransformer().fit(["NaCl", "KCl"]).length_scale_
    0.5
    """

    def __init__(
        self, length_scale: float | None = None, *, metric: MetricLike = DEFAULT_METRIC
    ) -> None:
        self.length_scale = length_scale
        self.metric = metric

    def fit(self, X: Any, y: Any = None) -> Self:
        self.metric_ = _kernel_metric(self.metric)
        self.compositions_ = batch = training_column(X)
        self._n_features_out = len(batch)
        if self.length_scale is None:
            distances = pdist(batch[:: 1 + len(batch) // MEDIAN_SAMPLE], self.metric_)
            self.length_scale_ = (
                float(np.median(distances[distances > 0])) if distances.any() else 1
            )
        else:
            self.length_scale_ = self.length_scale
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        distances = cdist(formula_column(X), self.compositions_, self.metric_)
        return _decay(distances, self.length_scale_)
