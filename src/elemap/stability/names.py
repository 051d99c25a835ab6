"""Limits and names that the command line shows without loading the library."""

POTENTIAL = "SevenNet-l3i5"
CALCULATORS = ("sevennet", "espresso")
HULLS = ("full", "end-members")
DEVICES = ("auto", "cpu", "cuda")
# Of a formula in smallest whole numbers, and of a borrowed structure's primitive cell.
MAX_ATOMS = 80
MAX_ELEMENTS = 6
# Seko et al. call a compound stable or nearly so below this, in meV per cation.
THRESHOLD = 10.0
# Of the energy above the hull, in meV per cation. docs/stability.md says how it was measured.
ERROR = 30.0
CUTOFF = 60.0  # Of Quantum ESPRESSO's plane waves, in Ry.
MAX_PANELS = 30  # Hulls in one figure.
