"""What can be done to one researcher's urn."""

from koshima.compiled.jit import inline
from koshima.compiled.lanes import WIDTH
from koshima.urns.kernels.chance import take, uniform
from koshima.urns.kernels.records import ARM, CHANCE, COLOUR, NOBODY, WEIGHT, Colours, People, World

BLACK = -1


@inline
def first_arm(people: People, who: int) -> int:
    """Where her first arm starts in `people.arm`. The next is ARM further on."""
    return (who & -WIDTH) * people.arm_room * (ARM // WIDTH) + (who & (WIDTH - 1))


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
def add_arm(world: World, who: int, colour: int, weight: float) -> None:
    people, colours = world.people, world.colours
    arms = people.arms[who]
    at = first_arm(people, who) + arms * ARM
    people.arm[at + WEIGHT], people.arm[at + CHANCE], people.arm[at + COLOUR] = weight, colours.chance[colour], colour
    people.arms[who] = arms + 1
    people.most_arms[0] = max(people.most_arms[0], arms + 1)
    people.total[who] += weight
    people.lightest[who] = min(people.lightest[who], weight)
    colours.held[0] += colours.holders[colour] == 0
    colours.holders[colour] += 1


@inline
def remove_arm(world: World, who: int, at: int) -> None:
    """Her last arm takes its place. The caller mends her total."""
    people, colours = world.people, world.colours
    colour = int(people.arm[at + COLOUR])
    colours.holders[colour] -= 1
    colours.held[0] -= colours.holders[colour] == 0
    people.arms[who] -= 1
    last = first_arm(people, who) + people.arms[who] * ARM
    for field in range(0, ARM, WIDTH):
        people.arm[at + field] = people.arm[last + field]
        people.arm[last + field] = 0


@inline
def empty_urn(world: World, who: int) -> None:
    while world.people.arms[who]:
        remove_arm(world, who, first_arm(world.people, who))
    world.people.total[who] = 0


@inline
def adopt_new(world: World, who: int, colour: int) -> None:
    """One ball of a colour that she lacks."""
    if world.rules.ideologues:
        empty_urn(world, who)
    add_arm(world, who, colour, world.unit[0])


@inline
def adopt(world: World, who: int, colour: int) -> None:
    people, start = world.people, first_arm(world.people, who)
    for at in range(start, start + people.arms[who] * ARM, ARM):
        if people.arm[at + COLOUR] == colour:
            people.arm[at + WEIGHT] += world.unit[0]
            people.total[who] += world.unit[0]
            return
    adopt_new(world, who, colour)


@inline
def draw_colour(world: World, who: int) -> int:
    people, start = world.people, first_arm(world.people, who)
    point = uniform(world.random) * (people.total[who] + black_weight(world))
    for at in range(start, start + people.arms[who] * ARM, ARM):
        point -= people.arm[at + WEIGHT]
        if point < 0:
            return int(people.arm[at + COLOUR])
    return BLACK


@inline
def choose_each(world: World, chance: float) -> int:
    """List in `scratch.chosen` those who act, each with this chance, and give their number."""
    chosen, count, everyone = world.scratch.chosen, 0, world.people.size[0]
    for block in range(0, everyone, WIDTH):
        start = take(world.random, WIDTH)
        for lane in range(WIDTH):
            chosen[count] = block + lane
            count += (world.random.buffer[start + lane] < chance) & (block + lane < everyone)
    return count


@inline
def note(world: World, kind: int, who: int, other: int, chance: float) -> None:
    log, identity = world.log, world.people.identity
    if log.room:
        at = log.written[0] % log.room * 5
        log.event[at], log.event[at + 1], log.event[at + 2] = world.tick[0], kind, identity[who]
        log.event[at + 3], log.event[at + 4] = NOBODY if other == NOBODY else identity[other], chance
        log.written[0] += 1
