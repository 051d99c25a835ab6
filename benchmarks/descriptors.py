"""Times the descriptors against matminer's `ElementProperty`: python -m benchmarks.descriptors

Both start from text and use one core. matminer is timed on a sample, and computes 132 Magpie
numbers to our 275.
"""

import os

from matminer.featurizers.composition import ElementProperty
from pymatgen.core import Composition

import elemap as em
from benchmarks.samples import bundled_formulas
from benchmarks.timing import best_time, report_ratio

ROWS = 100_000
SAMPLE = 1000


def main() -> None:
    os.environ["ELEMAP_THREADS"] = "1"
    formulas = bundled_formulas(ROWS)
    peer = ElementProperty.from_preset("magpie", impute_nan=True)
    theirs = best_time(lambda: [peer.featurize(Composition(text)) for text in formulas[:SAMPLE]])
    em.describe(formulas)  # Loads the kernels.
    for count in (ROWS, SAMPLE):
        ours = best_time(lambda count=count: em.describe(formulas[:count]))
        report_ratio(
            f"descriptors, a formula of {count:,}", ours / count, "matminer", theirs / SAMPLE
        )


if __name__ == "__main__":
    main()
