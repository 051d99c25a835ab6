"""`elemap stability`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import elemap as em
from elemap.cli.gathering import gathered
from elemap.cli.inputs import open_table, typed_formulas
from elemap.cli.options import reading_options
from elemap.cli.output import Output, output_options, plot_option, write_figure
from elemap.cli.reports import mark_incomplete, report_faults
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes
from elemap.stability.names import CALCULATORS, CUTOFF, DEVICES, HULLS, MAX_PANELS
from elemap.stability.requirements import require_extra

if TYPE_CHECKING:
    from elemap.chemistry.compositions import Compositions
    from elemap.files.formulas import FormulaTable
    from elemap.stability.assessment import Assessment
    from elemap.stability.checker import Stability


def _calculator(calculator: str, pseudopotentials: str | None, cutoff: float | None) -> Any:
    require_extra()
    if calculator == "espresso":
        from elemap.stability.espresso import espresso

        return espresso(pseudopotentials, cutoff or CUTOFF)
    if pseudopotentials or cutoff:
        raise InputError("--pseudopotentials and --cutoff are for --calculator espresso.")
    return calculator


calculator_options = gathered(
    "calculator",
    _calculator,
    click.option(
        "--calculator",
        type=click.Choice(CALCULATORS),
        default=CALCULATORS[0],
        show_default=True,
        help="A machine-learned potential, or DFT on the best structures that it finds.",
    ),
    click.option("--pseudopotentials", metavar="FOLDER", help="UPF files, one for each element."),
    click.option(
        "--cutoff",
        type=click.FloatRange(10, 500),
        metavar="RY",
        help=f"Of Quantum ESPRESSO's wave functions.  [default: {CUTOFF:g}]",
    ),
)


@click.command(short_help="Find whether compounds would be stable, and in which structure.")
@click.argument("formulas", metavar="FORMULA...|TABLE", nargs=-1, required=True)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Check a table's first N rows.")
@click.option(
    "--structures",
    multiple=True,
    metavar="PATH",
    help="More prototypes: a folder of CIFs, or any file that ASE reads.",
)
@click.option(
    "--hull",
    type=click.Choice(HULLS),
    default=HULLS[0],
    show_default=True,
    help="Whether all phases compete, or only those between the end members.",
)
@calculator_options
@click.option(
    "--device",
    type=click.Choice(DEVICES),
    default=DEVICES[0],
    show_default=True,
    help="Where the potential runs. Auto gives a GPU the large cells.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Relax on this Dask scheduler's workers.")
@click.option(
    "--export",
    metavar="FOLDER",
    help="Write the best structures and their competitors as CIFs and VASP inputs.",
)
@plot_option("each hull")
@reading_options
@output_options()
def stability(
    formulas: tuple[str, ...],
    top: int | None,
    structures: tuple[str, ...],
    hull: str,
    calculator: Any,
    device: str,
    scheduler: str | None,
    export: str | None,
    plot: Path | None,
    reading: dict[str, Any],
    output: Output,
) -> None:
    """Find each compound's best structure and its energy above the convex hull.

    Ions go into every prototype that fits, and the cells are relaxed, as are those of the
    competing phases. Below 10 meV/cation a compound counts as stable. Every relaxation is kept, so
    an interrupted run goes on where it stopped. Needs the extra: pip install ".[stability]"

    \b
    Examples:
      elemap stability LaNaO2 --plot hull.png
      elemap recommend Na2O ZnO -o ideas.csv
      elemap stability ideas.csv --top 5 --structures cifs/ --export dft/ -o checked.csv
    """
    from elemap.files.annotation import beside
    from elemap.stability.assessment import tabulate
    from elemap.stability.export import check_export_folder

    if export is not None:
        check_export_folder(export)
    table = open_table(formulas[0], reading) if _is_table(formulas) else None
    if top and table is None:
        raise InputError("--top is for a table. Leave it out.")
    batch = typed_formulas(formulas, reading) if table is None else table.reading.compositions
    checker = em.Stability(
        calculator, structures=structures, hull=hull, device=device, scheduler=scheduler
    )
    if table is not None:
        batch, rows, refusals = _checkable(table, checker, top)
    if plot and len(batch) > MAX_PANELS:
        raise InputError(f"--plot draws at most {MAX_PANELS} hulls. Add --top {MAX_PANELS}.")
    report_faults(checker.library.skipped)
    assessments = checker.assess(batch)
    if any(each.outcome == "failed" for each in assessments):
        mark_incomplete()
    result = tabulate(assessments).astype({"structures": "Int64"})
    if table is not None:
        theirs = table.frame[:top]
        result = result.set_axis(rows).reindex(range(len(theirs)))
        result["note"] = [refusals.get(row, note) for row, note in enumerate(result["note"])]
        if not output.for_people:
            result = beside(theirs, result.drop(columns=["formula"] * (table.column == "formula")))
        elif table.position is not None:
            result["formula"] = theirs.iloc[:, table.position].to_numpy()
    output.write(result, optional=["structures", "space_group", "mev_per_atom"] * output.for_people)
    if export is not None and assessments:
        checker.export(assessments, export)
        notes.info("Wrote %s.", export)
    if plot:
        _draw(assessments, plot)


def _is_table(words: tuple[str, ...]) -> bool:
    tables = list(filter(_names_table, words))
    if tables and len(words) > 1:
        raise InputError(f"give formulas or one table, not {tables[0]} with others.")
    return bool(tables)


def _names_table(word: str) -> bool:
    """A formula stays one beside a folder of its name, such as an earlier export."""
    from elemap.chemistry.formula import FormulaError, parse

    if word == "-" or os.path.isfile(word):  # noqa: PTH113 (it takes names of any length)
        return True
    try:
        parse(word)
    except FormulaError:
        return os.path.isdir(word) or bool(re.search(r"\.[a-z]{3,}$", word))  # noqa: PTH112
    return False


def _checkable(
    table: "FormulaTable", checker: "Stability", top: int | None
) -> tuple["Compositions", list[int], dict[int, str]]:
    """Return the compositions that can be checked, their rows, and why each other row cannot."""
    import numpy as np

    places = np.flatnonzero(table.reading.readable[:top]).tolist()
    batch = table.reading.compositions[: len(places)]
    refusals = {
        row: f"cannot check {formula}: {reason}"
        for row, formula, composition in zip(places, batch.formulas, batch, strict=True)
        if (reason := checker.refusal(composition))
    }
    report_faults([f"{table.where(row)}: {reason}" for row, reason in refusals.items()])
    usable = np.array([row not in refusals for row in places], bool)
    unread = {row: str(error) for row, error in table.reading.errors.items()}
    return batch[usable], [row for row in places if row not in refusals], refusals | unread


def _draw(assessments: "list[Assessment]", path: Path) -> None:
    drawable = []
    for assessment in assessments:
        try:
            assessment.diagram()
            drawable.append(assessment)
        except InputError as error:
            report_faults([str(error)])
    if drawable:
        write_figure(em.plots.hull(drawable), path)
