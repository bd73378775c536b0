"""Plots of a sweep. Factors that the axes and lines do not use get a panel for each combination."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from koshima.errors import InputError
from koshima.plot.style import MARKERS, band, panels, plot, series_style
from koshima.sweeps.results import Sweep

_MOST_LABELLED_CELLS = 150


def _is_numeric(levels: Sequence[object]) -> bool:
    return all(isinstance(each, int | float) and not isinstance(each, bool) for each in levels)


def _summary(sweep: Sweep, measure: str | None, every_tick: bool = False) -> tuple[str, pd.DataFrame]:
    measure = measure or sweep.main_measure
    return measure, sweep.summary(measure, every_tick)


def _facets(sweep: Sweep, table: pd.DataFrame, used: Sequence[str | None]) -> list[tuple[str, pd.DataFrame]]:
    others = [name for name, levels in sweep.factors.items() if name not in used and len(levels) > 1]
    if not others:
        return [("", table)]
    groups = table.groupby([sweep.column(name) for name in others], sort=False)
    return [
        (", ".join(f"{name} = {level}" for name, level in zip(others, key, strict=True)), rows) for key, rows in groups
    ]


@plot
def curves(sweep: Sweep, x: str | None = None, lines: str | None = None, measure: str | None = None) -> Figure:
    """A measure against a factor, or against "tick", with 95% intervals and a line for each level of another.

    By default `x` is the tick if several were recorded, and otherwise the first factor that is a number.
    """
    measure, table = _summary(sweep, measure, every_tick=x in (None, "tick"))
    varied = [name for name, levels in sweep.factors.items() if len(levels) > 1] or list(sweep.factors)
    if x is None:
        by_number = [name for name in varied if _is_numeric(sweep.factors[name])]
        x = "tick" if len(table) > len(sweep.summary(measure)) else next(iter(by_number + varied), "tick")
    if x == "tick" and "tick" not in table:
        raise InputError("This sweep has no ticks. Give a factor as x.")
    lines = lines or next((name for name in varied if name != x), None)
    along, facets = "tick" if x == "tick" else sweep.column(x), _facets(sweep, table, [x, lines])
    figure, all_axes = panels(len(facets), (3.6, 2.7) if len(facets) > 1 else (5.8, 3.4), sharex=True, sharey=True)
    levels = sweep.factors[lines] if lines and sweep.column(lines) else [None]
    for axes, (title, rows) in zip(all_axes, facets, strict=True):
        for at, level in enumerate(levels):
            own = rows[rows[sweep.column(lines)] == level] if lines else rows
            style = series_style(at, len(levels), _is_numeric(levels))
            marks: dict[str, Any] = {} if x == "tick" else {"marker": MARKERS[at % len(MARKERS)], "markersize": 4}
            if x == "tick" or _is_numeric(sweep.factors[x]):
                own = own.sort_values(along)
                band(axes, own[along], own, str(level), **style, **marks)
            else:
                places = np.arange(len(own)) + 0.5 * ((at + 0.5) / len(levels) - 0.5)
                axes.vlines(places, own["lower"], own["upper"], color=style["color"])
                axes.plot(places, own["mean"], label=str(level), color=style["color"], linestyle="none", **marks)
                axes.set_xticks(np.arange(len(own)), [str(each) for each in own[along]])
        axes.set_title(title)
    figure.supxlabel(x, fontsize="medium")
    figure.supylabel(f"{measure}: mean and 95% interval", fontsize="medium")
    if lines:
        figure.legend(*all_axes[0].get_legend_handles_labels(), title=lines, loc="outside right center")
    return figure


@plot
def heat_map(sweep: Sweep, x: str | None = None, y: str | None = None, measure: str | None = None) -> Figure:
    """A measure's mean over two factors, by default the first two that vary."""
    spare = (name for name, levels in sweep.factors.items() if len(levels) > 1 and name not in (x, y))
    x, y = x or next(spare, None), y or next(spare, None)
    if x is None or y is None or x == y:
        raise InputError("A heat map needs two factors. Vary another, or plot curves.")
    measure, table = _summary(sweep, measure)
    facets = _facets(sweep, table, [x, y])
    figure, all_axes = panels(len(facets), (3.9, 3) if len(facets) > 1 else (5.5, 3.8))
    for axes, (title, rows) in zip(all_axes, facets, strict=True):
        means = rows.pivot(index=sweep.column(y), columns=sweep.column(x), values="mean")
        values = means.loc[pd.Index(sweep.factors[y]), pd.Index(sweep.factors[x])].to_numpy()
        image = axes.imshow(values, origin="lower", aspect="auto", vmin=table["mean"].min(), vmax=table["mean"].max())
        for axis, name in ((axes.xaxis, x), (axes.yaxis, y)):
            places = range(0, len(sweep.factors[name]), 1 + len(sweep.factors[name]) // 13)
            levels = [sweep.factors[name][at] for at in places]
            axis.set_ticks(places, [f"{each:.4g}" if isinstance(each, float) else str(each) for each in levels])
        axes.set(xlabel=x, ylabel=y, title=title)
        for (row, column), value in np.ndenumerate(values if values.size <= _MOST_LABELLED_CELLS else []):
            shade = "black" if np.asarray(image.norm(value)) > 0.55 else "white"
            axes.text(column, row, f"{value:.3g}", ha="center", va="center", color=shade, fontsize=8)
    figure.colorbar(image, ax=all_axes, label=f"mean {measure}")
    return figure
