import numpy as np
import pytest

import elemap as em
from elemap.chemistry.elements import SYMBOLS
from elemap.metric.catalog import as_metric
from elemap.metric.scan import Scan

COMMON = [symbol for symbol in SYMBOLS[3:57] if symbol not in ("Ne", "Ar", "Kr", "Xe")]
SCALES = {
    "mod_petti": "mod_petti",
    "with ties": "pauling",
    "far from zero": {symbol: 1e6 + place / 100 for place, symbol in enumerate(COMMON)},
    "tiny": {symbol: place * 1e-12 for place, symbol in enumerate(COMMON)},
}


@pytest.mark.parametrize("metric", SCALES.values(), ids=SCALES)
@pytest.mark.parametrize("k", [1, 15, 2000])
def test_a_scan_finds_what_the_index_finds(metric, k, awkward):
    batch = awkward(1500, symbols=COMMON)
    queries = em.Compositions([*batch[:8], *awkward(8, seed=1, symbols=COMMON)])
    among = np.random.default_rng(0).random(len(batch)) < 0.7
    expected = em.Index(batch, metric).query(queries, k, among)
    found = Scan(batch, as_metric(metric)).query(queries, k, among)
    assert np.allclose(found.distances, expected.distances, rtol=1e-9, atol=0)
    assert (found.rows == expected.rows).all()


def test_a_scan_gives_up_where_its_bounds_cannot_tell_rows_apart():
    copies = em.Compositions(["NaCl"] * 40_000)
    scan = Scan(copies, as_metric("mod_petti"))
    assert scan.query(copies[:1], 1, np.ones(len(copies), bool)) is None


@pytest.mark.parametrize("filters", [{}, {"include": "Li", "experimental": True}])
def test_a_database_answers_alike_however_many_ask(filters):
    database = em.Database.join([em.Database.bundled()])  # A copy, which has built nothing yet.
    queries = database.compositions[::100]
    scanned = database.search(queries[:20], **filters)
    indexed = database.search(queries, **filters)
    assert scanned.equals(indexed[:100])
    assert scanned.equals(database.search(queries[:20], **filters))
