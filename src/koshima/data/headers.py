"""Find the header among a file's first rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from koshima.data.table import folded

MOST_TITLE_ROWS = 100


def names_held(row: Iterable[Any], wanted: Sequence[str]) -> int:
    return len(set(map(folded, row)) & set(map(folded, wanted)))


def header_rank(row: Sequence[Any], wanted: Sequence[str]) -> tuple[int, int]:
    held = names_held(row, wanted)
    # With no name to go by, the fullest row makes the most helpful error.
    return held, 0 if held else sum(cell != "" for cell in row)


def header_row(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> int:
    return max(range(min(len(rows), MOST_TITLE_ROWS + 1)), key=lambda at: header_rank(rows[at], wanted))
