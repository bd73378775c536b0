"""A fit, for the terminal."""

import math
from collections.abc import Mapping

from koshima.cli.terminal import console, print_table
from koshima.learning.diagnostics import DEFAULT_INTERVAL
from koshima.learning.formulas import INTERCEPT
from koshima.learning.results import Fit
from koshima.learning.summary import TYPICAL
from koshima.readable import interval, number

Truth = Mapping[tuple[str, str], float]


def print_fit(fit: Fit, truth: Truth | None) -> None:
    console.print("\n".join([repr(fit.data), *fit.design.notes]))
    headings = ["true"] * bool(truth) + ["mean", f"{DEFAULT_INTERVAL:.0%} interval"]
    typical, effects, medians = [], [], fit.individuals().groupby("parameter")["median"]
    for row in fit.summary().to_dict("records"):
        parameter, term = row["parameter"], row["term"]
        cells = [number(truth.get((parameter, term), math.nan))] if truth else []
        cells += [number(row["mean"]), interval(row)]
        if term == TYPICAL:
            least, most = medians.get_group(parameter).agg(["min", "max"])
            typical.append([parameter, *cells, f"{number(least)} to {number(most)}" if least < most else "shared"])
        elif term != INTERCEPT:
            effects.append([parameter, term, row["scale"], *cells])
    print_table(
        "A typical individual, on the natural scale", ["parameter"], [*headings, "individuals' medians"], typical
    )
    print_table("Effects of covariates, and spread", ["parameter", "term", "scale"], headings, effects)
    console.print(f"\n{fit.verdict}", style="green" if fit.converged else "bold red")
    console.print(f"Seed {fit.seed}.")
