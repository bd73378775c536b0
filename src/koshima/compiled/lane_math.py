"""Exponentials, logarithms, arctangents and linear recurrences on `Lanes`."""

import math

import numpy as np

from koshima.arrays import Floats
from koshima.compiled.jit import inline, routine
from koshima.compiled.lanes import (
    WIDTH,
    Lanes,
    all_zero,
    bitwise,
    broadcast,
    if_less,
    load,
    maximum,
    permutation,
    prefetch,
    store,
    total,
)

# Exponents up to this size need no care: seven such factors still make a normal float64.
SAFE_EXPONENT = 100.0
# Further than a usual individual's data reach, and near enough to stay in the cache until wanted.
_AHEAD = 2048

_LOG_2 = math.log(2)
_LOG_2_HIGH, _LOG_2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
# Adding this rounds to a whole number n, and leaves the exponent bits of 2**n at the bottom.
_ROUNDER = 1.5 * 2**52 + 1023
_UNDERFLOW = -1023 * _LOG_2
_TAN_EIGHTH = math.tan(math.pi / 8)
_TWO_TO_52_BITS = 0x4330000000000000

_power_of_two = bitwise(("shl", 52))
_mantissa = bitwise(("and_", 2**52 - 1), ("or_", 1023 << 52))
_exponent_plus_offset = bitwise(("lshr", 52), ("or_", _TWO_TO_52_BITS))


def _exp_coefficients() -> tuple[float, ...]:
    """Taylor's series to degree 13, cut to 11 as a Chebyshev series, which spreads the error evenly."""
    taylor = np.polynomial.Polynomial([1 / math.factorial(n) for n in range(2, 14)])
    chebyshev = taylor.convert(kind=np.polynomial.Chebyshev, domain=[-_LOG_2 / 2, _LOG_2 / 2])
    return (1.0, 1.0, *map(float, chebyshev.cutdeg(9).convert(kind=np.polynomial.Polynomial).coef))


_C = _exp_coefficients()


@inline
def exp(x: Lanes) -> Lanes:
    """Within 2 ulp for x up to 709, and 0 where the result would be subnormal."""
    x = maximum(_UNDERFLOW, x)
    rounded = x * (1 / _LOG_2) + _ROUNDER
    whole = rounded - _ROUNDER
    r = x - whole * _LOG_2_HIGH - whole * _LOG_2_LOW
    # Odd and even powers apart: two short chains of dependent steps, not one long one.
    square = r * r
    even = (((_C[10] * square + _C[8]) * square + _C[6]) * square + _C[4]) * square + _C[2]
    odd = (((_C[11] * square + _C[9]) * square + _C[7]) * square + _C[5]) * square + _C[3]
    return ((odd * r + even) * square + r + 1.0) * _power_of_two(rounded)


@routine
def exp_in_place(values: Floats, vectors: int) -> None:
    """A loop of its own keeps the constants in registers, and many exponentials in flight."""
    for start in range(0, vectors * WIDTH, WIDTH):
        store(values, start, exp(load(values, start)))


@inline
def needed_shift(peak: Lanes) -> Lanes:
    """What to take from scores whose largest is `peak`, before `exp`: nearly always 0."""
    return if_less(peak, SAFE_EXPONENT, 0.0, peak)


@inline
def exp_of_shift(shift: Lanes) -> Lanes:
    return broadcast(1.0) if all_zero(shift) else exp(shift)


@inline
def split_exponent(x: Lanes) -> tuple[Lanes, Lanes]:
    """The m in [1, 2) and the n for which a positive x is m · 2**n: a running product's safe form."""
    return _mantissa(x), _exponent_plus_offset(x) - (2.0**52 + 1023)


def _odd_series_coefficients() -> tuple[float, ...]:
    """Of 1/3 + z/5 + z²/7 + …, cut to 11 terms over the z that `log` and `atan` need."""
    taylor = np.polynomial.Polynomial(1 / np.arange(3, 49, 2))
    chebyshev = taylor.convert(kind=np.polynomial.Chebyshev, domain=[-(_TAN_EIGHTH**2), _TAN_EIGHTH**4])
    return tuple(map(float, chebyshev.cutdeg(10).convert(kind=np.polynomial.Polynomial).coef))


