"""What is recorded. Measuring changes no urn and uses no random number."""

from koshima.arrays import Floats
from koshima.compiled.jit import inline, routine
from koshima.compiled.lanes import WIDTH, broadcast, if_equal, if_less, lanes_below, load, maximum, store, total
from koshima.urns.kernels.records import CHANCE, COLOUR, HEAD, WEIGHT, People, World
from koshima.urns.kernels.tail import tail_at
from koshima.urns.kernels.urn import black_weight, colour_of, head_at, weight_of


@routine
def survey(world: World) -> tuple[float, float]:
    """Mean accuracy and mean chance of a win. Leaves each one's accuracy in the scratch."""
    people, black = world.people, black_weight(world)
    accuracies = black_shares = broadcast(0.0)
    for first in range(0, people.size[0], WIDTH):
        per_weight = if_equal(load(people.alive, first), 0.0, 0.0, 1.0 / (load(people.total, first) + black))
        for who in range(first, first + WIDTH):
            in_tail = broadcast(0.0)
            for arm in range(0, people.arms[who] - HEAD, WIDTH):
                at = tail_at(people, who, arm, WEIGHT)
                in_tail += load(people.tail, at) * load(people.tail, at + CHANCE * WIDTH)
            world.scratch.accuracy[who] = total(in_tail)
        expected = load(world.scratch.accuracy, first)
        for arm in range(HEAD):
            expected += load(people.head, head_at(first, arm, WEIGHT)) * load(people.head, head_at(first, arm, CHANCE))
        accuracy = expected * per_weight
        accuracies += accuracy
        black_shares += black * per_weight
        store(world.scratch.accuracy, first, accuracy)
    count = max(int(people.size[0]), 1)
    return total(accuracies) / count, total(accuracies + black_shares * world.rules.mean_chance) / count


@inline
def heaviest_colour(people: People, who: int) -> tuple[int, float]:
    """And its weight. The older colour wins a tie."""
    most, heaviest = 0.0, 0
    for arm in range(people.arms[who]):
        weight, colour = weight_of(people, who, arm), colour_of(people, who, arm)
        heaviest += (colour - heaviest) * ((weight > most) | ((weight == most) & (colour < heaviest)))
        most = max(most, weight)
    return heaviest, most


@inline
def _find_heaviest(world: World) -> None:
    """Fill `scratch.heaviest`. Nearly always one arm of the head outweighs all others, which lanes can show."""
    people, scratch = world.people, world.scratch
    head_weight, head_colour = scratch.point, scratch.efficiency  # borrowed; the colour is 0 in a tie
    for first in range(0, people.size[0], WIDTH):
        most = colour = broadcast(0.0)
        for arm in range(HEAD):
            weight, own = load(people.head, head_at(first, arm, WEIGHT)), load(people.head, head_at(first, arm, COLOUR))
            colour, most = if_less(most, weight, own, if_equal(most, weight, 0.0, colour)), maximum(most, weight)
        store(head_weight, first, most)
        store(head_colour, first, colour)
    for who in range(people.size[0]):
        rivals = broadcast(0.0)
        for arm in range(0, people.arms[who] - HEAD, WIDTH):
            rivals = maximum(rivals, load(people.tail, tail_at(people, who, arm, WEIGHT)))
        is_clear = (head_colour[who] > 0) & (lanes_below(rivals, head_weight[who]) == 2**WIDTH - 1)
        scratch.heaviest[who] = int(head_colour[who]) if is_clear else heaviest_colour(people, who)[0]


@routine
def measure(world: World, measures: Floats, at: int) -> None:
    """Write MEASURES, starting at `at`."""
    accuracy, win_chance = survey(world)
    count, votes, heaviest = world.people.size[0], world.colours.votes, world.scratch.heaviest
    arms = most_votes = 0
    _find_heaviest(world)
    for who in range(count):
        colour = heaviest[who]
        arms += world.people.arms[who]
        votes[colour] += colour > 0
        most_votes = max(most_votes, votes[colour])
    for who in range(count):
        votes[heaviest[who]] = 0
    measures[at], measures[at + 1], measures[at + 2] = accuracy, arms / max(count, 1), count
    measures[at + 3], measures[at + 4], measures[at + 5] = world.colours.held[0], win_chance, most_votes / max(count, 1)
