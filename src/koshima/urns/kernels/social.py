"""The three kinds of social learning."""

import math
from typing import TypeVar

from koshima.arrays import Ints
from koshima.compiled.jit import inline, routine
from koshima.compiled.lane_math import add_to
from koshima.compiled.lanes import (
    WIDTH,
    Lanes,
    all_zero,
    broadcast,
    first_lane,
    gather,
    if_equal,
    if_less,
    lanes_below,
    load,
    maximum,
    store,
)
from koshima.urns.kernels.chance import below, happens, uniform
from koshima.urns.kernels.records import (
    ADOPTED,
    ARM,
    ARMS_AT_ONCE,
    CLONED,
    COLOUR,
    COMPARE,
    DIED,
    DROP,
    FOLLOWED,
    LEFT,
    NOBODY,
    VISITED,
    WEIGHT,
    World,
)
from koshima.urns.kernels.turnover import copy_learning, settle, vacate
from koshima.urns.kernels.urn import BLACK, adopt, adopt_new, choose_each, draw_colour, first_arm, note

Value = TypeVar("Value", float, Lanes)


@inline
def _efficiency(world: World, score: Value, since: Value) -> Value:
    """In stored weights, which all researchers share."""
    return (score + world.rules.black_in_score * float(world.unit[0])) / (float(world.tick[0]) - since)


@inline
def _efficiency_of(world: World, who: int) -> float:
    return _efficiency(world, float(world.rules.score[who]), float(world.rules.since[who]))


@inline
def _any_neighbour(world: World, who: int) -> int:
    rules = world.rules
    if rules.on_network:
        first, end = rules.first_neighbour[who], rules.first_neighbour[who + 1]
        return int(rules.neighbour[first + below(world.random, end - first)]) if end > first else NOBODY
    other = below(world.random, world.people.size[0] - 1)
    return other + (other >= who)


@inline
def visit(world: World) -> None:
    chosen, visitors = world.scratch.chosen, choose_each(world, world.rules.social_rate)
    for left in range(visitors, 0, -1):
        turn = below(world.random, left)
        visitor, chosen[turn] = chosen[turn], chosen[left - 1]
        host = _any_neighbour(world, visitor)
        if host == NOBODY:
            continue
        colour = BLACK
        if world.rules.copies_anyone or _efficiency_of(world, host) > _efficiency_of(world, visitor):
            colour = draw_colour(world, host)
        if colour == BLACK:
            note(world, VISITED, visitor, host, math.nan)
        else:
            adopt(world, visitor, colour)
            note(world, ADOPTED, visitor, host, world.colours.chance[colour])


@inline
def _rank_everyone(world: World) -> None:
    scratch, running = world.scratch, broadcast(0.0)
    for block in range(0, world.people.size[0], WIDTH):
        efficiency = _efficiency(world, load(world.rules.score, block), load(world.rules.since, block))
        efficiency = if_equal(load(world.people.alive, block), 0.0, 0.0, efficiency)
        running += efficiency
        store(scratch.efficiency, block, efficiency)
        store(scratch.cumulative, block, running)
    store(scratch.lane_ends, 1, running)
    for lane in range(1, WIDTH):
        scratch.lane_ends[lane + 1] += scratch.lane_ends[lane]


@routine
def _pick_among(world: World, candidates: Ints, first: int, end: int, excluded: int) -> int:
    """In proportion to efficiency, or uniformly if all score 0."""
    efficiency, total, count = world.scratch.efficiency, 0.0, 0
    for at in range(first, end):
        if candidates[at] != excluded:
            total += efficiency[candidates[at]]
            count += 1
    point, picked = uniform(world.random) * (total or count), NOBODY
    for at in range(first, end):
        if candidates[at] != excluded and point >= 0:
            picked = candidates[at]
            point -= efficiency[picked] if total else 1.0
    return picked


