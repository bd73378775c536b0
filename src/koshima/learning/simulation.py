"""Populations of EWA learners who watch each other."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from koshima.arrays import Floats, Ints
from koshima.data.choices import Choices, Demonstrators
from koshima.data.frames import frame_table
from koshima.data.table import Labels, Spelling
from koshima.errors import InputError, listing
from koshima.files import csv_text, write_files
from koshima.learning.design import parameter_units
from koshima.learning.draws import flattened, fresh_effects, prior_draws
from koshima.learning.evidence import gather_evidence, initial_attractions
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.model import Model
from koshima.learning.population import Population
from koshima.learning.posterior import Draws
from koshima.learning.results import Fit
from koshima.learning.rule import Information, Rule, learning_rule
from koshima.learning.stepping import Learners, Situations, parameter_values
from koshima.learning.truth import stated_draw, truth_table
from koshima.learning.watching import Watchers
from koshima.provenance import chosen_seed, versions
from koshima.settings import AnyPath, checked
from koshima.toml_files import toml_text

Parameters = Mapping[str, Any] | Literal["prior"] | Fit


@dataclass(frozen=True, repr=False)
class Simulated:
    events: pd.DataFrame  # the log
    choices: Choices  # what `read_events` makes of it
    truth: pd.DataFrame
    population: Population
    model: Model
    seed: int

    def __repr__(self) -> str:
        return f"Simulated, with seed {self.seed}: {self.choices}"

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords with which `read_events` reads the log."""
        population, traits = self.population, self.population.traits
        columns = {
            "individual": self.choices.individual_column,
            "choice": "choice",
            "time": "round",
            "payoff": "payoff",
        }
        watched = {"choice": "watched{d}", "traits": {name: f"watched{{d}}_{name}" for name in traits or ()}}
        return (
            columns
            | {"tutor": "tutor", "options": population.option_names, "scale_cues": False}
            | ({} if traits is None else {"demonstrators": watched})
            | {"audience": "audience", "window": population.window, "cues": population.cues}
        )

    @checked
    def save(self, folder: AnyPath) -> None:
        """Write events.csv, truth.csv, and a study.toml that fits them. It replaces only an earlier simulation's."""
        events, truth, study_file = (Path(folder, name) for name in ("events.csv", "truth.csv", "study.toml"))
        is_simulated = study_file.is_file() and study_file.read_bytes().startswith(b"# SIMULATED data, from:")
        for path in (events, truth, study_file):
            if path.exists() and not is_simulated:
                raise InputError(f"{path} is not from a simulation, and would be lost. Choose another folder.")
        data = {"file": "events.csv"} | self.reading
        observation = {name: data.pop(name) for name in ("audience", "window", "cues")}
        study = {"data": data, "observation": observation, "model": self.model.stated_settings()}
        about = {"seed": self.seed, "versions": versions(), "population": vars(self.population)}
        comments = "".join(f"# {line}\n" for line in ["SIMULATED data, from:", *toml_text(about).splitlines()] if line)
        write_files({
            events: csv_text(self.events),
            truth: csv_text(self.truth),
            study_file: comments + toml_text(study),
        })  # fmt: skip


def _empty_choices(population: Population, log: pd.DataFrame, individual_column: str) -> tuple[Choices, Ints]:
    """The learners' choices before any is made, and the row of the log that each is."""
    learners = log[log["tutor"] == 0].sort_values([individual_column, "round"])
    individual, names = pd.factorize(learners[individual_column])
    table, blank = frame_table(learners.reset_index(drop=True), "the simulation", Spelling()), individual * 0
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
        design = parameters.design
        if missing := [
            name for name in design.divisors if name not in (*information.cues, *(information.traits or ()))
        ]:
            raise InputError(
                f"The fit learns from {listing(missing)}. Give the population cues or traits of those names."
            )
        if any(design.rule.initial_parameters) and design.data.options != empty.options:
            raise InputError(f"The population needs the fit's options, in order: {listing(design.data.options)}.")
        rule = replace(
            design.rule, initial_parameters=(design.rule.initial_parameters * len(empty.options))[: len(empty.options)]
        )
        hierarchy, draws = (
            design.hierarchy.applied_to(empty.table, empty.individual_column),
            flattened(parameters.draws),
        )
        draw = Draws(*(each[[at]] for at in [random.integers(len(draws.sd))] for each in draws))
        return (
            rule,
            hierarchy,
            design.divisors,
            draw._replace(effect=fresh_effects(hierarchy, draw.sd, draw.correlation, random)),
        )
    rule = learning_rule(model, information)
    divisors = dict.fromkeys((*rule.cues, *(rule.traits or ())), 1.0)
    hierarchy = Hierarchy(model, rule, empty.table, empty.individual_column, parameter_units(rule, payoffs, divisors))
    draw = (
        prior_draws(hierarchy, 1, random)
        if isinstance(parameters, str)
        else stated_draw(rule, hierarchy, parameters, random)
    )
    return rule, hierarchy, divisors, draw


