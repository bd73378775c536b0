"""Put tables below and beside one another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from koshima.data.formats import read_table
from koshima.data.frames import MOST_ROWS
from koshima.data.table import Spelling, Table, folded
from koshima.errors import InputError


def as_sources(source: Any) -> list[Any]:
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("A list of files is empty. Name at least one.")
    return sources


def read_stacked(source: Any, wanted: Sequence[str], spelling: Spelling) -> Table:
    """One table from one source or a list. Each needs the `wanted` columns; any other that it lacks is gaps."""
    tables = [read_table(each, wanted, spelling) for each in as_sources(source)]
    if len(tables) == 1:
        return tables[0]
    if sum(map(len, tables)) > MOST_ROWS:
        raise InputError(f"Together the files have more rows than the limit of {MOST_ROWS:,}.")
    header: dict[tuple[str, int], str] = {}
    parts: dict[str, pd.DataFrame] = {}
    for number, table in enumerate(tables, 1):
        for name in wanted:
            table.column(name)
        keys, repeats = [], Counter[str]()
        for name in table.header:
            repeats[folded(name)] += 1
            keys.append((folded(name), repeats[folded(name)]))
            header.setdefault(keys[-1], name)
        name = f"data frame {number}" if table.source == "the data frame" else table.source
        if name in parts:
            raise InputError(f"{name} is listed twice. List it once.")
        parts[name] = table.cells.droplevel(0).set_axis([list(header).index(key) for key in keys], axis=1)
    cells = pd.concat(parts).sort_index(axis=1)
    return Table(tuple(header.values()), cells, spelling, any(table.semicolons for table in tables))


def beside(table: Table, header: Sequence[str], cells: pd.DataFrame) -> Table:
    """`table` with more columns, which have its rows in its order."""
    joined = pd.concat([table.cells.reset_index(drop=True), cells.reset_index(drop=True)], axis=1, ignore_index=True)
    return replace(table, header=(*table.header, *header), cells=joined.set_axis(table.cells.index))
