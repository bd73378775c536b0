"""What each row gives the learning rule to work on: scaled social features, and initial attractions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from koshima.arrays import Flags, Floats, Ints
from koshima.data.choices import Choices
from koshima.data.patterns import by_option
from koshima.data.table import NO_LABEL
from koshima.learning.model import Model
from koshima.learning.rule import ESTIMATED, ESTIMATED_BY_OPTION, FIRST_PAYOFF, Information, Rule


@dataclass(frozen=True)
class Evidence:
    """S ∝ exp(tally_features · (f, β)) over `tallied` options; D likewise over demonstrators."""

    tallied: Flags  # [row, option]; none on a row where S has nothing to go on
    tally_features: Floats  # [row, option, feature]
    demonstrated: Ints  # [row, demonstrator]: an option, or NO_LABEL
    trait_features: Floats  # [row, demonstrator, trait]

    @property
    def informed(self) -> Flags:
        """The rows on which S or D has anything to go on."""
        return np.asarray(self.tallied.any(axis=1) | (self.demonstrated != NO_LABEL).any(axis=1))

    def take(self, rows: Ints | slice) -> "Evidence":
        return Evidence(*(each[rows] for each in vars(self).values()))


def information_in(data: Choices) -> Information:
    differ = data.counts is not None and ((data.counts > 0) & (data.counts < data.counts.max(1, keepdims=True))).any()
    traits = list(data.demonstrators.traits) if data.demonstrators else None
    return Information(data.options, data.counts is not None, bool(differ), list(data.cues), traits)


def largest_values(data: Choices, rule: Rule) -> dict[str, float]:
    """Of each cue and trait in use, ignoring sign."""
    traits = data.demonstrators.traits if data.demonstrators else {}
    used = {name: data.cues[name] for name in rule.cues} | {name: traits[name] for name in rule.traits or ()}
    return {name: float(np.abs(values).max()) or 1.0 for name, values in used.items()}


def gather_evidence(
    data: Choices, is_first: Flags, model: Model, rule: Rule, divisors: Mapping[str, float]
) -> Evidence:
    rows, options = len(is_first), len(data.options)
    attends = (~is_first | model.social_first_choice)[:, None]
    features = np.zeros((rows, options, rule.frequency + len(rule.cues)))
    for at, name in enumerate(rule.cues, rule.frequency):
        features[:, :, at] = data.cues[name] / divisors[name]
    seen = data.counts > 0 if data.counts is not None and rule.counts else features.any(axis=2)
    if model.baseline is not None:
        features[:, data.option_code(model.baseline, "baseline")] = 0
    if data.counts is not None and rule.frequency:
        counts = data.counts + model.pseudo_count
        np.log(counts, out=features[:, :, 0], where=counts > 0)
    # Without counts, a cue of 0 may well have been seen.
    if not rule.counts or model.pseudo_count or model.social_options == "all":
        seen = np.repeat(np.any(seen, axis=1, keepdims=True), options, axis=1)

    demonstrated, traits = np.zeros((rows, 0), np.int64), np.zeros((rows, 0, 0))
    if data.demonstrators and rule.traits is not None:
        demonstrated = np.where(attends, data.demonstrators.choice, NO_LABEL)
        traits = np.zeros((*demonstrated.shape, len(rule.traits)))
        for at, name in enumerate(rule.traits):
            traits[:, :, at] = data.demonstrators.traits[name] / divisors[name]
    return Evidence(seen & attends & rule.tallies, features, demonstrated, traits)


def initial_columns(data: Choices, model: Model) -> list[str]:
    """The columns that initial attractions are read from."""
    if not isinstance(model.initial, str) or model.initial in (ESTIMATED, ESTIMATED_BY_OPTION, FIRST_PAYOFF):
        return []
    return list(dict.fromkeys(model.initial.replace("{k}", option) for option in data.options))


def initial_attractions(data: Choices, model: Model) -> Floats:
    """[individual, option], without any part that is estimated."""
    initial, firsts = np.zeros((len(data.individuals), len(data.options))), data.first_row[:-1]
    if isinstance(model.initial, Mapping):
        for option, value in model.initial.items():
            initial[:, data.option_code(option, "initial")] = value
    elif not isinstance(model.initial, str):
        initial[:] = model.initial
    elif model.initial == FIRST_PAYOFF:
        initial[:] = data.payoff[firsts, None]
    elif initial_columns(data, model):
        table = data.table.take(firsts)
        one_column = "{k}" not in model.initial
        initial[:] = (
            table.numbers(model.initial)[:, None] if one_column else by_option(table, model.initial, data.options)
        )
    return initial
