"""Births and deaths. A replacement takes the place of the dead, and so her node on a network."""

import math

from koshima.compiled.jit import inline, routine
from koshima.urns.kernels.chance import below, happens, new_chance
from koshima.urns.kernels.records import DIED, JOINED, NOBODY, World
from koshima.urns.kernels.urn import add_arm, colour_of, empty_urn, invent, note, weight_of


@inline
def _relink(world: World, old: int, new: int) -> None:
    follows = world.people.follows
    for follower in range(world.people.size[0]):
        follows[follower] = new if follows[follower] == old else follows[follower]


@routine
def vacate(world: World, who: int) -> None:
    note(world, DIED, who, NOBODY, math.nan)
    empty_urn(world, who)
    _relink(world, who, NOBODY)


@routine
def clear_place(world: World, who: int) -> None:
    people = world.people
    empty_urn(world, who)
    people.alive[who], people.wins[who], people.lightest[who], people.follows[who] = 0, 0, math.inf, NOBODY


@inline
def _add_place(world: World) -> int:
    world.people.size[0] += 1
    return int(world.people.size[0] - 1)


@routine
def settle(world: World, who: int, born: int) -> None:
    """A new researcher, with an empty urn, in a vacant place."""
    people = world.people
    people.alive[who], people.total[who], people.lightest[who], people.wins[who] = 1, 0, math.inf, 0
    people.born[who] = people.first_trial[who] = born
    people.follows[who], people.identity[who], people.is_newton[who] = NOBODY, people.ever[0], 0
    people.ever[0] += 1


@routine
def give_first_theory(world: World, who: int) -> None:
    add_arm(world, who, invent(world.colours, new_chance(world.rules, world.random)), world.unit[0])


@routine
def add_blank(world: World, born: int, place: int) -> int:
    """In a vacant place, or with NOBODY in a new one."""
    who = _add_place(world) if place == NOBODY else place
    settle(world, who, born)
    if world.rules.ideologues:
        give_first_theory(world, who)
    return who


@routine
def copy_learning(world: World, source: int, copy: int) -> None:
    """The urn, and the record that efficiency is judged by, into an empty urn."""
    people = world.people
    for arm in range(people.arms[source]):
        add_arm(world, copy, colour_of(people, source, arm), weight_of(people, source, arm))
    people.total[copy], people.wins[copy] = people.total[source], people.wins[source]
    people.born[copy], people.first_trial[copy] = people.born[source], people.first_trial[source]


@routine
def _remove(world: World, who: int) -> None:
    """The last researcher moves into the gap."""
    people, last = world.people, world.people.size[0] - 1
    vacate(world, who)
    if who != last:
        copy_learning(world, last, who)
        people.follows[who], people.identity[who] = people.follows[last], people.identity[last]
        people.is_newton[who] = people.is_newton[last]
        _relink(world, last, who)
    clear_place(world, last)
    people.size[0] = last


@routine
def add_newton(world: World) -> None:
    """A network has no spare node, so there he replaces someone."""
    who = below(world.random, world.people.size[0]) if world.rules.on_network else _add_place(world)
    if world.rules.on_network:
        vacate(world, who)
    settle(world, who, world.tick[0])
    add_arm(world, who, invent(world.colours, 1.0), world.unit[0])
    world.people.is_newton[who] = 1
    note(world, JOINED, who, NOBODY, 1.0)


@inline
def turn_over(world: World) -> None:
    rules, count, born = world.rules, world.people.size, world.tick[0] - 1
    if happens(world.random, rules.mortality) and count[0]:
        _remove(world, below(world.random, count[0]))
    if happens(world.random, rules.arrival):
        note(world, JOINED, add_blank(world, born, NOBODY), NOBODY, math.nan)
    if happens(world.random, rules.mutation):
        place = below(world.random, count[0]) if count[0] else NOBODY
        if place != NOBODY:
            vacate(world, place)
        note(world, JOINED, add_blank(world, born, place), NOBODY, math.nan)
