"""The names and defaults that the command line shows. Imports nothing, so that --help is quick."""

DEFAULT_MODEL = "analogy"
MODELS = (DEFAULT_MODEL, "logistic", "boosting", "forest")
DEFAULT_TOP = 20
MAX_AMOUNT = 15
TOPS = (100, 1000, 3000)

# Each space, and the number of elements in its candidates.
SPACES = {
    "pseudo-binary": 3,
    "pseudo-ternary": 4,
    "pseudo-quaternary": 5,
    "binary": 2,
    "ternary": 3,
    "quaternary": 4,
}
