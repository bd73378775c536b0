"""The two kinds of forgetting."""

import math

from koshima.compiled.jit import inline, routine
from koshima.compiled.lanes import WIDTH, first_lane, lanes_below, load
from koshima.urns.kernels.chance import below
from koshima.urns.kernels.records import ARM, WEIGHT, World
from koshima.urns.kernels.urn import choose_each, first_arm, remove_arm

LEAST_SHARE = 1e-6
_LARGEST_UNIT = 1e60
# An ideologue who never wins keeps her theory, however long it is discounted.
_LEAST_WEIGHT = 1e-200


@inline
def forget_balls(world: World) -> None:
    people, unit = world.people, world.unit[0]
    for turn in range(choose_each(world, world.rules.forget_rate)):
        who = world.scratch.chosen[turn]
        if people.arms[who]:
            at = first_arm(people, who) + below(world.random, people.arms[who]) * ARM
            # Weights are whole numbers, unless discounting was on earlier in the run.
            removed = min(unit, people.arm[at + WEIGHT])
            people.arm[at + WEIGHT] -= removed
            people.total[who] -= removed
            if people.arm[at + WEIGHT] == 0:
                remove_arm(world, who, at)
                people.total[who] *= people.arms[who] > 0


@routine
def rescale(world: World, discount: float) -> None:
    """Store the true weights, times `discount`, so that the unit is 1 again."""
    people, factor = world.people, discount / world.unit[0]
    for who in range(people.size[0]):
        start = first_arm(people, who)
        for at in range(start, start + people.arms[who] * ARM, ARM):
            people.arm[at + WEIGHT] = max(people.arm[at + WEIGHT] * factor, _LEAST_WEIGHT)
        people.total[who] = max(people.total[who] * factor, _LEAST_WEIGHT * people.arms[who])
        people.lightest[who] = 0
    world.unit[0] = 1


@inline
def _prune(world: World, who: int) -> None:
    people, start = world.people, first_arm(world.people, who)
    least, total, lightest = LEAST_SHARE * (people.total[who] + world.unit[0]), 0.0, math.inf
    for at in range(start + (people.arms[who] - 1) * ARM, start - ARM, -ARM):
        weight = people.arm[at + WEIGHT]
        if weight < least:
            remove_arm(world, who, at)
        else:
            total, lightest = total + weight, min(lightest, weight)
    people.total[who], people.lightest[who] = total, lightest


@inline
def discount_the_past(world: World) -> None:
    people, discount = world.people, world.rules.discount
    if world.unit[0] < _LARGEST_UNIT * discount:
        world.unit[0] /= discount
    else:
        rescale(world, discount)
    if world.rules.ideologues:
        return
    for block in range(0, people.size[0], WIDTH):
        doubtful = lanes_below(load(people.lightest, block), LEAST_SHARE * (load(people.total, block) + world.unit[0]))
        while doubtful:
            _prune(world, block + first_lane(doubtful))
            doubtful &= doubtful - 1
