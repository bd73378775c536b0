"""Plots of a fit's parameters."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from koshima.arrays import Floats
from koshima.errors import InputError, suggestion
from koshima.learning.diagnostics import DEFAULT_INTERVAL, describe, quantiles
from koshima.learning.draws import flattened, prior_draws
from koshima.learning.formulas import INTERCEPT
from koshima.learning.kernels.records import LOG
from koshima.learning.results import Fit
from koshima.learning.rule import to_natural
from koshima.learning.stepping import parameter_values
from koshima.plot.style import COLOURS, GREY, MOST_PANELS, band, panels, plain_log_axis, plot

_MOST_NAMED, _MOST_CURVES = 60, 100


def _scaled_histogram(values: Floats, edges: Floats) -> Floats:
    counts = np.histogram(values, edges)[0]
    return np.asarray(counts / max(int(counts.max()), 1))


@plot
def prior_posterior(fit: Fit) -> Figure:
    """Each population estimate over its prior, both scaled to one height. Intercepts are on the natural scale."""
    hierarchy, links = fit.design.hierarchy, fit.design.rule.links
    sources = prior_draws(hierarchy, 20_000, np.random.default_rng(0), with_effects=False), flattened(fit.draws)
    priors, posteriors = (np.hstack([each.coefficient, each.sd]).T for each in sources)
    columns = hierarchy.columns[:MOST_PANELS]
    figure, all_axes = panels(len(columns), (1.9, 1.25), columns=5 if len(columns) > 12 else 4)
    for axes, column, *samples in zip(all_axes, columns, priors, posteriors, strict=False):
        is_typical = column.summary_term == INTERCEPT
        prior, posterior = (to_natural(links[column.parameter], each) if is_typical else each for each in samples)
        ends = np.append(
            np.quantile(prior, [0.02, 0.9 if prior.min() >= 0 else 0.98]), np.quantile(posterior, [0.001, 0.995])
        )
        edges = np.linspace(ends.min(), ends.max(), 41)
        axes.stairs(_scaled_histogram(prior, edges), edges, color=GREY, linestyle="--")
        edges = np.linspace(ends[2], ends[3], 25)
        axes.stairs(_scaled_histogram(posterior, edges), edges, color=COLOURS[0], fill=True, alpha=0.75)
        axes.set(title=f"{column.parameter}\n{'typical' if is_typical else column.summary_term}", yticks=[])
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=4)
    keys = Line2D([], [], color=GREY, linestyle="--"), Patch(color=COLOURS[0], alpha=0.75)
    figure.legend(keys, ["prior", "posterior"], loc="outside lower center", ncols=2)
    return figure


def varying_parameters(fit: Fit) -> list[str]:
    """Those that differ among individuals."""
    spread = fit.individuals().groupby("parameter", sort=False)["median"].nunique()
    return list(spread.index[spread > 1])


@plot
def individuals(fit: Fit) -> Figure:
    """Each individual's median and 95% interval, sorted by the first parameter that varies."""
    table, parameters = fit.individuals(), varying_parameters(fit) or list(fit.design.hierarchy.formulas)
    order = table[table["parameter"] == parameters[0]].sort_values("median")["individual"]
    height = 0.6 + 0.13 * len(order) if len(order) <= _MOST_NAMED else 3.5
    figure, all_axes = panels(len(parameters), (2.2, max(height, 1.5)), columns=4, sharey=True)
    for axes, parameter in zip(all_axes, parameters, strict=True):
        own, rows = table[table["parameter"] == parameter].set_index("individual").loc[order], np.arange(len(order))
        axes.hlines(rows, own["lower"], own["upper"], color=COLOURS[0], alpha=0.5, linewidth=min(1.5, 150 / len(order)))
        axes.plot(own["median"], rows, "o", color=COLOURS[0], markersize=3 if len(order) <= _MOST_NAMED else 1)
        axes.set_xlabel(parameter)
        axes.tick_params(labelbottom=True)
        if fit.design.rule.links[parameter] == LOG:
            plain_log_axis(axes, axes.xaxis)
    named = order if len(order) <= _MOST_NAMED else order[:0]
    all_axes[0].set_yticks(np.arange(len(named)), list(named))
    for axes in all_axes:
        axes.tick_params(axis="y", labelsize=7, length=0)
    return figure


def covariates(fit: Fit) -> list[str]:
    """The columns that some population effect depends on."""
    return list(dict.fromkeys(name for column in fit.design.hierarchy.population for name in column.terms.variables))


