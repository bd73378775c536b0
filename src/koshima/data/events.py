"""Read an event log: one row for each act, from which the cues are built."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from koshima.arrays import Flags, Floats, Ints
from koshima.data.attributes import Attributes, attributes_of
from koshima.data.audience import EVERYONE, group_members, named_watchers, network_watchers, those_present
from koshima.data.choices import Choices, Name, as_list, check_size
from koshima.data.cue_values import named_cells
from koshima.data.cues import build_cues, parse_cues
from koshima.data.dates import DateOrder
from koshima.data.facts import Facts
from koshima.data.joins import read_stacked
from koshima.data.log import (
    Events,
    Recode,
    read_flags,
    read_outcomes,
    read_times,
    refuse_tied_choices,
    visible_events,
    without_rows,
)
from koshima.data.numbers import DecimalMark
from koshima.data.ordering import in_order, order_columns
from koshima.data.patterns import read_demonstrators
from koshima.data.relations import read_relation
from koshima.data.roster import Roster
from koshima.data.sightings import Sightings
from koshima.data.table import NO_LABEL, Labels, LetterCase, Spelling, Table, folded, label
from koshima.data.window import Window, parse_window
from koshima.errors import InputError, SettingError, suggestion
from koshima.settings import check_keys, checked

UnknownActors = Literal["error", "drop", "keep"]

_SERIAL_DAYS = 20_000, 60_000  # 1954 to 2064


@checked
def read_events(
    source: Any,
    /,
    *,
    individual: str,
    choice: str,
    time: str | Sequence[str],
    window: str | float,
    order: str | Sequence[str] | None = None,
    payoff: str | None = None,
    audience: str | Sequence[str] | None = None,
    separator: str | None = None,
    group: str | Sequence[str] | None = None,
    presence: Any = None,
    network: str | None = None,
    cues: Mapping[str, str] | None = None,
    demonstrators: Mapping[str, Any] | None = None,
    attributes: Any = None,
    relations: Mapping[str, Any] | None = None,
    unknown_actors: UnknownActors = "error",
    aliases: Mapping[Name, Name] | None = None,
    tutors: Name | Sequence[Name] | None = None,
    tutor: str | None = None,
    recode: Recode | None = None,
    skip_rows: Mapping[str, Sequence[int]] | None = None,
    options: Sequence[Name] | None = None,
    missed: Name | Sequence[Name] | None = None,
    scale_cues: bool = True,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    letter_case: LetterCase | None = None,
    sheet: str | None = None,
) -> Choices:
    """Read a log from a file, a data frame or a list of them, and work out what each chooser had seen.

    An individual sees an event if it is in the audience, is not the actor, and the event is earlier and within
    the `window`. Each of `cues` is sum(…) or mean(…) over the events seen. Whatever is left out is counted in
    the result's `notes`. docs/events.md describes each setting.
    """
    memory, parsed_cues = parse_window(window), parse_cues(cues or {})
    if [audience is not None, group is not None or presence is not None, network is not None].count(True) != 1:
        raise SettingError(
            'Say who saw each event in one way: audience = "watcher*", group = "session", presence = "presence.csv" '
            f'or network = "<a relation>". If all saw everything, set audience = "{EVERYONE}".'
        )
    check_keys([] if network is None else [network], relations or (), "relation")
    spelling, times, groups = Spelling(decimal, dates, letter_case, sheet), as_list(time), as_list(group)
    wanted = [individual, choice, *times, *as_list(payoff), *order_columns(as_list(order))]
    whole_log = read_stacked(source, wanted, spelling)
    table, notes = without_rows(whole_log, skip_rows or {})
    table, remarks = visible_events(table, choice, as_list(missed), as_list(options), recode)
    notes += remarks

    listed = None if attributes is None else read_stacked(attributes, [individual], spelling.of_side_tables)
    names = [name for each in (listed, whole_log) if each is not None for name in each.labels(individual).names]
    roster = Roster(names, {label(typed): label(meant) for typed, meant in (aliases or {}).items()}, letter_case)
    traits = None if listed is None else attributes_of(listed, individual, roster)
    actor = roster.codes(table.complete_labels(individual))
    if traits:
        kept = _with_known_actors(table, actor, traits, unknown_actors, notes)
        table, actor = table.take(kept), actor[kept]
    table.refuse_slips(individual, Labels(actor, roster.names), "name it in aliases, or rename one of them")

    clock, is_dated = read_times(table, times), table.holds_dates(times[0])
    notes += _check_units(memory, clock, is_dated, times[0])
    rows, step = in_order(table, clock, as_list(order))
    table, actor, clock = table.take(rows), actor[rows], clock[rows]
    joined, clashes = traits.joined(table, actor) if traits else (table, [])
    (option, option_names), payoffs = read_outcomes(table, choice, payoff, options, recode)
    events = Events(actor, option, clock, step, ~_is_tutor(joined, actor, roster, as_list(tutors), tutor, notes))
    refuse_tied_choices(table, events, individual)
    table.refuse(payoff or choice, np.isnan(payoffs) & events.own_choice, "is a gap where a payoff is needed. Fill it.")
    check_size(int(events.own_choice.sum()), len(option_names), 1 + len(parsed_cues))

    ties = {}
    for name, files in (relations or {}).items():
        ties[name], remarks = read_relation(name, files, roster, spelling.of_side_tables)
        notes += remarks
    if network is not None:
        pairs, remarks = network_watchers(events, network, ties[network], roster), []
    elif presence is not None:
        stays = read_stacked(presence, [individual, *groups], spelling.of_side_tables)
        pairs, remarks = those_present(joined, events, stays, individual, groups, roster, is_dated)
    elif audience is None or (folded(audience) == EVERYONE and not table.has(EVERYONE)):
        pairs, remarks = group_members(joined, events, groups)
    else:
        pairs, remarks = named_watchers(table, as_list(audience), roster, separator)
    seen = Sightings(events, pairs, memory, len(option_names))
    recodes_payoffs = any("payoff" in meaning for meaning in (recode or {}).values())
    paid = None if payoff is None and not recodes_payoffs and table.has("payoff") else payoffs
    actors = named_cells(individual, Labels(actor, roster.names), spelling, holds_individuals=True)
    choices = named_cells(choice, Labels(option, option_names), spelling)
    facts = Facts(table, paid, actors, choices, roster.aliases, traits, ties)
    counts, built = build_cues(facts, seen, parsed_cues)
    remarks += ["Nobody saw anything before any choice. Check the audience and the window."] * (not counts.any())

    rows = events.choice_rows
    choosers, who = np.unique(actor[rows], return_inverse=True)
    individuals = tuple(roster.names[each] for each in choosers)
    return Choices(
        individual_column=individual,
        individuals=individuals,
        options=option_names,
        individual=who,
        choice=option[rows],
        payoff=payoffs[rows],
        table=joined.take(rows).with_labels(individual, Labels(who, individuals)),
        counts=counts,
        cues=built,
        demonstrators=read_demonstrators(table.take(rows), option_names, **demonstrators) if demonstrators else None,
        time=clock[rows],
        scale_cues=scale_cues,
        has_payoffs=bool(payoff) or recodes_payoffs,
        notes=(*notes, *remarks, *clashes),
    )


def _with_known_actors(table: Table, actor: Ints, traits: Attributes, policy: UnknownActors, notes: list[str]) -> Flags:
    lacking = traits.lacking(actor)
    if policy == "error" or lacking.all():
        traits.require(
            table,
            actor,
            'Add their rows, correct the names with aliases, or set unknown_actors = "drop" to leave their events '
            'out, or "keep" to leave them out only of the cues that need an attribute.',
        )
    if lacking.any():
        fate = "were left out" if policy == "drop" else "were kept, but not in cues that need what they lack"
        notes.append(f"{lacking.sum():,} events by actors with no attributes {fate}: {traits.describe_lacking(actor)}.")
    return ~lacking | (policy == "keep")


def _check_units(window: Window, clock: Floats, is_dated: bool, time: str) -> list[str]:
    if is_dated and window.kind == "previous round":
        raise SettingError(
            f"{time!r} holds dates or times, which do not say what a round is. "
            'Give the numbers of the rounds as time, or use window = "since own choice".'
        )
    if is_dated and window.unit == "as given":
        raise SettingError(f'{time!r} holds dates or times, so window needs a unit, as in "{window.size:g}min".')
    are_seconds = not is_dated and window.unit == "seconds"
    if are_seconds and _SERIAL_DAYS[0] < clock.min() and clock.max() < min(_SERIAL_DAYS[1], clock.min() + window.size):
        raise InputError(
            f"{time!r} looks like a spreadsheet's numbers of days, and as seconds the whole log is within the window. "
            "Format the column as dates and times. If it does hold seconds, give the window in seconds with no unit."
        )
    return [f"The numbers in {time!r} were taken as seconds."] * are_seconds


def _is_tutor(
    table: Table, actor: Ints, roster: Roster, names: Sequence[str], column: str | None, notes: list[str]
) -> Flags:
    codes = roster.codes(Labels(np.arange(len(names)), tuple(names)))
    for name, code in zip(names, codes, strict=True):
        if code == NO_LABEL:
            raise SettingError(f"tutors names {name!r}, who is not in the log. {suggestion(name, roster.names)}")
    shown = np.isin(actor, codes) | (read_flags(table, column) if column else False)
    if shown.all():
        raise InputError(f"{table.source}: every event is by a tutor, so there is no choice to explain.")
    if shown.any():
        notes.append(f"{shown.sum():,} events by tutors count as demonstrations, and not as choices.")
    return shown
