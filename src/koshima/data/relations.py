"""A number for each pair of individuals, from matrices or lists of pairs."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from koshima.arrays import Flags, Floats, Ints
from koshima.data.formats import read_table
from koshima.data.joins import as_sources
from koshima.data.roster import Roster, counted, tally
from koshima.data.table import NO_LABEL, Labels, Spelling, Table, folded
from koshima.errors import InputError, listing

ENDS = ("observer", "actor")


@dataclass(frozen=True)
class Relation:
    observer: Ints
    actor: Ints
    value: Floats
    covered: Flags  # for each individual, whether the files speak of it

    def between(self, observer: Ints, actor: Ints) -> Floats:
        """0 for a pair that is not listed, and NaN if either is not covered."""
        size = len(self.covered)
        at = pd.Index(self.observer * size + self.actor).get_indexer(pd.Index(observer * size + actor))
        return np.where(self.covered[observer] & self.covered[actor], np.append(self.value, 0.0)[at], np.nan)


def _listed_pairs(table: Table) -> tuple[Labels, Labels, Floats]:
    others = [name for name in table.header if name and folded(name) not in ENDS]
    if len(others) > 1:
        raise InputError(f"{table.source} has {listing(others)} beside observer and actor. Keep one column of values.")
    observer, actor = (table.complete_labels(name) for name in ENDS)
    return observer, actor, table.numbers(others[0]) if others else np.ones(len(table))


def _matrix_pairs(table: Table) -> tuple[Labels, Labels, Floats]:
    corner = "(row names)"
    table = Table((corner, *table.header[1:]), table.cells, table.spelling, table.semicolons)
    rows, columns = table.complete_labels(corner), tuple(name for name in table.header[1:] if name)
    if not set(map(folded, columns)) & set(map(folded, rows.names)):
        raise InputError(
            f"{table.source} is not a relation. Give a matrix with the same names in its first row and first "
            "column, or a list with the columns observer and actor."
        )
    row_names = np.array(rows.names)[rows.codes]
    values = np.concatenate([table.numbers(name, row_names != name) for name in columns])
    actors = Labels(np.repeat(np.arange(len(columns)), len(table)), columns)
    return Labels(np.tile(rows.codes, len(columns)), rows.names), actors, values


def read_relation(name: str, source: Any, roster: Roster, spelling: Spelling) -> tuple[Relation, list[str]]:
    """Rows of a matrix are observers, and its columns actors."""
    parts, strangers, covered = [], Counter[str](), np.zeros(len(roster), bool)
    for each in as_sources(source):
        if isinstance(each, pd.DataFrame) and set(each.index) == set(each.columns):
            each = each.rename_axis("name")
        table = read_table(each, [*ENDS, *roster.names[:500]], spelling)
        is_list = all(map(table.has, ENDS))
        observers, actors, value = _listed_pairs(table) if is_list else _matrix_pairs(table)
        observer, actor = roster.codes(observers), roster.codes(actors)
        known = (observer != NO_LABEL) & (actor != NO_LABEL)
        if not known.any():
            raise InputError(f"{table.source} names no pair of individuals in the log, such as {roster.names[0]!r}.")
        strangers += tally(observers, observer == NO_LABEL) + tally(actors, actor == NO_LABEL)
        covered |= is_list
        covered[np.intersect1d(observer[known], actor[known])] = True
        parts.append(pd.DataFrame({"observer": observer[known], "actor": actor[known], "value": value[known]}))
    pairs = pd.concat(parts).drop_duplicates()
    twice = pairs[pairs.duplicated(list(ENDS))]
    if len(twice):
        names = listing(roster.names[twice[end].iloc[0]] for end in ENDS)
        raise InputError(f"The relation {name!r} has two values for the pair {names}. Keep one.")
    note = f"The relation {name!r} has unknown names, which were passed over: {counted(strangers, roster.names)}."
    relation = Relation(pairs["observer"].to_numpy(), pairs["actor"].to_numpy(), pairs["value"].to_numpy(), covered)
    return relation, [note] * bool(strangers)
