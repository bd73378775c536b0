"""Open a file or a data frame as a `Table`."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from koshima.data.table import Spelling, Table, folded, label
from koshima.errors import InputError, listing, suggestion
from koshima.files import check_readable, read_text

MOST_FILE_BYTES = 2_000_000_000
MOST_ROWS = 10_000_000
MOST_TITLE_ROWS = 100

_R_MISSING_INTEGER = -(2**31)  # reticulate hands it over as a number
_SEPARATORS = ",;\t| "
_SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_table(source: Any, wanted: Sequence[str], spelling: Spelling) -> Table:
    """The header is the first row that holds the most of the `wanted` columns. Empty rows are left out."""
    if not isinstance(source, str | PathLike):
        return frame_table(_as_pandas(source), "the data frame", spelling)
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix in _SPREADSHEETS:
        return _read_spreadsheet(path, wanted, spelling)
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path, spelling)
    if suffix in (".rds", ".rda", ".rdata"):
        return _read_r(path, wanted, spelling)
    return _read_delimited(path, wanted, spelling)


def frame_table(frame: pd.DataFrame, source: str, spelling: Spelling) -> Table:
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind == "O":
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    return _table(list(frame.columns), frame, source, 1, spelling)


def _check_rows(source: str | Path, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{source} has more rows than the limit of {MOST_ROWS:,}. Use a part of it.")


def _table(
    header: Sequence[Any],
    cells: pd.DataFrame,
    source: str,
    first_row: int,
    spelling: Spelling,
    semicolons: bool = False,
) -> Table:
    _check_rows(source, len(cells))
    rows = np.arange(len(cells))
    index = pd.MultiIndex.from_product([[source], pd.RangeIndex(first_row, first_row + len(rows))])
    cells = cells.set_axis(index).set_axis(range(cells.shape[1]), axis=1)
    for _, column in cells.items():
        rows = rows[_is_blank(column.iloc[rows])]
    if len(rows) == len(cells):
        raise InputError(f"{source} has no rows of data.")
    return Table(tuple(map(label, header)), cells.iloc[np.delete(np.arange(len(cells)), rows)], spelling, semicolons)


def _is_blank(column: pd.Series) -> Any:
    blank = column.isna()
    return (blank | column.astype("str").str.strip().eq("") if column.dtype.kind == "O" else blank).to_numpy()


def _as_pandas(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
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


def _parsed(path: Path, kind: str, parse: Callable[[Path], Any]) -> Any:
    check_readable(path, MOST_FILE_BYTES)
    try:
        return parse(path)
    except Exception as error:  # each library has its own ways to fail on a damaged file
        raise InputError(f"{path} cannot be read as {kind}: {error}. Save it again, or as CSV.") from None


def _read_parquet(path: Path, spelling: Spelling) -> Table:
    import pyarrow.parquet

    _check_rows(path, _parsed(path, "Parquet", pyarrow.parquet.read_metadata).num_rows)
    return frame_table(_parsed(path, "Parquet", pd.read_parquet), str(path), spelling)


def _held(row: Iterable[Any], wanted: Sequence[str]) -> int:
    return len(set(map(folded, row)) & set(map(folded, wanted)))


def _header_rank(row: Sequence[Any], wanted: Sequence[str]) -> tuple[int, int]:
    held = _held(row, wanted)
    # With no name to go by, the fullest row makes the most helpful error.
    return held, 0 if held else sum(cell != "" for cell in row)


def _header_row(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> int:
    return max(range(min(len(rows), MOST_TITLE_ROWS + 1)), key=lambda at: _header_rank(rows[at], wanted))


def _read_delimited(path: Path, wanted: Sequence[str], spelling: Spelling) -> Table:
    text = read_text(path, MOST_FILE_BYTES)
    lines = list(itertools.islice(io.StringIO(text[:5_000_000]), 2 * MOST_TITLE_ROWS))
    if not any(line.strip() for line in lines):
        raise InputError(f"{path} is empty.")
    readings = []
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
        try:
            records = [(record, reader.line_num) for record in reader]
        except csv.Error:
            continue
        at = _header_row([record for record, _ in records], wanted)
        if separator != " " or _held(records[at][0], wanted) == len(wanted):
            readings.append((_header_rank(records[at][0], wanted), separator, at, records))
    if not readings or "\0" in text:
        raise InputError(f"{path} is not a table of text. Save it as CSV, or give it the ending of its format.")
    _, separator, at, records = max(readings, key=lambda reading: reading[0])
    header, header_end = records[at]
    body = [record for record, _ in records[at + 1 :] if any(record)]
    if body and all(len(record) == len(header) + 1 and record[-1] for record in body) and header[-1]:
        if separator == "," or len({record[0] for record in body}) < len(body):
            raise InputError(_too_long(path, at + 2))
        header = ["", *header]  # R's write.table gives its row names no heading
    width = max(map(len, [header, *body])) + 1
    try:
        cells = pd.read_csv(
            io.StringIO(text[sum(map(len, lines[:header_end])) :] + "\n"),
            sep=separator,
            names=range(width),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
            nrows=MOST_ROWS + 1,
        )
    except pd.errors.ParserError as error:
        found = re.search(r"(line|row) (\d+)", str(error))
        if found and found[1] == "line":
            raise InputError(_too_long(path, at + 1 + int(found[2]))) from None
        where = f", row {at + 2 + int(found[2])}" if found else ""
        raise InputError(f"{path}{where}: a quotation mark is never closed. Close it or remove it.") from None
    overflowing = ~np.logical_and.reduce([_is_blank(column) for _, column in cells.iloc[:, len(header) :].items()])
    if overflowing.any():
        raise InputError(_too_long(path, at + 2 + int(overflowing.argmax())))
    return _table(header, cells.iloc[:, : len(header)], str(path), at + 2, spelling, separator == ";")


def _too_long(path: Path, row: int) -> str:
    return f"{path}, row {row}: there are more cells than headings. Put quotes around a cell that holds the separator."


def _only_match(path: Path, headers: Mapping[str, Sequence[Any]], wanted: Sequence[str], sheet: str | None) -> str:
    """Which of a file's tables to read."""
    if not headers:
        raise InputError(f"{path} holds no table.")
    if sheet is not None:
        for name in headers:
            if folded(name) == folded(sheet):
                return name
        raise InputError(f"{path} has no table {sheet!r}. {suggestion(sheet, headers)}")
    complete = [name for name, header in headers.items() if _held(header, wanted) == len(set(map(folded, wanted)))]
    if len(complete) > 1:
        raise InputError(f'{path} has these columns in each of {listing(complete)}. Choose one with sheet = "…".')
    return max(headers, key=lambda name: _held(headers[name], wanted))


def _read_spreadsheet(path: Path, wanted: Sequence[str], spelling: Spelling) -> Table:
    from python_calamine import CalamineWorkbook

    def read_sheets(path: Path) -> dict[str, list[list[Any]]]:
        with CalamineWorkbook.from_path(path) as book:
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }

    sheets = {name: rows for name, rows in _parsed(path, "a spreadsheet", read_sheets).items() if rows}
    starts = {name: _header_row(rows, wanted) for name, rows in sheets.items()}
    name = _only_match(path, {name: sheets[name][at] for name, at in starts.items()}, wanted, spelling.sheet)
    rows, at = sheets[name], starts[name]
    cells = pd.DataFrame(rows[at + 1 :], dtype=object)
    # Only a column of true numbers keeps its type: any other is read as its text would be.
    cells = cells.mask(cells == "").infer_objects()
    cells = cells.apply(lambda column: column if column.dtype.kind in "iuf" else column.astype("str").fillna(""))
    return _table(rows[at], cells, f"{path}, sheet {name!r}", at + 2, spelling)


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
