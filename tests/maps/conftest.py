import numpy as np
import pytest

import elemap as em


@pytest.fixture(scope="session")
def binaries():
    """1,500 known binaries, which is more than the PCA has landmarks."""
    database = em.Database.bundled()
    rows = np.intersect1d(database.rows(elements=2), database.reference_rows())
    return database.compositions[np.random.default_rng(0).choice(rows, 1500, replace=False)]


@pytest.fixture(scope="session")
def families():
    """Make three doping series that are far apart: garnets, NASICONs and alloys."""

    def make(each):
        steps = np.linspace(0.1, 0.6, each)
        return [
            *({"Li": 7 - x, "La": 3, "Zr": 2 - x, "Ta": x, "O": 12} for x in steps),
            *({"Li": 1 + x, "Al": x, "Ti": 2 - x, "P": 3, "O": 12} for x in steps),
            *({"Fe": 1 - x, "Ni": x} for x in steps),
        ]

    return make
