"""A trained model as plain arrays: how it is made, how it scores, and how it is kept."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.descriptors import descriptor_matrix
from elemap.chemistry.ions import IonsLike
from elemap.chemistry.stoichiometry import reduced
from elemap.recommend.models.features import features
from elemap.recommend.models.kernels import Evidence
from elemap.recommend.models.known import TOLERANCE, Known
from elemap.recommend.models.linear import logistic
from elemap.recommend.models.network import Network
from elemap.recommend.models.trees import Classifier
from elemap.recommend.names import DEFAULT_MODEL
from elemap.runtime.threads import spans

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Model:
    """The default model has a network, and the paper's a classifier. All name analogues."""

    name: str
    evidence: Evidence
    learned: Network | Classifier

    @classmethod
    def train(cls, name: str, known: Known, ions: IonsLike | None, seed: int) -> Self:
        from threadpoolctl import threadpool_limits

        from elemap.recommend.models.analogy import fit_analogy
        from elemap.recommend.models.evidence import gather
        from elemap.recommend.models.paper import fit_paper

        with threadpool_limits(1, "blas"):  # Gives every sum one order, on any number of cores.
            evidence = gather(known)
            if name == DEFAULT_MODEL:
                return cls(name, evidence, fit_analogy(known, seed))
            return cls(name, evidence, fit_paper(name, known, evidence, ions, seed))

    def score(self, batch: Compositions) -> Doubles:
        """Return a score from 0 to 1 for each composition, computed on the calling thread.

        A composition's score does not depend on what else is in the batch.
        """
        totals = np.empty(len(batch))
        for start, stop in spans(len(batch), 4096):
            part = reduced(batch[start:stop], TOLERANCE)
            if isinstance(self.learned, Network):
                totals[start:stop] = self.learned.log_odds(features(part, self.evidence))
            else:
                totals[start:stop] = self.learned.add_up(descriptor_matrix(part))
        return totals.round(12) if self.name == "forest" else logistic(totals)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self.evidence._asdict() | self.learned._asdict()

    @classmethod
    def from_arrays(cls, name: str, arrays: dict[str, NDArray[Any]]) -> Self:
        evidence = Evidence(*(arrays[field] for field in Evidence._fields))
        kind = Network if name == DEFAULT_MODEL else Classifier
        return cls(name, evidence, kind(*(arrays[field] for field in kind._fields)))
