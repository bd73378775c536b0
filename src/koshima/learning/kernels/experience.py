"""Attractions, and the sum behind I, for one individual.

Scores are taken relative to the first slot, which then needs no exponential. Under decay the
differences of attractions follow the same recurrence as the attractions do, so they are held in
their place, and the first slot needs no recurrence either.
"""

from typing import NamedTuple

from koshima.compiled.jit import inline, routine
from koshima.compiled.lane_math import (
    add_to,
    exp_in_place,
    exp_of_shift,
    load_and_prefetch,
    recur_backward,
    recur_forward,
)
from koshima.compiled.lanes import WIDTH, Lanes, broadcast, if_equal, load, maximum, permutation, store
from koshima.learning.kernels.pools import shift_scores
from koshima.learning.kernels.records import ABSENT, SENSITIVITY, UPDATING, Rows, RowScratch

_one_row_later = permutation([15, 0, 1, 2, 3, 4, 5, 6])
_one_row_earlier = permutation([1, 2, 3, 4, 5, 6, 7, 8])


class Individual(NamedTuple):
    first_block: int
    end_block: int
    first_slot: int
    slots: int


@inline
def _entries(rows: Rows, who: Individual, block: int) -> tuple[int, int]:
    """Where a block's terms start in the scratch, and how many slots beyond the first it has."""
    start = rows.first_rival[block]
    return start - rows.first_rival[who.first_block], rows.first_rival[block + 1] - start


@inline
def _step(scratch: RowScratch, start: int, slot: int, keep: Lanes, gain: Lanes) -> Lanes:
    before = scratch.carry[slot * WIDTH + WIDTH - 1]
    after = recur_forward(keep, gain, before)
    store(scratch.carry, slot * WIDTH, after)
    attraction = _one_row_later(after, before)
    store(scratch.attraction, (start + slot) * WIDTH, attraction)
    return attraction


@inline
def _step_back(scratch: RowScratch, slot: int, keep: Lanes, by_attraction: Lanes) -> Lanes:
    """The gradient by a slot's attraction after each row. That before the block goes to `carry`."""
    later = scratch.carry[slot * WIDTH]
    by_before = recur_backward(keep, by_attraction, later)
    store(scratch.carry, slot * WIDTH, by_before)
    return _one_row_earlier(by_before, later)


@inline
def _relative(chosen: Lanes, slot: Lanes, value: Lanes) -> Lanes:
    """value · ([this slot was chosen] − [the first slot was])."""
    return if_equal(chosen, slot, value, if_equal(chosen, 0.0, -value, 0.0))


@inline
def _score(rows: Rows, scratch: RowScratch, row: int, at: int, slot: Lanes, lead: Lanes) -> Lanes:
    score = load(scratch.value, at + SENSITIVITY * WIDTH) * lead
    if rows.stickiness != ABSENT:
        score += _relative(load(rows.previous, row), slot, load(scratch.value, at + rows.stickiness * WIDTH))
    return score


@inline
def _learn(rows: Rows, scratch: RowScratch, who: Individual, decays: bool) -> None:
    for block in range(who.first_block, who.end_block):
        row, at, local = block * WIDTH, rows.span[block] * rows.parameters * WIDTH, block - who.first_block
        kept, chosen = load(scratch.complement, at + UPDATING * WIDTH), load(rows.chosen, row)
        gain = load(scratch.value, at + UPDATING * WIDTH) * load(rows.payoff, row)
        entry, rivals = _entries(rows, who, block)
        start = entry + local
        first = peak = number = broadcast(0.0)
        if not decays:
            first = _step(scratch, start, 0, if_equal(chosen, 0.0, kept, 1.0), if_equal(chosen, 0.0, gain, 0.0))
        for slot in range(1, rivals + 1):
            number += 1.0
            if decays:
                lead = _step(scratch, start, slot, kept, _relative(chosen, number, gain))
            else:
                keep = if_equal(chosen, number, kept, 1.0)
                lead = _step(scratch, start, slot, keep, if_equal(chosen, number, gain, 0.0)) - first
            score = _score(rows, scratch, row, at, number, lead)
            store(scratch.own.term, (entry + slot - 1) * WIDTH, score)
            peak = maximum(peak, score)
        shift_scores(scratch.own, local, entry, entry + rivals, peak)


