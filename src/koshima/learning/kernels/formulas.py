"""From coefficients to the parameters of each cell, and the gradient back again, for one part of the data."""

from koshima.arrays import Floats
from koshima.compiled.jit import inline
from koshima.compiled.lane_math import add_to
from koshima.compiled.lanes import WIDTH, broadcast, gather, load, store, total
from koshima.learning.kernels.likelihood import log_likelihood
from koshima.learning.kernels.records import MIXED, Part, unpack_part

PART_LIKELIHOOD_SIGNATURE = "void(intp, CPointer(float64))"


@inline
def _fill_cells(part: Part, coefficients: Floats) -> None:
    formulas, cells, linear = part.formulas, part.rows.cells, part.scratch.linear
    for parameter in range(part.rows.parameters):
        for cell in range(0, cells, WIDTH):
            store(linear, parameter * cells + cell, broadcast(formulas.offset[parameter]))
    for column in range(formulas.columns):
        start, first = formulas.parameter[column] * cells, formulas.first_coefficient[column]
        covariate, level = formulas.first_covariate[column], formulas.first_level[column]
        for cell in range(0, cells, WIDTH):
            shared = formulas.shared_level[(level + cell) >> 3]
            if shared == MIXED:
                coefficient = gather(coefficients, first, formulas.level, level + cell)
            else:
                coefficient = broadcast(coefficients[first + shared])
            add_to(linear, start + cell, coefficient * load(formulas.covariate, covariate + cell))


@inline
def _sum_cells(part: Part) -> None:
    formulas, cells, by_linear = part.formulas, part.rows.cells, part.scratch.linear_gradient
    for at in range(0, formulas.first_gradient[formulas.columns], WIDTH):
        store(part.gradient, at, broadcast(0.0))
    for column in range(formulas.columns):
        start, first = formulas.parameter[column] * cells, formulas.first_gradient[column]
        covariate, level = formulas.first_covariate[column], formulas.first_level[column]
        run, run_level = broadcast(0.0), 0
        for cell in range(0, cells, WIDTH):
            shared = formulas.shared_level[(level + cell) >> 3]
            if shared == MIXED:
                for one in range(cell, cell + WIDTH):
                    increment = by_linear[start + one] * formulas.covariate[covariate + one]
                    part.gradient[first + formulas.level[level + one]] += increment
                continue
            if shared != run_level:
                part.gradient[first + run_level] += total(run)
                run, run_level = broadcast(0.0), shared
            run += load(by_linear, start + cell) * load(formulas.covariate, covariate + cell)
        part.gradient[first + run_level] += total(run)


def part_likelihood(address: int, coefficients: Floats) -> None:
    """Fill the `value` and `gradient` of a packed `Part`."""
    part = unpack_part(address)
    _fill_cells(part, coefficients)
    part.value[0] = log_likelihood(part.rows, part.scratch)
    _sum_cells(part)
