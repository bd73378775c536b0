"""Zollman (2007): agents who try theory B while they believe in it, and share results with neighbours.

Credences are held as log odds, to which each win adds, and each loss takes, log((0.5 + ε) / (0.5 − ε)).
"""

import math
from collections.abc import Callable

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.compiled.jit import kernel
from koshima.networks import COMPLETE, neighbours
from koshima.urns.scenario import FixedArms

GOING, SUCCESS, FAILURE = range(3)
_CONVINCED = math.log(0.99 / 0.01)


@kernel
def _play(
    random: np.random.Generator,
    log_odds: Floats,
    epsilon: float,
    trials: int,
    is_complete: bool,
    first_neighbour: Ints,
    neighbour: Ints,
    rounds: int,
) -> tuple[int, int]:
    """How it stands after at most `rounds`, and how many were played."""
    evidence, per_win = np.zeros(len(log_odds)), math.log((0.5 + epsilon) / (0.5 - epsilon))
    for played in range(rounds + 1):
        if log_odds.min() > _CONVINCED:
            return SUCCESS, played
        if log_odds.max() <= 0:
            return FAILURE, played
        if played == rounds:
            break
        for agent in range(len(log_odds)):
            evidence[agent] = (
                per_win * (2 * random.binomial(trials, 0.5 + epsilon) - trials) if log_odds[agent] > 0 else 0
            )
        shared = evidence.sum()
        for agent in range(len(log_odds)):
            log_odds[agent] += shared if is_complete else evidence[agent]
            for at in range(first_neighbour[agent], first_neighbour[agent + 1]):
                log_odds[agent] += evidence[neighbour[at]]
    return GOING, rounds


def play(scenario: FixedArms, seeds: Ints, outcomes: Ints, on_pause: Callable[[int], None]) -> None:
    """Fill `outcomes`, [replicate, (how it ended, rounds)]."""
    network = scenario.network == COMPLETE, *neighbours(scenario.network, scenario.agents)
    at_once = 1 + 1_000_000 // scenario.agents
    for replicate, seed in enumerate(seeds):
        random = np.random.Generator(np.random.SFC64(seed))
        log_odds = random.logistic(size=scenario.agents)  # of a uniform credence
        outcome, rounds = GOING, 0
        while outcome == GOING and rounds < scenario.rounds:
            more = min(at_once, scenario.rounds - rounds)
            outcome, played = _play(random, log_odds, scenario.epsilon, scenario.trials, *network, more)
            rounds += played
            on_pause(replicate)
        outcomes[replicate] = outcome, rounds
