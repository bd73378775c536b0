"""Tables with one row for each individual."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from koshima.arrays import Flags, Ints
from koshima.data.joins import beside
from koshima.data.roster import Roster, counted, tally
from koshima.data.table import NO_LABEL, Labels, Table, folded
from koshima.errors import InputError


@dataclass(frozen=True)
class Attributes:
    table: Table
    individual_column: str
    row: Ints  # of each individual in the roster, or NO_LABEL
    roster: Roster

    def lacking(self, who: Ints) -> Flags:
        return np.asarray(self.row[who] == NO_LABEL)

    def describe_lacking(self, who: Ints) -> str:
        known = [name for name, row in zip(self.roster.names, self.row, strict=True) if row != NO_LABEL]
        return counted(tally(Labels(who, self.roster.names), self.lacking(who)), known)

    def require(self, table: Table, who: Ints, remedy: str) -> None:
        if self.lacking(who).any():
            raise InputError(
                f"{table.place(int(self.lacking(who).argmax()))}, column {self.individual_column!r}: "
                f"{self.table.source} has no attributes for {self.describe_lacking(who)}. {remedy}"
            )

    def joined(self, table: Table, who: Ints) -> tuple[Table, list[str]]:
        """`table` with the attributes of each row's individual, and a note on any that it has already."""
        header = self.table.header
        new = [at for at, name in enumerate(header) if name and not table.has(name)]
        both = [name for name in header if name and table.has(name) and folded(name) != folded(self.individual_column)]
        cells = self.table.cells.iloc[:, new].reset_index(drop=True).reindex(self.row[who])
        note = f"The data and the attributes both have {', '.join(both)}. Formulas use the data's."
        places = pd.Categorical.from_codes(self.row[who], pd.Index(map(self.table.place, range(len(self.table)))))
        origins = dict.fromkeys((folded(header[at]) for at in new), pd.Series(places, table.cells.index))
        return replace(beside(table, [header[at] for at in new], cells), origins=origins), [note] * bool(both)


def attributes_of(table: Table, individual: str, roster: Roster) -> Attributes:
    who = roster.codes(table.complete_labels(individual))
    table.refuse(individual, pd.Index(who).duplicated(), "has a row of attributes already. Keep one of them.")
    row = np.full(len(roster), NO_LABEL, np.int64)
    row[who] = np.arange(len(who))
    return Attributes(table, individual, row, roster)
