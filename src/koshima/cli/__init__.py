"""The `koshima` command. Commands import the library only when they run, so that --help is quick."""

import gc
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from koshima.cli import fitting, studies
from koshima.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def _version() -> str:
    from importlib.metadata import version

    return version("koshima")


app = App(
    name="koshima",
    help="Fit and simulate models of social learning.",
    version=_version,
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for command in (fitting.demo, fitting.fit, studies.check, studies.cues, studies.example, studies.windows):
    app.command(command)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    try:
        return int(app(arguments) or 0)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("Error: There is not enough memory. Use less data, or ask for fewer draws or records.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED


def main() -> None:
    # Searching the libraries' objects for cycles, on import and on exit, would take a fifth of a fit's time.
    gc.set_threshold(100_000, 2, 2)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run()
    gc.freeze()
    sys.exit(status)
