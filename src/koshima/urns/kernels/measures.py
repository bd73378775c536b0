"""What is recorded. Measuring changes no urn and uses no random number."""

from koshima.arrays import Floats
from koshima.compiled.jit import routine
from koshima.compiled.lanes import WIDTH, all_zero, broadcast, if_equal, if_less, load, maximum, minimum, store, total
from koshima.urns.kernels.records import ARM, CHANCE, COLOUR, WEIGHT, World
from koshima.urns.kernels.urn import black_weight, first_arm


@routine
def survey(world: World) -> tuple[float, float]:
    """Mean accuracy and mean chance of a win. Leaves each one's accuracy and heaviest colour in the scratch."""
    people, black = world.people, black_weight(world)
    accuracies = black_shares = broadcast(0.0)
    for block in range(0, people.size[0], WIDTH):
        at = first_arm(people, block)
        expected = most = heaviest = broadcast(0.0)
        while not all_zero(load(people.arm, at + COLOUR)):
            weight, colour = load(people.arm, at + WEIGHT), load(people.arm, at + COLOUR)
            expected += weight * load(people.arm, at + CHANCE)
            # The older colour wins a tie.
            heaviest = if_less(most, weight, colour, if_equal(most, weight, minimum(heaviest, colour), heaviest))
            most = maximum(most, weight)
            at += ARM
        per_weight = if_equal(load(people.alive, block), 0.0, 0.0, 1.0 / (load(people.total, block) + black))
        accuracies += expected * per_weight
        black_shares += black * per_weight
        store(world.scratch.accuracy, block, expected * per_weight)
        store(world.scratch.heaviest, block, heaviest)
    count = max(int(people.size[0]), 1)
    return total(accuracies) / count, total(accuracies + black_shares * world.rules.mean_chance) / count


@routine
def measure(world: World, measures: Floats, at: int) -> None:
    """Write MEASURES, starting at `at`."""
    accuracy, win_chance = survey(world)
    count, votes, heaviest = world.people.size[0], world.colours.votes, world.scratch.heaviest
    arms = most_votes = 0
    for who in range(count):
        colour = int(heaviest[who])
        arms += world.people.arms[who]
        votes[colour] += colour > 0
        most_votes = max(most_votes, votes[colour])
    for who in range(count):
        votes[int(heaviest[who])] = 0
    measures[at], measures[at + 1], measures[at + 2] = accuracy, arms / max(count, 1), count
    measures[at + 3], measures[at + 4], measures[at + 5] = world.colours.held[0], win_chance, most_votes / max(count, 1)
