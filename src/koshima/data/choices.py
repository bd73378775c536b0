"""Who chose what, for what payoff, having seen what."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from koshima.arrays import Flags, Floats, Ints
from koshima.data.numbers import GAPS
from koshima.data.table import NO_LABEL, Labels, Spelling, Table, label
from koshima.errors import InputError, listing, suggestion

MOST_OPTIONS = 200
MOST_VALUES = 200_000_000  # rows × options × (1 + counts and cues)

Name = str | int | float


@dataclass(frozen=True)
class Demonstrators:
    """Those whom the chooser looked at, one by one."""

    choice: Ints  # [row, demonstrator]: an option, or NO_LABEL
    traits: Mapping[str, Floats]  # each [row, demonstrator]


@dataclass(frozen=True, repr=False)
class Choices:
    """One row for each choice, sorted by individual and then in the order made. Cues are not yet scaled."""

    individual_column: str
    individuals: tuple[str, ...]
    options: tuple[str, ...]
    individual: Ints
    choice: Ints
    payoff: Floats
    table: Table  # the same rows as they were read, for a model's covariates
    counts: Floats | None = None  # [row, option]
    cues: Mapping[str, Floats] = field(default_factory=dict)  # each [row, option]
    demonstrators: Demonstrators | None = None
    time: Floats | None = None  # on a clock that all individuals share
    scale_cues: bool = True
    has_payoffs: bool = True  # if not, each is 1
    notes: tuple[str, ...] = ()  # what was left out or assumed

    def __len__(self) -> int:
        return len(self.choice)

    def __repr__(self) -> str:
        seen = ["counts"] * (self.counts is not None) + [f"cue {name}" for name in self.cues]
        seen += ["demonstrators"] * (self.demonstrators is not None)
        return (
            f"{len(self):,} choices by {len(self.individuals):,} individuals among {len(self.options)} options; "
            f"social information: {', '.join(seen) or 'none'}"
        )

    @functools.cached_property
    def first_row(self) -> Ints:
        """Where each individual's rows start, and then the number of rows."""
        return np.searchsorted(self.individual, np.arange(len(self.individuals) + 1))

    @functools.cached_property
    def trial(self) -> Ints:
        """How many choices the individual had made before each row."""
        return np.arange(len(self)) - self.first_row[self.individual]

    def column(self, name: str) -> Floats:
        """Any column of numbers in the table that was read, in the order of these rows."""
        return self.table.numbers(name)

    def has_options(self, options: Sequence[str]) -> bool:
        """These and no others, in this order."""
        return self.table.spelling.places(self.options, options) == list(range(len(options)))

    def option_code(self, name: Name, setting: str) -> int:
        if (code := self.table.spelling.places([label(name)], self.options)[0]) != NO_LABEL:
            return code
        raise InputError(f"{setting} names {name!r}, which is not an option. {suggestion(label(name), self.options)}")

    def social_information(self, rows: Ints | Flags) -> dict[str, Any]:
        """The fields `counts`, `cues` and `demonstrators`, on these rows."""
        seen = self.demonstrators
        return {
            "counts": None if self.counts is None else self.counts[rows],
            "cues": {name: values[rows] for name, values in self.cues.items()},
            "demonstrators": seen and Demonstrators(seen.choice[rows], {n: v[rows] for n, v in seen.traits.items()}),
        }

    def take(self, rows: Ints | Flags) -> "Choices":
        """These rows alone, which must be in order."""
        present, individual = np.unique(self.individual[rows], return_inverse=True)
        return replace(
            self,
            individuals=tuple(self.individuals[at] for at in present),
            individual=individual,
            choice=self.choice[rows],
            payoff=self.payoff[rows],
            table=self.table.take(rows),
            time=None if self.time is None else self.time[rows],
            **self.social_information(rows),
        )


def as_list(names: Name | Sequence[Name] | None) -> list[str]:
    return [] if names is None else [label(names)] if isinstance(names, Name) else [label(name) for name in names]


def coded_options(table: Table, column: str, options: Sequence[str], blanks: Sequence[str]) -> Ints:
    """A column's cells as places in `options`. A gap or one of the `blanks` gives NO_LABEL."""
    labels = codes, names = table.labels(column, [gap for gap in GAPS if gap not in options])
    coded = np.array([*table.spelling.places(names, options), NO_LABEL], np.int64)[codes]
    unlisted = (coded == NO_LABEL) & ~is_among(labels, blanks, table.spelling, of_gaps=True)
    table.refuse(column, unlisted, f"is not one of the options {listing(options)}. Correct it, or list it.")
    return coded


def check_options(names: Sequence[str], place: str, spelling: Spelling) -> None:
    spelling.check_distinct(names, "options")
    if "" in names:
        raise InputError(f"{place}: an option has no name. Name it, or list the empty cell in missed.")
    if len(names) < 2:
        raise InputError(
            f"{place}: a choice needs two options or more, but there is "
            f"{'only ' + listing(names) if names else 'none'}. Check the column, or list all of them in options."
        )
    if len(names) > MOST_OPTIONS:
        raise InputError(
            f"{place}: {len(names):,} options is more than the limit of {MOST_OPTIONS}. "
            "Check that this is the column of choices."
        )


def read_options(table: Table, column: str, options: Sequence[Name] | None) -> Labels:
    names = tuple(as_list(options)) if options is not None else table.labels(column, GAPS).names
    check_options(names, f"{table.source}, column {column!r}", table.spelling)
    chosen = Labels(coded_options(table, column, names, ()), names)
    if options is None:
        table.refuse_slips(column, chosen, "if both are options, list them all in options")
    return chosen


def is_among(labels: Labels, marks: Iterable[Name], spelling: Spelling, of_gaps: bool) -> Flags:
    """Which rows hold one of the marks."""
    keys = {spelling.name_key(label(mark)) for mark in marks}
    return np.asarray(np.array([*(spelling.name_key(name) in keys for name in labels.names), of_gaps])[labels.codes])


def check_size(rows: int, options: int, social_columns: int) -> None:
    if rows * options * (1 + social_columns) > MOST_VALUES:
        raise InputError(
            f"{rows:,} rows × {options} options × (1 + {social_columns} counts and cues) is more than the limit "
            f"of {MOST_VALUES:,} values. Use fewer rows or cues."
        )
