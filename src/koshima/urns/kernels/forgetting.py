"""The two kinds of forgetting."""

import math

from koshima.compiled.jit import inline, routine
from koshima.compiled.lanes import (
    WIDTH,
    broadcast,
    first_lane,
    if_equal,
    if_less,
    lanes_below,
    last_lane,
    load,
    minimum,
    smallest,
)
from koshima.urns.kernels.chance import below
from koshima.urns.kernels.records import HEAD, WEIGHT, World
from koshima.urns.kernels.tail import clear_sums, tail_at
from koshima.urns.kernels.urn import add_weight, choose_each, head_at, remove_arm, weight_of, weights_from

LEAST_SHARE = 1e-6
_LARGEST_UNIT = 1e60
# An ideologue who never wins keeps her theory, however long it is discounted.
_LEAST_WEIGHT = 1e-200


@inline
def forget_balls(world: World) -> None:
    people, unit = world.people, world.unit[0]
    for turn in range(choose_each(world, world.rules.forget_rate)):
        who = world.scratch.acting[turn]
        if people.arms[who]:
            arm = below(world.random, people.arms[who])
            # Weights are whole numbers, unless discounting was on earlier in the run.
            if weight_of(people, who, arm) > unit:
                add_weight(world, who, arm, -unit)
            else:
                remove_arm(world, who, arm)


@routine
def rescale(world: World, discount: float) -> None:
    """Store the true weights, times `discount`, so that the unit is 1 again. Every running sum starts afresh."""
    people, factor = world.people, discount / world.unit[0]
    for who in range(people.size[0]):
        people.total[who] = 0
        clear_sums(people, who)
        for arm in range(people.arms[who]):
            weight = max(weight_of(people, who, arm) * factor, _LEAST_WEIGHT)
            if arm < HEAD:
                people.head[head_at(who, arm, WEIGHT)] = 0
            else:
                people.tail[tail_at(people, who, arm - HEAD, WEIGHT)] = 0
            add_weight(world, who, arm, weight)
        people.lightest[who] = 0
    world.unit[0] = 1


@inline
def _prune(world: World, who: int) -> None:
    people, lightest = world.people, broadcast(math.inf)
    least = LEAST_SHARE * (people.total[who] + world.unit[0])
    # From the last arm back, so that one which moves into a gap has already been weighed.
    for first in range((people.arms[who] - 1) & -WIDTH, -1, -WIDTH):
        weights = weights_from(people, who, first)
        weights = if_equal(weights, 0.0, math.inf, weights)
        lightest = minimum(lightest, if_less(weights, least, math.inf, weights))
        too_light = lanes_below(weights, least)
        while too_light:
            lane = last_lane(too_light)
            remove_arm(world, who, first + lane)
            too_light -= 1 << lane
    people.lightest[who] = smallest(lightest)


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
