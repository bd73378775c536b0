"""The kernels that Python and the sampler call. Each takes the address of a packed `Target`."""

import math

from koshima.arrays import Floats
from koshima.compiled.jit import kernel
from koshima.compiled.records import pointer_to
from koshima.learning.kernels.hierarchy import (
    finish_coefficient_gradient,
    finish_spread_gradient,
    place_coefficients,
    place_spreads,
)
from koshima.learning.kernels.parts import coefficient_likelihood
from koshima.learning.kernels.records import unpack_target

# nutpie declares the last argument as a pointer, which is passed exactly as an integer of its size is.
LOG_DENSITY_SIGNATURE = "intc(intp, CPointer(float64), CPointer(float64), CPointer(float64), intp)"
KEEP_DRAW_SIGNATURE = "intc(intp, intp, CPointer(float64), CPointer(float64), intp)"
SUCCESS, DIVERGENCE = 0, 1


def log_density(size: int, position: Floats, gradient: Floats, result: Floats, address: int) -> int:
    """The log posterior, up to a constant. It cannot raise: the sampler would read that as success."""
    target = unpack_target(address)
    value = place_spreads(target, position, gradient)
    value += place_coefficients(target, position, False)
    value += coefficient_likelihood(target)
    value += finish_coefficient_gradient(target, gradient)
    finish_spread_gradient(target, position, gradient)
    result[0] = value
    finite = math.isfinite(value)
    for at in range(size):
        finite &= abs(gradient[at]) < math.inf
    return SUCCESS if finite else DIVERGENCE


def keep_draw(size: int, _: int, position: Floats, stored: Floats, address: int) -> int:
    """Count a draw and write it to `Target.draws`. The sampler itself stores one number, the count."""
    target = unpack_target(address)
    draw = (target.drawn[0] - target.warmup) // target.thin
    if 0 <= draw < target.kept:
        for at in range(size):
            target.draws[draw * size + at] = position[at]
    target.drawn[0] += 1
    stored[0] = draw
    return SUCCESS


@kernel
def likelihood(address: int) -> float:
    """The log likelihood at the scratch's coefficients, where it also leaves the gradient."""
    return coefficient_likelihood(unpack_target(address))


@kernel
def place(address: int, position: Floats, unused_gradient: Floats, keep_standard: bool) -> None:
    """Put the SDs, factor and coefficients of a position in the scratch. See `place_coefficients`."""
    target = unpack_target(address)
    place_spreads(target, pointer_to(position), pointer_to(unused_gradient))
    place_coefficients(target, pointer_to(position), keep_standard)
