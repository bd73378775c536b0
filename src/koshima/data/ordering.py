"""Which rows come before which."""

from collections.abc import Sequence

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.data.table import Table

ROW_ORDER = "{row}"


def order_columns(order: Sequence[str]) -> list[str]:
    return [name for name in order if name != ROW_ORDER]


def in_order(table: Table, first_key: Floats | Ints, order: Sequence[str]) -> tuple[Ints, Ints]:
    """The rows from first to last, and the step of each: 0, 1, 2, …, equal only for rows that tie."""
    others = (np.arange(len(table)) if name == ROW_ORDER else table.moments(name) for name in order)
    keys = np.array([first_key, *others])
    rows = np.lexsort(keys[::-1])
    return rows, np.append(0, np.cumsum((np.diff(keys[:, rows]) != 0).any(axis=0)))


def first_tie(rows: Ints, *keys: Ints) -> tuple[int, int] | None:
    """The first two neighbours among `rows` whose keys are all equal."""
    tied = np.flatnonzero((np.diff(keys) == 0).all(axis=0))
    return (int(rows[tied[0]]), int(rows[tied[0] + 1])) if len(tied) else None
