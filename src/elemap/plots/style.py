"""The colours of all figures, and how they write text and formulas."""

import re

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#000000")
SEQUENTIAL = "viridis"
GREY = "#8C8C8C"
# The point of a final .5H2O is no decimal point.
_AMOUNT = re.compile(r"(?<=[A-Za-z)\]])\d+(?:/\d+|\.(?![\d.]+H2O$)\d+)?")


def plain(text: object) -> str:
    """Return a label that shows `text` as it is, though Matplotlib reads `$...$` as mathematics."""
    return str(text).replace("$", r"\$")


def subscripted(formula: str) -> str:
    r"""Return a label that shows the amounts in `formula` as subscripts.

    >>> subscripted("Ca(OH)2")
    'Ca(OH)$_{\\mathregular{2}}$'
    """
    return _AMOUNT.sub(r"$_{\\mathregular{\g<0>}}$", plain(formula))
