"""A data frame as a `Table`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from koshima.data.table import Spelling, Table, label
from koshima.errors import InputError
from koshima.reticulate import refuse_lost_gaps

MOST_FILE_BYTES = 2_000_000_000
MOST_ROWS = 10_000_000
_R_MISSING_INTEGER = -(2**31)  # reticulate hands it over as a number


def frame_table(frame: pd.DataFrame, source: str, spelling: Spelling) -> Table:
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind == "O":
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    return cell_table(list(frame.columns), frame, source, 1, spelling)


def check_rows(source: str | Path, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{source} has more rows than the limit of {MOST_ROWS:,}. Use a part of it.")


def cell_table(
    header: Sequence[Any],
    cells: pd.DataFrame,
    source: str,
    first_row: int,
    spelling: Spelling,
    semicolons: bool = False,
) -> Table:
    check_rows(source, len(cells))
    rows = np.arange(len(cells))
    index = pd.MultiIndex.from_product([[source], pd.RangeIndex(first_row, first_row + len(rows))])
    cells = cells.set_axis(index).set_axis(range(cells.shape[1]), axis=1)
    for _, column in cells.items():
        rows = rows[is_blank(column.iloc[rows])]
    if len(rows) == len(cells):
        raise InputError(f"{source} has no rows of data.")
    return Table(tuple(map(label, header)), cells.iloc[np.delete(np.arange(len(cells)), rows)], spelling, semicolons)


def is_blank(column: pd.Series) -> Any:
    blank = column.isna()
    return (blank | column.astype("str").str.strip().eq("") if column.dtype.kind == "O" else blank).to_numpy()


def as_pandas(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        refuse_lost_gaps(source)
        frame = source.copy(deep=False)
        for at in map(int, np.flatnonzero(source.dtypes == np.int32)):
            frame.isetitem(at, source.iloc[:, at].mask(source.iloc[:, at] == _R_MISSING_INTEGER).array)
        return frame
    if hasattr(source, "__arrow_c_stream__"):
        table = pyarrow.table(source)
        # pyarrow cannot hand polars' lists of text to pandas.
        lists = {each.name: table[each.name].to_pylist() for each in table.schema if pyarrow.types.is_nested(each.type)}
        return pd.DataFrame(table.drop_columns(list(lists)).to_pandas().assign(**lists))
    raise InputError(f"The data must be a path, or a pandas or polars data frame, not a {type(source).__name__}.")
