"""Everyone draws a ball and tries its theory.

One number settles both draw and trial: a colour's stretch of the urn wins over its first w · p. Work on
tails is split into short loops over lists, so that a processor can overlap many researchers.
"""

from koshima.compiled.jit import inline
from koshima.compiled.lane_math import add_to
from koshima.compiled.lanes import WIDTH, broadcast, if_less, lanes_below, list_lanes, load, prefetch, store
from koshima.urns.kernels.chance import new_chance, take, uniform
from koshima.urns.kernels.records import AT_ONCE, CHANCE, COLOUR, HEAD, WEIGHT, People, World
from koshima.urns.kernels.tail import find_group, prefetch_group, try_group
from koshima.urns.kernels.urn import add_arm, black_weight, head_at, invent, reinforce_tail


@inline
def _try_heads(world: World, keeps_outcomes: bool) -> tuple[int, int]:
    """Gives how many drew from their tails, who are listed in `chosen`, and how many drew black."""
    people, scratch, unit, black = world.people, world.scratch, world.unit[0], black_weight(world)
    deeper = explorers = 0
    for first in range(0, people.size[0], WIDTH):
        total, alive = load(people.total, first), load(people.alive, first)
        point = load(world.random.buffer, take(world.random, WIDTH)) * (total + black) - black
        drew_black = lanes_below(point * alive, 0.0)
        won = tried = broadcast(0.0)
        for arm in range(HEAD):
            at = head_at(first & -WIDTH, arm, WEIGHT)
            weight, chance = load(people.head, at), load(people.head, at + CHANCE * WIDTH)
            wins = if_less(point, 0.0, 0.0, if_less(point, weight * chance, 1.0, 0.0))
            store(people.head, at, weight + wins * unit)
            if keeps_outcomes:
                tried = if_less(point, 0.0, tried, load(people.head, at + COLOUR * WIDTH))
            won += wins
            point -= weight
            if arm == HEAD // 2 - 1 and not lanes_below(0.0, if_less(point, 0.0, 0.0, alive)):
                break
        store(people.total, first, total + won * unit)
        add_to(people.wins, first, won)
        store(scratch.point, first, point)
        if keeps_outcomes:
            store(scratch.outcome, WIDTH + first, tried * (2.0 * won - 1.0))
        explorers = list_lanes(scratch.explorers, explorers, first, drew_black)
        deeper = list_lanes(scratch.chosen, deeper, first, lanes_below(0.0, if_less(point, 0.0, 0.0, alive)))
    return deeper, explorers


@inline
def _try_tails(world: World, deeper: int, keeps_outcomes: bool) -> None:
    people, scratch = world.people, world.scratch
    for first in range(0, deeper, AT_ONCE):
        end, winners = min(first + AT_ONCE, deeper), first
        for turn in range(first, end):
            who = scratch.chosen[turn]
            scratch.found[who], scratch.point[who] = find_group(people, who, scratch.point[who])
            prefetch_group(people, who, scratch.found[who] * WIDTH)
            if keeps_outcomes:
                prefetch(people.tail_colour, who * people.tail_room + scratch.found[who] * WIDTH)
        for turn in range(first, end):
            who = scratch.chosen[turn]
            arm, won = try_group(people, who, scratch.found[who], scratch.point[who])
            if keeps_outcomes:
                scratch.outcome[WIDTH + who] = people.tail_colour[who * people.tail_room + arm] * (2 * won - 1)
            scratch.found[who], scratch.chosen[winners] = arm, who
            winners += won
        for turn in range(first, winners):
            who = scratch.chosen[turn]
            people.wins[who] += 1
            reinforce_tail(world, who, scratch.found[who])


@inline
def experiment(world: World, keeps_outcomes: bool) -> None:
    deeper, explorers = _try_heads(world, True) if keeps_outcomes else _try_heads(world, False)
    if deeper:
        _try_tails(world, deeper, keeps_outcomes)
    for turn in range(explorers):
        who, chance = world.scratch.explorers[turn], new_chance(world.rules, world.random)
        if uniform(world.random) < chance:
            colour = invent(world.colours, chance)
            add_arm(world, who, colour, world.unit[0])
            world.people.wins[who] += 1
            world.scratch.outcome[WIDTH + who] = colour


@inline
def sort_heads(people: People) -> None:
    """One pass of a bubble sort, which leaves each head's lightest arm last."""
    for first in range(0, people.size[0], WIDTH):
        for arm in range(HEAD - 1):
            at, then = head_at(first, arm, WEIGHT), head_at(first, arm + 1, WEIGHT)
            earlier, later = load(people.head, at), load(people.head, then)
            for field in range(0, 3 * WIDTH, WIDTH):
                one, other = load(people.head, at + field), load(people.head, then + field)
                store(people.head, at + field, if_less(earlier, later, other, one))
                store(people.head, then + field, if_less(earlier, later, one, other))
