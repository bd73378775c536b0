"""The `koshima` command. Commands import the library only when they run, so that --help is quick."""

import gc
import sys
from collections.abc import Sequence

from cyclopts import App, Group, Parameter

from koshima import __version__
from koshima.cli import analysis, fitting, planning, studies, urns
from koshima.cli.terminal import BAD_INPUT, INTERRUPTED
from koshima.errors import InputError

app = App(
    name="koshima",
    help="Fit and simulate models of social learning.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS = {
    "Start": (fitting.demo, studies.example),
    "Fit": (studies.check, studies.cues, fitting.fit, analysis.report),
    "Compare": (analysis.ladder, analysis.compare, studies.windows),
    "Simulate": (planning.simulate, planning.power, planning.calibrate, urns.app),
}
for title, commands in _COMMANDS.items():
    group = Group.create_ordered(title)
    for place, command in enumerate(commands):
        if isinstance(command, App):
            command.group, command.sort_key = (group,), place
            app.command(command)
        else:
            app.command(command, group=group, sort_key=place)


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
