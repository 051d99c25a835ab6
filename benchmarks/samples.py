"""Real formulas for the benchmarks."""

import numpy as np

import elemap as em


def bundled_formulas(count: int, seed: int = 0) -> list[str]:
    """Draw different formulas at random from the bundled database."""
    database = em.Database.bundled()
    rows = np.random.default_rng(seed).choice(len(database), count, replace=False)
    return database.compounds_at(rows, ["formula"])["formula"].tolist()
