"""Tables for the terminal."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from koshima.learning.diagnostics import DEFAULT_INTERVAL
from koshima.learning.fitting import FIT_FILE, SUMMARY_FILE, Fit
from koshima.learning.formulas import INTERCEPT
from koshima.learning.summary import TYPICAL
from koshima.learning.trace import variable_name

# Users' names are text, never markup.
console = Console(markup=False, highlight=False, emoji=False)


def number(value: float) -> str:
    """Three significant figures, and no exponent at ordinary sizes."""
    if math.isnan(value):
        return ""
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def print_table(title: str, names: Sequence[str], headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The columns under `names` hold text, and those under `headings` numbers."""
    columns = [Column(name, overflow="fold") for name in names]
    columns += [Column(heading, justify="right", overflow="fold") for heading in headings]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    if table.row_count:
        console.print(f"\n{title}", style="bold")
        console.print(table)


def print_fit(fit: Fit, out: Path, truth: Mapping[tuple[str, str], float] | None = None) -> None:
    console.print("\n".join([repr(fit.data), *fit.design.notes]))
    headings = ["true"] * bool(truth) + ["mean", f"{DEFAULT_INTERVAL:.0%} interval"]
    typical, effects = [], []
    for row in fit.summary().to_dict("records"):
        parameter, term = row["parameter"], row["term"]
        cells = [number(truth.get((parameter, term), math.nan))] if truth else []
        cells += [number(row["mean"]), f"{number(row['lower'])} to {number(row['upper'])}"]
        if term == TYPICAL:
            means = fit.trace["posterior"][variable_name(parameter)].to_numpy().mean(axis=(0, 1))
            typical.append(
                [parameter, *cells, f"{number(means.min())} to {number(means.max())}" if means.ndim else "shared"]
            )
        elif term != INTERCEPT:
            effects.append([parameter, term, row["scale"], *cells])
    print_table("A typical individual, on the natural scale", ["parameter"], [*headings, "individuals"], typical)
    print_table("Effects of covariates, and spread", ["parameter", "term", "scale"], headings, effects)
    console.print(f"\n{fit.verdict}", style="green" if fit.converged else "bold red")
    console.print(f"Seed {fit.seed}. Wrote {out / FIT_FILE} and {out / SUMMARY_FILE}.", soft_wrap=True)
