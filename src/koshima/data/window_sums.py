"""Sums by option over windows that only move forward, at a cost that does not depend on their width."""

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.compiled.jit import kernel

_FORGOTTEN = 1e-200  # a smaller weight is 0, so that no mean is a ratio of denormal numbers


@kernel
def sliding_sums(values: Floats, option: Ints, start: Ints, end: Ints, sums: Floats) -> None:
    """Fill sums[row, option] from values[start[row]:end[row]].

    Nothing is ever subtracted. The window is an older part, whose sums are stored from each place to its end,
    and a newer part with a running sum. When the older part is used up, the newer takes its place.
    """
    options = sums.shape[1]
    older, newer, after = np.zeros(options), np.zeros(options), np.empty(len(values))
    first = middle = last = 0
    for row in range(len(start)):
        if start[row] > middle:
            for k in range(options):
                older[k] = newer[k] = 0.0
            first, middle, last = start[row], end[row], end[row]
            for at in range(middle - 1, first - 1, -1):
                after[at] = older[option[at]]
                older[option[at]] += values[at]
        for at in range(first, start[row]):
            older[option[at]] = after[at]
        for at in range(last, end[row]):
            newer[option[at]] += values[at]
        first, last = start[row], end[row]
        for k in range(options):
            sums[row, k] = older[k] + newer[k]


@kernel
def decayed_sums(
    values: Floats, option: Ints, start: Ints, end: Ints, seen_at: Floats, now: Floats, half_life: float, sums: Floats
) -> None:
    """As `sliding_sums`, with each value halved for each half-life of its age. `start` moves only between observers."""
    options = sums.shape[1]
    total, as_of = np.zeros(options), np.full(options, -np.inf)
    last = 0
    for row in range(len(start)):
        if row == 0 or start[row] != start[row - 1]:
            for k in range(options):
                total[k], as_of[k] = 0.0, -np.inf
            last = start[row]
        for at in range(last, end[row]):
            k = option[at]
            total[k] = total[k] * np.exp2((as_of[k] - seen_at[at]) / half_life) + values[at]
            as_of[k] = seen_at[at]
        last = end[row]
        for k in range(options):
            weight = np.exp2((as_of[k] - now[row]) / half_life)
            sums[row, k] = total[k] * weight if weight > _FORGOTTEN else 0.0
