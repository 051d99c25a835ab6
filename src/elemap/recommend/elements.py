"""How alike the 22 properties make the elements, and how often a database holds each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.elements import CODES, SYMBOLS
from elemap.chemistry.properties import LAST_ELEMENT, standard_properties
from elemap.database.database import Database
from elemap.runtime.notebook import Shown

CLUSTERS = 8


@dataclass(frozen=True, repr=False)
class ElementSimilarity(Shown):
    """`table` has `element, pc1, pc2, cluster, nearest, nearest_distance` for H to Cf.

    `explained` holds the two components' shares of the variance, and `linkage` the
    complete-link tree over the rows of `table`, in SciPy's form.
    """

    table: pd.DataFrame
    explained: tuple[float, float]
    linkage: NDArray[np.float64]

    def _headline(self) -> str:
        return (
            f"Similarity of {len(self.table)} elements: two components explain"
            f" {sum(self.explained):.0%} of the variance"
        )

    def _main_table(self) -> pd.DataFrame:
        return self.table


def element_similarity() -> ElementSimilarity:
    """Return the principal components and the clustering of the standardised properties.

    >>> import elemap as em
    >>> em.element_similarity().table.set_index("element").loc["Rb", "nearest"]
    'K'
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist, squareform

    symbols = np.array(SYMBOLS[1 : LAST_ELEMENT + 1])
    scores = standard_properties()[1 : LAST_ELEMENT + 1]
    _, singular, axes = np.linalg.svd(scores, full_matrices=False)
    axes = axes[:2] * np.sign(axes[:2, :1])  # Both rise with atomic number.
    components, shares = scores @ axes.T, singular**2 / (singular**2).sum()
    distances = pdist(scores)
    tree = linkage(distances, "complete", optimal_ordering=True)
    others = squareform(distances) + np.diag(np.full(len(symbols), np.inf))
    columns = {
        "element": symbols,
        "pc1": components[:, 0],
        "pc2": components[:, 1],
        "cluster": fcluster(tree, CLUSTERS, "maxclust"),
        "nearest": symbols[others.argmin(axis=1)],
        "nearest_distance": others.min(axis=1),
    }
    return ElementSimilarity(pd.DataFrame(columns), (shares[0], shares[1]), tree)


def entries_per_element(database: Database) -> "pd.Series[int]":
    """Count the experimental entries without partial occupancy that hold each element."""
    entries, compounds = database.entries, database.compositions
    counted = (entries["status"] == "experimental") & entries["ordered"]
    held = compounds[entries.index[counted].to_numpy()].elements
    counts = np.bincount(held, minlength=CODES)[1:]
    return pd.Series(counts, pd.Index(SYMBOLS[1:], name="element"), name="entries")
