"""Who could see each event, as pairs of an event and a watcher."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as arrow

from koshima.arrays import Floats, Ints
from koshima.data.dates import DAY
from koshima.data.log import Events
from koshima.data.numbers import GAPS
from koshima.data.relations import Relation
from koshima.data.roster import Roster, counted
from koshima.data.table import NO_LABEL, Labels, Table, folded, label
from koshima.errors import InputError, suggestion

MOST_PAIRS = 100_000_000
EVERYONE = "everyone"

_SEPARATORS, _WEAK_SEPARATORS = ",;|\n", "/+&\t "


class Pairs(NamedTuple):
    event: Ints
    observer: Ints


def _check_size(pairs: int) -> None:
    if pairs > MOST_PAIRS:
        raise InputError(
            f"The audiences make {pairs:,} pairs of an event and a watcher, more than the limit of {MOST_PAIRS:,}. "
            "Use smaller groups or fewer events."
        )


def _watcher_columns(table: Table, patterns: Sequence[str]) -> list[pd.Series]:
    header, places = [folded(name) for name in table.header], set()
    for pattern in patterns:
        expression = re.compile(".*".join(map(re.escape, re.split(r"\*+", folded(pattern), maxsplit=3))))
        found = {at for at, name in enumerate(header) if expression.fullmatch(name)}
        if not found:
            hint = suggestion(pattern, filter(None, table.header))
            raise InputError(f"{table.source} has no column that matches the audience {pattern!r}. {hint}")
        places |= found
    return [table.cells.iloc[:, at].reset_index(drop=True) for at in sorted(places)]


def _names_in(column: pd.Series, separators: Sequence[str]) -> tuple[Ints, Labels]:
    """The row of each name, and the names. The first of the sets of `separators` to occur splits the cells."""
    if column.dtype == object:
        column = column.explode()  # a frame's cell may hold a list
    rows = column.index.to_numpy(np.int64)
    texts = pyarrow.array(column.astype("str").fillna(""), pyarrow.large_string())
    if isinstance(texts, pyarrow.ChunkedArray):
        texts = texts.combine_chunks()
    held = (texts.buffers()[2] or pyarrow.py_buffer(b"")).to_pybytes()
    marks = next(filter(None, ([mark for mark in each if mark.encode() in held] for each in separators)), [])
    if marks:
        for mark in marks[1:]:
            texts = arrow.replace_substring(texts, mark, marks[0])
        lists = arrow.split_pattern(texts, marks[0])
        rows, texts = rows[arrow.list_parent_indices(lists).to_numpy()], lists.flatten()
    coded = texts.dictionary_encode()
    return rows, Labels(coded.indices.to_numpy().astype(np.int64), tuple(map(label, coded.dictionary.to_pylist())))


def named_watchers(
    table: Table, patterns: Sequence[str], roster: Roster, separator: str | None
) -> tuple[Pairs, list[str]]:
    """From columns whose cells each hold a name or several."""
    columns, in_names = _watcher_columns(table, patterns), set("".join(roster.names))
    kinds = (_SEPARATORS, _WEAK_SEPARATORS) if len(columns) == 1 else (_SEPARATORS,)
    separators = [separator] if separator else ["".join(sorted(set(kind) - in_names)) for kind in kinds]
    events, observers, strangers = [], [], Counter[str]()
    for column in columns:
        rows, names = _names_in(column, separators)
        who = roster.codes(names)
        known = who != NO_LABEL
        strangers += roster.strangers(Labels(names.codes[~known], names.names))
        events.append(rows[known])
        observers.append(who[known])
        _check_size(sum(map(len, events)))
    pairs, unknown = Pairs(np.concatenate(events), np.concatenate(observers)), counted(strangers, roster.names)
    if strangers and not len(pairs.event):
        raise InputError(f"{table.source}: no watcher is a known individual: {unknown}. Check audience and separator.")
    note = f"Unknown watchers were passed over: {unknown}. Correct a misspelt name with aliases."
    return pairs, [note] * bool(strangers)


def audience_cells(event: Ints, watcher: Any, events: int) -> pd.Series:
    """The column that `named_watchers` reads, from pairs of an event and a name. pandas would join each in Python."""
    names = pyarrow.array(watcher).cast(pyarrow.large_string()).take(np.argsort(event, kind="stable"))
    lists = pyarrow.LargeListArray.from_arrays(np.append(0, np.bincount(event, minlength=events).cumsum()), names)
    return pd.Series(arrow.binary_join(lists, pyarrow.scalar(";", names.type)), dtype="str")


def _stays(group: Ints, member: Ints, of_group: Ints, first: Ints | int = 0, end: Ints | None = None) -> Pairs:
    """Each `member` sees the events of its group, from the `first` event to just before the `end`."""
    size = len(group)
    by_group = np.argsort(group, kind="stable")
    keys = group[by_group] * size + by_group
    start = np.searchsorted(keys, of_group * size + first)
    lengths = np.searchsorted(keys, of_group * size + (size if end is None else end)) - start
    _check_size(int(lengths.sum()))
    places = np.arange(lengths.sum()) + np.repeat(start - (np.cumsum(lengths) - lengths), lengths)
    return Pairs(by_group[places], np.repeat(member, lengths))


def _group_codes(tables: Sequence[Table], columns: Sequence[str]) -> list[Ints]:
    """Numbers that are equal, in any of the tables, where all the columns are."""
    codes = np.zeros(sum(map(len, tables)), np.int64)
    for name in columns:
        if all(table.holds_dates(name) for table in tables):
            values = np.concatenate([table.moments(name) for table in tables])
        else:
            places: dict[str, int] = {}
            key = tables[0].spelling.name_key
            values = np.concatenate([
                np.array([places.setdefault(key(each), len(places)) for each in labels.names])[labels.codes]
                for labels in (table.complete_labels(name, GAPS) for table in tables)
            ])  # fmt: skip
        codes = pd.factorize(codes * len(codes) + pd.factorize(values)[0])[0]
    return np.split(codes, np.cumsum([len(table) for table in tables])[:-1])


def group_members(table: Table, events: Events, columns: Sequence[str]) -> tuple[Pairs, list[str]]:
    """Those who act in a group see all its events."""
    (group,) = _group_codes([table], columns)
    spans = pd.Series(events.time).groupby(group).agg(["min", "max"])
    members = pd.DataFrame({"member": events.actor, "group": group})[events.own_choice].drop_duplicates()
    members = members.join(spans, on="group").sort_values(["member", "min"])
    torn = members["member"][members["min"] < members.groupby("member")["max"].shift()].nunique()
    note = (
        f"{torn:,} individuals belong to groups that overlap in time, and see the events of all of them. "
        "If they moved, add the column of rounds or sessions to group, or give a presence table."
    )
    return _stays(group, members["member"].to_numpy(), members["group"].to_numpy()), [note] * bool(torn)


def _stay_times(presence: Table, is_dated: bool) -> tuple[Floats, Floats]:
    for name in ("start", "end"):
        if presence.holds_dates(name) != is_dated:
            raise InputError(f"{presence.source}, column {name!r}: write it as the log writes its times.")
    start, end = presence.moments("start"), presence.moments("end")
    is_bare_date = is_dated & (end % DAY == 0)  # spreadsheets and data frames hold a date as its midnight
    end = np.where(is_bare_date, np.nextafter(end + DAY, -np.inf), end)
    presence.refuse("end", end < start, "is before the start. Correct it.")
    return start, end


def those_present(
    table: Table, events: Events, presence: Table, individual: str, group: Sequence[str], roster: Roster, is_dated: bool
) -> tuple[Pairs, list[str]]:
    """Each row of `presence` puts an individual in a group, or on the scene from start to end, or both."""
    names = presence.complete_labels(individual)
    who = roster.codes(names)
    of_event, of_stay = _group_codes([table, presence], group)
    first, end = np.zeros(len(who), np.int64), np.full(len(who), len(table))
    if not group or presence.has("start") or presence.has("end"):
        times = _stay_times(presence, is_dated)
        first, end = np.searchsorted(events.time, times[0]), np.searchsorted(events.time, times[1], "right")
    known, strangers = who != NO_LABEL, roster.strangers(names)
    pairs = _stays(of_event, who[known], of_stay[known], first[known], end[known])
    if not len(pairs.event):
        raise InputError(f"{presence.source} puts nobody at any event. Check its names, groups and times.")
    notes = [f"Unknown names in the presence table were passed over: {counted(strangers, roster.names)}."]
    empty = int((np.bincount(pairs.event, minlength=len(table)) == 0).sum())
    return pairs, notes * bool(strangers) + [f"Nobody was present at {empty:,} events."] * bool(empty)


def network_watchers(events: Events, name: str, network: Relation, roster: Roster) -> Pairs:
    """An observer sees every event of the actors to whom its tie is not 0."""
    outside = Counter(roster.names[who] for who in events.actor[~network.covered[events.actor]])
    if outside:
        known = [each for each, covered in zip(roster.names, network.covered, strict=True) if covered]
        raise InputError(f"The network {name!r} lacks {counted(outside, known)}. Give each a row and a column.")
    tied = network.value != 0
    return _stays(events.actor, network.observer[tied], network.actor[tied])
