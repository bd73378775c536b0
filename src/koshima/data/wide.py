"""Read a wide table: one row for each choice, with what the chooser had seen in columns by option."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.data.attributes import attributes_of
from koshima.data.choices import Choices, Name, as_list, check_size, is_among, read_options
from koshima.data.dates import DateOrder
from koshima.data.joins import read_stacked
from koshima.data.numbers import DecimalMark
from koshima.data.ordering import first_tie, in_order, order_columns
from koshima.data.patterns import by_option, filled, fillings, read_demonstrators
from koshima.data.roster import Roster
from koshima.data.table import NO_LABEL, LetterCase, Spelling, Table, folded
from koshima.errors import InputError, listing
from koshima.settings import checked


@checked
def read_choices(
    source: Any,
    /,
    *,
    individual: str,
    choice: str,
    order: str | Sequence[str],
    payoff: str | None = None,
    counts: str | None = None,
    cues: Mapping[str, str] | None = None,
    demonstrators: Mapping[str, Any] | None = None,
    attributes: Any = None,
    options: Sequence[Name] | None = None,
    missed: Name | Sequence[Name] | None = None,
    scale_cues: bool = True,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    letter_case: LetterCase | None = None,
    sheet: str | None = None,
) -> Choices:
    """Read choices from a file, a data frame or a list of them. Other arguments name columns, in any letter case.

    `counts` and each of `cues` is a pattern in which `{k}` stands for an option. `order` sorts an
    individual's choices, and "{row}" there is the order of the rows. Without `payoff`, every choice pays 1.
    `missed` lists what the choice column holds on a missed trial; those rows are skipped and counted.
    `attributes` has a row for each individual, whose columns formulas may then use.
    """
    order, cues = as_list(order), cues or {}
    if not order:
        raise InputError("order must name at least one column.")
    wanted = [individual, choice, *order_columns(order), *as_list(payoff)]
    table = read_stacked(source, wanted, Spelling(decimal, dates, letter_case, sheet))
    table, notes = _without_missed(table, choice, as_list(missed))
    table.spelling.check_marks(as_list(missed), as_list(options), "missed")
    choosers = who, individuals = table.complete_labels(individual)
    table.refuse_slips(individual, choosers, "rename one of them")
    chosen, option_names = read_options(table, choice, options)
    table.refuse(choice, chosen == NO_LABEL, 'is a gap. Fill it in, or skip such rows with missed = ["", "NA"].')
    patterns = [*as_list(counts), *cues.values()]
    check_size(len(table), len(option_names), len(patterns))
    if options is None:
        _refuse_unlisted_options(table, patterns, option_names)

    if attributes is not None:
        table, notes = _with_attributes(table, attributes, individual, notes)

    rows = _sorted_rows(table, who, individual, order)
    table = table.take(rows)
    return Choices(
        individual_column=individual,
        individuals=individuals,
        options=option_names,
        individual=who[rows],
        choice=chosen[rows],
        payoff=table.numbers(payoff) if payoff else np.ones(len(table)),
        table=table,
        counts=_read_counts(table, counts, option_names) if counts else None,
        cues={name: by_option(table, pattern, option_names) for name, pattern in cues.items()},
        demonstrators=read_demonstrators(table, option_names, **demonstrators) if demonstrators else None,
        scale_cues=scale_cues,
        has_payoffs=bool(payoff),
        notes=notes,
    )


def _with_attributes(
    table: Table, source: Any, individual: str, notes: tuple[str, ...]
) -> tuple[Table, tuple[str, ...]]:
    listed, names = read_stacked(source, [individual], table.spelling.of_side_tables), table.complete_labels(individual)
    roster = Roster([*names.names, *listed.complete_labels(individual).names], {}, table.spelling.letter_case)
    attributes, who = attributes_of(listed, individual, roster), roster.codes(names)
    attributes.require(table, who, "Add their rows, or correct the names.")
    table, more = attributes.joined(table, who)
    return table, (*notes, *more)


def _without_missed(table: Table, choice: str, missed: Sequence[str]) -> tuple[Table, tuple[str, ...]]:
    if not missed:
        return table, ()
    # A data frame holds both "" and "NA" as a gap.
    of_gaps = bool({"", "na"} & set(map(folded, missed)))
    made = ~is_among(table.labels(choice, ()), missed, table.spelling, of_gaps)
    if not made.any():
        raise InputError(f"{table.source}, column {choice!r}: every trial is missed. Check the setting missed.")
    return table.take(made), (f"{(~made).sum():,} missed trials were skipped.",)


def _sorted_rows(table: Table, who: Ints, individual: str, order: Sequence[str]) -> Ints:
    rows, step = in_order(table, who, order)
    if tie := first_tie(rows, step):
        first, second = tie
        values = ", ".join(f"{name} = {table.texts(name).iloc[first]}" for name in (individual, *order))
        raise InputError(
            f"{table.place(first)} and row {table.cells.index[second][1]} both have {values}, so their order is "
            "unknown. Remove the duplicate, or add a column to order that tells them apart."
        )
    return rows


def _read_counts(table: Table, pattern: str, options: Sequence[str]) -> Floats:
    counts = by_option(table, pattern, options)
    for name, column in zip(filled(pattern, "{k}", options), counts.T, strict=True):
        table.refuse(name, column < 0, "is negative, but counts demonstrations. Use 0 where none was seen.")
    return counts


def _refuse_unlisted_options(table: Table, patterns: Sequence[str], options: Sequence[str]) -> None:
    """An option that nobody chose still competes, so leaving out its columns would change the answer."""
    if not patterns:
        return
    extra = set.intersection(*(set(fillings(table, pattern, "{k}")) for pattern in patterns))
    extra -= set(map(folded, options))
    if all(name.isdigit() for name in options):
        extra = {name for name in extra if name.isdigit()}
    elif len(patterns) == 1 and not re.search(r"[\W_]\{k\}|\{k\}[\W_]", patterns[0]):
        return  # 's{k}' matches 'sex' by chance
    for pattern in patterns:
        for name in filled(pattern, "{k}", options):
            table.column(name)
    if extra:
        raise InputError(
            f"{table.source} has the column {filled(patterns[0], '{k}', sorted(extra))[0]!r}, but nobody chose "
            f"{listing(sorted(extra))}. List all the options in options = [...], to say whether that is one."
        )
