"""A scenario's settings, and a grid of them, as flags."""

import dataclasses
import tomllib
import typing
from typing import Annotated, Any

from cyclopts import Parameter

from koshima.errors import InputError
from koshima.networks import NetworkName
from koshima.urns.scenario import FixedArms, Scenario


def _flags(kind: type) -> Any:
    """A scenario's settings as flags that default to None, so that only those given override a file."""
    hints = typing.get_type_hints(kind) | {"network": NetworkName}
    fields: list[Any] = [(name, hint | None, None) for name, hint in hints.items() if name != "changes"]
    flags = dataclasses.make_dataclass("Flags", fields, kw_only=True, namespace={"__doc__": kind.__doc__})
    flags.__module__ = __name__  # Python 3.11 says "types", which cyclopts takes for a built-in class.
    return Annotated[flags | None, Parameter(name="*", group="Scenario")]


if typing.TYPE_CHECKING:
    ScenarioFlags: typing.TypeAlias = Any
    FixedArmFlags: typing.TypeAlias = Any
else:
    ScenarioFlags, FixedArmFlags = _flags(Scenario), _flags(FixedArms)


def grid_from(vary: list[str]) -> dict[str, list[Any]]:
    def value(text: str) -> Any:
        try:
            return tomllib.loads(f"value = {'0' * text.startswith('.')}{text.lower()}")["value"]
        except tomllib.TOMLDecodeError:
            return text

    if malformed := [each for each in vary if "=" not in each]:
        raise InputError(f"--vary {malformed[0]} needs a name and values, as in --vary social_rate=0.1,0.5")
    grid: dict[str, list[Any]] = {}
    for name, values in (each.split("=", 1) for each in vary):
        grid.setdefault(name.strip().replace("-", "_"), []).extend(value(text.strip()) for text in values.split(","))
    return grid
