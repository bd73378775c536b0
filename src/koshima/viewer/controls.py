"""The view's controls and presets. Their help is that of `Scenario`."""

import inspect
import re
import typing
from collections.abc import Callable
from typing import Any

from koshima.networks import COMPLETE, NetworkName
from koshima.urns.scenario import Scenario

MOST_RESEARCHERS = 10_000

_HELP = dict(re.findall(r"^(\w+)\n +(.+)$", inspect.cleandoc(Scenario.__doc__ or ""), re.MULTILINE)) | {
    "researchers": "How many there are at set-up. A change sets up again.",
    "network": "Who may visit or follow whom.",
    "newton_at": "Newton, who has a perfect theory, joins after this tick. Empty for never.",
    "target_accuracy": "Note the first tick with this accuracy. Empty for none.",
}
_CHANCE = 0, 1, 0.01
# Sliders have (least, most, step). The box beside each takes any value that the library does.
_SECTIONS: dict[str, dict[str, tuple[float, float, float] | None]] = {
    "Population": {"researchers": (1, 200, 1), "ideologues": None},
    "New theories": {
        "distribution": None,
        "mean": (0.05, 10, 0.05),
        "shape": (0.1, 10, 0.1),
        "rate": (0.1, 10, 0.1),
        "chance": _CHANCE,
    },
    "Social learning": {
        "social": None,
        "social_rate": _CHANCE,
        "network": None,
        "efficiency": None,
        "copy_from": None,
        "rewire": None,
        "clone_age": None,
    },
    "Forgetting": {"discount": (0.8, 1, 0.001), "forget_rate": _CHANCE},
    "Turnover": {"mortality": _CHANCE, "arrival": _CHANCE, "mutation": _CHANCE},
    "Events": {"newton_at": None, "target_accuracy": None},
}
_APPLIES: dict[str, Callable[[Scenario], bool]] = {
    "mean": lambda s: s.distribution == "exponential",
    "shape": lambda s: s.distribution == "gamma",
    "rate": lambda s: s.distribution == "gamma",
    "chance": lambda s: s.distribution == "constant",
    "social_rate": lambda s: s.social != "none",
    "efficiency": lambda s: s.social != "none",
    "network": lambda s: (
        s.network != COMPLETE or (s.social in ("visits", "attachment") and not s.mortality + s.arrival)
    ),
    "copy_from": lambda s: s.social == "visits",
    "rewire": lambda s: s.social == "attachment",
    "clone_age": lambda s: s.social == "moran",
    "discount": lambda s: not s.forget_rate,
    "forget_rate": lambda s: s.discount == 1 and not s.ideologues,
    "mortality": lambda s: s.network == COMPLETE,
    "arrival": lambda s: s.network == COMPLETE,
}

_FOLLOWING, _DISCOUNTING = {"social": "attachment"}, {"discount": 0.99}
# Each has its story, and the settings of one or two panes.
PRESETS: dict[str, tuple[str, list[dict[str, Any]]]] = {
    "1. Alone": ("Early luck fills each urn, and she stops looking. Accuracy stalls near 0.7.", [{}]),
    "2. Following the successful": ("Good theories spread, but new ones still dry up.", [_FOLLOWING]),
    "3. Discounting the past": (
        "Black keeps its share, so she never stops exploring. Progress is slow.",
        [_DISCOUNTING],
    ),
    "4. Both together": ("Exploration goes on, and each discovery spreads. Run it fast.", [_FOLLOWING | _DISCOUNTING]),
    "5. Alone, beside both": (
        "The paper's claim. Run it flat out, and watch the gap open.",
        [{}, _FOLLOWING | _DISCOUNTING],
    ),
    "Is Newton heard?": (
        "He joins at tick 300. Only those who discount the past take up his perfect theory quickly.",
        [{"social": "visits", "social_rate": 0.3, "newton_at": 300} | each for each in ({}, _DISCOUNTING)],
    ),
    "Ideologues": (
        "Nobody invents. The best theory there was at the start tends to win.",
        [{"ideologues": True, "social": "visits", "researchers": 30}],
    ),
    "A dying field": (
        "Deaths outrun arrivals. The field empties, and sometimes regrows.",
        [{"mortality": 0.3, "arrival": 0.2}],
    ),
}


def control_sections() -> list[dict[str, Any]]:
    kinds = typing.get_type_hints(Scenario) | {"network": NetworkName}

    def control(name: str, slider: tuple[float, float, float] | None) -> dict[str, Any]:
        choices = [each for each in typing.get_args(kinds[name]) if isinstance(each, str)]
        return {
            "name": name,
            "help": _HELP[name],
            "slider": slider,
            "choices": choices,
            "isSwitch": kinds[name] is bool,
        }

    return [{"title": title, "controls": [control(*each) for each in own.items()]} for title, own in _SECTIONS.items()]


def idle_settings(scenario: Scenario) -> list[str]:
    return [name for name, applies in _APPLIES.items() if not applies(scenario)]
