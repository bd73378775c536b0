"""The numbers and the text that a cue works on, and when two of them are equal. NaN marks a gap, and spreads."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from koshima.arrays import Floats
from koshima.data.numbers import GAPS
from koshima.data.table import Labels, Spelling, Table, label
from koshima.errors import InputError, listing, shortened, suggestion

Value = Floats | Labels

_is_number = re.compile(r"-?[0-9]+(\.[0-9]+)?").fullmatch


class Options(Labels):
    """Chosen options. Aliases, which are for individuals, leave them alone."""


def column_values(table: Table, name: str) -> Value:
    return table.numbers_with_gaps(name) if table.is_numeric(name) else table.labels(name, GAPS)


def as_numbers(value: Any) -> Any:
    """Names that are all numbers, such as the options 0, 10 and 20, can serve as numbers."""
    if not isinstance(value, str | Labels):
        return value
    if isinstance(value, Labels) and all(map(_is_number, value.names)):
        return np.array([*map(float, value.names), np.nan])[value.codes]
    example = value if isinstance(value, str) else next(name for name in value.names if not _is_number(name))
    raise InputError(
        f"text such as {shortened(example)!r} is not a number. Compare it with == or !=, and put each "
        "comparison in brackets."
    )


def numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        numbers = list(map(as_numbers, values))
        return np.where(functools.reduce(np.logical_or, map(np.isnan, numbers)), np.nan, function(*numbers))

    return apply


def _as_labels(value: Any) -> Labels:
    if isinstance(value, Labels):
        return value
    codes, distinct = pd.factorize(np.atleast_1d(value))
    return Labels(codes.astype(np.int64), tuple(map(label, distinct)))


def equal(spelling: Spelling, meant: Callable[[str], str], left: Any, right: Any) -> Any:
    """`meant` applies the aliases. A comparison of text that could never be true is a slip, and is refused."""
    texts = [_as_labels(side) for side in (left, right) if isinstance(side, str | Labels)]
    if not texts:
        return numeric(np.equal)(left, right)
    has_numbers, has_options = len(texts) == 1, any(isinstance(each, Options) for each in texts)
    if has_numbers and texts[0].names and not any(map(_is_number, texts[0].names)):
        raise InputError(f"it compares text such as {listing(texts[0].names[:1])} with a number. Compare it with text.")

    def key(name: str) -> str | float:
        name = spelling.name_key(name if has_options else meant(name))
        return float(name) if has_numbers and _is_number(name) else name  # the name 007 is then 7

    sides = _as_labels(left), _as_labels(right)
    keys = [list(map(key, side.names)) for side in sides]
    # Labels bring the names of their whole column, but an array of numbers may be a part of one.
    is_whole = all(isinstance(side, Labels) or np.ndim(side) == 0 for side in (left, right))
    if is_whole and all(keys) and set(keys[0]).isdisjoint(keys[1]):
        fewer, more = sorted((side.names for side in sides), key=len)
        raise InputError(f"nothing that is compared with {listing(fewer)} ever equals it. {suggestion(fewer[0], more)}")
    place = {each: at for at, each in enumerate((*keys[0], *keys[1]))}
    coded = (np.array([*map(place.get, own), np.nan])[side.codes] for side, own in zip(sides, keys, strict=True))
    return numeric(np.equal)(*coded)
