"""Removes labels of phase and state, such as the β of β-Li3PS4, which name no atoms."""

import re

from elemap.chemistry.formula.markup import END_SUB, GREEK, SUB, unfenced
from elemap.chemistry.formula.source import Source

_KINDS = """
    amorphous crystalline glass-ceramic glassy glass ceramic powder nano bulk anhydrous layered
    cubic tetragonal hexagonal trigonal orthorhombic rhombohedral monoclinic triclinic bcc fcc hcp
    anatase rutile brookite wurtzite zincblende sphalerite rocksalt fluorite spinel perovskite
    pyrochlore garnet olivine argyrodite quartz cristobalite tridymite calcite aragonite vaterite
    corundum hematite magnetite maghemite pyrite marcasite graphite diamond
"""
_FORMS = "(?:thin[- ])?films?|single[- ]crystals?|nano(?:particle|wire|rod|sheet|crystal)s?"
_WORD = f"(?i:{'|'.join([_FORMS, *GREEK, *_KINDS.split()])})"
_STRUCTURE = rf"""[HLR]T|L1{SUB}?[02]{END_SUB}?|[1-9][0-9]?[HRT]['"]*|3C"""
_LEADING = re.compile(
    rf"""^(?:
        (?:{_WORD}|[α-ω])['"]*(?:\ ?-\ ?|\ )
      | [αβγ]['"]*
      | (?:[abcghmnoprtw]|[mn]c|poly|T[dT]?|[123]D|{_STRUCTURE})-
      | [hc](?=BN$)
      | (?:[123]D|{_STRUCTURE})\ (?=(?!Cl|Br)[A-Z][a-z][0-9.]*[A-Z(][\w.()]*$)
      | [OP]'?[23]'?-(?=Li|Na|K|type)
      | [OP]'?[23]'?\ (?=(?:Li|Na|K)\S+[OS]2$)
      | B2-(?=[A-Z][a-z][A-Z][a-z]$)
      | (?:{_STRUCTURE})\ ?(?=SiC$|(?:Mo|W|Nb|Ta)(?:S|Se|Te)2$)
    )(?:(?:type|phase)\ )?(?=[A-Z(\[])""",
    re.VERBOSE,
)
_TRAILING = re.compile(
    rf"""(?:
        \ ?{SUB}?\((?:s|l|g|aq|cr|am|[αβγ]|[np]-type|{_STRUCTURE}|{_WORD})\){END_SUB}?
      | [-\ ]{_WORD}
    )$""",
    re.VERBOSE,
)


def remove_labels(source: Source) -> None:
    def label(match: re.Match[str]) -> str:
        source.note(f"{unfenced(match[0]).strip(' -')} is read as a phase label")
        return ""

    if _LEADING.match(source.text):
        source.replace(_LEADING, label)
    if not source.text[-1:].isdigit():
        source.replace(_TRAILING, label)
