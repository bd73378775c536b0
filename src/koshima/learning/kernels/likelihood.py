"""The log likelihood of some individuals' choices, and its gradient by the link-scale parameters of each cell.

    I = softmax(λ · A + ψ · [chosen last time])
    P = (1 − ε) · ((1 − γ) · I + γ · ((1 − κ) · S + κ · D)) + ε / K
    A ← (1 − φ) · A + φ · payoff · [chosen]

For each individual, a pass forward fills the terms of every sum. A pass backward mixes them and
carries the gradient through the attractions. Where I, S and D are all near underflow, P is computed
in units of the largest, so that its logarithm and gradient stay finite.
"""

import math

from koshima.compiled.jit import inline, routine
from koshima.compiled.lane_math import (
    SAFE_EXPONENT,
    add_to,
    exp,
    exp_of_shift,
    load_and_prefetch,
    log_of_product,
    split_exponent,
)
from koshima.compiled.lanes import WIDTH, Lanes, all_zero, broadcast, if_equal, if_less, load, maximum, store, total
from koshima.learning.kernels.experience import Individual, add_initial_gradient, learn, log_own, sum_own, unlearn
from koshima.learning.kernels.links import read_parameters, write_gradient
from koshima.learning.kernels.pools import add_pool_gradient, fill_pool, sum_pool
from koshima.learning.kernels.records import ABSENT, Rows, RowScratch

_NEAR_UNDERFLOW = math.exp(-2 * SAFE_EXPONENT)


@inline
def _weights(scratch: RowScratch, at: int, parameter: int, applies: Lanes) -> tuple[Lanes, Lanes]:
    """A mixing weight, 0 where it does not apply, and its complement."""
    if parameter == ABSENT:
        return broadcast(0.0), broadcast(1.0)
    here = at + parameter * WIDTH
    return applies * load(scratch.value, here), applies * load(scratch.complement, here) + (1.0 - applies)


@inline
def _choose(
    rows: Rows, scratch: RowScratch, who: Individual, block: int, decays: bool, plain: bool
) -> tuple[Lanes, Lanes]:
    """P of each choice in a block, as exp(shift) · chance. Adds the gradient of log P to the scratch."""
    row, at, first = block * WIDTH, rows.span[block] * rows.parameters * WIDTH, who.first_block
    gradient, real = scratch.value_gradient, load_and_prefetch(rows.real, row)
    zero, one = broadcast(0.0), broadcast(1.0)
    copies = not plain and rows.other_demonstrators.first_parameter != ABSENT
    lapses = not plain and rows.lapse != ABSENT

    # Each of I, S and D is a numerator times `per_…_size`, which is 0 where the choice was not seen.
    own, own_size = sum_own(rows, scratch, who, block)
    per_own_size = 1.0 / own_size
    tally_shift = tally = per_tally_size = informed = zero
    if rows.social_weight != ABSENT:
        informed = load_and_prefetch(rows.informed, row)
        tally_shift, tally, size = sum_pool(rows.other_options, scratch.other_options, first, block)
        per_tally_size = load_and_prefetch(rows.chosen_in_tallies, row) / size
    copy_gap = copy = per_copy_size = both = share = zero
    agreeing = tally_share = one
    if copies:
        agreeing_shift, _, agreeing = sum_pool(
            rows.agreeing_demonstrators, scratch.agreeing_demonstrators, first, block
        )
        copy_shift, _, size = sum_pool(rows.other_demonstrators, scratch.other_demonstrators, first, block)
        per_copy_size = load_and_prefetch(rows.chosen_by_demonstrator, row) / size
        copy_gap = agreeing_shift - copy_shift
        copy = exp_of_shift(copy_gap) * agreeing * per_copy_size
        # A strategy that alone has something to go on takes the whole social weight.
        tallied = load_and_prefetch(rows.tallies_informed, row)
        both = tallied * load_and_prefetch(rows.demonstrators_informed, row)
        share, tally_share = _weights(scratch, at, rows.share, both)
        share, tally_share = share + (1.0 - tallied), tally_share * tallied
    own, tally, shift = own * per_own_size, tally * per_tally_size, zero

    if not lapses and not all_zero(if_less(own + tally + copy, _NEAR_UNDERFLOW, 1.0, 0.0)):
        own_gap = log_own(rows, scratch, who, block, at)
        tally_gap = if_equal(per_tally_size, 0.0, -math.inf, -tally_shift)
        copy_gap = if_equal(per_copy_size, 0.0, -math.inf, copy_gap)
        shift = maximum(own_gap, maximum(tally_gap, copy_gap))
        own = exp(own_gap - shift) * per_own_size
        tally = exp(tally_gap - shift) * per_tally_size
        copy = exp(copy_gap - shift) * agreeing * per_copy_size

    social = tally_share * tally + share * copy if copies else tally
    weight, own_weight = _weights(scratch, at, rows.social_weight, informed)
    chance = attentive = own_weight * own + weight * social
    attention, guess = one, 1.0 / rows.options
    if lapses:
        lapse, attention = _weights(scratch, at, rows.lapse, one)
        chance = attention * attentive + lapse * guess

    by_chance = real / chance
    by_attentive = by_chance * attention
    by_social = by_attentive * weight
    if lapses:
        add_to(gradient, at + rows.lapse * WIDTH, by_chance * (guess - attentive))
    if rows.social_weight != ABSENT:
        add_to(gradient, at + rows.social_weight * WIDTH, by_attentive * informed * (social - own))
        by_size = -by_social * tally_share * tally * per_tally_size
        add_pool_gradient(rows.other_options, scratch.other_options, first, block, gradient, at, by_size)
    if copies:
        by_log = by_social * share * copy
        by_size = by_log / agreeing
        add_pool_gradient(
            rows.agreeing_demonstrators, scratch.agreeing_demonstrators, first, block, gradient, at, by_size
        )
        by_size = -by_log * per_copy_size
        add_pool_gradient(rows.other_demonstrators, scratch.other_demonstrators, first, block, gradient, at, by_size)
        if rows.share != ABSENT:
            add_to(gradient, at + rows.share * WIDTH, by_social * both * (copy - tally))
    by_log = by_attentive * own_weight * own
    unlearn(rows, scratch, who, block, at, by_log, -by_log * per_own_size, decays)
    return shift * real, if_equal(real, 0.0, 1.0, chance)


