"""Populations of EWA learners who watch each other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from koshima.arrays import Floats, Ints
from koshima.data.audience import audience_cells
from koshima.data.choices import Choices
from koshima.data.cue_values import named_cells
from koshima.data.facts import Facts
from koshima.data.frames import frame_table
from koshima.data.table import NO_LABEL, Labels
from koshima.errors import InputError
from koshima.learning.design import parameter_units
from koshima.learning.draws import prior_draws
from koshima.learning.from_fit import (
    new_learners,
    rescaled_parameters,
    simulated_individual_column,
    simulated_model,
    simulated_rule,
)
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.model import Model
from koshima.learning.population import Population
from koshima.learning.posterior import Draws
from koshima.learning.results import Fit
from koshima.learning.rounds import Cast, play_rounds
from koshima.learning.rule import Information, Rule, learning_rule
from koshima.learning.simulated import Simulated
from koshima.learning.stepping import parameter_values
from koshima.learning.truth import stated_draw, truth_table
from koshima.learning.watching import Watchers
from koshima.provenance import chosen_seed
from koshima.settings import checked

Parameters = Mapping[str, Any] | Literal["prior"] | Fit


def _empty_choices(population: Population, log: pd.DataFrame, individual_column: str) -> tuple[Choices, Ints]:
    """The learners' choices before any is made, and the row of the log that each is."""
    learners = log[log["tutor"] == 0].sort_values([individual_column, "round"])
    individual, names = pd.factorize(learners[individual_column])
    table, blank = frame_table(learners.reset_index(drop=True), "the simulation", population.spelling), individual * 0
    choices = Choices(
        individual_column, tuple(names), population.option_names, individual, blank, np.zeros(len(blank)), table
    )
    return replace(choices, time=learners["round"].to_numpy(float), scale_cues=False), learners.index.to_numpy()


def _learners_of(
    parameters: Parameters,
    model: Model,
    information: Information,
    empty: Choices,
    payoffs: Floats,
    random: np.random.Generator,
) -> tuple[Rule, Hierarchy, Mapping[str, float], Draws]:
    if isinstance(parameters, Fit):
        rule = simulated_rule(parameters, empty, information, payoffs)
        hierarchy, draw = new_learners(parameters, empty, random)
        return rule, hierarchy, parameters.design.divisors, draw
    rule = learning_rule(model, information)
    divisors = dict.fromkeys((*rule.cues, *(rule.traits or ())), 1.0)
    hierarchy = Hierarchy(model, rule, empty.table, empty.individual_column, parameter_units(rule, payoffs, divisors))
    draw = (
        prior_draws(hierarchy, 1, random)
        if isinstance(parameters, str)
        else stated_draw(rule, hierarchy, parameters, random)
    )
    return rule, hierarchy, divisors, draw


def _watched_columns(choices: Choices) -> dict[str, Any]:
    if choices.demonstrators is None:
        return {}
    # Even where nobody can be watched there is one place, so that the log reads back with its traits.
    seen, spare = choices.demonstrators, [(0, 0), (0, int(not choices.demonstrators.choice.size))]
    traits, columns = {name: np.pad(each, spare) for name, each in seen.traits.items()}, dict[str, Any]()
    for at, shown in enumerate(np.pad(seen.choice, spare, constant_values=NO_LABEL).T, 1):
        columns[f"watched{at}"] = np.array([*choices.options, ""], object)[shown]
        columns |= {f"watched{at}_{name}": values[:, at - 1] for name, values in traits.items()}
    return columns


@checked
def simulate(
    population: Population, model: Model | None = None, parameters: Parameters = "prior", *, seed: int | None = None
) -> Simulated:
    """Simulate one study of EWA learners who watch each other.

    `parameters` is a table of true values, "prior" for one draw from that, or a fit for one of its draws.
    A fit brings its own model. The individuals are always new ones.
    """
    if isinstance(parameters, Fit) and model not in (None, parameters.model):
        raise InputError("A fit has its own model. Leave model out.")
    model, name = (
        (simulated_model(parameters), simulated_individual_column(parameters, population))
        if isinstance(parameters, Fit)
        else (model or Model(), "individual")
    )
    seed = chosen_seed(seed)
    random = np.random.default_rng(seed)
    who, people = population.draw_lives(random)
    (rounds, places), offered = who.shape, population.draw_payoffs(who.shape[1], random)
    log = people.iloc[who.ravel()].reset_index(drop=True).rename(columns={"individual": name})
    log.insert(0, "round", np.repeat(np.arange(1, rounds + 1), places))
    log["experience"] += log["round"] - 1
    empty, log_row = _empty_choices(population, log, name)

    choice, payoff = np.full(who.shape, NO_LABEL), np.zeros(who.shape)
    choice[:, population.individuals :] = population.tutored
    spelling = population.spelling
    actors = named_cells(name, Labels(who.ravel(), tuple(people["individual"])), spelling, holds_individuals=True)
    chosen = named_cells("choice", Labels(choice.ravel(), empty.options), spelling)
    watchers = Watchers(population, Facts(frame_table(log, "the simulation", spelling), payoff.ravel(), actors, chosen))
    # Two sightings cannot be of unequal counts, so conformity then does nothing, and need not be stated.
    is_stated = isinstance(parameters, Mapping) and any(key.lower().startswith("conformity") for key in parameters)
    can_conform = watchers.most * population.window > 2 or is_stated
    information = Information(empty.options, True, can_conform, list(population.cues), population.traits)
    rule, hierarchy, divisors, draw = _learners_of(parameters, model, information, empty, offered, random)

    order = log_row % places * rounds + log_row // places
    row_of = np.argsort(order).reshape(population.individuals, rounds)
    values = parameter_values(rule, hierarchy, draw, np.arange(len(empty)))
    play_rounds(Cast(model, rule, divisors, empty, values, row_of), watchers, offered, choice, payoff, random)

    by_place = replace(empty, **watchers.recall(slice(0, rounds), empty.trial[row_of]))
    seen = by_place.social_information(order)
    choices = replace(empty, choice=choice.ravel()[log_row], payoff=payoff.ravel()[log_row], **seen)
    event, observer = watchers.sightings()
    log = log.assign(
        choice=np.array(empty.options, object)[choice.ravel()],
        payoff=payoff.ravel(),
        audience=audience_cells(event, log[name].array.take(observer), len(log)),
    )
    log = log.join(pd.DataFrame(_watched_columns(choices), log_row))
    truth = truth_table(rule, hierarchy, draw, divisors)
    if isinstance(parameters, Fit):
        truth.loc[truth["parameter"].isin(rescaled_parameters(parameters, empty)), "value"] = np.nan
    return Simulated(log, choices, truth, population, model, seed)