@plot
def against(fit: Fit, covariate: str) -> Figure:
    """Parameters against a covariate in their formulas, for a typical individual, averaged over the other covariates.

    Where the covariate is constant within individuals, their own estimates are shown too.
    """
    design, known = fit.design, {name.casefold(): name for name in covariates(fit)}
    if covariate.casefold() not in known:
        raise InputError(f"No formula has the covariate {covariate!r}. {suggestion(covariate, known.values())}")
    name, data, draws = known[covariate.casefold()], design.data, flattened(fit.draws, 1000)
    is_number = data.table.is_numeric(name)
    codes, levels = (data.table.numbers(name), ()) if is_number else data.table.labels(name)
    places = (
        np.unique(codes)
        if not is_number or len(np.unique(codes)) <= 30
        else np.unique(np.quantile(codes, np.linspace(0, 1, 30)))
    )
    usual = data.table.take(np.unique(np.linspace(0, len(data) - 1, 300).astype(int)))
    parameters = list(dict.fromkeys(c.parameter for c in design.hierarchy.population if name in c.terms.variables))
    figure, all_axes = panels(len(parameters), (3, 2.4))
    settings = [usual.with_constant(name, place if is_number else levels[int(place)]) for place in places]
    table, values = fit.individuals(), {}
    for axes, parameter in zip(all_axes, parameters, strict=True):
        own = [(at, each) for at, each in enumerate(design.hierarchy.population) if each.parameter == parameter]
        terms = own[0][1].terms
        if terms not in values:
            values[terms] = [terms.evaluate(each) for each in settings]
        means = np.array([[found[column.term].mean() for _, column in own] for found in values[terms]])
        curve = to_natural(design.rule.links[parameter], draws.coefficient[:, [at for at, _ in own]] @ means.T)
        estimates = quantiles(curve[None], DEFAULT_INTERVAL)
        if (codes == codes[data.first_row[data.individual]]).all():
            x, each = codes[data.first_row[:-1]], table[table["parameter"] == parameter]
            x = x + (len(places) <= 3) * np.ptp(places) * np.linspace(-0.12, 0.12, len(x))
            axes.plot(x, each["median"], "o", color=GREY, markersize=3, alpha=0.7)
        if len(places) > 3 and is_number:
            band(axes, places, estimates | {"mean": estimates["median"]}, color=COLOURS[0])
        else:
            axes.vlines(places, estimates["lower"], estimates["upper"], color=COLOURS[0])
            axes.plot(places, estimates["median"], "s", color=COLOURS[0])
            axes.set_xticks(places, list(levels) or [f"{each:g}" for each in places])
            axes.margins(x=0.25)
        axes.set(xlabel=name, ylabel=parameter)
    return figure


@plot
def conformity(fit: Fit) -> Figure:
    """The chance of copying one of two options, against its share of the demonstrations, with no cues."""
    design, draws = fit.design, flattened(fit.draws, 400)
    if "conformity" not in design.rule.links:
        raise InputError("This model has no conformity to plot.")
    share, label, added = np.linspace(0.002, 0.998, 101), "share of demonstrations", 0.0
    if design.model.pseudo_count and design.data.counts is not None:
        totals = design.data.counts.sum(axis=1)
        usual = float(np.median(totals[totals > 0]))
        label, added = f"share of {usual:g} demonstrations", design.model.pseudo_count / usual
    log_ratio = np.log((share + added) / (1 - share + added))

    def copied(exponent: Floats) -> Floats:
        return np.asarray(0.5 + np.tanh(exponent[..., None] * log_ratio / 2) / 2)

    figure, (axes,) = panels(1, (3.6, 3.4))
    firsts = design.data.first_row[:-1][:_MOST_CURVES]
    by_individual, typical = (
        parameter_values(design.rule, design.hierarchy, each, firsts)[:, design.rule.index("conformity")]
        for each in (draws, draws._replace(effect=0 * draws.effect))
    )
    lines = axes.plot(share, copied(np.median(by_individual, axis=1)).T, color=GREY, linewidth=0.5, alpha=0.5)
    lines[0].set_label("individuals")
    axes.plot([0, 1], [0, 1], ":", color="black", label="in proportion")
    band(
        axes,
        share,
        describe(copied(np.median(typical, axis=0))[None], DEFAULT_INTERVAL),
        "typical, 95%",
        color=COLOURS[0],
    )
    axes.set(xlabel=label, ylabel="chance of copying", xlim=(0, 1), ylim=(0, 1))
    axes.legend()
    return figure
