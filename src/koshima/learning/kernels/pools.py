"""The sums behind the social strategies. `first` is the first block of the individual in hand."""

from koshima.arrays import Floats
from koshima.compiled.jit import inline, routine
from koshima.compiled.lane_math import add_to, exp_in_place, exp_of_shift, load_and_prefetch, needed_shift
from koshima.compiled.lanes import WIDTH, Lanes, all_zero, broadcast, load, maximum, store
from koshima.learning.kernels.records import Pool, Rows, Summands


@inline
def shift_scores(terms: Summands, block: int, first_entry: int, end_entry: int, peak: Lanes) -> None:
    """Record a block's shift, and take it from its scores."""
    shift = needed_shift(peak)
    store(terms.shift, block * WIDTH, shift)
    if not all_zero(shift):
        for entry in range(first_entry, end_entry):
            add_to(terms.term, entry * WIDTH, -shift)


@routine
def fill_pool(rows: Rows, pool: Pool, terms: Summands, value: Floats, first: int, end: int) -> None:
    base = pool.first_entry[first]
    for block in range(first, end):
        at = (rows.span[block] * rows.parameters + pool.first_parameter) * WIDTH
        peak = broadcast(0.0)
        for entry in range(pool.first_entry[block], pool.first_entry[block + 1]):
            start = entry * (pool.features + 1) * WIDTH
            score = load_and_prefetch(pool.entries, start)
            for feature in range(pool.features):
                score += load(value, at + feature * WIDTH) * load(pool.entries, start + (feature + 1) * WIDTH)
            store(terms.term, (entry - base) * WIDTH, score)
            peak = maximum(peak, score)
        shift_scores(terms, block - first, pool.first_entry[block] - base, pool.first_entry[block + 1] - base, peak)
    exp_in_place(terms.term, pool.first_entry[end] - base)


@inline
def sum_pool(pool: Pool, terms: Summands, first: int, block: int) -> tuple[Lanes, Lanes, Lanes]:
    """The shift, and in its units the chosen option's own term and the whole sum."""
    shift = load(terms.shift, (block - first) * WIDTH)
    size = reference = exp_of_shift(-shift)
    for entry in range(pool.first_entry[block], pool.first_entry[block + 1]):
        size += load(terms.term, (entry - pool.first_entry[first]) * WIDTH)
    return shift, reference, size


@inline
def add_pool_gradient(
    pool: Pool, terms: Summands, first: int, block: int, gradient: Floats, at: int, by_size: Lanes
) -> None:
    for entry in range(pool.first_entry[block], pool.first_entry[block + 1]):
        start = entry * (pool.features + 1) * WIDTH
        by_score = by_size * load(terms.term, (entry - pool.first_entry[first]) * WIDTH)
        for feature in range(pool.features):
            increment = by_score * load_and_prefetch(pool.entries, start + (feature + 1) * WIDTH)
            add_to(gradient, at + (pool.first_parameter + feature) * WIDTH, increment)
