"""The learning rule one choice at a time, for prediction and simulation, with one draw to a lane.

Unlike the fused likelihood, it gives the chance of every option, and can make the choices itself.
"""

import math
from typing import NamedTuple

from koshima.arrays import Floats, Ints
from koshima.compiled.jit import inline, kernel
from koshima.compiled.lane_math import add_to, exp
from koshima.compiled.lanes import WIDTH, Lanes, broadcast, if_equal, if_less, load, maximum, store
from koshima.compiled.records import unpacker
from koshima.learning.kernels.records import ABSENT, SENSITIVITY, UPDATING

DETAILS = ("probability", "own", "social", "attraction")


class Strategy(NamedTuple):
    """A softmax over entries, each of which stands for an option."""

    first_parameter: int
    features: int
    entries: int
    option: Ints  # [row, entry]; negative where there is no entry
    feature: Floats  # [row, entry, feature]


class Steps(NamedTuple):
    """Some rows to walk through. An output of size 0 is marked by its flag, and not written."""

    rows: int
    options: int
    draws: int  # padded
    parameters: int
    social_weight: int
    share: int
    lapse: int
    stickiness: int
    decays: int
    starts_at_payoff: int
    tallies: Strategy
    demonstrators: Strategy
    value: Floats  # [cell, parameter, draw], on the natural scale
    cell: Ints  # [row]
    is_first: Ints  # [row]
    initial: Floats  # [row, option], read on first rows
    initial_parameter: Ints  # [option]
    learner: Ints  # [row]: whose memory it uses
    memory: Floats  # [learner, options + 1, draw]: the attractions, then the last choice
    choice: Ints  # [row], as observed
    payoff: Floats  # [row], as observed; or when running free, [row, option, draw]
    draws_choices: int
    runs_free: int  # it learns from its own choices, not the observed ones
    is_detailed: int
    uniform: Floats  # [row, draw], replaced by the option drawn
    chance: Floats  # [row, draw]: of the observed choice
    detail: Floats  # [row, DETAILS, option, draw]
    work: Floats  # [3 · options + entries, lane]


unpack_steps = unpacker(Steps)


@inline
def _value(steps: Steps, row: int, parameter: int, draw: int) -> Lanes:
    if parameter == ABSENT:
        return broadcast(0.0)
    return load(steps.value, (steps.cell[row] * steps.parameters + parameter) * steps.draws + draw)


@inline
def _own_chances(steps: Steps, row: int, draw: int, memory: int) -> None:
    """I, at the start of `work`."""
    peak, size, last = broadcast(-math.inf), broadcast(0.0), load(steps.memory, memory + steps.options * steps.draws)
    for option in range(steps.options):
        score = _value(steps, row, SENSITIVITY, draw) * load(steps.memory, memory + option * steps.draws)
        score += if_equal(last, option, _value(steps, row, steps.stickiness, draw), 0.0)
        store(steps.work, option * WIDTH, score)
        peak = maximum(peak, score)
    for at in range(0, steps.options * WIDTH, WIDTH):
        store(steps.work, at, exp(load(steps.work, at) - peak))
        size += load(steps.work, at)
    per_size = 1.0 / size
    for at in range(0, steps.options * WIDTH, WIDTH):
        store(steps.work, at, load(steps.work, at) * per_size)


@inline
def _is_informed(strategy: Strategy, row: int) -> bool:
    informed = False
    for entry in range(row * strategy.entries, (row + 1) * strategy.entries):
        informed |= strategy.option[entry] >= 0
    return informed


@inline
def _add_strategy(steps: Steps, strategy: Strategy, row: int, draw: int, weight: Lanes) -> None:
    """Add weight · S or weight · D to the second part of `work`."""
    first, scores, peak, size = row * strategy.entries, 3 * steps.options * WIDTH, broadcast(-math.inf), broadcast(0.0)
    for entry in range(strategy.entries):
        if strategy.option[first + entry] >= 0:
            score = broadcast(0.0)
            for feature in range(strategy.features):
                bias = _value(steps, row, strategy.first_parameter + feature, draw)
                score += bias * strategy.feature[(first + entry) * strategy.features + feature]
            store(steps.work, scores + entry * WIDTH, score)
            peak = maximum(peak, score)
    for entry in range(strategy.entries):
        if strategy.option[first + entry] >= 0:
            store(steps.work, scores + entry * WIDTH, exp(load(steps.work, scores + entry * WIDTH) - peak))
            size += load(steps.work, scores + entry * WIDTH)
    weight /= size
    for entry in range(strategy.entries):
        if strategy.option[first + entry] >= 0:
            at = (steps.options + strategy.option[first + entry]) * WIDTH
            add_to(steps.work, at, weight * load(steps.work, scores + entry * WIDTH))


