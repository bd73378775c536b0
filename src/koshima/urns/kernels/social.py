"""The three kinds of social learning."""

import math
from typing import TypeVar

from koshima.arrays import Ints
from koshima.compiled.jit import inline, routine
from koshima.compiled.lane_math import add_to, recur_forward
from koshima.compiled.lanes import (
    WIDTH,
    Lanes,
    broadcast,
    gather,
    if_equal,
    if_less,
    lanes_below,
    list_lanes,
    load,
    prefetch,
    store,
)
from koshima.urns.kernels.chance import below, take, uniform
from koshima.urns.kernels.records import (
    ADOPTED,
    AT_ONCE,
    CLONED,
    COLOUR,
    COMPARE,
    DIED,
    DROP,
    FOLLOWED,
    HEAD,
    LEFT,
    NOBODY,
    VISITED,
    WEIGHT,
    World,
)
from koshima.urns.kernels.tail import find_colour, free_arm, prefetch_group, prefetch_sums
from koshima.urns.kernels.turnover import copy_learning, settle, vacate
from koshima.urns.kernels.urn import BLACK, adopt, adopt_beyond_head, choose_each, draw_colour, head_at, note

Value = TypeVar("Value", float, Lanes)

# In a population too large for the nearest caches, urns are fetched some visits ahead.
_CACHED_RESEARCHERS, _AHEAD = 200, 4
_FEW_VISITS = 7  # too few to repay a pass that drops some


@inline
def _efficiency(world: World, score: Value, since: Value) -> tuple[Value, Value]:
    """As a numerator, in stored weights, and a denominator."""
    return score + world.rules.black_in_score * float(world.unit[0]), float(world.tick[0]) - since


@inline
def _is_better(world: World, who: int, other: int, gain: float) -> bool:
    """If `gain` were added to her score."""
    score, age = _efficiency(world, float(world.rules.score[who]) + gain, float(world.rules.since[who]))
    other_score, other_age = _efficiency(world, float(world.rules.score[other]), float(world.rules.since[other]))
    return score * other_age > other_score * age


@inline
def _any_neighbour(world: World, who: int, number: float) -> int:
    rules = world.rules
    if rules.on_network:
        first, end = rules.first_neighbour[who], rules.first_neighbour[who + 1]
        return int(rules.neighbour[first + int(number * (end - first))]) if end > first else NOBODY
    other = int(number * (world.people.size[0] - 1))
    return other + (other >= who)


@inline
def _prefetch_urn(world: World, who: int, field: int) -> None:
    for arm in range(HEAD):
        prefetch(world.people.head, head_at(who, arm, field))
    prefetch_sums(world.people, who)


@inline
def _list_visits(world: World) -> int:
    """List the visitors in random order, with a host and a random number for each, and give their number."""
    scratch, acting, visitors = world.scratch, world.scratch.acting, choose_each(world, world.rules.social_rate)
    for turn in range(visitors):
        numbers = take(world.random, 3)
        other = turn + int(world.random.buffer[numbers] * (visitors - turn))
        acting[turn], acting[other] = acting[other], acting[turn]
        scratch.found[turn] = _any_neighbour(world, acting[turn], world.random.buffer[numbers + 1])
        scratch.point[turn] = world.random.buffer[numbers + 2]
    return visitors


@inline
def _drop_idle_visits(world: World, visitors: int) -> int:
    """A host gains at most one ball before she is visited. If that would leave her no better, no urn is fetched."""
    acting, hosts, points, kept = world.scratch.acting, world.scratch.found, world.scratch.point, 0
    for turn in range(visitors):
        points[turn] -= hosts[turn] == NOBODY or not _is_better(world, hosts[turn], acting[turn], world.unit[0])
    for turn in range(visitors):
        point = points[turn]
        acting[kept], hosts[kept], points[kept] = acting[turn], hosts[turn], point
        kept += point >= 0
    return kept


@inline
def visit(world: World) -> None:
    acting, hosts, visitors = world.scratch.acting, world.scratch.found, _list_visits(world)
    if visitors > _FEW_VISITS and not world.rules.copies_anyone and not world.log.room:
        visitors = _drop_idle_visits(world, visitors)
    for turn in range(visitors):
        visitor, host = acting[turn], hosts[turn]
        if world.people.size[0] > _CACHED_RESEARCHERS and turn + _AHEAD < visitors:
            _prefetch_urn(world, acting[turn + _AHEAD], COLOUR)
            prefetch_group(world.people, acting[turn + _AHEAD], free_arm(world.people, acting[turn + _AHEAD]))
            _prefetch_urn(world, hosts[turn + _AHEAD], WEIGHT)
        if host == NOBODY:
            continue
        colour = BLACK
        if world.rules.copies_anyone or _is_better(world, host, visitor, 0.0):
            colour = draw_colour(world, host, world.scratch.point[turn])
        if colour == BLACK:
            note(world, VISITED, visitor, host, math.nan)
        else:
            adopt(world, visitor, colour)
            note(world, ADOPTED, visitor, host, world.colours.chance[colour])


