"""The memory behind the kernels. It grows as a run needs, so no size is a cap on any result."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.compiled.lanes import WIDTH, padded
from koshima.compiled.records import Packed, aligned_zeros
from koshima.errors import InputError
from koshima.networks import COMPLETE, neighbours
from koshima.urns.kernels import records, ticks
from koshima.urns.kernels.records import Batch, Colours, Generator, Log, People, Rules, Scratch, World
from koshima.urns.scenario import Scenario
from koshima.urns.theories import mean_chance

MOST_ARM_BYTES = 8 * 10**9
# A few hundredths of a second, after which Python can report progress or hear Ctrl-C.
_STEPS_AT_ONCE = 10_000_000


def _counter(value: int = 0) -> Ints:
    """On a cache line of its own, which another thread's engine cannot share."""
    counter = aligned_zeros(WIDTH).view(np.int64)[:1]
    counter[0] = value
    return counter


def _people(room: int, tail_room: int) -> People:
    if room * tail_room * 21 > MOST_ARM_BYTES:
        raise InputError(
            f"The urns have outgrown the limit of {MOST_ARM_BYTES // 10**9} GB. Use fewer researchers or ticks."
        )
    names = "alive", "total", "lightest", "wins", "born", "first_trial"
    fields: dict[str, Any] = {name: aligned_zeros(room) for name in names}
    fields |= {name: aligned_zeros(room).view(np.int64) for name in ("arms", "follows", "identity", "is_newton")}
    fields["lightest"][:], fields["follows"][:] = np.inf, records.NOBODY
    groups = tail_room // WIDTH
    tops = padded(groups) // WIDTH
    return People(
        size=_counter(),
        ever=_counter(),
        most_arms=_counter(),
        room=room,
        tail_room=tail_room,
        tops=tops,
        head=aligned_zeros((room // WIDTH, records.HEAD, 3, WIDTH)),
        later_weight=aligned_zeros((room, tops * WIDTH)),
        tail=aligned_zeros((groups, room, 2, WIDTH)),
        tail_colour=aligned_zeros((room, tail_room // 2)).view(np.int32),
        **fields,
    )


def _grown(old: Any, blank: Any) -> Any:
    """One field of `People`, at the size of the blank one."""
    if not isinstance(old, np.ndarray):
        return blank
    if old.shape == blank.shape:
        return old
    blank[tuple(map(slice, old.shape))] = old
    return blank


def _colours(room: int) -> Colours:
    holders, serial, votes = np.zeros((3, room), np.int64)
    return Colours(_counter(1), _counter(), _counter(), room, np.zeros(room), holders, serial, votes)


def new_generator() -> Generator:
    state, buffer, chances = map(aligned_zeros, (4 * WIDTH, records.RANDOM_BUFFER, records.CHANCE_BUFFER))
    return Generator(state, buffer, _counter(), chances, _counter())


def _scratch(room: int) -> Scratch:
    return Scratch(
        outcome=aligned_zeros(WIDTH + room),
        trier=np.full(room + 1, records.NOBODY),
        efficiency=aligned_zeros(room),
        cumulative=aligned_zeros(room),
        lane_ends=aligned_zeros(1 + WIDTH),
        everyone=np.arange(room),
        chosen=aligned_zeros(room).view(np.int64),
        acting=aligned_zeros(room).view(np.int64),
        explorers=aligned_zeros(room).view(np.int64),
        found=aligned_zeros(room).view(np.int64),
        point=aligned_zeros(room),
        heaviest=aligned_zeros(room).view(np.int64),
        earlier=np.repeat([1.0, 0.0], WIDTH),
        accuracy=aligned_zeros(room),
    )


def _record(scenario: Scenario, people: People) -> dict[str, Any]:
    """The rules that say what efficiency is judged by."""
    score, since = (people.wins, people.first_trial) if scenario.efficiency == "wins" else (people.total, people.born)
    return {"score": score, "since": since}


def _rules(scenario: Scenario, people: People, nodes: int) -> Rules:
    first_neighbour, neighbour = neighbours(scenario.network, nodes)
    scales = {"exponential": scenario.mean, "gamma": 1 / scenario.rate, "uniform": 1.0, "constant": scenario.chance}
    return Rules(
        researchers=scenario.researchers,
        distribution=records.DISTRIBUTIONS.index(scenario.distribution),
        shape=scenario.shape if scenario.distribution == "gamma" else 1.0,
        scale=scales[scenario.distribution],
        mean_chance=mean_chance(scenario),
        social=records.SOCIAL_KINDS.index(scenario.social),
        social_rate=scenario.social_rate,
        forget_rate=scenario.forget_rate,
        discount=scenario.discount,
        mortality=scenario.mortality,
        arrival=scenario.arrival,
        mutation=scenario.mutation,
        ideologues=scenario.ideologues,
        newton_at=records.NEVER if scenario.newton_at is None else scenario.newton_at,
        inherits_age=scenario.clone_age == "inherit",
        rewire=records.REWIRING.index(scenario.rewire),
        copies_anyone=scenario.copy_from == "anyone",
        target_accuracy=math.nan if scenario.target_accuracy is None else scenario.target_accuracy,
        **_record(scenario, people),
        black_in_score=float(scenario.efficiency == "urn" and not scenario.ideologues),
        on_network=scenario.network != COMPLETE and nodes > 0,
        first_neighbour=first_neighbour,
        neighbour=neighbour,
    )


def new_batch(seeds: Ints, record_at: Ints, measures: Floats, reached_at: Floats, is_set_up: bool = False) -> Batch:
    return Batch(
        len(seeds), seeds, len(record_at), record_at, measures, reached_at, _counter(), _counter(), _counter(is_set_up)
    )


class Engine:
    """One world, for one thread. With `events`, it keeps that many of the latest."""

    def __init__(self, scenario: Scenario, events: int = 0, tail_room: int = 48, spare_colours: int = 4096) -> None:
        self.scenario, self._spare_colours = scenario, spare_colours
        people = _people(padded(scenario.researchers + 1 + ticks.SPARE_PLACES), tail_room)
        self._packed = Packed(
            World(
                rules=_rules(scenario, people, scenario.researchers),
                people=people,
                colours=_colours(self._colour_room(people.room, people.room)),
                scratch=_scratch(people.room),
                random=new_generator(),
                log=Log(events, _counter(), np.zeros((events, len(records.EVENT_FIELDS)))),
                tick=_counter(),
                unit=aligned_zeros(WIDTH)[:1],
                reached_at=aligned_zeros(WIDTH)[:1],
            )
        )

    @property
    def world(self) -> World:
        return self._packed.record

    def _colour_room(self, held: int, room: int) -> int:
        return 4 * (held + room) + ticks.SPARE_PLACES + self._spare_colours

    def _make_room(self) -> None:
        world, old = self.world, self.world.people
        room = old.room if old.size[0] + 2 * ticks.SPARE_PLACES <= old.room else padded(old.room * 3 // 2 + WIDTH)
        tail_room = (
            old.tail_room
            if old.most_arms[0] + ticks.SPARE_ARMS <= old.tail_room
            else padded(old.tail_room * 3 // 4) * 2
        )
        if (room, tail_room) != (old.room, old.tail_room):
            people, scratch = People(*map(_grown, old, _people(room, tail_room))), _scratch(room)
            world = world._replace(
                people=people, scratch=scratch, rules=world.rules._replace(**_record(self.scenario, people))
            )
        if world.colours.next[0] + room + ticks.SPARE_PLACES > world.colours.room:
            world = world._replace(colours=self._renumbered(world))
        self._packed = Packed(world)

    def _renumbered(self, world: World) -> Colours:
        """Drop the colours that nobody holds, and keep the rest in order."""
        old = world.colours
        held = np.flatnonzero(old.holders[: old.next[0]])
        colours, kept = _colours(self._colour_room(len(held), world.people.room)), slice(1, len(held) + 1)
        colours.next[0], colours.ever[0], colours.held[0] = len(held) + 1, old.ever[0], len(held)
        colours.chance[kept], colours.holders[kept] = old.chance[held], old.holders[held]
        colours.serial[kept] = old.serial[held]
        number = np.zeros(old.room, np.int32)
        number[held] = np.arange(1, len(held) + 1)
        for in_urns in (
            world.people.head[:, :, records.COLOUR],
            world.people.tail_colour[:, : world.people.most_arms[0]],
        ):
            in_urns[:] = number[in_urns.astype(np.int64)]
        return colours

    def run(self, batch: Batch, on_pause: Callable[[], None] = lambda: None) -> None:
        packed = Packed(batch)
        while (status := ticks.advance(self._packed.address, packed.address, _STEPS_AT_ONCE)) != ticks.FINISHED:
            if status == ticks.NEEDS_ROOM:
                self._make_room()
            on_pause()

    def change(self, scenario: Scenario, adds_newton: bool) -> None:
        """Take up new settings between ticks. A named network is laid over those alive."""
        count = int(self.world.people.size[0])
        if not isinstance(scenario.network, str) and count != scenario.researchers:
            raise InputError(f"The network has {scenario.researchers:,} places, but {count:,} researchers are alive.")
        clears_links = (scenario.social, scenario.network) != (self.scenario.social, self.scenario.network)
        if scenario.target_accuracy != self.scenario.target_accuracy:
            self.world.reached_at[0] = math.nan
        self._make_room()
        self.scenario = scenario
        old, new = self.world.rules, _rules(scenario, self.world.people, count)
        if (old.distribution, old.shape, old.scale) != (new.distribution, new.shape, new.scale):
            self.world.random.chances_left[0] = 0
        self._packed = Packed(self.world._replace(rules=new))
        ticks.take_up_rules(self._packed.address, clears_links, adds_newton)

    def measure(self) -> Floats:
        """MEASURES now. Also leaves each researcher's accuracy in the scratch."""
        measures = np.zeros(len(records.MEASURES))
        ticks.measure_now(self._packed.address, measures)
        return measures
