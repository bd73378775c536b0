"""A model joined to its data."""

import numpy as np

from koshima.data.choices import Choices
from koshima.learning.evidence import (
    gather_evidence,
    information_in,
    initial_attractions,
    initial_columns,
    largest_values,
)
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.model import Model
from koshima.learning.rule import learning_rule


class Design:
    def __init__(self, data: Choices, model: Model) -> None:
        self.data, self.model = data, model
        self.rule = learning_rule(model, information_in(data))
        largest = largest_values(data, self.rule)
        self.divisors = largest if data.scale_cues else dict.fromkeys(largest, 1.0)
        self.evidence = gather_evidence(data, model, self.rule, self.divisors)
        self.initial = initial_attractions(data, model)

        rewards = np.abs(data.payoff[data.payoff != 0])
        self.usual_payoff = float(rewards.mean()) if len(rewards) else 1.0
        units = {f"bias_{name}": self.divisors[name] / size for name, size in largest.items()}
        units |= {name: self.usual_payoff for name in self.rule.initial_parameters if name}
        units["sensitivity"] = 1 / self.usual_payoff
        self.hierarchy = Hierarchy(model, self.rule, data.table, data.individual_column, units)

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
        if (
            self.rule.tallies
            and self.data.counts is not None
            and self.model.frequency is None
            and not self.rule.frequency
        ):
            notes.append("The model has no conformity, since no row saw two options unequally often.")
        if self.data.scale_cues and self.divisors:
            notes.append("Cues were divided by: " + ", ".join(f"{k} {v:.4g}" for k, v in self.divisors.items()) + ".")
        return notes
