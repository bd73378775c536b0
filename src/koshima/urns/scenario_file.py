"""A scenario as a TOML file, which may also say how to run or sweep it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from koshima.settings import AnyPath, checked
from koshima.toml_files import read_toml, toml_text, within
from koshima.urns.scenario import FixedArms, Scenario, scenario_from, settings_of

FORMAT = 1
RUN_KEYS = ("seed", "replicates", "record_every", "grid")


def read_scenario_file(path: Path | None, overrides: Mapping[str, Any]) -> tuple[Scenario | FixedArms, dict[str, Any]]:
    """The scenario, and whichever of RUN_KEYS were given. Overrides that are not None win over the file."""
    settings = read_toml(path, FORMAT) if path else {}
    settings |= {name: value for name, value in overrides.items() if value is not None}
    running = {name: settings.pop(name) for name in RUN_KEYS if name in settings}
    with within(path):
        return scenario_from(settings), running


@checked
def read_scenario(path: AnyPath) -> Scenario | FixedArms:
    """The scenario in a TOML file, without the keys that say how to run it."""
    return read_scenario_file(Path(path), {})[0]


def scenario_text(scenario: Scenario, seed: int) -> str:
    """A file that replays one run."""
    return toml_text({"format": FORMAT, "seed": seed, "replicates": 1} | settings_of(scenario))
