"""What can be done to one researcher's urn."""

from koshima.compiled.jit import inline, routine
from koshima.compiled.lanes import WIDTH, Lanes, first_lane, lanes_below, lanes_equal, list_lanes, load, load_apart
from koshima.urns.kernels.chance import take
from koshima.urns.kernels.records import CHANCE, COLOUR, HEAD, NOBODY, WEIGHT, Colours, People, World
from koshima.urns.kernels.tail import add_to_tail, clear_sums, find_colour, find_group, tail_at, try_group

BLACK = 0


@inline
def head_at(who: int, arm: int, field: int) -> int:
    return (who & -WIDTH) * (3 * HEAD) + (3 * arm + field) * WIDTH + (who & (WIDTH - 1))


@inline
def weight_of(people: People, who: int, arm: int) -> float:
    if arm < HEAD:
        return float(people.head[head_at(who, arm, WEIGHT)])
    return float(people.tail[tail_at(people, who, arm - HEAD, WEIGHT)])


@inline
def weights_from(people: People, who: int, first: int) -> Lanes:
    """Those of her head, or of one group of her tail. A place with no arm gives 0."""
    if first < HEAD:
        return load_apart(people.head, head_at(who, 0, WEIGHT), 3 * WIDTH)
    return load(people.tail, tail_at(people, who, first - HEAD, WEIGHT))


@inline
def colour_of(people: People, who: int, arm: int) -> int:
    if arm < HEAD:
        return int(people.head[head_at(who, arm, COLOUR)])
    return int(people.tail_colour[who * people.tail_room + arm - HEAD])


@inline
def black_weight(world: World) -> float:
    return 0.0 if world.rules.ideologues else float(world.unit[0])


@inline
def invent(colours: Colours, chance: float) -> int:
    colour = int(colours.next[0])
    colours.next[0] += 1
    colours.ever[0] += 1
    colours.chance[colour], colours.holders[colour], colours.serial[colour] = chance, 0, colours.ever[0]
    return colour


@inline
def add_weight(world: World, who: int, arm: int, weight: float) -> None:
    if arm < HEAD:
        world.people.head[head_at(who, arm, WEIGHT)] += weight
    else:
        add_to_tail(world, who, arm - HEAD, weight)
    world.people.total[who] += weight


@inline
def _paint(world: World, who: int, arm: int, colour: int) -> None:
    people, chance = world.people, world.colours.chance[colour]
    if arm < HEAD:
        people.head[head_at(who, arm, CHANCE)], people.head[head_at(who, arm, COLOUR)] = chance, colour
    else:
        people.tail[tail_at(people, who, arm - HEAD, CHANCE)] = chance
        people.tail_colour[who * people.tail_room + arm - HEAD] = colour


@inline
def _move(world: World, who: int, arm: int, colour: int, weight: float) -> None:
    """Put a colour, with exactly this weight, in an arm's place. Her totals stay as they are."""
    if arm < HEAD:
        world.people.head[head_at(who, arm, WEIGHT)] = weight
    else:
        add_to_tail(world, who, arm - HEAD, weight - weight_of(world.people, who, arm))
        world.people.tail[tail_at(world.people, who, arm - HEAD, WEIGHT)] = weight
    _paint(world, who, arm, colour)


@inline
def reinforce_tail(world: World, who: int, arm: int) -> None:
    """One ball. An arm that has grown well past the last of the head takes its place."""
    people = world.people
    add_to_tail(world, who, arm, world.unit[0])
    people.total[who] += world.unit[0]
    weight, rival = people.tail[tail_at(people, who, arm, WEIGHT)], weight_of(people, who, HEAD - 1)
    if weight > 1.25 * rival:
        colour, displaced = colour_of(people, who, HEAD + arm), colour_of(people, who, HEAD - 1)
        _move(world, who, HEAD - 1, colour, weight)
        _move(world, who, HEAD + arm, displaced, rival)


