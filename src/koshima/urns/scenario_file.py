"""A scenario as a TOML file, which may also say how to run or sweep it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from koshima.errors import InputError
from koshima.settings import AnyPath, checked, convert, read_toml, toml_text
from koshima.urns.scenario import FixedArms, Scenario, scenario_from, settings_of

FORMAT = 1
RUN_KEYS = ("seed", "replicates", "record_every", "grid")


def read_scenario_file(path: Path | None, overrides: Mapping[str, Any]) -> tuple[Scenario | FixedArms, dict[str, Any]]:
    """The scenario, and whichever of RUN_KEYS were given. Overrides that are not None win over the file."""
    document = read_toml(path) if path else {}
    settings = {key.strip().lower().replace("-", "_"): value for key, value in document.items()}
    settings |= {name: value for name, value in overrides.items() if value is not None}
    try:
        if convert("format", settings.pop("format", FORMAT), int) > FORMAT:
            raise InputError("It is in the format of a later koshima. Upgrade koshima to read it.")
        running = {name: settings.pop(name) for name in RUN_KEYS if name in settings}
        return scenario_from(settings), running
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None


@checked
def read_scenario(path: AnyPath) -> Scenario | FixedArms:
    return read_scenario_file(Path(path), {})[0]


def scenario_text(scenario: Scenario, seed: int) -> str:
    """A file that replays one run."""
    return toml_text({"format": FORMAT, "seed": seed, "replicates": 1} | settings_of(scenario))
