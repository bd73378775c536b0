"""What the names in a cue stand for, in a field log and in a simulation."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from koshima.arrays import Floats
from koshima.data.attributes import Attributes
from koshima.data.audience import Pairs
from koshima.data.cue_values import Cells, Column, Value, equal, whole_column
from koshima.data.expressions import ROLES, Cue
from koshima.data.relations import Relation
from koshima.data.table import NO_LABEL, Table, folded
from koshima.errors import InputError, suggestion


@dataclass(frozen=True)
class Facts:
    """`table`, `payoff` and the cells have a row for each event. A simulation fills in the payoffs and choices."""

    table: Table
    payoff: Floats | None  # None if the log's own column of that name is meant
    actors: Cells
    choices: Cells
    aliases: Mapping[str, str] = field(default_factory=dict)
    attributes: Attributes | None = None
    relations: Mapping[str, Relation] = field(default_factory=dict)
    _read: dict[tuple[str | None, str], Value] = field(default_factory=dict)

    def evaluate(self, cue: Cue, pairs: Pairs) -> Floats:
        same = functools.partial(equal, self.table.spelling, self.aliases)
        return cue.evaluate(functools.partial(self.value, pairs), same)

    def name_of(self, individual: int) -> str:
        return str(self.actors.column.table.cells.iloc[individual, 0])

    def value(self, pairs: Pairs, role: str | None, name: str) -> Value:
        if role is None and (special := self._special(pairs, name)) is not None:
            return special
        if (role, name) not in self._read:
            self._read[role, name] = self._of_observers(name) if role == "observer" else self._of_events(role, name)
        return self._read[role, name].take(pairs.observer if role == "observer" else pairs.event)

    def _special(self, pairs: Pairs, name: str) -> Value | None:
        """The payoff, a relation or a role."""
        key, actor, individual = folded(name), self.actors.rows[pairs.event], self.actors.column.name
        if key == "payoff" and self.payoff is not None:
            return self.payoff[pairs.event]
        for known, relation in self.relations.items():
            if folded(known) == key:
                if self.table.has(name):
                    raise InputError(f"{name} is both a relation and a column of the log. Rename the relation.")
                return relation.between(pairs.observer, actor)
        if key not in ROLES:
            return None
        if self.table.has(name) and (key, folded(individual)) != ("actor", "actor"):
            raise InputError(
                f"the log has its own column {name!r}. Write actor.{name} for that, "
                f"or {key}.`{individual}` for the name."
            )
        return Cells(self.actors.column, actor if key == "actor" else pairs.observer)

    def _attribute(self, name: str) -> Cells | None:
        """By individual."""
        if folded(name) == folded(self.actors.column.name):
            return Cells(self.actors.column, np.arange(len(self.actors.column.table)))
        if self.attributes is None or not self.attributes.table.has(name):
            return None
        return Cells(Column(self.attributes.table, name), self.attributes.row)

    def _of_events(self, role: str | None, name: str) -> Value:
        attribute = self._attribute(name)
        if role and attribute is not None:
            return attribute.take(self.actors.rows)
        for understood in (self.actors, self.choices):
            if folded(name) == folded(understood.column.name):
                return understood
        if self.table.has(name):
            return whole_column(self.table, name)
        if folded(name) == "payoff" and self.payoff is not None:
            return self.payoff
        if attribute is not None:
            raise InputError(f"say whose {name} is meant: actor.{name} or observer.{name}.")
        known = [*self.table.header, *(self.attributes.table.header if self.attributes else ()), *self.relations]
        hint = suggestion(name, filter(None, dict.fromkeys([*known, self.choices.column.name, "payoff"])))
        raise InputError(f"{name!r} is not a column, an attribute or a relation. {hint}")

    def _of_observers(self, name: str) -> Cells:
        if (attribute := self._attribute(name)) is not None:
            return attribute
        cells, actor = self._of_events("observer", name), self.actors.rows
        if not (isinstance(cells, Cells) and self.table.has(name)):
            raise InputError(f"{name} changes within an individual, so observer.{name} is unclear. Use another.")
        own_row, codes = np.full(len(self.actors.column.table), NO_LABEL, np.int64), cells.column.labels.codes
        own_row[actor] = cells.rows
        changing = codes[cells.rows] != codes[own_row[actor]]
        self.table.refuse(name, changing, f"differs from the individual's other rows, so observer.{name} is unclear.")
        return Cells(cells.column, own_row)
