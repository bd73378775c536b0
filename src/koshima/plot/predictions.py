"""Plots of what a fit predicts, beside what happened."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from koshima.data.choices import Name, as_list
from koshima.errors import InputError, suggestion
from koshima.learning.checks import Check
from koshima.learning.diagnostics import DEFAULT_INTERVAL, describe
from koshima.learning.results import Fit
from koshima.plot.style import COLOURS, GREY, band, panels, plot
from koshima.sweeps.intervals import wilson

_MOST_BY_DEFAULT, _PERIODS, _BINS = 24, 12, 12


@plot
def choices(fit: Fit, individuals: Name | Sequence[Name] | None = None) -> Figure:
    """Each individual's choices, on the probabilities that the model gave. By default, the 24 with the most choices."""
    data = fit.data
    for name in as_list(individuals):
        if name not in data.individuals:
            raise InputError(f"There is no individual {name!r}. {suggestion(name, data.individuals)}")
    busiest = np.sort(np.argsort(-np.diff(data.first_row), kind="stable")[:_MOST_BY_DEFAULT])
    shown = [data.individuals.index(name) for name in as_list(individuals)] or list(busiest)
    figure, all_axes = panels(len(shown), (3.1, 0.55 + 0.1 * min(len(data.options), 30)), sharey=True)
    predicted = fit.predict(data.take(np.isin(data.individual, shown)), draws=100)
    for axes, who in zip(all_axes, shown, strict=True):
        rows, own = data.individual == who, predicted["individual"].to_numpy() == data.individuals[who]
        extent = 0.5, rows.sum() + 0.5, len(data.options) - 0.5, -0.5
        image = axes.imshow(
            predicted["probability"].to_numpy()[own].T,
            "Blues",
            vmin=0,
            vmax=1,
            aspect="auto",
            extent=extent,
            interpolation="nearest",
        )
        for paid, face in ((True, COLOURS[4]), (False, "white")):
            these = rows & ((data.payoff > 0) == paid)
            style: dict[str, Any] = {
                "markersize": 2.6,
                "markerfacecolor": face,
                "markeredgewidth": 0.4,
                "color": "black",
            }
            axes.plot(
                data.trial[these] + 1,
                data.choice[these],
                "o",
                label="chosen, and paid" if paid else "chosen, not paid",
                **style,
            )
        axes.set_title(data.individuals[who], loc="left", pad=2)
        axes.tick_params(labelsize=7)
        axes.locator_params(axis="x", integer=True, nbins=5, min_n_ticks=1)
    all_axes[0].set_yticks(np.arange(len(data.options)), data.options)
    figure.colorbar(image, ax=all_axes, label="predicted probability", shrink=min(1, 3 / figure.get_figheight()))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, markerscale=2)
    figure.supxlabel("choice number", fontsize="medium")
    return figure


@plot
def frequencies(check: Check) -> Figure:
    """How often each option was chosen as individuals gained experience, within the model's 95% range."""
    data = check.data
    period = np.searchsorted(np.unique(np.quantile(data.trial, np.linspace(0, 1, _PERIODS + 1)[1:-1])), data.trial)
    periods = [period == each for each in np.unique(period)]
    x = [data.trial[rows].mean() + 1 for rows in periods]
    commonest = np.sort(np.argsort(-np.bincount(data.choice, minlength=len(data.options)))[:_MOST_BY_DEFAULT])
    figure, all_axes = panels(len(commonest), (2.3, 1.8), columns=4, sharex=True, sharey=True)
    for axes, option in zip(all_axes, commonest, strict=True):
        simulated = np.column_stack([(check.choices[rows] == option).mean(axis=0) for rows in periods])
        band(axes, x, describe(simulated[None], DEFAULT_INTERVAL), "predicted", color=COLOURS[0])
        axes.plot(
            x,
            [(data.choice[rows] == option).mean() for rows in periods],
            "o",
            color="black",
            markersize=3,
            label="observed",
        )
        axes.set_title(f"option {data.options[option]}")
    figure.supxlabel("choice number", fontsize="medium")
    figure.supylabel("share of choices", fontsize="medium")
    figure.legend(*all_axes[0].get_legend_handles_labels(), title=check.title, loc="outside upper center", ncols=2)
    return figure


@plot
def statistics(check: Check) -> Figure:
    """Each statistic of a predictive check, on the model's 95% range."""
    table, rows = check.table, np.arange(len(check.table))
    figure, (axes,) = panels(1, (5.5, 0.8 + 0.19 * len(table)))
    axes.hlines(rows, table["lower"], table["upper"], color=COLOURS[0], linewidth=5, alpha=0.5, label="predicted")
    for outside, marker, colour in ((False, "o", "black"), (True, "X", COLOURS[1])):
        these = (table["outside"] == outside).to_numpy()
        axes.plot(
            table["observed"][these],
            rows[these],
            marker,
            color=colour,
            label="observed, outside" if outside else "observed",
        )
    axes.set_yticks(rows, list(table["statistic"]))
    axes.set(xlabel="share of choices", title=check.title, ylim=(len(table) - 0.5, -0.5))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@plot
def calibration(fit: Fit) -> Figure:
    """Of the options that were given some probability, how many were chosen."""
    chance = fit.predict(draws=100)["probability"].to_numpy()
    chosen, chance = (np.arange(chance.shape[1]) == fit.data.choice[:, None]).ravel(), chance.ravel()
    bin_ = np.unique(np.minimum(chance * _BINS, _BINS - 1).astype(int), return_inverse=True)[1]
    count = np.bincount(bin_)
    predicted, observed = np.bincount(bin_, chance) / count, np.bincount(bin_, chosen) / count
    figure, (axes,) = panels(1, (3.6, 3.4))
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="perfect")
    axes.vlines(predicted, *wilson(observed, count), color=COLOURS[0])
    axes.plot(predicted, observed, "o", color=COLOURS[0], markersize=4, label="observed, 95%")
    axes.set(xlabel="predicted probability", ylabel="share chosen")
    axes.legend()
    return figure
