"""Prints the formulas of a whole batch, with few Python steps for each row."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.elements import CODES, SYMBOLS
from elemap.chemistry.formula.bulk import scan_if_long
from elemap.chemistry.formula.printing import amount_text, formula_text
from elemap.chemistry.formula.quick import read_plain


def print_column(
    sizes: NDArray[np.int64], elements: NDArray[np.uint8], amounts: NDArray[np.float64]
) -> NDArray[np.object_]:
    """Return the `Composition.formula` of each row."""
    values, value_of = np.unique(amounts, return_inverse=True)
    numbers = [amount_text(value) for value in values.tolist()]
    terms, term_of = np.unique(value_of * CODES + elements, return_inverse=True)
    words = [SYMBOLS[term % CODES] + numbers[term // CODES] for term in terms.tolist()]
    pieces = np.array(words, dtype=object)[term_of].tolist()
    spans = list(pairwise([0, *np.cumsum(sizes).tolist()]))
    texts = ["".join(pieces[start:stop]) for start, stop in spans]
    for row in np.flatnonzero(scan_if_long(texts)[0] == 0).tolist():
        if not read_plain(texts[row]):
            span = slice(*spans[row])
            symbols = [SYMBOLS[number] for number in elements[span].tolist()]
            texts[row] = formula_text(dict(zip(symbols, amounts[span].tolist(), strict=True)))
    return np.fromiter(texts, object, len(texts))