@inline
def _rank_everyone(world: World) -> None:
    scratch, running = world.scratch, broadcast(0.0)
    for block in range(0, world.people.size[0], WIDTH):
        score, age = _efficiency(world, load(world.rules.score, block), load(world.rules.since, block))
        efficiency = if_equal(load(world.people.alive, block), 0.0, 0.0, score / age)
        running += efficiency
        store(scratch.efficiency, block, efficiency)
        store(scratch.cumulative, block, running)
    store(scratch.lane_ends, 1, recur_forward(broadcast(1.0), running, 0.0))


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
        return (
            below(world.random, everyone)
            if excluded == NOBODY
            else _any_neighbour(world, excluded, uniform(world.random))
        )
    point, lane = uniform(world.random) * scratch.lane_ends[WIDTH], 0
    for end in range(1, WIDTH):
        lane += point >= scratch.lane_ends[end]
    point -= scratch.lane_ends[lane]
    picked, blocks = lane, (everyone + WIDTH - 1) // WIDTH
    while blocks > 1:
        half = blocks >> 1
        picked += half * WIDTH * (point >= scratch.cumulative[picked + (half - 1) * WIDTH])
        blocks -= half
    if picked == excluded or picked >= everyone or scratch.efficiency[picked] == 0:
        return _pick_among(world, scratch.everyone, 0, everyone, excluded)
    return picked


@inline
def _follow(world: World, who: int, picked: int) -> None:
    target, world.people.follows[who] = world.people.follows[who], picked
    if world.log.room and picked != target:
        note(world, LEFT if picked == NOBODY else FOLLOWED, who, target if picked == NOBODY else picked, math.nan)


@inline
def _reconsider(world: World, reconsidering: int) -> None:
    """Whether each stays, leaves or picks is a toss-up, so those who pick are listed without a branch."""
    rules, scratch, efficiency, picking = world.rules, world.scratch, world.scratch.efficiency, 0
    for turn in range(reconsidering):
        who = scratch.acting[turn]
        target = world.people.follows[who]
        lead = efficiency[max(target, 0)] - efficiency[who]  # means nothing without a target
        leaves = (lead < 0) & (rules.rewire == DROP)
        _follow(world, who, NOBODY if leaves else target)
        scratch.chosen[picking] = who
        picking += (target == NOBODY) | ((lead <= 0) & (not leaves))
    for turn in range(picking):
        who = scratch.chosen[turn]
        if rules.on_network:
            first, end = rules.first_neighbour[who], rules.first_neighbour[who + 1]
            picked = _pick_among(world, rules.neighbour, first, end, who)
        else:
            picked = _pick_anyone(world, who)
        if rules.rewire == COMPARE and picked != NOBODY and efficiency[picked] < efficiency[who]:
            picked = NOBODY
        _follow(world, who, picked)


@inline
def attach(world: World) -> None:
    people, reconsidering = world.people, choose_each(world, world.rules.social_rate)
    if reconsidering:
        _rank_everyone(world)
        _reconsider(world, reconsidering)

    scratch, unit, copying = world.scratch, world.unit[0], 0
    for first in range(0, people.size[0], WIDTH):
        won = gather(scratch.outcome, WIDTH, people.follows, first)
        # The colour still sought, or −1, which no arm has.
        sought, added = if_less(0.0, won, won, -1.0), broadcast(0.0)
        for arm in range(HEAD):
            at = head_at(first & -WIDTH, arm, WEIGHT)
            ball = if_equal(load(people.head, at + COLOUR * WIDTH), sought, unit, 0.0)
            add_to(people.head, at, ball)
            added += ball
        add_to(people.total, first, added)
        copying = list_lanes(scratch.chosen, copying, first, lanes_below(0.0, if_equal(added, 0.0, sought, 0.0)))
    for first in range(0, copying, AT_ONCE):
        end = min(first + AT_ONCE, copying)
        for turn in range(end, min(end + AT_ONCE, copying)):
            prefetch_sums(people, scratch.chosen[turn])
        for turn in range(first, end):
            who = scratch.chosen[turn]
            scratch.point[who] = scratch.outcome[WIDTH + people.follows[who]]
            arm = scratch.found[who] = find_colour(people, who, int(scratch.point[who]))
            prefetch_group(people, who, arm if arm != NOBODY else free_arm(people, who))
        for turn in range(first, end):
            who = scratch.chosen[turn]
            adopt_beyond_head(world, who, int(scratch.point[who]), scratch.found[who])


@routine
def moran_step(world: World) -> None:
    people, tick = world.people, world.tick[0]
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
