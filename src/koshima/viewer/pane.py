"""One simulation on show, with a history that stays small however long it runs."""

import math
from typing import Any

import numpy as np
import pandas as pd

from koshima.errors import InputError
from koshima.files import csv_text
from koshima.networks import neighbours
from koshima.settings import check_range
from koshima.urns.kernels.records import MEASURES
from koshima.urns.scenario import Scenario
from koshima.urns.scenario_file import scenario_text
from koshima.urns.simulation import Arms, Simulation
from koshima.urns.theories import chance_at_most
from koshima.viewer.controls import MOST_RESEARCHERS, idle_settings

MOST_POINTS, MOST_CHANGES, MOST_BYTES = 512, 10_000, 200_000_000
_MOST_LINES, _LEADING, _MOST_EVENTS, _MOST_EDGES, _MOST_INSPECTED = 30, 6, 1500, 20_000, 40
_MOST_FANS, _MOST_IN_A_FAN, _MOST_SPOKES = 600, 12, 1600


def _heaviest(arms: Arms, most: int) -> Any:
    """Which arms are among the `most` heaviest of their urns."""
    by_weight = np.lexsort((-arms.weight, arms.place))
    kept = np.zeros(len(by_weight), bool)
    kept[by_weight] = np.arange(len(by_weight)) - np.searchsorted(arms.place, arms.place) < most
    return kept


class Pane:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        check_range("In the live view, researchers", scenario.researchers, 0, MOST_RESEARCHERS)
        self.simulation, self.selected = Simulation(scenario, seed=seed, events=_MOST_EVENTS), -1
        self._stride, self._sent, self._changes = 1, -1, 0
        self._measures = self.simulation.measures()
        self._points: list[dict[str, Any]] = []
        self._shown: Scenario | None = None
        self._add_point()

    def _add_point(self) -> None:
        people, (theory, chance, share) = self.simulation.researcher_columns(), self.simulation.theory_shares(_LEADING)
        lines = zip(people["researcher"][:_MOST_LINES].tolist(), people["accuracy"].round(3).tolist(), strict=False)
        leading = {
            name: [p, part] for name, p, part in zip(theory.tolist(), chance.tolist(), share.tolist(), strict=True)
        }
        self._points.append({"tick": self.simulation.tick, **self._measures, "lines": dict(lines), "leading": leading})
        if len(self._points) > MOST_POINTS:
            self._stride *= 2
            self._points = [point for point in self._points if point["tick"] % self._stride == 0]

    def ticks_to_next_point(self) -> int:
        return self._stride - self.simulation.tick % self._stride

    def check_room(self) -> None:
        if self._measures["researchers"] > MOST_RESEARCHERS or self.simulation.bytes_used > MOST_BYTES:
            raise InputError(
                f"This run has outgrown the live view, which holds {MOST_RESEARCHERS:,} researchers and "
                f"{MOST_BYTES // 10**6} MB of urns. Export its scenario for koshima urns run, or set up again."
            )

    def advance(self, ticks: int) -> None:
        """By no more than `ticks_to_next_point`."""
        self._measures = self.simulation.step(ticks)
        if self.simulation.tick % self._stride == 0:
            self._add_point()

    def change(self, settings: dict[str, Any]) -> None:
        check_range("The number of changes in one run", self._changes + 1, 0, MOST_CHANGES)
        self.simulation.change(**settings)
        self._changes, self._measures = self._changes + 1, self.simulation.measures()

    def resend(self) -> None:
        self._sent, self._shown = -1, None

    def _settings(self) -> dict[str, Any] | None:
        """Only when they have changed."""
        scenario = self.simulation.scenario
        if scenario is self._shown:
            return None
        self._shown, count = scenario, int(self._measures["researchers"])
        first, neighbour = neighbours(scenario.network, count)
        edges = np.column_stack([np.repeat(np.arange(count), np.diff(first)), neighbour])[:_MOST_EDGES]
        return {
            "values": vars(scenario) | {"network": scenario.network if isinstance(scenario.network, str) else "given"},
            "idle": idle_settings(scenario),
            "density": np.diff(chance_at_most(scenario, np.linspace(0, 1, 41)[1:]), prepend=0).tolist(),
            "edges": edges.ravel().tolist(),
        }

    def _inspected(self, people: dict[str, Any]) -> dict[str, Any] | None:
        places = np.flatnonzero(people["researcher"] == self.selected)
        if not len(places):
            return None
        arms = self.simulation.arms(slice(places[0], places[0] + 1))
        urn = sorted(zip(arms.weight.tolist(), arms.theory.tolist(), arms.chance.tolist(), strict=True), reverse=True)
        return {name: values[places[0]].item() for name, values in people.items()} | {"urn": urn[:_MOST_INSPECTED]}

    def frame(self) -> tuple[dict[str, Any], list[bytes]]:
        """Plain values, then arrays of the people, their fans and the latest events."""
        people = self.simulation.researcher_columns()
        count = len(people["researcher"])
        arms = self.simulation.arms(slice(0, count * (count <= _MOST_FANS)))
        kept = _heaviest(arms, min(_MOST_IN_A_FAN, _MOST_SPOKES // max(count, 1)))
        fans = np.column_stack([arms.chance, arms.weight / people["weight"][arms.place]])[kept]
        columns = [people[name] for name in ("researcher", "accuracy", "follows", "is_newton")]
        rows = np.column_stack([*columns, np.bincount(arms.place[kept], minlength=count)])
        reached, points = (
            self.simulation.time_to_target,
            [point for point in self._points if point["tick"] > self._sent],
        )
        self._sent = self.simulation.tick
        about = {
            "tick": self.simulation.tick,
            "measures": self._measures,
            "reached": None if math.isnan(reached) else reached,
            "stride": self._stride,
            "points": points,
            "settings": self._settings(),
            "inspected": self._inspected(people),
            "isCrowd": count > _MOST_FANS,
        }
        # Identities and ticks outgrow float32.
        arrays = rows.astype("<f8"), fans.astype("<f4"), self.simulation.event_rows(_MOST_EVENTS).astype("<f8")
        return about, [each.tobytes() for each in arrays]

    def series_text(self) -> str:
        now = [{"tick": self.simulation.tick, **self._measures}] * (self._points[-1]["tick"] < self.simulation.tick)
        return csv_text(pd.DataFrame(self._points + now)[["tick", *MEASURES]].assign(seed=self.simulation.seed))

    def scenario_text(self) -> str:
        return scenario_text(self.simulation.history, self.simulation.seed)
