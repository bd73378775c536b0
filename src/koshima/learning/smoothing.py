"""Leave-one-out by Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao & Gabry 2024).

ArviZ smooths one row at a time, which takes many times as long as the fit. This does a block at once, and the tests
hold the two equal. A draw's weight is 1 / its chance of the choice, so the tail is the draws with the least chances.
"""

import math

import numpy as np
from scipy.special import softmax

from koshima.arrays import Floats

_LEAST_TAIL = 5


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Shape and scale by row, from rising values: Zhang & Stephens (2009), with the shape drawn toward 0.5."""
    count = excess.shape[1]
    points, quartile = 30 + math.isqrt(count), excess[:, int(count / 4 - 0.5), None]
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.column_stack([np.log(1 - each[:, None] * excess).mean(axis=1) for each in grid.T])
    best = (grid * softmax(count * (np.log(-grid / shapes) - shapes - 1), axis=1)).sum(axis=1)
    shape = np.where(quartile[:, 0] > excess[:, 0], np.log1p(-best[:, None] * excess).mean(axis=1), np.nan)
    return (count * shape + 5) / (count + 10), -shape / best


def leave_one_out(chance: Floats, efficiency: float) -> tuple[Floats, Floats]:
    """Each row's log probability and Pareto k, from its chances by draw.

    Where no tail can be fitted, k is NaN if the weights are nearly even, and otherwise infinite.
    """
    draws = chance.shape[1]
    size = int(3 * math.sqrt(draws / efficiency) if draws * efficiency > 225 else draws / 5)
    ordered = np.sort(chance, axis=1)
    least, size = ordered[:, :1], max(size, _LEAST_TAIL)
    weights = least / ordered
    tail, cutoff = weights[:, size - 1 :: -1], weights[:, size, None]
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(tail - cutoff)
        depth = -np.log1p(-(np.arange(size) + 0.5) / size)
        smoothed = np.minimum(1, cutoff + (scale / shape)[:, None] * np.expm1(shape[:, None] * depth))
    tail[:] = np.where(np.isfinite(smoothed), smoothed, tail)
    shape[np.isnan(shape) & (weights[:, -1] < 0.1)] = np.inf
    return np.log(np.einsum("ij,ij->i", weights, ordered) / weights.sum(axis=1)), shape
