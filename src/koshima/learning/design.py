"""A model joined to its data."""

import copy
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.data.choices import Choices
from koshima.errors import InputError, listing
from koshima.learning.evidence import (
    gather_evidence,
    information_in,
    initial_attractions,
    initial_columns,
    largest_values,
)
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.model import Model
from koshima.learning.rule import Rule, learning_rule

LEAST_PART_ROWS, MOST_PARTS = 3500, 64


def cell_of_rows(data: Choices, hierarchy: Hierarchy) -> Ints:
    starts = data.trial == 0
    covariates = {(column.terms, column.term): column.covariate for column in hierarchy.columns}
    for values in (*covariates.values(), *(grouping.level for grouping in hierarchy.groupings)):
        starts[1:] |= values[1:] != values[:-1]
    return np.cumsum(starts, dtype=np.int64) - 1


def parameter_units(rule: Rule, payoffs: Floats, cue_sizes: Mapping[str, float]) -> dict[str, float]:
    """The size of a usual value, for the parameters that have a unit."""
    usual_payoff = float(np.abs(payoffs[payoffs != 0]).mean()) if payoffs.any() else 1.0
    units = {f"bias_{name}": 1 / size for name, size in cue_sizes.items()} | {"sensitivity": 1 / usual_payoff}
    return units | {name: usual_payoff for name in rule.initial_parameters if name}


class Design:
    def __init__(self, data: Choices, model: Model) -> None:
        self.data, self.model = data, model
        self.rule = learning_rule(model, information_in(data))
        largest = largest_values(data, self.rule)
        self.divisors = largest if data.scale_cues else dict.fromkeys(largest, 1.0)
        self.evidence = gather_evidence(data, data.trial == 0, model, self.rule, self.divisors)
        self.initial = initial_attractions(data, model)

        units = parameter_units(
            self.rule, data.payoff, {name: size / self.divisors[name] for name, size in largest.items()}
        )
        self.hierarchy = Hierarchy(model, self.rule, data.table, data.individual_column, units)
        self.cell = cell_of_rows(data, self.hierarchy)

    def applied_to(self, data: Choices) -> "Design":
        """The same rule, terms and divisors, on other choices."""
        if not data.has_options(self.data.options):
            raise InputError(
                f"The new data must have the fit's options. Read it with options = [{listing(self.data.options, 200)}]."
            )
        lacks_payoffs = self.data.has_payoffs and not data.has_payoffs
        if missing := self.rule.lacks(information_in(data)) + ["payoffs"] * lacks_payoffs:
            raise InputError(
                f"The new data lack what the model learns from: {listing(missing)}. Read it as the fit's was."
            )
        if not self.data.has_payoffs:
            data = replace(data, payoff=np.ones(len(data)), has_payoffs=False)
        design = copy.copy(self)
        design.data, design.initial = data, initial_attractions(data, self.model)
        design.evidence = gather_evidence(data, data.trial == 0, self.model, self.rule, self.divisors)
        design.hierarchy = self.hierarchy.applied_to(data.table, data.individual_column)
        design.cell = cell_of_rows(data, design.hierarchy)
        return design

    def with_outcomes(self, choice: Ints, payoff: Floats) -> "Design":
        """The same situations and priors, with other choices made in them."""
        design = copy.copy(self)
        design.data = replace(self.data, choice=choice, payoff=payoff)
        design.initial = initial_attractions(design.data, self.model)
        return design

    @property
    def part_edges(self) -> list[int]:
        """Rows that cut the data into about equal runs of whole individuals. A power of two shares out evenly."""
        rows, first_row = len(self.data), self.data.first_row
        count = min(MOST_PARTS, 2 ** int(np.log2(max(1, rows / LEAST_PART_ROWS))))
        return list(map(int, np.unique(first_row[np.searchsorted(first_row, np.linspace(0, rows, count + 1))])))

    @property
    def is_rewarded(self) -> bool:
        """Whether attractions can ever be other than 0."""
        return bool(self.data.payoff.any() or self.initial.any() or any(self.rule.initial_parameters))

    @property
    def table_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.hierarchy.variables, *initial_columns(self.data, self.model)]))

    @property
    def notes(self) -> list[str]:
        notes = list(self.data.notes)
        if self.rule.counts and self.model.frequency is None and not self.rule.frequency:
            notes.append("The model has no conformity, since no row saw two options unequally often.")
        if self.data.scale_cues and self.divisors:
            notes.append("Cues were divided by: " + ", ".join(f"{k} {v:.4g}" for k, v in self.divisors.items()) + ".")
        return notes