@inline
def add_arm(world: World, who: int, colour: int, weight: float) -> None:
    people, colours, arm = world.people, world.colours, world.people.arms[who]
    _paint(world, who, arm, colour)
    add_weight(world, who, arm, weight)
    people.arms[who] = arm + 1
    people.most_arms[0] = max(people.most_arms[0], arm + 1)
    people.lightest[who] = min(people.lightest[who], weight)
    colours.held[0] += colours.holders[colour] == 0
    colours.holders[colour] += 1


@inline
def remove_arm(world: World, who: int, arm: int) -> None:
    """Her last arm takes its place. An empty tail or urn keeps nothing that rounding left."""
    people, colours, last = world.people, world.colours, world.people.arms[who] - 1
    colour, weight = colour_of(people, who, arm), weight_of(people, who, arm)
    colours.holders[colour] -= 1
    colours.held[0] -= colours.holders[colour] == 0
    people.total[who] = (people.total[who] - weight) * (last > 0)
    if arm != last:
        _move(world, who, arm, colour_of(people, who, last), weight_of(people, who, last))
    _move(world, who, last, BLACK, 0.0)
    if last == HEAD:
        clear_sums(people, who)
    people.arms[who] = last


@routine
def empty_urn(world: World, who: int) -> None:
    while world.people.arms[who]:
        remove_arm(world, who, world.people.arms[who] - 1)


@inline
def adopt_beyond_head(world: World, who: int, colour: int, arm: int) -> None:
    """One ball of a colour, given where `find_colour` found it."""
    if arm != NOBODY:
        reinforce_tail(world, who, arm)
    else:
        if world.rules.ideologues:
            remove_arm(world, who, 0)
        add_arm(world, who, colour, world.unit[0])


@inline
def _is_settled(people: People, who: int) -> bool:
    """Whether her first arm is nearly all of her urn. A branch that tries it first can then be predicted."""
    return bool(people.head[head_at(who, 0, WEIGHT)] > 0.9 * people.total[who])


@inline
def adopt(world: World, who: int, colour: int) -> None:
    people = world.people
    if _is_settled(people, who) & (people.head[head_at(who, 0, COLOUR)] == colour):
        add_weight(world, who, 0, world.unit[0])
        return
    held = lanes_equal(load_apart(people.head, head_at(who, 0, COLOUR), 3 * WIDTH), colour)
    if held:
        add_weight(world, who, first_lane(held) & (HEAD - 1), world.unit[0])
    else:
        adopt_beyond_head(world, who, colour, find_colour(people, who, colour))


@inline
def draw_colour(world: World, who: int, number: float) -> int:
    people, black, passed = world.people, black_weight(world), 0
    point = number * (people.total[who] + black) - black
    if point < 0:
        return BLACK
    if _is_settled(people, who) & (point < people.head[head_at(who, 0, WEIGHT)]):
        return colour_of(people, who, 0)
    for arm in range(HEAD):
        point -= people.head[head_at(who, arm, WEIGHT)]
        passed += point >= 0
    if passed < HEAD:
        return colour_of(people, who, passed)
    group, point = find_group(people, who, point)
    return colour_of(people, who, HEAD + try_group(people, who, group, point)[0])


@inline
def choose_each(world: World, chance: float) -> int:
    """List in `scratch.acting` those who act, each with this chance, and give their number."""
    people, count = world.people, 0
    for first in range(0, people.size[0], WIDTH):
        numbers = load(world.random.buffer, take(world.random, WIDTH))
        count = list_lanes(world.scratch.acting, count, first, lanes_below(numbers, chance * load(people.alive, first)))
    return count


@inline
def note(world: World, kind: int, who: int, other: int, chance: float) -> None:
    log, identity = world.log, world.people.identity
    if log.room:
        at = log.written[0] % log.room * 5
        log.event[at], log.event[at + 1], log.event[at + 2] = world.tick[0], kind, identity[who]
        log.event[at + 3], log.event[at + 4] = NOBODY if other == NOBODY else identity[other], chance
        log.written[0] += 1
