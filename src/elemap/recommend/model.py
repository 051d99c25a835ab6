"""A trained model as plain arrays: how it is made, how it scores, and how it is kept."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.descriptors import descriptor_matrix
from elemap.chemistry.ions import IonsLike
from elemap.chemistry.stoichiometry import reduced
from elemap.recommend.features import features
from elemap.recommend.kernels import Evidence
from elemap.recommend.known import TOLERANCE, Known
from elemap.recommend.linear import logistic
from elemap.recommend.names import DEFAULT_MODEL
from elemap.recommend.trees import Trees, add_up
from elemap.runtime.threads import spans

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Model:
    """Every model is a linear term plus trees. All keep `evidence`, to name analogues."""

    name: str
    evidence: Evidence
    weights: Doubles
    trees: Trees

    @classmethod
    def train(cls, name: str, known: Known, ions: IonsLike | None, seed: int) -> Self:
        from elemap.recommend.analogy import fit_analogy
        from elemap.recommend.evidence import gather
        from elemap.recommend.paper import fit_paper

        if name == DEFAULT_MODEL:
            fitted = fit_analogy(known, seed)
            return cls(name, gather(known), *fitted)
        evidence = gather(known)
        return cls(name, evidence, *fit_paper(name, known, evidence, ions, seed))

    def score(self, batch: Compositions) -> Doubles:
        """Return a score from 0 to 1 for each composition, computed on the calling thread.

        A composition's score does not depend on what else is in the batch.
        """
        totals = np.empty(len(batch))
        for start, stop in spans(len(batch), 8192):
            part = reduced(batch[start:stop], TOLERANCE)
            if self.name == DEFAULT_MODEL:
                columns = features(part, self.evidence)
            else:
                columns = np.ascontiguousarray(descriptor_matrix(part).T)
            totals[start:stop] = add_up(self.trees, self.weights, columns)
        return totals.round(12) if self.name == "forest" else logistic(totals)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"weights": self.weights, **self.evidence._asdict(), **self.trees._asdict()}

    @classmethod
    def from_arrays(cls, name: str, arrays: dict[str, NDArray[Any]]) -> Self:
        evidence = Evidence(*(arrays[field] for field in Evidence._fields))
        trees = Trees(*(arrays[field] for field in Trees._fields))
        return cls(name, evidence, arrays["weights"], trees)
