import os

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings

import elemap as em
from elemap.chemistry.elements import SYMBOLS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache. Parallel workers share one."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ELEMAP_CACHE", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def no_terminal_width(monkeypatch):
    """Printed tables fit themselves to COLUMNS, which pytest's workers set."""
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped test: {report.longrepr}"
    return report


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command line in an empty folder. The result has stdout, stderr and exit_code."""
    from elemap.cli import main

    monkeypatch.chdir(tmp_path)
    return lambda *words, input=None: CliRunner().invoke(
        main, [str(word) for word in words], input=input, catch_exceptions=False
    )


@pytest.fixture(scope="session")
def awkward():
    """Make a seeded batch with single elements, ties, copies, dopants and up to 30 elements."""

    def make(count, seed=0, symbols=SYMBOLS[1:104]):
        rng = np.random.default_rng(seed)
        rows = []
        while len(rows) < count:
            size = min(len(symbols), rng.choice([1, 2, 2, 3, 3, 3, 4, 4, 5, 7, 12, 30]))
            pool = symbols if size > 4 or rng.random() < 0.5 else symbols[:8]
            amounts = rng.integers(1, 4, size) if rng.random() < 0.6 else rng.random(size) + 0.01
            row = dict(
                zip(rng.choice(pool, size, replace=False).tolist(), amounts.tolist(), strict=True)
            )
            rows.append(row)
            kind = rng.random()
            if kind < 0.1:
                rows.append({symbol: amount * 0.1 for symbol, amount in reversed(row.items())})
            elif kind < 0.2:
                rows.append({str(rng.choice(symbols)): 1e-6} | row)
            elif kind < 0.3:
                rows.append(rows[rng.integers(len(rows))])
        return em.Compositions(rows[:count])

    return make
