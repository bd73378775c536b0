"""Plots of the urn model."""

from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from koshima.errors import InputError
from koshima.plot.style import COLOURS, GREY, MARKERS, band, panels, plot, series_style
from koshima.settings import check_range
from koshima.urns.claims import CONDITIONS, ORIGINAL, Claim
from koshima.urns.results import scenario_of, summary
from koshima.urns.scenario import Scenario
from koshima.urns.simulation import Simulation

Mode = Literal["mean", "researchers", "histogram"]

_MOST_LINES, _MOST_POINTS = 200, 500


@plot
def accuracy(result: xr.Dataset, mode: Mode = "mean", replicate: int = 0) -> Figure:
    """The mean over replicates; or, for one replicate replayed, a line for each researcher or their histogram."""
    scenario = scenario_of(result)
    if not isinstance(scenario, Scenario):
        raise InputError("The fixed-arm model has no accuracy to plot. Sweep it, and plot its success.")
    figure, (axes,) = panels(1, (5.5, 3.2))
    axes.set(xlabel="tick", ylabel="accuracy", ylim=(0, 1))
    if mode == "mean":
        means = summary(result[["accuracy"]], every_tick=True)
        band(axes, means["tick"], means, color=COLOURS[0])
        axes.set_title(f"Mean of {result.sizes['replicate']:,} replicates, with its 95% interval")
        return figure

    check_range("replicate", replicate, 0, result.sizes["replicate"] - 1)
    simulation = Simulation(scenario, seed=int(result["seed"][replicate]), events=0)
    if mode == "histogram":
        simulation.step(scenario.ticks)
        axes.hist(simulation.researchers()["accuracy"], bins=20, range=(0, 1), color=COLOURS[0], edgecolor="white")
        axes.set(xlabel="accuracy", ylabel="researchers", title=f"Replicate {replicate}, at tick {scenario.ticks:,}")
        axes.autoscale(axis="y")
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        return figure

    by_tick = {}
    for tick in np.unique(np.linspace(1, scenario.ticks, _MOST_POINTS).astype(int)):
        simulation.record(np.array([tick]))
        living = simulation.researcher_columns()
        by_tick[tick] = pd.Series(living["accuracy"][:_MOST_LINES], living["researcher"][:_MOST_LINES])
    lines = pd.DataFrame(by_tick).T
    axes.plot(
        lines.index,
        lines.to_numpy(),
        color=COLOURS[0],
        linewidth=0.8,
        alpha=max(0.2, min(0.8, 15 / (1 + lines.shape[1]))),
    )
    some = f" (the first {_MOST_LINES})" if scenario.researchers > _MOST_LINES else ""
    axes.set_title(f"Each researcher{some} in replicate {replicate}")
    return figure


@plot
def claim(result: Claim) -> Figure:
    """Accuracy over time under the original rules, and at the end under each rule."""
    figure, (course, ends) = panels(2, (4.9, 3.7))
    means, last = result.sweep.summary("accuracy", every_tick=True), result.sweep.summary("accuracy")
    rows = np.arange(len(result.verdicts))
    for at, condition in enumerate(CONDITIONS):
        style = series_style(len(CONDITIONS) - 1 - at, len(CONDITIONS))
        own = means[(means["condition"] == condition) & (means["rule"] == ORIGINAL)]
        band(course, own["tick"], own, **style)
        course.annotate(
            condition, (own["tick"].iloc[-1], own["mean"].iloc[-1]), (4, 0), textcoords="offset points", va="center"
        )
        own = last[last["condition"] == condition]
        ends.hlines(rows, own["lower"], own["upper"], color=style["color"])
        ends.plot(own["mean"], rows, MARKERS[at], color=style["color"], markersize=4, label=condition)
    course.set(xlabel="tick", ylabel="mean accuracy", title="Under the original code")
    ends.set(xlabel="accuracy at the last tick", title="Under each reading of the rules")
    ends.set_yticks(rows, list(result.verdicts["rule"]))
    ends.invert_yaxis()
    ends.locator_params(axis="x", nbins=5)
    ends.legend(ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.14), columnspacing=0.8, handletextpad=0.1)
    for row, survives in enumerate(result.verdicts["survives"]):
        where = ends.get_yaxis_transform()
        ends.text(1.02, row, "survives" if survives else "unproven", transform=where, va="center", color=GREY)
    figure.suptitle(
        f"Do attachment and discounting together beat either alone? "
        f"({result.sweep.replicates:,} runs each, 95% intervals)"
    )
    return figure
