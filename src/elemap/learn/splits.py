"""Cross-validation that holds out whole chemical families."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator, GroupKFold

from elemap.chemistry.identity import distinct, system_keys
from elemap.learn.inputs import formula_column
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike
from elemap.metric.graph import Ints, group_duplicates, merge_groups
from elemap.runtime.errors import InputError

FAMILY_DISTANCE = 0.25


def families(
    formulas: Any, max_distance: float = FAMILY_DISTANCE, metric: MetricLike = DEFAULT_METRIC
) -> Ints:
    """Number the chemical families, from 0 in order of first appearance.

    Formulas share a family when they have the same elements, or are at most `max_distance` apart
    as doped forms are, or are joined by a chain of such steps.

    >>> import elemap as em
    >>> garnets = ["Li7La3Zr2O12", "Li6.9La3Zr1.9Ta0.1O12"]
    >>> em.learn.families([*garnets, "Li3PS4", "Li7P3S11"]).tolist()
    [0, 0, 1, 1]
    """
    batch = formula_column(formulas)
    first, systems = distinct(system_keys(batch))
    close = group_duplicates(batch, max_distance, metric)
    merged = merge_groups(close, np.arange(len(batch)), first[systems])
    return distinct(merged.astype(np.uint64))[1]


class FamilyKFold(BaseCrossValidator):
    """Splits a column of formulas so that none of its `families` is on both sides.

    A held-out formula thus has a set of elements that no training formula has, and is more than
    `max_distance` from all of them. Folds are as even as the families allow, unless `shuffle`
    deals families out at random. `column` names the formulas where `X` is a wider table.

    >>> import elemap as em
    >>> folds = em.learn.FamilyKFold(2).split(["Li3PS4", "Li7P3S11", "FeO", "Fe2O3", "Fe3O4"])
    >>> [test.tolist() for _, test in folds]
    [[2, 3, 4], [0, 1]]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        max_distance: float = FAMILY_DISTANCE,
        metric: MetricLike = DEFAULT_METRIC,
        column: str | None = None,
        shuffle: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.n_splits = n_splits
        self.max_distance = max_distance
        self.metric = metric
        self.column = column
        self.shuffle = shuffle
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and test rows of each fold. Rows of one of `groups` stay together."""
        if self.column is not None:
            if self.column not in getattr(X, "columns", ()):
                raise InputError(f"X has no column {self.column!r}.")
            X = X[self.column]
        found = families(X, self.max_distance, self.metric)
        if groups is not None:
            if len(groups) != len(found):
                raise InputError(f"there are {len(groups):,} groups for {len(found):,} formulas.")
            codes = pd.factorize(np.ravel(np.asarray(groups, object)), use_na_sentinel=False)[0]
            first, given = distinct(codes.astype(np.uint64))
            found = merge_groups(found, np.arange(len(found)), first[given])
        if (count := len(np.unique(found))) < self.n_splits:
            raise InputError(
                f"{self.n_splits} folds need as many families, and these formulas form {count}."
                " Lower n_splits or max_distance."
            )
        folds = GroupKFold(self.n_splits, shuffle=self.shuffle, random_state=self.random_state)
        yield from folds.split(found, groups=found)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits
