"""The events of a log: who did what, when, and for what payoff."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from koshima.arrays import Flags, Floats, Ints
from koshima.data.choices import Name, check_options, is_among, read_options
from koshima.data.dates import DAY
from koshima.data.numbers import GAPS
from koshima.data.ordering import ROW_ORDER, first_tie
from koshima.data.roster import counted, tally
from koshima.data.table import NO_LABEL, Labels, Table, folded, label, natural_order
from koshima.errors import InputError, listing, suggestion
from koshima.settings import check_keys, convert

Recode = Mapping[Name, Mapping[str, Name]]


@dataclass(frozen=True)
class Events:
    """In order of time. Each is a demonstration, and those that are `own_choice` are also choices to explain."""

    actor: Ints
    option: Ints
    time: Floats
    step: Ints  # 0, 1, 2, …; equal only for events of which neither is known to be earlier
    own_choice: Flags

    @property
    def choice_rows(self) -> Ints:
        """By individual, and then in order."""
        rows = np.flatnonzero(self.own_choice)
        return rows[np.argsort(self.actor[rows], kind="stable")]


def read_times(table: Table, columns: Sequence[str]) -> Floats:
    """From one column, or from a date and a time of day."""
    if len(columns) == 1:
        return table.moments(columns[0])
    if len(columns) != 2 or not all(map(table.holds_dates, columns)):
        raise InputError(
            f"{table.source}: time must be one column, or a column of dates and then one of times of day such as "
            f"06:55:29, but it is {listing(columns)}. Put columns that settle equal times in order."
        )
    date, clock = map(table.moments, columns)
    if np.abs(date).max() < 2 * DAY < np.abs(clock).max():
        date, clock = clock, date
    table.refuse(columns[0], date % DAY != 0, "has a time of day as well as a date. Give only that column as time.")
    # A zone can carry a time past midnight, while spreadsheets give a bare time a far date of their own.
    return date + (clock if np.abs(clock).max() < 2 * DAY else clock % DAY)


def refuse_tied_choices(table: Table, events: Events, individual: str) -> None:
    rows = events.choice_rows
    if tie := first_tie(rows, events.actor[rows], events.step[rows]):
        first, second = tie
        raise InputError(
            f"{table.place(first)} and {table.place(second)} are choices by {table.texts(individual).iloc[first]!r} "
            "at the same time, so their order is unknown. Remove the duplicate, name a column that settles it in "
            f'order, or set order = "{ROW_ORDER}" if the rows are in the order of events.'
        )


def without_rows(table: Table, skipped: Mapping[str, Sequence[int]]) -> tuple[Table, list[str]]:
    """`skipped` gives rows, as errors number them, by the name of their file."""
    notes = []
    for name, numbers in skipped.items():
        index = table.cells.index
        files = {source: Path(source.partition(", sheet ")[0]).name for source in index.unique(0)}
        check_keys([name], files.values(), "file in skip_rows")
        sources = [source for source, file in files.items() if file == name]
        found = index.get_level_values(0).isin(sources) & index.get_level_values(1).isin(numbers)
        if found.sum() != len(set(numbers)):
            raise InputError(f"skip_rows: {name} does not have one row of data for each of {listing(numbers)}.")
        table = table.take(~found)
        notes.append(f"{found.sum():,} rows of {name} were left out, as skip_rows asks.")
    return table, notes


def visible_events(
    table: Table, choice: str, missed: Sequence[str], options: Sequence[str], recode: Recode | None
) -> tuple[Table, list[str]]:
    """The rows that show an option, and notes on the rest."""
    table.spelling.check_marks(missed, () if recode else options, "missed")
    codes = table.labels(choice, ())
    is_listed = is_among(codes, recode or (), table.spelling, of_gaps=False)
    is_gap = np.array([*(name in GAPS and name not in options for name in codes.names), True])[codes.codes]
    no_option = (is_gap | is_among(codes, missed, table.spelling, of_gaps=True)) & ~is_listed
    other = ~no_option & ~is_listed & bool(recode)
    notes = [f"{no_option.sum():,} events with no visible option were left out."] * bool(no_option.any())
    if other.any():
        others = counted(tally(codes, other))
        notes.append(f"{other.sum():,} rows were left out, since recode does not list their {choice}: {others}.")
    if (no_option | other).all():
        raise InputError(f"{table.source}, column {choice!r}: no event shows an option. {' '.join(notes)}")
    return table.take(~(no_option | other)), notes


def read_outcomes(
    table: Table, choice: str, payoff: str | None, options: Sequence[Name] | None, recode: Recode | None
) -> tuple[Labels, Floats]:
    """Each event's option and payoff, which is NaN in a gap."""
    payoffs = table.numbers_with_gaps(payoff) if payoff else np.ones(len(table))
    if not recode:
        return read_options(table, choice, options), payoffs
    for code, meaning in recode.items():
        check_keys(meaning, ("choice", "payoff"), f"key of recode.{code}")
        if "choice" not in meaning:
            raise InputError(f'recode.{code} needs a choice, as in {{ choice = "crack", payoff = 1 }}.')
    paying = ["payoff" in meaning for meaning in recode.values()]
    if any(paying) and (payoff or not all(paying)):
        raise InputError("Give a payoff for every code in recode, or for none and name the payoff column.")
    spelling, listed, meanings = table.spelling, list(map(label, recode)), list(recode.values())
    spelling.check_distinct(listed, "recode")
    chosen = [label(meaning["choice"]) for meaning in meanings]
    if options is None:
        names = tuple({spelling.name_key(name): name for name in sorted(chosen, key=natural_order)}.values())
    else:
        names = tuple(map(label, options))
    if spelling.letter_case is None:
        spelling.check_distinct(dict.fromkeys(chosen), "recode, among its choices,")
    option = np.array(spelling.places(chosen, names), np.int64)
    for name in itertools.compress(chosen, option == NO_LABEL):
        raise InputError(f"recode gives the choice {name!r}, which is not in options. {suggestion(name, names)}")
    check_options(names, f"{table.source}, column {choice!r}, after recode", spelling)
    codes = table.labels(choice, ())
    entry = np.array(spelling.places(codes.names, listed))[codes.codes]
    if any(paying):
        payoffs = np.array([convert("A payoff in recode", each["payoff"], float) for each in meanings])[entry]
    return Labels(option[entry], names), payoffs


def read_flags(table: Table, column: str) -> Flags:
    codes, names = table.labels(column, GAPS)
    meaning = dict.fromkeys(("1", "true", "t", "yes", "y"), 1) | dict.fromkeys(("0", "false", "f", "no", "n"), 0)
    values = np.array([*(meaning.get(folded(name), NO_LABEL) for name in names), 0])[codes]
    table.refuse(column, values == NO_LABEL, "is neither true nor false. Write 1 or 0.")
    return np.asarray(values == 1)
