"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from koshima.compiled.jit import on_first_compilation

# Takes what is being done, and the share of it that is finished.
OnProgress = Callable[[str, float], None]


@contextmanager
def progress_bar(shown: bool) -> Iterator[OnProgress]:
    """The bar appears in a terminal or notebook. The notice of compilation appears in logs too."""
    if not shown:
        yield lambda stage, finished: None
        return
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())

    def announce() -> None:
        console.print("Compiling for this machine. This happens once, and takes up to half a minute.", highlight=False)

    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=8)
    with bar, on_first_compilation(announce):
        task = bar.add_task("Starting", total=1)
        # A bar that reaches its total stops its clock, and there may be another stage.
        yield lambda stage, finished: bar.update(task, description=stage, completed=min(finished, 0.999))
