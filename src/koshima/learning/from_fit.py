"""Carry a fit over to a simulated population, whose log has all its counts, and cues that are not scaled."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from koshima.arrays import Floats
from koshima.data.choices import Choices
from koshima.data.table import folded
from koshima.errors import InputError, listing
from koshima.learning.draws import flattened, fresh_effects
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.model import Model
from koshima.learning.population import Population, is_kept_for_the_log
from koshima.learning.posterior import Draws
from koshima.learning.prior_choice import ALL_BIASES
from koshima.learning.results import Fit
from koshima.learning.rule import Information, Rule
from koshima.learning.term_keys import is_key_of, term_key


def _without_unused(fit: Fit) -> Model:
    """With no word of the cues and traits that the rule leaves out, which a population need not have."""
    model, groupings = fit.model, {term_key(each.name) for each in fit.design.hierarchy.groupings}
    unused = {name for name in fit.design.rule.dormant if name.startswith(("bias_", "share_"))}

    def is_used(key: str) -> bool:
        name, _, term = folded(key).partition(".")
        if name == "correlation":
            return term_key(term) in {"", *groupings}
        return not is_key_of(key, unused, fit.design.rule.names)

    def used(by_key: Mapping[str, Any]) -> dict[str, Any]:
        return {key: each for key, each in by_key.items() if is_used(key)}

    listed = model.correlated
    return replace(
        model,
        formulas=used(model.formulas),
        priors=used(model.flat_priors()),
        fixed=used(model.fixed),
        correlated=listed if isinstance(listed, bool) else [name for name in listed if term_key(name) in groupings],
    )


def _priors_per_unit(model: Model, hierarchy: Hierarchy, divisors: Mapping[str, float]) -> dict[str, str]:
    """Each prior that was stated for a scaled bias becomes that bias's own. Default priors follow the cue anyway."""
    restated = {}
    for column in hierarchy.columns:
        name, key, divisor = column.parameter, column.prior.key, divisors.get(folded(column.parameter), 1)
        if key and divisor != 1:
            term = key.removeprefix(f"{name}.").removeprefix(f"{ALL_BIASES}.")
            restated[f"{name}.{term}"] = column.prior.divided(divisor)
    replaced = set(map(term_key, restated))
    return {key: each for key, each in model.flat_priors().items() if term_key(key) not in replaced} | restated


def simulated_model(fit: Fit) -> Model:
    """The model that states the fit's own rule on such a log."""
    model, rule = _without_unused(fit), fit.design.rule
    divisors = {folded(f"bias_{name}"): divisor for name, divisor in fit.design.divisors.items()}
    return replace(
        model,
        fixed={name: value / divisors.get(folded(name), 1) for name, value in model.fixed.items()},
        priors=_priors_per_unit(model, fit.design.hierarchy, divisors),
        social="social_weight" in rule.links,
        counts=model.counts and fit.data.counts is not None,
        frequency=None if rule.frequency else False,
        cues=rule.cues,
        demonstrators=rule.traits is not None,
    )


def simulated_individual_column(fit: Fit, population: Population) -> str:
    """The fit's own, since its formulas may name it."""
    name = fit.data.individual_column
    is_taken = is_kept_for_the_log(name) or folded(name) in map(folded, population.attributes)
    if is_taken and folded(name) not in ("individual", "actor"):
        raise InputError(
            f"The fit's individuals are in the column {name!r}, which means something else in a simulated log. "
            "Rename that column, and fit again."
        )
    return name


def simulated_rule(fit: Fit, empty: Choices, information: Information, payoffs: Floats) -> Rule:
    """The fit's, if the population can follow it."""
    rule, options = fit.design.rule, len(empty.options)
    if rule.traits is not None and (information.traits is None or tuple(information.traits) != rule.traits):
        raise InputError(f"The fit copies demonstrators. Give the population traits = {list(rule.traits)}.")
    if missing := rule.lacks(information):
        raise InputError(f"The fit learns from {listing(missing)}. Give the population cues of those names.")
    if not fit.data.has_payoffs and (payoffs != 1).any():
        raise InputError("The fit had no payoffs, so every choice pays 1. Give each of the population's options that.")
    if any(rule.initial_parameters) and not empty.has_options(fit.data.options):
        raise InputError(f"The population needs the fit's options, in order: {listing(fit.data.options)}.")
    return replace(rule, initial_parameters=(rule.initial_parameters * options)[:options])


def new_learners(fit: Fit, empty: Choices, random: np.random.Generator) -> tuple[Hierarchy, Draws]:
    """One draw from the posterior, with effects for new individuals and groups."""
    hierarchy, draws = fit.design.hierarchy.applied_to(empty.table, empty.individual_column), flattened(fit.draws)
    at = random.integers(len(draws.sd))
    draw = Draws(*(each[[at]] for each in draws))
    return hierarchy, draw._replace(effect=fresh_effects(hierarchy, draw.sd, draw.correlation, random))


def rescaled_parameters(fit: Fit, empty: Choices) -> set[str]:
    """Those whose terms would mean something else in a fit to the new population."""
    return {each.parameter for each in fit.design.hierarchy.columns if not each.terms.means_the_same_on(empty.table)}
