"""Open a file or a data frame as a `Table`."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from koshima.data.delimited import read_delimited
from koshima.data.frames import MOST_FILE_BYTES, as_pandas, cell_table, check_rows, frame_table
from koshima.data.headers import header_row, names_held
from koshima.data.table import Spelling, Table, folded
from koshima.errors import InputError, listing, suggestion
from koshima.files import check_readable

_SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_table(source: Any, wanted: Sequence[str], spelling: Spelling) -> Table:
    """The header is the first row that holds the most of the `wanted` columns. Empty rows are left out."""
    if not isinstance(source, str | PathLike):
        return frame_table(as_pandas(source), "the data frame", spelling)
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix in _SPREADSHEETS:
        return _read_spreadsheet(path, wanted, spelling)
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path, spelling)
    if suffix in (".rds", ".rda", ".rdata"):
        return _read_r(path, wanted, spelling)
    return read_delimited(path, wanted, spelling)


def _parsed(path: Path, kind: str, parse: Callable[[Path], Any]) -> Any:
    check_readable(path, MOST_FILE_BYTES)
    try:
        return parse(path)
    except Exception as error:  # each library has its own ways to fail on a damaged file
        raise InputError(f"{path} cannot be read as {kind}: {error}. Save it again, or as CSV.") from None


def _read_parquet(path: Path, spelling: Spelling) -> Table:
    import pyarrow.parquet

    check_rows(path, _parsed(path, "Parquet", pyarrow.parquet.read_metadata).num_rows)
    return frame_table(_parsed(path, "Parquet", pd.read_parquet), str(path), spelling)


def _only_match(path: Path, headers: Mapping[str, Sequence[Any]], wanted: Sequence[str], sheet: str | None) -> str:
    """Which of a file's tables to read."""
    if not headers:
        raise InputError(f"{path} holds no table.")
    if sheet is not None:
        for name in headers:
            if folded(name) == folded(sheet):
                return name
        raise InputError(f"{path} has no table {sheet!r}. {suggestion(sheet, headers)}")
    complete = [name for name, header in headers.items() if names_held(header, wanted) == len(set(map(folded, wanted)))]
    if len(complete) > 1:
        raise InputError(f'{path} has these columns in each of {listing(complete)}. Choose one with sheet = "…".')
    return max(headers, key=lambda name: names_held(headers[name], wanted))


def _read_spreadsheet(path: Path, wanted: Sequence[str], spelling: Spelling) -> Table:
    from python_calamine import CalamineWorkbook

    def read_sheets(path: Path) -> dict[str, list[list[Any]]]:
        with CalamineWorkbook.from_path(path) as book:
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }

    sheets = {name: rows for name, rows in _parsed(path, "a spreadsheet", read_sheets).items() if rows}
    starts = {name: header_row(rows, wanted) for name, rows in sheets.items()}
    name = _only_match(path, {name: sheets[name][at] for name, at in starts.items()}, wanted, spelling.sheet)
    rows, at = sheets[name], starts[name]
    cells = pd.DataFrame(rows[at + 1 :], dtype=object)
    # Only a column of true numbers keeps its type: any other is read as its text would be.
    cells = cells.mask(cells == "").infer_objects()
    cells = cells.apply(lambda column: column if column.dtype.kind in "iuf" else column.astype("str").fillna(""))
    return cell_table(rows[at], cells, f"{path}, sheet {name!r}", at + 2, spelling)


def read_r_objects(path: Path) -> dict[str, Any]:
    import rdata

    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(np.asarray(days), unit="D"),
        "POSIXct": lambda seconds, _: pd.to_datetime(np.asarray(seconds), unit="s"),
    }

    def read(path: Path) -> Any:
        with warnings.catch_warnings(action="ignore"):  # of classes that it reads as their base, such as a tibble
            return rdata.conversion.convert(rdata.parser.parse_file(path), constructors)

    objects = _parsed(path, "R data", read)
    return objects if isinstance(objects, dict) else {path.stem: objects}


def _read_r(path: Path, wanted: Sequence[str], spelling: Spelling) -> Table:
    frames = {str(name): each for name, each in read_r_objects(path).items() if isinstance(each, pd.DataFrame)}
    name = _only_match(path, {name: list(frame.columns) for name, frame in frames.items()}, wanted, spelling.sheet)
    return frame_table(frames[name], str(path), spelling)