@inline
def _pick_anyone(world: World, excluded: int) -> int:
    """As `_pick_among` everyone, by bisection. On average that is called once a tick at most."""
    scratch, everyone = world.scratch, int(world.people.size[0])
    if scratch.lane_ends[WIDTH] == 0:
        return below(world.random, everyone) if excluded == NOBODY else _any_neighbour(world, excluded)
    point, lane = uniform(world.random) * scratch.lane_ends[WIDTH], 0
    for end in range(1, WIDTH):
        lane += point >= scratch.lane_ends[end]
    point -= scratch.lane_ends[lane]
    picked, blocks = lane, (everyone + WIDTH - 1) // WIDTH
    while blocks > 1:
        half = blocks >> 1
        picked += half * WIDTH * (point >= scratch.cumulative[picked + (half - 1) * WIDTH])
        blocks -= half
    if picked == excluded or picked >= everyone:
        return _pick_among(world, scratch.everyone, 0, everyone, excluded)
    return picked


@inline
def _reconsider(world: World, who: int) -> None:
    rules, efficiency, target = world.rules, world.scratch.efficiency, world.people.follows[who]
    if target != NOBODY and efficiency[target] > efficiency[who]:
        return
    if target != NOBODY and efficiency[target] < efficiency[who] and rules.rewire == DROP:
        picked = NOBODY
    elif rules.on_network:
        picked = _pick_among(world, rules.neighbour, rules.first_neighbour[who], rules.first_neighbour[who + 1], who)
    else:
        picked = _pick_anyone(world, who)
    if rules.rewire == COMPARE and picked != NOBODY and efficiency[picked] < efficiency[who]:
        picked = NOBODY
    world.people.follows[who] = picked
    if world.log.room and picked != target:
        note(world, LEFT if picked == NOBODY else FOLLOWED, who, target if picked == NOBODY else picked, math.nan)


@inline
def attach(world: World) -> None:
    people, arm, unit = world.people, world.people.arm, world.unit[0]
    reconsidering = choose_each(world, world.rules.social_rate)
    if reconsidering:
        _rank_everyone(world)
    for turn in range(reconsidering):
        _reconsider(world, world.scratch.chosen[turn])

    for block in range(0, people.size[0], WIDTH):
        won = gather(world.scratch.outcome, WIDTH, people.follows, block)
        # The colour still sought, or −1, which no arm has.
        sought, at = if_less(0.0, won, won, -1.0), first_arm(people, block)
        while True:
            for _ in range(ARMS_AT_ONCE):
                colour = load(arm, at + COLOUR)
                add_to(arm, at + WEIGHT, if_equal(colour, sought, unit, 0.0))
                sought = if_equal(colour, sought, -1.0, sought)
                at += ARM
            if all_zero(maximum(sought, 0.0) * load(arm, at + COLOUR)):
                break
        add_to(people.total, block, if_less(maximum(sought, 0.0), won, unit, 0.0))
        lacking = lanes_below(0.0, sought)
        while lacking:
            who = block + first_lane(lacking)
            lacking &= lacking - 1
            adopt_new(world, who, int(world.scratch.outcome[WIDTH + people.follows[who]]))


@routine
def moran_step(world: World) -> None:
    people, tick = world.people, world.tick[0]
    if not happens(world.random, world.rules.social_rate):
        return
    _rank_everyone(world)
    parent, place = _pick_anyone(world, NOBODY), below(world.random, people.size[0] + 1)
    if place == people.size[0]:
        return  # the clone itself died
    if place == parent:
        note(world, DIED, place, NOBODY, math.nan)
        people.is_newton[place], people.identity[place] = 0, people.ever[0]
        people.ever[0] += 1
    else:
        vacate(world, place)
        settle(world, place, tick)
        copy_learning(world, parent, place)
    if not world.rules.inherits_age:
        people.born[place], people.first_trial[place], people.wins[place] = tick - 1, tick, 0
    note(world, CLONED, place, NOBODY if place == parent else parent, math.nan)
