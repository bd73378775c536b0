"""Everyone draws a ball and tries its theory, a block at a time."""

from koshima.compiled.jit import inline
from koshima.compiled.lane_math import add_to
from koshima.compiled.lanes import WIDTH, all_zero, broadcast, first_lane, if_less, lanes_below, load, store
from koshima.urns.kernels.chance import new_chance, take, uniform
from koshima.urns.kernels.records import ARM, ARMS_AT_ONCE, CHANCE, COLOUR, WEIGHT, People, World
from koshima.urns.kernels.urn import add_arm, black_weight, first_arm, invent


@inline
def experiment(world: World, keeps_outcomes: bool) -> None:
    """One number settles both draw and trial: a colour's stretch of the urn wins over its first w · p."""
    people, arm, unit, black = world.people, world.people.arm, world.unit[0], black_weight(world)
    for block in range(0, people.size[0], WIDTH):
        total = load(people.total, block)
        blacks = black * load(people.alive, block)
        point = load(world.random.buffer, take(world.random, WIDTH)) * (total + blacks) - blacks
        explorers = lanes_below(point, 0.0)
        at, won, tried = first_arm(people, block), broadcast(0.0), broadcast(0.0)
        while True:
            for _ in range(ARMS_AT_ONCE):
                weight = load(arm, at + WEIGHT)
                wins = if_less(point, 0.0, 0.0, if_less(point, weight * load(arm, at + CHANCE), 1.0, 0.0))
                store(arm, at + WEIGHT, weight + wins * unit)
                if keeps_outcomes:
                    tried = if_less(point, 0.0, tried, load(arm, at + COLOUR))
                won += wins
                point -= weight
                at += ARM
            if all_zero(if_less(point, 0.0, 0.0, load(arm, at + COLOUR))):
                break
        store(people.total, block, total + won * unit)
        add_to(people.wins, block, won)
        if keeps_outcomes:
            store(world.scratch.outcome, WIDTH + block, tried * (2.0 * won - 1.0))
        while explorers:
            who = block + first_lane(explorers)
            explorers &= explorers - 1
            chance = new_chance(world.rules, world.random)
            if uniform(world.random) < chance:
                colour = invent(world.colours, chance)
                add_arm(world, who, colour, unit)
                people.wins[who] += 1
                world.scratch.outcome[WIDTH + who] = colour


@inline
def promote_heavy_arms(people: People) -> None:
    """One pass of a bubble sort, from the last arm to the first."""
    for block in range(0, people.size[0], WIDTH):
        start = end = first_arm(people, block)
        while not all_zero(load(people.arm, end + ARM + COLOUR)):
            end += ARM
        for at in range(end, start, -ARM):
            earlier, later = load(people.arm, at - ARM + WEIGHT), load(people.arm, at + WEIGHT)
            for field in range(0, ARM, WIDTH):
                first, second = load(people.arm, at - ARM + field), load(people.arm, at + field)
                store(people.arm, at - ARM + field, if_less(earlier, later, second, first))
                store(people.arm, at + field, if_less(earlier, later, first, second))
