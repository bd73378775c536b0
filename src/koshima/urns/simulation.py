"""One run that can be stepped, read and changed."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from koshima.arrays import Floats, Ints
from koshima.compiled.lanes import WIDTH
from koshima.errors import InputError
from koshima.provenance import chosen_seed
from koshima.settings import check_range, checked
from koshima.urns.engine import Engine, new_batch
from koshima.urns.kernels.records import COLOUR, EVENT_FIELDS, EVENTS, HEAD, MEASURES, NOBODY
from koshima.urns.scenario import MOST_TICKS, NEWTON, Scenario


class Arms(NamedTuple):
    """Every colour in every urn, by researcher and then from the oldest theory."""

    place: Ints  # of the researcher among the living
    theory: Ints
    chance: Floats
    weight: Floats


class Simulation:
    """One run to step, read and change. With the same seed it is the first replicate of `run`, however it is stepped.

    It keeps the latest `events` events, for `Simulation.events`.
    """

    @checked
    def __init__(self, scenario: Scenario, *, seed: int | None = None, events: int = 10_000) -> None:
        check_range("events", events, 0, 10**7)
        self.seed, self._initial = chosen_seed(seed), dataclasses.replace(scenario, changes=())
        self._planned, self._made = scenario.timed_changes()[::-1], list[dict[str, Any]]()
        self._engine = Engine(self._initial, events)
        self._run(np.zeros(0, np.int64), np.zeros((0, len(MEASURES))), is_set_up=False)
        self._make_planned_changes()

    @property
    def tick(self) -> int:
        return int(self._engine.world.tick[0])

    @property
    def size(self) -> int:
        """How many researchers are alive."""
        return int(self._engine.world.people.size[0])

    @property
    def bytes_used(self) -> int:
        return self._engine.world.people.tail.nbytes + self._engine.world.people.tail_colour.nbytes

    @property
    def scenario(self) -> Scenario:
        """The settings now in force."""
        return self._engine.scenario

    @property
    def history(self) -> Scenario:
        """The scenario that replays this run so far from its seed, with every change made in it."""
        return dataclasses.replace(self._initial, ticks=max(self.tick, 1), changes=self._made)

    @property
    def time_to_target(self) -> float:
        """The first tick with the scenario's target accuracy, or NaN."""
        return float(self._engine.world.reached_at[0])

    def _run(
        self, record_at: Ints, out: Floats, is_set_up: bool = True, on_pause: Callable[[], None] = lambda: None
    ) -> None:
        self._engine.run(new_batch(np.array([self.seed]), record_at, out, np.zeros(1), is_set_up), on_pause)
        self._read_trials()  # now, since a change may renumber the colours

    def _make_planned_changes(self) -> None:
        while self._planned and self._planned[-1][0] == self.tick:
            self.change(**self._planned.pop()[1])

    def record(self, ticks: Ints, on_pause: Callable[[], None] = lambda: None) -> Floats:
        """Run on through these rising ticks, and give MEASURES at each."""
        ticks = np.array(ticks, np.int64)
        if (np.diff(ticks, prepend=self.tick) <= 0).any():
            raise InputError(f"The ticks to record must rise, and come after the current tick, {self.tick:,}.")
        measures, done = np.zeros((len(ticks), len(MEASURES))), 0
        while done < len(ticks):
            stop = min(ticks[-1], self._planned[-1][0]) if self._planned else ticks[-1]
            end = int(np.searchsorted(ticks, stop, "right"))
            self._run(ticks[done:end], measures[done:end], on_pause=on_pause)
            if self.tick < stop:
                self._run(np.array([stop]), np.zeros(len(MEASURES)), on_pause=on_pause)
            self._make_planned_changes()
            done = end
        return measures

    @checked
    def step(self, ticks: int = 1) -> dict[str, float]:
        """Run on, and give the measures of the last tick."""
        check_range("ticks", ticks, 1, MOST_TICKS)
        return dict(zip(MEASURES, self.record(np.array([self.tick + ticks]))[0].tolist(), strict=True))

    def change(self, /, **settings: Any) -> None:
        """Change any settings but `researchers` and `ticks`. A bad value raises, and changes nothing."""
        scenario = self.scenario.changed(settings)
        self._engine.change(
            scenario, settings.get(NEWTON, False) or ("newton_at" in settings and scenario.newton_at == self.tick)
        )
        values = {name: getattr(scenario, name, given) for name, given in settings.items()}
        self._made.append(
            {"tick": self.tick} | {name: False if each is None else each for name, each in values.items()}
        )

    def add_newton(self) -> None:
        """Add a researcher who has a perfect theory."""
        self.change(**{NEWTON: True})

    def measures(self) -> dict[str, float]:
        """Those that `run` records, as they are now."""
        return dict(zip(MEASURES, self._engine.measure().tolist(), strict=True))

    def _whole_weights(self) -> Floats:
        world = self._engine.world
        return np.asarray(world.people.total / world.unit[0] + (not self.scenario.ideologues))

    def researcher_columns(self) -> dict[str, Any]:
        """`researchers`, as arrays."""
        self._engine.measure()
        world = self._engine.world
        people, living = world.people, slice(world.people.size[0])
        follows = people.follows[living]
        return {
            "researcher": people.identity[living].copy(),
            "age": (self.tick + 1 - people.born[living]).astype(np.int64),
            "weight": self._whole_weights()[living],
            "wins": people.wins[living].astype(np.int64),
            "accuracy": world.scratch.accuracy[living].copy(),
            "arms": people.arms[living].copy(),
            "follows": np.where(follows == NOBODY, NOBODY, people.identity[follows]),
            "is_newton": people.is_newton[living].astype(bool),
        }

    def researchers(self) -> pd.DataFrame:
        """One row each. `weight` is that of the whole urn, black included, and `follows` is −1 for nobody."""
        return pd.DataFrame(self.researcher_columns())

    def _unsorted_arms(self, places: slice) -> tuple[Ints, Ints, Floats, Floats]:
        people = self._engine.world.people
        head, (start, stop, _) = (
            people.head.transpose(0, 3, 1, 2).reshape(people.room, HEAD, 3),
            places.indices(people.room),
        )
        place, arm = np.nonzero(head[places, :, COLOUR])
        in_heads: tuple[Any, ...] = start + place, *head[start + place, arm].T
        place, arm = np.nonzero(people.tail_colour[start:stop, : people.most_arms[0]])
        in_tails: tuple[Any, ...] = (
            start + place,
            *people.tail[arm // WIDTH, start + place, :, arm % WIDTH].T,
            people.tail_colour[start + place, arm],
        )
        holder, weight, chance, colour = (np.concatenate(both) for both in zip(in_heads, in_tails, strict=True))
        return holder, colour.astype(np.int64), chance, weight / self._engine.world.unit[0]

    def arms(self, places: slice = slice(None)) -> Arms:
        """`urns`, as arrays, for some places among the living."""
        place, colour, chance, weight = self._unsorted_arms(places)
        order = np.lexsort((colour, place))
        return Arms(place[order], self._engine.world.colours.serial[colour[order]], chance[order], weight[order])

    def theory_shares(self, most: int) -> tuple[Ints, Floats, Floats]:
        """The theories that are drawn most, their chances, and their shares of all draws."""
        world, (place, colour, _, weight) = self._engine.world, self._unsorted_arms(slice(None))
        shares = np.bincount(colour, weight / self._whole_weights()[place]) / max(self.size, 1)
        held = np.flatnonzero(shares)
        leading = held[np.argsort(-shares[held], kind="stable")[:most]]
        return world.colours.serial[leading], world.colours.chance[leading], shares[leading]

    def urns(self) -> pd.DataFrame:
        """One row for each theory in each urn: its true `chance`, and its `weight` beside black's 1."""
        place, theory, chance, weight = self.arms()
        researcher = self._engine.world.people.identity[place]
        return pd.DataFrame({"researcher": researcher, "theory": theory, "chance": chance, "weight": weight})

    def links(self) -> pd.DataFrame:
        """Who follows whom."""
        return self.researchers().query("follows >= 0")[["researcher", "follows"]].reset_index(drop=True)

    def trials(self) -> tuple[Ints, Ints, Ints]:
        """Who tried which theory in the last tick, and whether it won. A new theory that lost is 0."""
        return self._trials

    def _read_trials(self) -> None:
        world = self._engine.world
        count = int((world.scratch.trier == NOBODY).argmax())
        outcome = world.scratch.outcome[WIDTH : WIDTH + count].astype(np.int64)
        self._trials = world.scratch.trier[:count].copy(), world.colours.serial[np.abs(outcome)], (outcome > 0) * 1

    def event_rows(self, most: int) -> Floats:
        """The latest events, oldest first, as EVENT_FIELDS."""
        log = self._engine.world.log
        count = int(log.written[0])
        return log.event[np.arange(count - min(count, log.room, most), count) % max(log.room, 1)]

    def events(self) -> pd.DataFrame:
        """The latest visits, changes of target, births and deaths. `chance` is that of a theory adopted."""
        table = pd.DataFrame(self.event_rows(self._engine.world.log.room), columns=list(EVENT_FIELDS))
        table = table.astype(dict.fromkeys(EVENT_FIELDS[:4], int))
        return table.assign(kind=np.array(EVENTS)[table["kind"]])
