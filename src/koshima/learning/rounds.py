"""Play the rounds of a simulation.

Each round depends on the last, but in a small population one round is too little work to be worth a call. So a
stretch of rounds is played at once on a guess at what was seen in it, and then again on what that gave, with the
same random numbers. Each pass gets at least one more round right, and a pass that changes nothing has them all.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.data.choices import Choices
from koshima.learning.evidence import gather_evidence, initial_attractions
from koshima.learning.model import Model
from koshima.learning.rule import Rule
from koshima.learning.stepping import Learners, Situations
from koshima.learning.watching import Watchers

CHOICES_IN_A_STRETCH = 256


class Cast(NamedTuple):
    """The learners, and how they learn."""

    model: Model
    rule: Rule
    divisors: Mapping[str, float]
    empty: Choices  # their rows, before any choice is made
    values: Floats  # [row, parameter, 1]
    row_of: Ints  # [learner's place, round]


def play_rounds(
    cast: Cast, watchers: Watchers, offered: Floats, choice: Ints, payoff: Floats, random: np.random.Generator
) -> None:
    """Fill `choice` and `payoff`, [round, place], given what is `offered` by [round, place, option]."""
    model, rule, divisors, empty, values, row_of = cast
    (learners, all_rounds), initial = row_of.shape, initial_attractions(empty, model)
    memories, length = Learners(model, rule, len(empty.options), learners, 1), max(1, CHOICES_IN_A_STRETCH // learners)
    for first in range(0, all_rounds, length):
        count = min(length, all_rounds - first)
        rounds, numbers = slice(first, first + count), random.random((count, learners + watchers.visible.size))
        watchers.pick(rounds, numbers[:, learners:].reshape(count, *watchers.visible.shape))
        rows, place, uniform = row_of[:, rounds].ravel(), np.arange(learners).repeat(count), numbers[:, :learners].T
        is_first, before = empty.trial[rows] == 0, memories.memory.copy()
        own = values[rows], np.arange(len(rows)), place, is_first, initial[empty.individual[rows]]
        offers = offered[rounds, :learners].swapaxes(0, 1).reshape(len(rows), -1, 1)
        for _ in range(count):
            memories.memory[:] = before
            with np.errstate(all="ignore"):  # a guess may give a cue no value
                seen = replace(empty, **watchers.recall(rounds, empty.trial[row_of[:, rounds]]))
            situations = Situations(*own, gather_evidence(seen, is_first, model, rule, divisors))
            drawn = memories.step(situations, None, offers, uniform.reshape(-1, 1)).drawn.reshape(learners, count).T
            if (drawn == choice[rounds, :learners]).all():
                break
            choice[rounds, :learners] = drawn
            payoff[rounds] = np.take_along_axis(offered[rounds], choice[rounds, :, None], 2)[..., 0]
            watchers.watch(rounds)
        watchers.check_finite(rounds)