def _by_round(column: pd.Series, rounds: int) -> list[Floats | Labels]:
    if column.dtype.kind in "biuf":
        return list(column.to_numpy(float).reshape(rounds, -1))
    codes, distinct = pd.factorize(column)
    names = tuple(map(str, distinct))
    return [Labels(each, names) for each in codes.reshape(rounds, -1)]


def _stacked(recalled: list[dict[str, Any]], order: Ints) -> dict[str, Any]:
    """Each round's social information, end to end and then in `order`."""

    def by_name(parts: list[Mapping[str, Any]]) -> dict[str, Any]:
        return {name: np.vstack([part[name] for part in parts])[order] for name in parts[0]}

    seen = [each["demonstrators"] for each in recalled]
    return {
        "counts": np.vstack([each["counts"] for each in recalled])[order],
        "cues": by_name([each["cues"] for each in recalled]),
        "demonstrators": seen[0]
        and Demonstrators(np.vstack([each.choice for each in seen])[order], by_name([each.traits for each in seen])),
    }


def _watched_columns(choices: Choices) -> dict[str, Any]:
    if choices.demonstrators is None:
        return {}
    columns: dict[str, Any] = {}
    for at, shown in enumerate(choices.demonstrators.choice.T, 1):
        columns[f"watched{at}"] = np.array([*choices.options, ""], object)[shown]
        columns |= {f"watched{at}_{name}": values[:, at - 1] for name, values in choices.demonstrators.traits.items()}
    return columns


@checked
def simulate(
    population: Population, model: Model | None = None, parameters: Parameters = "prior", *, seed: int | None = None
) -> Simulated:
    """`parameters` is a table of true values, "prior" for one draw from that, or a fit for one of its draws.

    A fit brings its own model. The individuals are always new ones.
    """
    if isinstance(parameters, Fit) and model not in (None, parameters.model):
        raise InputError("A fit has its own model. Leave model out.")
    model, name = (
        (parameters.model, parameters.data.individual_column)
        if isinstance(parameters, Fit)
        else (model or Model(), "individual")
    )
    seed, learners = chosen_seed(seed), population.individuals
    random, watchers = np.random.default_rng(seed), Watchers(population)
    who, people = population.draw_lives(random)
    (rounds, places), offered = who.shape, population.draw_payoffs(who.shape[1], random)
    log = people.iloc[who.ravel()].reset_index(drop=True).rename(columns={"individual": name})
    log.insert(0, "round", np.repeat(np.arange(1, rounds + 1), places))
    log["experience"] += log["round"] - 1

    empty, log_row = _empty_choices(population, log, name)
    # Two sightings cannot be of unequal counts, so conformity then does nothing, and need not be stated.
    is_stated = isinstance(parameters, Mapping) and any(key.lower().startswith("conformity") for key in parameters)
    can_conform = watchers.most * population.window > 2 or is_stated
    information = Information(empty.options, True, can_conform, list(population.cues), population.traits)
    rule, hierarchy, divisors, draw = _learners_of(parameters, model, information, empty, offered, random)
    order = log_row // places * learners + log_row % places
    row_of = np.argsort(order).reshape(rounds, learners)
    values, initial = parameter_values(rule, hierarchy, draw, np.arange(len(empty))), initial_attractions(empty, model)
    memories, everyone = Learners(model, rule, len(empty.options), learners, 1), np.arange(learners)

    facts = {str(column): _by_round(log[column], rounds) for column in log}
    choice, payoff, recalled, sightings = np.zeros(who.shape, np.int64), np.zeros(who.shape), [], []
    choice[:, learners:], options = population.tutored, np.array(empty.options, object)
    for at, rows in enumerate(row_of):
        is_first = empty.trial[rows] == 0
        watchers.forget(is_first)
        recalled.append(watchers.recall())
        evidence = gather_evidence(replace(empty, **recalled[-1]), is_first, model, rule, divisors)
        situations = Situations(values[rows], everyone, everyone, is_first, initial[empty.individual[rows]], evidence)
        choice[at, :learners] = memories.step(situations, None, offered[at, :learners, :, None], random).drawn[:, 0]
        payoff[at] = offered[at, np.arange(places), choice[at]]
        events: dict[str, Floats | Labels] = {column: each[at] for column, each in facts.items()}
        events |= {"payoff": payoff[at], "choice": Labels(choice[at], empty.options)}
        sightings.append(np.array(watchers.watch(at, choice[at], events, random)) + at * places)

    event, observer = np.hstack(sightings)
    watching = np.split(
        log[name].to_numpy()[observer[np.argsort(event, kind="stable")]],
        np.cumsum(np.bincount(event, minlength=len(log)))[:-1],
    )
    choices = replace(
        empty, choice=choice.ravel()[log_row], payoff=payoff.ravel()[log_row], **_stacked(recalled, order)
    )
    log = log.assign(
        choice=options[choice.ravel()], payoff=payoff.ravel(), audience=[";".join(each) for each in watching]
    )
    log = log.join(pd.DataFrame(_watched_columns(choices), log_row))
    return Simulated(log, choices, truth_table(rule, hierarchy, draw, divisors), population, model, seed)
