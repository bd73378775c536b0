"""The cells of a workbook."""

import re
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

MOST_CELLS = 100_000_000

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def _area(letters: bytes, row: int) -> int:
    return row * sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters)))


def _check_extent(sheet: bytes) -> None:
    """calamine allocates every cell up to the far corner, and ends the whole process if it cannot."""
    declared = _DECLARED_CORNER.search(sheet[:5000])
    if declared and _area(declared[1], int(declared[2])) <= MOST_CELLS:
        return
    # The declared corner also covers cells that are only formatted, which calamine passes over.
    letters, row = b"A", 1
    for cell in _FILLED_CELL.finditer(sheet):
        letters, row = max(letters, cell[1], key=lambda each: (len(each), each)), max(row, int(cell[2]))
    if _area(letters, row) > MOST_CELLS:
        raise ValueError(
            f"a sheet reaches to {letters.decode()}{row}, past the limit of {MOST_CELLS:,} cells. Delete stray ones"
        )


def read_sheets(path: Path) -> dict[str, list[list[Any]]]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if name.startswith("xl/worksheets/"):
                    _check_extent(archive.read(name))
    with CalamineWorkbook.from_path(path) as book:
        return {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
