"""Numbers and tables for the terminal."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

# Users' names are text, never markup.
console = Console(markup=False, highlight=False, emoji=False)


def number(value: float) -> str:
    """Three significant figures, and no exponent at ordinary sizes."""
    if math.isnan(value):
        return ""
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def interval(row: Mapping[Any, Any]) -> str:
    return "" if math.isnan(row["lower"]) else f"{number(row['lower'])} to {number(row['upper'])}"


def print_table(title: str, names: Sequence[str], headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The columns under `names` hold text, and those under `headings` numbers."""
    columns = [Column(name, overflow="fold") for name in names]
    columns += [Column(heading, justify="right", overflow="fold") for heading in headings]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    if table.row_count:
        console.print(f"\n{title}", style="bold")
        console.print(table)
