"""Text that spells elements, but almost always means something else.

Writing out the amounts, as in Y1B1C1O1 or K1.0No3.0, gets past every rule here.
"""

import re
from string import ascii_uppercase

from elemap.chemistry.formula.errors import Refusal

_MISSING = """
    nan na n/a n.a. #n/a <na> nat none null nil missing unknown nd n.d. n/d tbd inf - -- --- ? .
    #value! #ref! #name? #div/0! #num! #null!
"""
MISSING = frozenset(_MISSING.split())

_ABBREVIATIONS = """
    BBO BCC BCO BCP BCY BDC BFO BNN BSO BVO BYF C3S CBN CCO CFO CIS CNF COF FCC HCP
    KDP KNN NCO NCS NDC NFO NNO NVP PCO PPO PPS PSS PVB PVC PVP SBN SCO SFO SSC YBO YSO YVO
    BSF CCS CFS CNC CSH KBN OCV OK PCB PIN PSN SOC USY
    BiSCCO CDs CNTs SWCNTs BNNTs LiPON NaPON LiBOB NaBOB LiDFOB LiFSI NaFSI LiSICON NaSICON NaSiCON
    LiPSCl LiSiPSCl SiAlON AlON HAc KAc LiAc NaAc NH4Ac PbAc2 ZnAc2 YBaCuO BiSrCaCuO LaSrMnO LaCaMnO
    InGaZnO InGaAs AlGaAs InAlAs InGaAsP InGaP AlGaInP InGaN AlGaN AlInN HgCdTe CdZnTe CuInGaSe
    CuZnSnS NdFeB CoFeB AgNP AuNP CuNP PdNP PtNP SiNP AgNW CuNW SiNW AgNCs AuNCs SiNCs PP SS
"""
_GRADES = """
    Ti64 Ti6Al4V Ti6Al7Nb Ti13Nb13Zr Ti5Al2.5Sn Ti3Al2.5V Ti6Al2Sn4Zr2Mo Ti6Al2Sn4Zr6Mo Ti48Al2Cr2Nb
    AlSi10Mg AlSi7Mg AlSi7Mg0.3 AlSi9Cu3 CuZn37 CuZn30 CuZn40 Sn3Ag0.5Cu Sn3.0Ag0.5Cu In718 In625
    SS304 SS316 SUS304 SUS316
"""
_MISCASED = """
    CaCO3 SrCO3 BaCO3 Li2CO3 Na2CO3 K2CO3 Rb2CO3 Cs2CO3 NaHCO3 KHCO3
"""
_CHLORIDES = """
    MgCl2 SrCl2 BaCl2 ZnCl2 CuCl2 FeCl2 MnCl2 CoCl2 PbCl2 SnCl2 FeCl3 AlCl3 InCl3 YCl3 TiCl4 ZrCl4
    Li3InCl6 Li3YCl6 Li2ZrCl6
"""
_CAPITALISED = """
    Co3O4 CoO CoS2 CsI CsF CdS CdO CdI2 Nd2O3 PdO HfO2 HfC HfN HfB2 In2O3 In2S3 InP InN Sc2O3 ScN
    Yb2O3 Ho2O3 SnO SnO2 SnS SnS2 OsO4
"""

LISTED: dict[str, str] = {
    "NaN": "it marks a missing value. For sodium nitride write Na1N1.",
    **dict.fromkeys(_ABBREVIATIONS.split(), "{} is an abbreviation. Write every element's amount."),
    **dict.fromkeys(_GRADES.split(), "{} is an alloy grade. Write amounts of atoms."),
    **{
        salt.replace("CO", "Co"): f"{{}} holds cobalt. Did you mean {salt}?"
        for salt in _MISCASED.split()
    },
    **{
        salt.replace("Cl", "C1"): f"{{}} has the digit 1. Did you mean {salt}?"
        for salt in _CHLORIDES.split()
    },
    **{
        name.upper(): f"{{}} is all capitals. Did you mean {name}?" for name in _CAPITALISED.split()
    },
}
# These are also ligands, so they are abbreviations only where they stand alone.
_LIGAND = re.compile("SCN|NC[SO]|[SCP]CO|COF|NNO|[CHNO]*(?:COO|CHOO|OH)")

