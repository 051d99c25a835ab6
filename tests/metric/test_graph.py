import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import elemap as em
from elemap.metric.graph import group_duplicates


@pytest.mark.parametrize("reach", [0, 0.002, 0.02, 0.3, 100])
def test_dense_series_are_grouped_as_by_the_whole_matrix(reach, awkward):
    # Clumps of more than a list's worth, with gaps of every size between them.
    rng = np.random.default_rng(0)
    doping = (rng.uniform(0.01, 0.9, (25, 1)) + rng.uniform(0, 1e-4, (25, 30))).ravel()
    series = [{"La": 2 - x, "Sr": x, "Cu": 1, "O": 4} for x in rng.permutation(doping)]
    batch = em.Compositions([*series, *awkward(200)])
    expected = connected_components(em.cdist(batch, batch) <= reach)[1]
    assert group_duplicates(batch, reach).tolist() == expected.tolist()


def test_nothing_makes_no_groups():
    assert group_duplicates([]).tolist() == []
