"""From coefficients to the parameters of each cell, and the gradient back again."""

from koshima.compiled.jit import routine
from koshima.compiled.lane_math import add_to
from koshima.compiled.lanes import WIDTH, broadcast, gather, load, store, total
from koshima.learning.kernels.likelihood import log_likelihood
from koshima.learning.kernels.records import Target


@routine
def coefficient_likelihood(target: Target) -> float:
    """The log likelihood at `scratch.coefficient`. Fills `scratch.coefficient_gradient`."""
    columns, scratch, cells = target.columns, target.scratch, target.rows.cells
    linear, linear_gradient = target.row_scratch.linear, target.row_scratch.linear_gradient
    for parameter in range(target.rows.parameters):
        for cell in range(0, cells, WIDTH):
            store(linear, parameter * cells + cell, broadcast(columns.offset[parameter]))
    for column in range(columns.population + columns.varying):
        start, first = columns.parameter[column] * cells, columns.first_coefficient[column]
        covariate, level = columns.first_covariate[column], columns.first_level[column]
        for cell in range(0, cells, WIDTH):
            if column < columns.population:
                coefficient = broadcast(scratch.coefficient[first])
            else:
                coefficient = gather(scratch.coefficient, first, columns.level, level + cell)
            add_to(linear, start + cell, coefficient * load(columns.covariate, covariate + cell))

    value = log_likelihood(target.rows, target.row_scratch)

    for at in range(0, columns.first_coefficient[columns.population + columns.varying], WIDTH):
        store(scratch.coefficient_gradient, at, broadcast(0.0))
    for column in range(columns.population + columns.varying):
        start, first = columns.parameter[column] * cells, columns.first_coefficient[column]
        covariate, level = columns.first_covariate[column], columns.first_level[column]
        if column < columns.population:
            gradient = broadcast(0.0)
            for cell in range(0, cells, WIDTH):
                gradient += load(linear_gradient, start + cell) * load(columns.covariate, covariate + cell)
            scratch.coefficient_gradient[first] = total(gradient)
        else:
            for cell in range(cells):
                increment = linear_gradient[start + cell] * columns.covariate[covariate + cell]
                scratch.coefficient_gradient[first + columns.level[level + cell]] += increment
    return value
