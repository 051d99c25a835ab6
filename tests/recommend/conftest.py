import numpy as np
import pytest

import elemap as em
from elemap.chemistry.elements import element_numbers


@pytest.fixture(scope="package")
def small():
    """The bundled experimental compounds of 20 elements: real chemistry that trains quickly."""
    bundled = em.Database.bundled()
    rows = bundled.reference_rows()
    batch = bundled.compositions[rows]
    chosen = element_numbers("Li Na K Rb Cs Ca Sr Ba La Ti Zr Nb Ta Al Ga Ge P O S F")
    rows = rows[np.flatnonzero(batch.count(chosen) == batch.sizes)]
    return em.Database.from_table(bundled.compounds_at(rows, ["formula", "id"]))


@pytest.fixture(scope="package")
def ions():
    return "Li+ Na+ K+ Rb+ Cs+ Ca2+ Sr2+ Ba2+ La3+ Al3+ Ga3+ Ti4+ Zr4+ Ge4+ Nb5+ P5+ O2- S2- F-"


@pytest.fixture(scope="package")
def trained(small):
    return em.Recommender().fit(small)