_D = _odd_series_coefficients()


@inline
def _odd_series(t: Lanes, z: Lanes) -> Lanes:
    """atanh(t) if z is t², and atan(t) if it is −t²."""
    square = z * z
    even = ((((_D[10] * square + _D[8]) * square + _D[6]) * square + _D[4]) * square + _D[2]) * square + _D[0]
    odd = (((_D[9] * square + _D[7]) * square + _D[5]) * square + _D[3]) * square + _D[1]
    return (odd * z + even) * z * t + t


@inline
def log(x: Lanes) -> Lanes:
    """Within 3 ulp, for a positive, normal x."""
    mantissa, exponent = split_exponent(x)
    centre = if_less(mantissa, math.sqrt(2), 1.0, 2.0)
    t = (mantissa - centre) / (mantissa + centre)
    return (exponent + centre - 1.0) * _LOG_2 + 2.0 * _odd_series(t, t * t)


@inline
def atan(x: Lanes) -> Lanes:
    """Within 3 ulp, for x from 0 to infinity. It is measured from the nearest of 0°, 45° and 90°."""
    low, high = _TAN_EIGHTH, 1 / _TAN_EIGHTH
    t = if_less(x, low, x, if_less(x, high, x - 1.0, -1.0)) / if_less(x, low, 1.0, if_less(x, high, x + 1.0, x))
    return if_less(x, low, 0.0, if_less(x, high, math.pi / 4, math.pi / 2)) + _odd_series(t, -t * t)


_swap_1 = permutation([lane ^ 1 for lane in range(WIDTH)])
_swap_2 = permutation([lane ^ 2 for lane in range(WIDTH)])
_swap_4 = permutation([lane ^ 4 for lane in range(WIDTH)])


@inline
def log_of_product(mantissa: Lanes, exponent: Lanes) -> float:
    """The sum over lanes of log(mantissa · 2**exponent)."""
    mantissa *= _swap_4(mantissa, mantissa)
    mantissa *= _swap_2(mantissa, mantissa)
    mantissa *= _swap_1(mantissa, mantissa)
    return math.log(total(mantissa) / WIDTH) + _LOG_2 * total(exponent)


@inline
def add_to(values: Floats, start: int, increment: Lanes) -> None:
    store(values, start, load(values, start) + increment)


@inline
def load_and_prefetch(values: Floats, start: int) -> Lanes:
    """For data that outgrow the cache, and are read in bursts too short for the CPU to foresee."""
    prefetch(values, start + _AHEAD)
    return load(values, start)


# Each lane in the later half of a group of 2, 4 or 8 reads the last lane of the earlier half.
_earlier_1 = permutation([8, 0, 10, 2, 12, 4, 14, 6])
_earlier_2 = permutation([8, 9, 1, 1, 12, 13, 5, 5])
_earlier_4 = permutation([8, 9, 10, 11, 3, 3, 3, 3])
_later_1 = permutation([1, 9, 3, 11, 5, 13, 7, 15])
_later_2 = permutation([2, 2, 10, 11, 6, 6, 14, 15])
_later_4 = permutation([4, 4, 4, 4, 12, 13, 14, 15])


@inline
def recur_forward(keep: Lanes, gain: Lanes, before: float) -> Lanes:
    """y[i] = keep[i] · y[i − 1] + gain[i], where y[−1] is `before`."""
    keep, gain = keep * _earlier_1(keep, 1.0), gain + keep * _earlier_1(gain, 0.0)
    keep, gain = keep * _earlier_2(keep, 1.0), gain + keep * _earlier_2(gain, 0.0)
    keep, gain = keep * _earlier_4(keep, 1.0), gain + keep * _earlier_4(gain, 0.0)
    return keep * before + gain


@inline
def recur_backward(keep: Lanes, gain: Lanes, after: float) -> Lanes:
    """y[i] = keep[i] · y[i + 1] + gain[i], where y[8] is `after`."""
    keep, gain = keep * _later_1(keep, 1.0), gain + keep * _later_1(gain, 0.0)
    keep, gain = keep * _later_2(keep, 1.0), gain + keep * _later_2(gain, 0.0)
    keep, gain = keep * _later_4(keep, 1.0), gain + keep * _later_4(gain, 0.0)
    return keep * after + gain
