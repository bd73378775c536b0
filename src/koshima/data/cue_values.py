"""What a cue works on: cells, which are read as numbers or as text as their use asks. NaN marks a gap, and spreads."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from koshima.arrays import Floats, Ints
from koshima.data.frames import frame_table
from koshima.data.numbers import GAPS
from koshima.data.table import NO_LABEL, Labels, Spelling, Table, label
from koshima.errors import InputError, listing, shortened, suggestion


@dataclass(frozen=True)
class Column:
    """Each array has one more row, a gap, which is the one that NO_LABEL takes."""

    table: Table
    name: str
    gaps: Sequence[str] = GAPS
    holds_individuals: bool = False

    @functools.cached_property
    def is_numeric(self) -> bool:
        return self.table.is_numeric(self.name)

    @functools.cached_property
    def numbers(self) -> Floats:
        return np.append(self.table.numbers_with_gaps(self.name), np.nan)

    @functools.cached_property
    def labels(self) -> Labels:
        codes, names = self.table.labels(self.name, self.gaps)
        return Labels(np.append(codes, NO_LABEL), names)


class Cells(NamedTuple):
    column: Column
    rows: Ints

    def take(self, rows: Ints) -> "Cells":
        return Cells(self.column, self.rows[rows])


Value = Floats | Cells


def whole_column(table: Table, name: str) -> Cells:
    return Cells(Column(table, name), np.arange(len(table)))


def named_cells(name: str, labels: Labels, spelling: Spelling, holds_individuals: bool = False) -> Cells:
    """Individuals or options as they were understood, with those that no row names."""
    table = frame_table(pd.DataFrame({name: labels.names}), f"the names in {name!r}", spelling)
    return Cells(Column(table, name, (), holds_individuals), labels.codes)


def as_numbers(value: Any) -> Any:
    if not isinstance(value, str | Cells):
        return value
    if isinstance(value, Cells) and value.column.is_numeric:
        return value.column.numbers[value.rows]
    raise InputError(
        f"text such as {shortened(next(iter(_as_labels(value).names), ''))!r} is not a number. Compare it with other "
        "text by == or !=, and put each comparison in brackets."
    )


def numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        numbers = list(map(as_numbers, values))
        return np.where(functools.reduce(np.logical_or, map(np.isnan, numbers)), np.nan, function(*numbers))

    return apply


def _as_labels(value: Any) -> Labels:
    if isinstance(value, Cells):
        return value.column.labels.take(value.rows)
    return Labels(np.zeros(1, np.int64), (label(value),))


def _is_individual(value: Any) -> bool:
    return isinstance(value, Cells) and value.column.holds_individuals


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or _is_individual(value) or (isinstance(value, Cells) and not value.column.is_numeric)


def _as_individuals(names: Sequence[str], individuals: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    """Each name as the individuals spell it. A spreadsheet saves 007 as 7."""
    known, padded = set(individuals), dict[str, list[str]]()
    for each in filter(str.isdigit, individuals):
        padded.setdefault(each.lstrip("0"), []).append(each)

    def found(name: str) -> str:
        matches = padded.get(name.lstrip("0"), [name]) if name.isdigit() and name not in known else [name]
        if len(matches) > 1:
            raise InputError(f"{name!r} could be any of the individuals {listing(matches)}. Write it with its zeros.")
        return matches[0]

    return [found(aliases.get(name, name)) for name in names]


def equal(spelling: Spelling, aliases: Mapping[str, str], left: Any, right: Any) -> Any:
    """As text, if either side is that. A comparison of text that could never be true is a slip, and is refused."""
    is_computed = any(isinstance(side, np.ndarray) and side.ndim for side in (left, right))
    if is_computed or not (_is_text(left) or _is_text(right)):
        return numeric(np.equal)(left, right)
    key, sides = spelling.name_key, (_as_labels(left), _as_labels(right))
    keys, meant = [list(map(key, side.names)) for side in sides], {key(a): key(b) for a, b in aliases.items()}
    if _is_individual(left) or _is_individual(right):
        keys = [_as_individuals(own, keys[not _is_individual(left)], meant) for own in keys]
    else:
        for typed, name in aliases.items():
            if key(typed) != key(name) and {key(typed), key(name)} <= {*keys[0], *keys[1]}:
                raise InputError(
                    f"it compares {typed!r} and {name!r}, which aliases makes one, but only if they are individuals. "
                    f"Correct the individual {typed!r} in the files, and remove that alias."
                )
    if all(keys) and set(keys[0]).isdisjoint(keys[1]):
        sought, held = (side.names for side in (sides if isinstance(left, str) else sides[::-1]))
        raise InputError(
            f"what it compares with {listing(sought)} never holds that. {suggestion(sought[0], held)} "
            "If that is as it should be, write 0 for an == and 1 for a !=."
        )
    place = {each: at for at, each in enumerate((*keys[0], *keys[1]))}
    coded = (np.array([*map(place.get, own), np.nan])[side.codes] for side, own in zip(sides, keys, strict=True))
    return numeric(np.equal)(*coded)
