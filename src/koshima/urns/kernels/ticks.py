"""The kernels that Python calls: run replicates, and take up changed rules."""

import math

from koshima.arrays import Floats
from koshima.compiled.jit import inline, kernel, routine
from koshima.compiled.records import pointer_to
from koshima.urns.kernels.chance import happens, seed_generator
from koshima.urns.kernels.experiment import experiment, sort_heads
from koshima.urns.kernels.forgetting import discount_the_past, forget_balls, rescale
from koshima.urns.kernels.measures import heaviest_colour, measure, survey
from koshima.urns.kernels.records import (
    ATTACHMENT,
    MEASURES,
    MORAN,
    NOBODY,
    VISITS,
    World,
    unpack_batch,
    unpack_world,
)
from koshima.urns.kernels.social import attach, moran_step, visit
from koshima.urns.kernels.turnover import add_blank, add_newton, clear_place, give_first_theory, turn_over
from koshima.urns.kernels.urn import add_arm, empty_urn

FINISHED, PAUSED, NEEDS_ROOM = range(3)
# One tick can add this many researchers, and this many arms to an urn.
SPARE_PLACES, SPARE_ARMS = 4, 2
_MEASURES = len(MEASURES)
_TICKS_BETWEEN_SORTS = 32


@routine
def _set_up(world: World, seed: int) -> None:
    people = world.people
    for who in range(people.size[0]):
        clear_place(world, who)
    people.size[0] = people.ever[0] = world.colours.ever[0] = world.tick[0] = world.log.written[0] = 0
    world.colours.next[0], world.unit[0], world.reached_at[0] = 1, 1, math.nan
    seed_generator(world.random, seed)
    for _ in range(world.rules.researchers):
        add_blank(world, 0, NOBODY)


@inline
def _tick(world: World) -> None:
    rules, count = world.rules, world.people.size
    world.tick[0] += 1
    turn_over(world)
    experiment(world, rules.social == ATTACHMENT or world.log.room > 0)
    if world.log.room:
        for who in range(count[0] + 1):
            world.scratch.trier[who] = world.people.identity[who] if who < count[0] else NOBODY
    if rules.social == VISITS and count[0] > 1:
        visit(world)
    elif rules.social == ATTACHMENT and count[0] > 1:
        attach(world)
    elif rules.social == MORAN and count[0] and happens(world.random, rules.social_rate):
        moran_step(world)
    if rules.forget_rate:
        forget_balls(world)
    elif rules.discount < 1:
        discount_the_past(world)
    if world.tick[0] % _TICKS_BETWEEN_SORTS == 0:
        sort_heads(world.people)
    is_sought = rules.target_accuracy >= 0 and math.isnan(world.reached_at[0])
    if is_sought and survey(world)[0] >= rules.target_accuracy:
        world.reached_at[0] = world.tick[0]


@inline
def _has_room(world: World) -> bool:
    people, colours = world.people, world.colours
    return bool(
        (people.size[0] + SPARE_PLACES <= people.room)
        & (people.most_arms[0] + SPARE_ARMS <= people.tail_room)
        & (colours.next[0] + people.room + SPARE_PLACES <= colours.room)
    )


@kernel
def advance(world_address: int, batch_address: int, budget: int) -> int:
    """Go on with a batch for about `budget` researcher-steps. Stopping and going on never changes a result."""
    world, batch = unpack_world(world_address), unpack_batch(batch_address)
    while batch.replicate[0] < batch.replicates:
        replicate = batch.replicate[0]
        if not batch.is_set_up[0]:
            _set_up(world, batch.seed[replicate])
            if world.rules.newton_at == 0:
                add_newton(world)
            batch.is_set_up[0] = 1
        while batch.record[0] < batch.records:
            if not _has_room(world):
                return NEEDS_ROOM
            if budget < 0:
                return PAUSED
            budget -= world.people.size[0] + 8
            _tick(world)
            if world.tick[0] == batch.record_at[batch.record[0]]:
                measure(world, batch.measures, (replicate * batch.records + batch.record[0]) * _MEASURES)
                batch.record[0] += 1
            if world.tick[0] == world.rules.newton_at:
                add_newton(world)
        batch.reached_at[replicate] = world.reached_at[0]
        batch.replicate[0], batch.record[0], batch.is_set_up[0] = replicate + 1, 0, 0
    return FINISHED


@kernel
def take_up_rules(address: int, clears_links: bool, adds_newton: bool) -> None:
    """Bring the world in line with rules that have just changed."""
    world = unpack_world(address)
    people = world.people
    rescale(world, 1.0)
    for who in range(people.size[0]):
        if clears_links:
            people.follows[who] = NOBODY
        if world.rules.ideologues and people.arms[who] == 0:
            give_first_theory(world, who)
        elif world.rules.ideologues and people.arms[who] > 1:
            colour, weight = heaviest_colour(people, who)
            empty_urn(world, who)
            add_arm(world, who, colour, weight)
    if adds_newton:
        add_newton(world)


@kernel
def measure_now(address: int, measures: Floats) -> None:
    measure(unpack_world(address), pointer_to(measures), 0)
