"""How commands speak to the terminal."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager

from rich import box
from rich.console import Console
from rich.table import Column, Table

from koshima.errors import ConvergenceWarning

BAD_INPUT, NOT_CONVERGED, INTERRUPTED = 2, 3, 130

# Users' names are text, never markup.
console = Console(markup=False, highlight=False, emoji=False)


def verdicts_printed() -> AbstractContextManager[object]:
    """For fits whose failure the command reports itself, and so needs no warning of."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)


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
