"""What a formula alone says about a compound: its blocks, its ionicity and its stoichiometry."""

from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import CODES, NUMBERS
from elemap.chemistry.identity import composition_keys, distinct
from elemap.chemistry.properties import property_names, property_table
from elemap.chemistry.stoichiometry import reduced
from elemap.metric.base import Floats

# Runs of elements outside the p block. As chemists group them, La to Lu and Ac to Lr are all f.
_BLOCKS = {
    "s": "H-Be Na-Mg K-Ca Rb-Sr Cs-Ba Fr-Ra",
    "d": "Sc-Zn Y-Cd Hf-Hg Rf-Cn",
    "f": "La-Lu Ac-Lr",
}
# Indexed by a set of blocks, with a bit for each of s, p, d and f.
BLOCK_NAMES = tuple(
    "-".join(block for place, block in enumerate("spdf") if bits >> place & 1) for bits in range(16)
)


def blocks(batch: Compositions) -> NDArray[np.int64]:
    """Return the blocks of the periodic table that each row draws on, as places in `BLOCK_NAMES`.

    >>> [BLOCK_NAMES[place] for place in blocks(Compositions(["NaCl", "BN", "LaFeO3"]))]
    ['s-p', 'p', 'p-d-f']
    """
    bits = np.full(CODES, 2)
    for block, runs in _BLOCKS.items():
        for first, last in (run.split("-") for run in runs.split()):
            bits[NUMBERS[first] : NUMBERS[last] + 1] = 1 << "spdf".index(block)
    return np.bitwise_or.reduceat(bits[batch.elements], batch.offsets[:-1])


def electronegativity_spread(batch: Compositions) -> Floats:
    """Return the sample standard deviation of the Pauling electronegativities in each row.

    As in the paper, each element counts once whatever its amount. One element alone gives 0.

    >>> electronegativity_spread(Compositions(["NaCl", "Fe"])).round(3).tolist()
    [1.577, 0.0]
    """
    values = property_table()[batch.elements, property_names().index("pauling_electronegativity")]
    deviations = values - np.repeat(batch.row_sums(values) / batch.sizes, batch.sizes)
    spread: Floats = np.sqrt(batch.row_sums(deviations**2) / np.maximum(batch.sizes - 1, 1))
    return spread


def stoichiometries(batch: Compositions) -> tuple[NDArray[np.int64], list[str]]:
    """Return each row's place in a list of patterns, whose letters rise in electronegativity.

    Amounts within 1% of whole numbers up to 12 count as those. Rows with no pattern get -1.

    >>> stoichiometries(Compositions(["O2Ti", "Li2O", "Ce0.99O1.99", "Fe0.873Ni0.127"]))
    (array([ 0,  1,  0, -1]), ['AB2', 'A2B'])
    """
    whole = reduced(batch, 0.01)
    given_whole = batch.row_sums(batch.amounts % 1) == 0
    simple = given_whole | (np.maximum.reduceat(whole.amounts, whole.offsets[:-1]) <= 12)
    simple &= batch.sizes <= len(ascii_uppercase)
    letters = np.arange(len(whole.elements)) - np.repeat(whole.offsets[:-1], whole.sizes)
    patterns = Compositions.from_arrays(letters, whole.amounts, whole.offsets)[simple]
    places = np.full(len(batch), -1)
    first, places[simple] = distinct(composition_keys(patterns))
    names = [
        "".join(
            letter + (f"{amount:.0f}" if amount > 1 else "")
            for letter, amount in zip(ascii_uppercase, amounts.tolist(), strict=False)
        )
        for amounts in np.split(patterns[first].amounts, patterns[first].offsets[1:])[:-1]
    ]
    return places, names