@inline
def _sum_individuals(rows: Rows, scratch: RowScratch, decays: bool, plain: bool) -> float:
    # One logarithm of a running product costs far less than one for each row.
    shifts, mantissa, exponent = broadcast(0.0), broadcast(1.0), broadcast(0.0)
    for individual in range(rows.individuals):
        first, end = rows.first_block[individual], rows.first_block[individual + 1]
        first_slot, first_span = rows.first_slot[individual], rows.first_span[individual]
        who = Individual(first, end, first_slot, rows.first_slot[individual + 1] - first_slot)
        spans = rows.first_span[individual + 1] - first_span

        read_parameters(rows, scratch, first_span, spans)
        learn(rows, scratch, who)
        if rows.social_weight != ABSENT:
            fill_pool(rows, rows.other_options, scratch.other_options, scratch.value, first, end)
        if rows.other_demonstrators.first_parameter != ABSENT:
            fill_pool(rows, rows.agreeing_demonstrators, scratch.agreeing_demonstrators, scratch.value, first, end)
            fill_pool(rows, rows.other_demonstrators, scratch.other_demonstrators, scratch.value, first, end)
        for block in range(end - 1, first - 1, -1):
            shift, chance = _choose(rows, scratch, who, block, decays, plain)
            mantissa, more = split_exponent(mantissa * chance)
            shifts += shift
            exponent += more
        add_initial_gradient(rows, scratch, who)
        write_gradient(rows, scratch, first_span, spans)
    return total(shifts) + log_of_product(mantissa, exponent)


@routine
def log_likelihood(rows: Rows, scratch: RowScratch) -> float:
    """Reads `scratch.linear` and fills `scratch.linear_gradient`."""
    for start in range(0, rows.parameters * rows.cells, WIDTH):
        store(scratch.linear_gradient, start, broadcast(0.0))
    # Constant flags give the commonest models a loop without the branches that they never take.
    plain = rows.lapse == ABSENT and rows.other_demonstrators.first_parameter == ABSENT
    if rows.decays:
        return _sum_individuals(rows, scratch, True, True) if plain else _sum_individuals(rows, scratch, True, False)
    return _sum_individuals(rows, scratch, False, True) if plain else _sum_individuals(rows, scratch, False, False)