@inline
def _chances(steps: Steps, row: int, draw: int, memory: int) -> None:
    """Fill `work` with the own part of P, its social part, and P."""
    _own_chances(steps, row, draw, memory)
    part = steps.options * WIDTH
    for at in range(part, 2 * part, WIDTH):
        store(steps.work, at, broadcast(0.0))
    tallies, copies = _is_informed(steps.tallies, row), _is_informed(steps.demonstrators, row)
    lapse = _value(steps, row, steps.lapse, draw)
    weight = (1.0 - lapse) * _value(steps, row, steps.social_weight if tallies or copies else ABSENT, draw)
    share = _value(steps, row, steps.share, draw) if tallies and copies else broadcast(1.0 if copies else 0.0)
    if tallies:
        _add_strategy(steps, steps.tallies, row, draw, weight * (1.0 - share))
    if copies:
        _add_strategy(steps, steps.demonstrators, row, draw, weight * share)
    for at in range(0, part, WIDTH):
        own = (1.0 - lapse - weight) * load(steps.work, at)
        store(steps.work, at, own)
        store(steps.work, 2 * part + at, own + load(steps.work, part + at) + lapse * (1 / steps.options))


@inline
def _update(steps: Steps, row: int, draw: int, memory: int, choice: Lanes) -> None:
    payoff = broadcast(steps.payoff[row])
    if steps.runs_free:
        for option in range(steps.options):
            offered = load(steps.payoff, (row * steps.options + option) * steps.draws + draw)
            payoff = if_equal(choice, option, offered, payoff)
    updating, restarts = _value(steps, row, UPDATING, draw), steps.starts_at_payoff and steps.is_first[row]
    for option in range(steps.options):
        before = payoff if restarts else load(steps.memory, memory + option * steps.draws)
        aim = if_equal(choice, option, payoff, broadcast(0.0) if steps.decays else before)
        store(steps.memory, memory + option * steps.draws, before + updating * (aim - before))
    store(steps.memory, memory + steps.options * steps.draws, choice)


@kernel
def walk(address: int) -> None:
    steps = unpack_steps(address)
    options, draws, whole = steps.options, steps.draws, 2 * steps.options * WIDTH
    for row in range(steps.rows):
        for draw in range(0, draws, WIDTH):
            memory = steps.learner[row] * (options + 1) * draws + draw
            if steps.is_first[row]:
                for option in range(options):
                    estimated = _value(steps, row, steps.initial_parameter[option], draw)
                    store(steps.memory, memory + option * draws, estimated + steps.initial[row * options + option])
                store(steps.memory, memory + options * draws, broadcast(-1.0))
            _chances(steps, row, draw, memory)

            choice = broadcast(steps.choice[row])
            store(steps.chance, row * draws + draw, load(steps.work, whole + steps.choice[row] * WIDTH))
            if steps.is_detailed:
                for option in range(options):
                    at, part = (4 * row * options + option) * draws + draw, options * draws
                    store(steps.detail, at, load(steps.work, whole + option * WIDTH))
                    store(steps.detail, at + part, load(steps.work, option * WIDTH))
                    store(steps.detail, at + 2 * part, load(steps.work, (options + option) * WIDTH))
                    store(steps.detail, at + 3 * part, load(steps.memory, memory + option * draws))
            if steps.draws_choices:
                point, drawn = load(steps.uniform, row * draws + draw), broadcast(0.0)
                for option in range(options - 1):
                    point -= load(steps.work, whole + option * WIDTH)
                    drawn += if_less(point, 0.0, 0.0, 1.0)
                store(steps.uniform, row * draws + draw, drawn)
                choice = drawn if steps.runs_free else choice
            _update(steps, row, draw, memory, choice)