@routine
def learn(rows: Rows, scratch: RowScratch, who: Individual) -> None:
    """Fill the attractions and the terms of I, and clear `carry` for the way back."""
    for slot in range(who.slots):
        initial, parameter = (rows.initial[who.first_slot + slot], rows.initial_parameter[who.first_slot + slot])
        if parameter != ABSENT:
            initial += scratch.value[parameter * WIDTH]
        store(scratch.carry, slot * WIDTH, broadcast(initial))
    # A constant flag lets the compiler share the decay's products among the slots.
    if rows.decays:
        _learn(rows, scratch, who, True)
    else:
        _learn(rows, scratch, who, False)
    exp_in_place(scratch.own.term, rows.first_rival[who.end_block] - rows.first_rival[who.first_block])
    for slot in range(who.slots):
        store(scratch.carry, slot * WIDTH, broadcast(0.0))


@inline
def sum_own(rows: Rows, scratch: RowScratch, who: Individual, block: int) -> tuple[Lanes, Lanes]:
    """I's numerator and denominator, in units of the block's shift."""
    local, chosen = block - who.first_block, load(rows.chosen, block * WIDTH)
    own = exp_of_shift(-load(scratch.own.shift, local * WIDTH))
    entry, rivals = _entries(rows, who, block)
    size, number = own * (rows.options - rivals), broadcast(0.0)
    for slot in range(1, rivals + 1):
        number += 1.0
        term = load(scratch.own.term, (entry + slot - 1) * WIDTH)
        size += term
        own = if_equal(chosen, number, term, own)
    return own, size


@inline
def log_own(rows: Rows, scratch: RowScratch, who: Individual, block: int, at: int) -> Lanes:
    """The logarithm of the numerator that `sum_own` gives, for where that underflows."""
    local, chosen = block - who.first_block, load(rows.chosen, block * WIDTH)
    entry, rivals = _entries(rows, who, block)
    first = broadcast(0.0) if rows.decays else load(scratch.attraction, (entry + local) * WIDTH)
    score = broadcast(0.0)
    for slot in range(1, rivals + 1):
        lead = load(scratch.attraction, (entry + local + slot) * WIDTH) - first
        score = if_equal(chosen, slot, _score(rows, scratch, block * WIDTH, at, broadcast(slot), lead), score)
    return score - load(scratch.own.shift, local * WIDTH)


@inline
def unlearn(
    rows: Rows, scratch: RowScratch, who: Individual, block: int, at: int, by_log: Lanes, by_size: Lanes, decays: bool
) -> None:
    """One block of the way back, given the gradients by the log of I's numerator and by its denominator."""
    local, row = block - who.first_block, block * WIDTH
    sensitivity, kept = (load(scratch.value, at + SENSITIVITY * WIDTH), load(scratch.complement, at + UPDATING * WIDTH))
    chosen, payoff = load_and_prefetch(rows.chosen, row), load_and_prefetch(rows.payoff, row)
    entry, rivals = _entries(rows, who, block)
    by_sensitivity = by_updating = by_first = number = broadcast(0.0)
    for slot in range(1, rivals + 1):
        number += 1.0
        term = load(scratch.own.term, (entry + slot - 1) * WIDTH)
        by_score = if_equal(chosen, number, by_log, 0.0) + by_size * term
        attraction = load(scratch.attraction, (entry + local + slot) * WIDTH)
        by_sensitivity += by_score * attraction
        if decays:
            by_after = _step_back(scratch, slot, kept, by_score * sensitivity)
            by_updating += by_after * (_relative(chosen, number, payoff) - attraction)
        else:
            by_after = _step_back(scratch, slot, if_equal(chosen, number, kept, 1.0), by_score * sensitivity)
            by_updating += if_equal(chosen, number, by_after * (payoff - attraction), 0.0)
            by_first -= by_score
        if rows.stickiness != ABSENT:
            add_to(
                scratch.value_gradient,
                at + rows.stickiness * WIDTH,
                _relative(load_and_prefetch(rows.previous, row), number, by_score),
            )
    if not decays:
        attraction = load(scratch.attraction, (entry + local) * WIDTH)
        by_sensitivity += by_first * attraction
        by_after = _step_back(scratch, 0, if_equal(chosen, 0.0, kept, 1.0), by_first * sensitivity)
        by_updating += if_equal(chosen, 0.0, by_after * (payoff - attraction), 0.0)
    add_to(scratch.value_gradient, at + SENSITIVITY * WIDTH, by_sensitivity)
    add_to(scratch.value_gradient, at + UPDATING * WIDTH, by_updating)


@inline
def add_initial_gradient(rows: Rows, scratch: RowScratch, who: Individual) -> None:
    """Once the way back has reached the first block."""
    for slot in range(who.slots):
        parameter = rows.initial_parameter[who.first_slot + slot]
        if parameter != ABSENT:
            scratch.value_gradient[parameter * WIDTH] += scratch.carry[slot * WIDTH]
