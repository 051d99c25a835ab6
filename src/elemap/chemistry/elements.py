"""Element symbols. An element's code, in every array, is its atomic number."""

from collections.abc import Iterable

from elemap.runtime.errors import InputError

_PERIODS = (
    "H He",
    "Li Be B C N O F Ne",
    "Na Mg Al Si P S Cl Ar",
    "K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr",
    "Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe",
    "Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg"
    " Tl Pb Bi Po At Rn",
    "Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn"
    " Nh Fl Mc Lv Ts Og",
)

# Indexed by atomic number. Code 0 is no element, and pads arrays.
SYMBOLS: tuple[str, ...] = ("", *" ".join(_PERIODS).split())
NUMBERS: dict[str, int] = {symbol: number for number, symbol in enumerate(SYMBOLS) if symbol}
CODES = len(SYMBOLS)


def element_numbers(symbols: str | Iterable[str]) -> list[int]:
    """Return the atomic numbers of `symbols`, a list or text such as "Li, O" or "Li-O"."""
    text = symbols if isinstance(symbols, str) else " ".join(map(str, symbols))
    names = text.replace(",", " ").replace("-", " ").split()
    for name in names:
        if name not in NUMBERS:
            guess = name.capitalize()
            advice = f"Did you mean {guess}?" if guess in NUMBERS else "Write symbols like Li,O."
            raise InputError(f"{name!r} is not an element. {advice}")
    return [NUMBERS[name] for name in dict.fromkeys(names)]
