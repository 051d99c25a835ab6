"""Drops, from many formulas at once, the marks that the grammar passes over without a note.

Each pattern is narrower than the grammar's rule, and starts with a sign that is quickly found.
"""

import re

_CHARGE = re.compile(
    r"[²³⁴-⁸⁺⁻^<](?<=[A-Za-z].)"
    r"(?:(?<=[²³⁴-⁸])[⁺⁻]|(?<=[⁺⁻])|(?<=\^)[1-8]?[-+]\^|(?<=<)sup>[1-8]?[-+]</sup>)"
    r"(?=[A-Z()\[\],0-9₀-₉_]|<sub>)"
)
_AFTER_AMOUNT = "|".join(rf"(?<=[A-Za-z][0-9]\.[0-9]{{{digits}}}\()" for digits in (2, 3, 4))
_UNCERTAINTY = re.compile(rf"\((?=[0-9])(?:{_AFTER_AMOUNT})[0-9][0-9]?\)(?=[A-Z()\0])")
_DECIMAL = re.compile(r"[0-9][0-9]?\.[0-9]{1,9}")
_MEMBER = f"[A-Z][a-z]?{_DECIMAL.pattern}"
_SITE_WITH_COMMAS = re.compile(rf"\({_MEMBER}(?:, ?{_MEMBER})+\)")
_SITE_WITH_TOTAL = re.compile(
    rf"(\((?:{_MEMBER})+\))Σ=?([1-9][0-9]?(?:\.[0-9]{{1,9}})?|0\.[0-9]{{1,9}})"
    r"(?=[A-Z(\0])(?!\(?(?:H|NH|C[HO2]))"  # Before a solvent, the point may be a full stop.
)


def without_marks(rows: str) -> str:
    """Return `rows`, which each end in a NUL, without charges, uncertainties, commas and Σ.

    >>> without_marks("(Mg0.9,Fe²⁺0.1)2Si0.99(2)O4\\0")
    '(Mg0.9Fe0.1)2Si0.99O4\\x00'
    """
    if "^" in rows or "<sup>" in rows or not rows.isascii():
        rows = _CHARGE.sub("", rows)
    if "." in rows:
        rows = _UNCERTAINTY.sub("", rows)
    if "," in rows:
        rows = _SITE_WITH_COMMAS.sub(lambda site: site[0].replace(",", "").replace(" ", ""), rows)
    return _SITE_WITH_TOTAL.sub(_without_total, rows) if "Σ" in rows else rows


def _without_total(site: re.Match[str]) -> str:
    total = sum(map(float, _DECIMAL.findall(site[1])))
    return site[1] if abs(total - float(site[2])) < 0.019 * float(site[2]) else site[0]
