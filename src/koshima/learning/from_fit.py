"""Carry a fit over to a simulated population, whose log has all its counts, and cues that are not scaled."""

from dataclasses import replace

import numpy as np

from koshima.data.choices import Choices
from koshima.data.table import folded
from koshima.errors import InputError, listing
from koshima.learning.draws import flattened, fresh_effects
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.model import Model
from koshima.learning.posterior import Draws
from koshima.learning.results import Fit
from koshima.learning.rule import Information, Rule


def simulated_model(fit: Fit) -> Model:
    """The model that states the fit's own rule on such a log."""
    model, rule = fit.model, fit.design.rule
    divisors = {folded(f"bias_{name}"): divisor for name, divisor in fit.design.divisors.items()}
    fixed = {name: value / divisors.get(folded(name), 1) for name, value in model.fixed.items()}
    return replace(
        model,
        fixed=fixed,
        social="social_weight" in rule.links,
        frequency=rule.frequency,
        cues=rule.cues,
        demonstrators=rule.traits is not None,
        social_options=model.social_options if rule.counts else "all",
    )


def simulated_rule(fit: Fit, information: Information) -> Rule:
    rule, options = fit.design.rule, tuple(information.options)
    if rule.traits is not None and (information.traits is None or tuple(information.traits) != rule.traits):
        raise InputError(f"The fit copies demonstrators. Give the population traits = {list(rule.traits)}.")
    if missing := rule.lacks(information):
        raise InputError(f"The fit learns from {listing(missing)}. Give the population cues of those names.")
    if any(rule.initial_parameters) and fit.data.options != options:
        raise InputError(f"The population needs the fit's options, in order: {listing(fit.data.options)}.")
    initial = (rule.initial_parameters * len(options))[: len(options)]
    return replace(rule, initial_parameters=initial, counts=rule.tallies)


def new_learners(fit: Fit, empty: Choices, random: np.random.Generator) -> tuple[Hierarchy, Draws]:
    """One draw from the posterior, with effects for new individuals and groups."""
    hierarchy, draws = fit.design.hierarchy.applied_to(empty.table, empty.individual_column), flattened(fit.draws)
    at = random.integers(len(draws.sd))
    draw = Draws(*(each[[at]] for each in draws))
    return hierarchy, draw._replace(effect=fresh_effects(hierarchy, draw.sd, draw.correlation, random))


def rescaled_parameters(fit: Fit, empty: Choices) -> set[str]:
    """Those whose terms would mean something else in a fit to the new population."""
    return {each.parameter for each in fit.design.hierarchy.columns if not each.terms.means_the_same_on(empty.table)}
