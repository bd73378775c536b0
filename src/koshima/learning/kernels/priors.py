"""Log densities, up to constants, of a link-scale value x, with their derivatives.

The last four forms are priors on exp(x) or on logistic(x), and include that change of variable.
"""

import math

from koshima.compiled.jit import inline, routine
from koshima.learning.kernels.records import Priors

NORMAL, STUDENT, GAMMA, HALF_NORMAL, HALF_STUDENT, BETA = range(6)


@inline
def softplus(x: float) -> tuple[float, float]:
    """log(1 + exp(x)) and its derivative, the logistic function."""
    small = math.exp(-abs(x))
    return max(x, 0.0) + math.log1p(small), (1.0 if x > 0 else small) / (1 + small)


@routine
def log_prior(priors: Priors, column: int, x: float) -> tuple[float, float]:
    form = priors.form[column]
    a, b, c = priors.arguments[3 * column], priors.arguments[3 * column + 1], priors.arguments[3 * column + 2]
    if form == NORMAL:
        return -0.5 * ((x - a) / b) ** 2, (a - x) / b**2
    if form == STUDENT:
        spread = a * c**2
        return -0.5 * (a + 1) * math.log1p((x - b) ** 2 / spread), (a + 1) * (b - x) / (spread + (x - b) ** 2)
    if form == BETA:
        log_normaliser, chance = softplus(x)
        return a * x - (a + b) * log_normaliser, a - (a + b) * chance
    natural = math.exp(x)
    if form == GAMMA:
        return a * x - b * natural, a - b * natural
    if form == HALF_NORMAL:
        return x - 0.5 * (natural / a) ** 2, 1 - (natural / a) ** 2
    ratio = (natural / b) ** 2 / a
    return x - 0.5 * (a + 1) * math.log1p(ratio), 1 - (a + 1) * ratio / (1 + ratio)
