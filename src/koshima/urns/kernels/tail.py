"""The tree that holds an urn's arms beyond its head. Here an arm is counted from the start of the tail."""

from koshima.compiled.jit import inline
from koshima.compiled.lane_math import add_to, recur_forward
from koshima.compiled.lanes import (
    WIDTH,
    broadcast,
    count_lanes,
    first_lane,
    lanes_below,
    load,
    matches,
    maximum,
    prefetch,
    store,
)
from koshima.urns.kernels.records import CHANCE, HEAD, NOBODY, WEIGHT, People, World


@inline
def tail_at(people: People, who: int, arm: int, field: int) -> int:
    return (((arm >> 3) * people.room + who) * 2 + field) * WIDTH + (arm & 7)


@inline
def free_arm(people: People, who: int) -> int:
    """Where her tail would take another."""
    return max(int(people.arms[who]) - HEAD, 0)


@inline
def find_group(people: People, who: int, point: float) -> tuple[int, float]:
    """The group whose stretch of the tail holds a point, and how far in that is."""
    start = at = who * people.tops * WIDTH
    while point < people.later_weight[at + WIDTH - 1]:
        at += WIDTH
    at += count_lanes(lanes_below(point, load(people.later_weight, at)))
    return at - start, max(0.0, point - people.later_weight[at])


@inline
def try_group(people: People, who: int, group: int, point: float) -> tuple[int, bool]:
    """The arm that holds a point, and whether the point is in its winning part.

    Rounding can, about once in 1e16 draws, give a place with no arm, which never wins.
    """
    at = tail_at(people, who, group * WIDTH, WEIGHT)
    weight = load(people.tail, at)
    left = recur_forward(broadcast(1.0), weight, 0.0) - point
    lane = min(WIDTH - count_lanes(lanes_below(0.0, left)), WIDTH - 1)
    winning = lanes_below(maximum(weight - left, 0.0), weight * load(people.tail, at + CHANCE * WIDTH))
    return group * WIDTH + lane, (winning >> lane) & 1 == 1


@inline
def find_colour(people: People, who: int, colour: int) -> int:
    """Or NOBODY."""
    first = 0
    while True:
        found = matches(people.tail_colour, who * people.tail_room + first, colour)
        if found:
            return first + first_lane(found)
        first += 2 * WIDTH
        if first + HEAD >= people.arms[who]:
            return NOBODY


@inline
def add_to_tail(world: World, who: int, arm: int, weight: float) -> None:
    people, group = world.people, arm >> 3
    people.tail[tail_at(people, who, arm, WEIGHT)] += weight
    start = who * people.tops * WIDTH
    top = start + (group & -WIDTH)
    add_to(people.later_weight, top, weight * load(world.scratch.earlier, WIDTH - (group & 7)))
    while top > start:
        top -= WIDTH
        add_to(people.later_weight, top, broadcast(weight))


@inline
def clear_sums(people: People, who: int) -> None:
    for top in range(people.tops):
        store(people.later_weight, (who * people.tops + top) * WIDTH, broadcast(0.0))


@inline
def prefetch_group(people: People, who: int, arm: int) -> None:
    prefetch(people.tail, tail_at(people, who, arm, WEIGHT))
    prefetch(people.tail, tail_at(people, who, arm, CHANCE))


@inline
def prefetch_sums(people: People, who: int) -> None:
    """And the first of her colours."""
    prefetch(people.later_weight, who * people.tops * WIDTH)
    prefetch(people.later_weight, who * people.tops * WIDTH + WIDTH)
    for first in range(0, 6 * WIDTH, 2 * WIDTH):
        prefetch(people.tail_colour, who * people.tail_room + first)
