"""Scikit-learn components that take a column of formulas, and functions that order and pick them.

Names load on first use, so that the plain functions do not pay for importing scikit-learn.
"""

from elemap.runtime.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "DescriptorTransformer": "learn.transformers",
        "FamilyKFold": "learn.splits",
        "MoversKernel": "learn.kernel",
        "NeighborsClassifier": "learn.neighbors",
        "NeighborsRegressor": "learn.neighbors",
        "NeighborsTransformer": "learn.transformers",
        "KernelTransformer": "learn.kernel",
        "diverse_subset": "learn.selection",
        "families": "learn.splits",
        "group_duplicates": "metric.graph",
        "novelty": "learn.novelty_scores",
        "similarity_order": "learn.ordering",
    },
)