_SLIPS = {
    r"CI(?![a-z]|[0-9]*\(?(?:N|F|Cl)|4$)": (
        "CI has a capital I. Did you mean Cl? For carbon and iodine write C1I."
    ),
    r"C1(?=O[34]|$)": "C1 has the digit 1. Did you mean Cl? If not, give every element an amount.",
    r"CO(?:[23]O[0-9]|O2|0\.[0-9]+(?=[^O]{0,99}O))": (
        "CO has a capital O. Did you mean Co? If not, write C1O."
    ),
    r"(?:II|IV|(?<=Cr|Mo|Te|Se|Re)VI|(?<=[UW])VI)(?![a-z])": (
        "{} may be an oxidation state. Put it in brackets, as in Fe(III), or write each amount."
    ),
    r"(?<=.)OY$": "the final Y is probably an unknown amount. Write y and give it a value, or Y1.",
    r"OAc|(?<=\()Ac(?=O?\))|(?<=\()OPr(?=\))": (
        "{} abbreviates an organic group. Write out its atoms."
    ),
    r"(?:(?<=[A-Za-z0-9(])(?:Po4|No[23])(?=$|\))|Nh[34](?![0-9.])|(?<=\()Cn(?=\)))": (
        "{} names a rare radioactive element. Did you mean capitals, as in PO4, NO3, NH4 or CN? "
        "If not, write its amount with a decimal point."
    ),
    r"(?:SI|NI|NB|CU|PB)(?=[0-9.]*O[0-9])": (
        "{} is in capitals. If it is two elements, put a 1 between."
    ),
    r"(?<![0-9.Σ=])1O(?=[A-Z])": "1O has the letter O. Did you mean 10? If not, drop the 1.",
    r"Cn(?=H[0-9]*n)": "Cn is copernicium. For n atoms of carbon write C(n).",
    r"^No(?: ?\.| ?[0-9]+$)": "it is a label, not a formula.",
}
_SLIP = re.compile("|".join(f"({pattern})" for pattern in _SLIPS))
# Every slip holds one of these, so that quick readers need look for nothing else.
_SIGNS_OF_SLIPS = "C1O CI CO0 CO2O CO3O COO2 II IV VI OY OPr SI NI NB CU PB Ac Po No Nh Cn"
WATCHED = [*_SIGNS_OF_SLIPS.split(), *["1O" + letter for letter in ascii_uppercase]]
WATCHED.append("C1\0")  # The scanner ends each row with a NUL.
is_watched = re.compile("|".join([*_SIGNS_OF_SLIPS.split(), "1O[A-Z]", "C1$"])).search

_ACRONYM = re.compile(
    r"(?![HK][CHNOS]+$|[CHNO]*COO|[CHNO]+H$)[A-Z]{4,}|[A-Z]{2,}[0-9]{3,}|[A-Z]{3}(?<!O)[0-9]{2}"
)
_TWO_CAPITALS = re.compile(r"CU|PB|SI|SB|NB|[NB]I(?!3$)")
_HALIDE_CARBIDES = re.compile("Y(?![a-z])|La|Ce|Pr|Nd|Gd|Tb|Dy|Ho|Er|Lu|Sc|Zr")


def lookalike(text: str, alone: bool = True) -> Refusal | None:
    """Return why `text` is probably not what it spells. `alone` is false inside brackets."""
    if not alone and _LIGAND.fullmatch(text):
        return None
    if text in LISTED:
        return Refusal(LISTED[text].format(text), 0)
    if text.isupper():
        if _ACRONYM.fullmatch(text):
            return Refusal(
                f"{text} is an abbreviation or a label. Write every element's amount.", 0
            )
        if alone and (pair := _TWO_CAPITALS.search(text)):
            return Refusal(
                f"{pair[0]} is in capitals. Did you mean {pair[0].capitalize()}? "
                f"If not, write {pair[0][0]}1{pair[0][1]}.",
                pair.start(),
            )
    if alone and is_watched(text):
        for slip in _SLIP.finditer(text):
            if not _is_meant(slip[0], text):
                return Refusal(
                    [*_SLIPS.values()][(slip.lastindex or 1) - 1].format(slip[0]), slip.start()
                )
    return None


def _is_meant(slip: str, text: str) -> bool:
    """Tell whether the rest of `text` shows that what resembles Cl is carbon."""
    if slip == "C1":  # Whoever writes that 1 writes the others, or is listing alloys.
        return not re.search("[A-Za-z][A-Z(]", text) or sum(map(str.isupper, text)) > 4
    return slip == "CI" and bool(_HALIDE_CARBIDES.search(text)) and "O" not in text
