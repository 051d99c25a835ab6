"""`elemap distance`."""

from pathlib import Path
from typing import Any

import click

import elemap as em
from elemap.cli.inputs import typed_formula
from elemap.cli.options import metric_option, parsing_options
from elemap.cli.output import Output, output_options, plot_option, write_figure


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--explain", is_flag=True, help="Show which element goes to which, and at what cost.")
@plot_option("the transport plan")
@metric_option
@parsing_options
@output_options()
def distance(
    a: str,
    b: str,
    explain: bool,
    plot: Path | None,
    metric: Any,
    parsing: dict[str, Any],
    output: Output,
) -> None:
    """Give the element mover's distance between two formulas.

    \b
    Examples:
      elemap distance LiF BeO
      elemap distance Li6PS5Cl "La0.5Li0.35TiO3" --explain --plot plan.png
      elemap distance La2-xSrxCuO4 La2CuO4 --set x=0.15 --metric magpie_sc
    """
    source, target = typed_formula(a, parsing), typed_formula(b, parsing)
    value = em.distance(source, target, metric)
    if plot:
        write_figure(em.plots.transport(em.explain(source, target, metric)), plot)
    if explain:
        output.write(em.explain(source, target, metric).to_frame())
        if output.for_people:
            click.echo(f"\ndistance {value:.10g}")
    elif output.for_people:
        click.echo(f"{value:.10g}")
    else:
        import pandas as pd

        output.write(pd.DataFrame({"a": [a], "b": [b], "distance": [value]}))
