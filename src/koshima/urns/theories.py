"""The distribution of a new theory's chance."""

import functools

import numpy as np

from koshima.arrays import Floats
from koshima.urns.scenario import Scenario


def chance_at_most(scenario: Scenario, chance: Floats) -> Floats:
    """P(p ≤ chance)."""
    if scenario.distribution == "uniform":
        return chance
    if scenario.distribution == "constant":
        return (chance >= scenario.chance).astype(float)
    x = np.tan(np.pi / 2 * chance)
    if scenario.distribution == "exponential":
        return -np.expm1(-x / scenario.mean)
    from scipy.special import gammainc

    return np.asarray(gammainc(scenario.shape, scenario.rate * x))


@functools.cache
def _grid() -> tuple[Floats, Floats]:
    """The tanh-sinh rule on (0, 1), whose points crowd to the ends, where extreme settings put all the mass."""
    steps = np.linspace(-3, 3, 4001)
    inner = np.pi / 2 * np.sinh(steps)
    weights = np.cosh(steps) / np.cosh(inner) ** 2
    return (1 + np.tanh(inner)) / 2, weights / weights.sum()


def mean_chance(scenario: Scenario) -> float:
    if scenario.distribution == "constant":
        return scenario.chance
    points, weights = _grid()
    return float(((1 - chance_at_most(scenario, points)) * weights).sum())
