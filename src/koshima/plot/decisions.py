"""Plots that help to choose a model, or a design."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from koshima.errors import InputError
from koshima.learning.power_tables import Power
from koshima.plot.style import COLOURS, GREY, MARKERS, band, panels, plot, series_style


@plot
def comparison(table: pd.DataFrame) -> Figure:
    """How far each model is behind the best, with two standard errors of that difference."""
    figure, (axes,) = panels(1, (5.5, 0.7 + 0.3 * len(table)))
    rows, behind, reach = np.arange(len(table)), -table["difference"], 2 * table["difference_se"]
    axes.axvline(0, color=GREY, linestyle=":")
    axes.hlines(rows, behind - reach, behind + reach, color=COLOURS[0])
    axes.plot(behind, rows, "o", color=COLOURS[0])
    axes.set_yticks(
        rows,
        [name + " (not converged)" * (not ok) for name, ok in zip(table["model"], table["converged"], strict=True)],
    )
    axes.set(
        xlabel=f"elpd less that of the best model ({table['method'].iloc[0]}), ± 2 SE", ylim=(len(table) - 0.5, -0.5)
    )
    for row, weight in enumerate(table["weight"]):
        axes.text(1.02, row, f"weight {weight:.2f}", transform=axes.get_yaxis_transform(), va="center", color=GREY)
    return figure


@plot
def power(result: Power, x: str | None = None) -> Figure:
    """How often each effect is found, against a factor of the grid, by default the first."""
    sweep, table = result.sweep, result.decisions()
    if table.empty:
        raise InputError("Nothing was tested: the model has no slope, bias or conformity, and no rival.")
    x = x or next(iter(sweep.factors), None)
    others = [name for name in sweep.factors if name != x]
    labels = [", ".join(f"{name} = {row[sweep.column(name)]}" for name in others) for row in table.to_dict("records")]
    table = table.assign(line=labels, mean=table["rate"], x=table[sweep.column(x)] if x else "")
    figure, all_axes = panels(table["quantity"].nunique(), (3, 2.4), sharey=True)
    for axes, (quantity, rows) in zip(all_axes, table.groupby("quantity", sort=False), strict=True):
        for at, (line, own) in enumerate(rows.groupby("line", sort=False)):
            style, marker = series_style(at, table["line"].nunique()), MARKERS[at % len(MARKERS)]
            own = own.sort_values("x") if own["x"].dtype.kind in "if" else own
            band(axes, own["x"], own, str(line), marker=marker, markersize=5, **style)
            null = own[own["kind"] == "false positives"]
            axes.plot(null["x"], null["rate"], marker, color=style["color"], markerfacecolor="white", markersize=5)
        axes.hlines([0.05, 0.8], 0, 1, transform=axes.get_yaxis_transform(), color=GREY, linewidth=0.6, linestyle=":")
        axes.set(title=str(quantity), xlabel=x or "", ylim=(-0.04, 1.04))
    figure.supylabel("share of studies", fontsize="medium")
    keys = all_axes[0].get_legend_handles_labels() if others else ([], [])
    figure.legend(
        *keys, title="Open marks are false positives. Bands are 95% intervals.", loc="outside lower center", ncols=2
    )
    return figure
