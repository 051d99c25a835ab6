"""Opens the databases, tables and formulas that a command is given, and reports on the reading."""

from typing import TYPE_CHECKING, Any

from elemap.cli.reports import report_faults, report_reading
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.chemistry.composition import Composition
    from elemap.chemistry.compositions import Compositions
    from elemap.database.database import Database
    from elemap.files.formulas import FormulaTable


def open_database(path: str | None) -> "Database":
    """Open what `--db` names, and say what in it could not be read."""
    from elemap.database.database import Database

    database = Database.open(path)
    report_faults(database.skipped)
    return database


def open_table(path: str, reading: dict[str, Any], *limit: Any) -> "FormulaTable":
    """Read a table of formulas, and report its notes and its unreadable rows.

    Any `limit` is the arguments of `FormulaTable.limited_to`.
    """
    from elemap.files.formulas import read_formula_table

    table = read_formula_table(path, **reading)
    table = table.limited_to(*limit) if limit else table
    report_reading(table)
    return table


def open_describable(path: str, reading: dict[str, Any]) -> "FormulaTable":
    """Read a table in which a row counts as unreadable if an element has no properties."""
    from elemap.chemistry.properties import has_properties, missing_properties

    return open_table(path, reading, has_properties, missing_properties)


def typed_formula(text: str, parsing: dict[str, Any]) -> "Composition":
    """Read a formula that was typed as an argument, and say what the reading assumed."""
    from elemap.chemistry.formula import parse

    for name, value in (parsing["variables"] or {}).items():
        if isinstance(value, str):
            raise InputError(f"--set {name}={value}: the value must be a number.")
    composition = parse(text, **parsing)
    for note in composition.notes:
        notes.info("%s: %s", text, note)
    return composition


def typed_formulas(texts: tuple[str, ...], reading: dict[str, Any]) -> "Compositions":
    """Read several, labelled as typed. `reading` may hold the options for tables too."""
    from elemap.chemistry.compositions import Compositions

    parsing = {k: v for k, v in reading.items() if k not in ("column", "sheet", "encoding")}
    batch = Compositions([typed_formula(text, parsing) for text in texts])
    return Compositions.from_arrays(batch.elements, batch.amounts, batch.offsets, texts)
