"""Read a table of text, whatever separates its cells."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from koshima.data.frames import MOST_FILE_BYTES, MOST_ROWS, cell_table, is_blank
from koshima.data.headers import MOST_TITLE_ROWS, header_rank, header_row, names_held
from koshima.data.table import Spelling, Table
from koshima.errors import InputError
from koshima.files import read_text

_SEPARATORS = ",;\t| "


def read_delimited(path: Path, wanted: Sequence[str], spelling: Spelling) -> Table:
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
        at = header_row([record for record, _ in records], wanted)
        if separator != " " or names_held(records[at][0], wanted) == len(wanted):
            readings.append((header_rank(records[at][0], wanted), separator, at, records))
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
    overflowing = ~np.logical_and.reduce([is_blank(column) for _, column in cells.iloc[:, len(header) :].items()])
    if overflowing.any():
        raise InputError(_too_long(path, at + 2 + int(overflowing.argmax())))
    return cell_table(header, cells.iloc[:, : len(header)], str(path), at + 2, spelling, separator == ";")


def _too_long(path: Path, row: int) -> str:
    return f"{path}, row {row}: there are more cells than headings. Put quotes around a cell that holds the separator."
