"""One tab's or widget's simulations, and its answers to the page's requests."""

import dataclasses
import json
import time
from collections.abc import Mapping
from typing import Any, Literal

from koshima.errors import InputError
from koshima.provenance import chosen_seed
from koshima.settings import check_keys, check_range, checked, convert
from koshima.urns.kernels.records import EVENTS
from koshima.urns.scenario import MOST_TICKS, NEWTON, Scenario
from koshima.viewer.controls import PRESETS, control_sections
from koshima.viewer.pane import Pane

_SECONDS_A_FRAME = 0.015
_STEPS_AT_ONCE = 300_000
_REQUESTS = ("hello", "set_up", "seed", "preset", "compare", "change", "newton", "select", "advance", "export")


class Session:
    """With `seed`, every set-up repeats the run. Without it, each gets a fresh one."""

    def __init__(self, scenario: Scenario, seed: int | None) -> None:
        self._seed = seed
        self.panes: list[Pane] = []
        self._set_up([scenario])

    def _set_up(self, scenarios: list[Scenario]) -> None:
        seed = chosen_seed(self._seed)
        self.panes = [Pane(scenario, seed) for scenario in scenarios]
        self._scenarios = scenarios

    def _pane(self, number: int) -> Pane:
        check_range("pane", number, 0, len(self.panes) - 1)
        return self.panes[number]

    def hello(self) -> dict[str, Any]:
        for pane in self.panes:
            pane.resend()
        stories = {name: story for name, (story, _) in PRESETS.items()}
        return {"sections": control_sections(), "presets": stories, "events": EVENTS}

    def set_up(self) -> None:
        self._set_up(self._scenarios)

    def seed(self, seed: str) -> None:
        """As text, since JavaScript's numbers cannot hold every seed."""
        if seed.strip() and not (seed.strip().isdecimal() and len(seed) < 20):
            raise InputError("The seed must be a whole number, or empty for a fresh one.")
        self._seed = chosen_seed(int(seed)) if seed.strip() else None
        self.set_up()

    def preset(self, name: str) -> None:
        check_keys([name], PRESETS, "preset")
        self._set_up([Scenario(**settings) for settings in PRESETS[name][1]])

    def compare(self, shown: bool) -> None:
        self._set_up(self._scenarios[:1] * (1 + shown))

    def change(self, pane: int, settings: Mapping[str, Any]) -> None:
        """The next set-up starts from the settings as they now stand."""
        shown, scenarios = self._pane(pane), list(self._scenarios)
        if "researchers" in settings:
            check_keys(settings, ["researchers"], "setting to change with the size")
            scenarios[pane] = dataclasses.replace(scenarios[pane], **settings)
            self._set_up(scenarios)
        else:
            shown.change(dict(settings))
            self._scenarios[pane] = shown.simulation.scenario

    def newton(self, pane: int) -> None:
        self._pane(pane).check_room()
        self._pane(pane).change({NEWTON: True})

    def select(self, pane: int, researcher: int) -> None:
        check_range("researcher", researcher, -1, 2**53)
        self._pane(pane).selected = researcher

    def advance(self, ticks: int) -> None:
        """As many of these ticks as fit in one frame, and at least one."""
        check_range("ticks", ticks, 1, MOST_TICKS)
        deadline = time.perf_counter() + _SECONDS_A_FRAME
        while ticks:
            for pane in self.panes:
                pane.check_room()
            largest = max(pane.simulation.size for pane in self.panes)
            now = min(ticks, max(1, _STEPS_AT_ONCE // (largest + 100)), self.panes[0].ticks_to_next_point())
            for pane in self.panes:
                pane.advance(now)
            ticks = (ticks - now) * (time.perf_counter() < deadline)

    def export(self, pane: int, what: Literal["series", "scenario"]) -> dict[str, Any]:
        return {"text": self._pane(pane).series_text() if what == "series" else self._pane(pane).scenario_text()}

    def answer(self, message: object) -> tuple[dict[str, Any], list[bytes]]:
        """Do what a request, in JSON, asks, and give the next frame. A bad one gets an error."""
        try:
            request = convert("A request", json.loads(convert("A request", message, str)), Mapping[str, Any])
            name = convert("do", request.pop("do", None), str)
            check_keys([name], _REQUESTS, "request")
            reply = checked(getattr(Session, name))(self, **request) or {}
        except InputError as error:
            reply = {"error": str(error)}
        except (ValueError, RecursionError):
            reply = {"error": "A request must be JSON."}
        frames = [pane.frame() for pane in self.panes]
        reply |= {
            "panes": [about for about, _ in frames],
            "seed": str(self.panes[0].simulation.seed),
            "keepsSeed": self._seed is not None,
        }
        return reply, [array for _, arrays in frames for array in arrays]
