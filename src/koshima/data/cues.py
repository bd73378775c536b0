"""Counts and cues for each choice, from the columns of a log and what its choosers had seen."""

import functools
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import numpy as np

from koshima.arrays import Flags, Floats
from koshima.data.attributes import Attributes
from koshima.data.audience import Pairs
from koshima.data.cue_values import Cells, Column, Value, equal, whole_column
from koshima.data.expressions import ROLES, Cue, parse_cue
from koshima.data.log import Events
from koshima.data.relations import Relation
from koshima.data.roster import Roster
from koshima.data.sightings import Sightings
from koshima.data.table import LARGEST_NUMBER, NO_LABEL, Table, folded
from koshima.errors import InputError, SettingError, prefixed, shortened, suggestion

COUNT = "count"
_PAIRS_AT_ONCE = 250_000  # bounds the memory that an expression takes


@dataclass(frozen=True)
class Facts:
    """What the names in a cue stand for. `table`, `payoff` and the cells have a row for each of the `events`."""

    table: Table
    events: Events
    payoff: Floats | None  # None if the log's own column of that name is meant
    actors: Cells
    choices: Cells
    roster: Roster
    attributes: Attributes | None = None
    relations: Mapping[str, Relation] = field(default_factory=dict)
    _read: dict[tuple[str | None, str], Cells] = field(default_factory=dict)

    def value(self, pairs: Pairs, role: str | None, name: str) -> Value:
        if role is None and (special := self._special(pairs, name)) is not None:
            return special
        if (role, name) not in self._read:
            self._read[role, name] = self._of_observers(name) if role == "observer" else self._of_events(role, name)
        return self._read[role, name].take(pairs.observer if role == "observer" else pairs.event)

    def _special(self, pairs: Pairs, name: str) -> Value | None:
        """The payoff, a relation or a role."""
        key, actor, individual = folded(name), self.events.actor[pairs.event], self.actors.column.name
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
            return Cells(self.actors.column, np.arange(len(self.roster)))
        if self.attributes is None or not self.attributes.table.has(name):
            return None
        return Cells(Column(self.attributes.table, name), self.attributes.row)

    def _of_events(self, role: str | None, name: str) -> Cells:
        attribute = self._attribute(name)
        if role and attribute is not None:
            return attribute.take(self.events.actor)
        for understood in (self.actors, self.choices):
            if folded(name) == folded(understood.column.name):
                return understood
        if self.table.has(name):
            return whole_column(self.table, name)
        if attribute is not None:
            raise InputError(f"say whose {name} is meant: actor.{name} or observer.{name}.")
        known = [*self.table.header, *(self.attributes.table.header if self.attributes else ()), *self.relations]
        hint = suggestion(name, filter(None, [*known, "payoff"]))
        raise InputError(f"{name!r} is not a column, an attribute or a relation. {hint}")

    def _of_observers(self, name: str) -> Cells:
        if (attribute := self._attribute(name)) is not None:
            return attribute
        (column, rows), own_row = self._of_events("observer", name), np.full(len(self.roster), NO_LABEL, np.int64)
        own_row[self.events.actor] = rows
        codes = column.labels.codes
        changing = codes[rows] != codes[own_row[self.events.actor]]
        self.table.refuse(name, changing, f"differs from the individual's other rows, so observer.{name} is unclear.")
        return Cells(column, own_row)


def naming_cue(name: str) -> AbstractContextManager[None]:
    return prefixed(f"The cue {shortened(name)!r}", raised=SettingError)


def parse_cues(texts: Mapping[str, str]) -> dict[str, Cue]:
    cues = {}
    for name, text in texts.items():
        with naming_cue(name):
            if folded(name) == COUNT:
                raise InputError("that name is taken by the counts, which are always built. Use another.")
            cues[name] = parse_cue(text)
    return cues


def _values(cue: Cue, facts: Facts, pairs: Pairs) -> tuple[Floats, Flags]:
    """The value for each pair, and whether it has one: an actor who was kept without attributes may not."""
    values, same = np.empty(len(pairs.event)), functools.partial(equal, facts.table.spelling, facts.roster.aliases)
    for start in range(0, len(values) or 1, _PAIRS_AT_ONCE):
        part = Pairs(*(each[start : start + _PAIRS_AT_ONCE] for each in pairs))
        values[start : start + _PAIRS_AT_ONCE] = cue.evaluate(functools.partial(facts.value, part), same)
    known = np.abs(values) <= LARGEST_NUMBER
    faulty = np.flatnonzero(~known)
    if facts.attributes:
        lacking = facts.attributes.lacking
        excused = lacking(facts.events.actor[pairs.event[faulty]]) | lacking(pairs.observer[faulty])
        faulty = faulty[~(excused & np.isnan(values[faulty]))]
    if len(faulty):
        event, observer = pairs.event[faulty[0]], facts.roster.names[pairs.observer[faulty[0]]]
        raise InputError(
            f"it has no finite value for {facts.table.place(event)}, where {observer!r} saw "
            f"{facts.roster.names[facts.events.actor[event]]!r}. Look for a gap in the columns and attributes that it "
            "uses, a name that a relation lacks, or a division by 0."
        )
    return np.where(known, values, 0.0), known


def build_cues(facts: Facts, seen: Sightings, cues: Mapping[str, Cue]) -> tuple[Floats, dict[str, Floats]]:
    """The counts and the cues, each [choice, option]."""
    counts, built = seen.sums(np.ones(len(seen.pairs.event))), {}
    for name, cue in cues.items():
        with naming_cue(name):
            values, known = _values(cue, facts, seen.pairs)
        built[name] = seen.sums(values)
        if cue.is_mean:
            weights = counts if known.all() else seen.sums(known.astype(float))
            built[name] /= np.where(weights > 0, weights, 1)
    return counts, built
