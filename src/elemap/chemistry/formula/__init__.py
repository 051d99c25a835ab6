"""Reads one formula, or refuses it with the cause, the position and the likely intent."""

from elemap.chemistry.formula.errors import FormulaError
from elemap.chemistry.formula.options import FormulaOptions
from elemap.chemistry.formula.parser import parse

__all__ = ["FormulaError", "FormulaOptions", "parse"]
