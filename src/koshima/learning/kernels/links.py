"""From the link-scale parameters of cells to natural-scale lanes, and the gradient back again."""

from koshima.compiled.jit import routine
from koshima.compiled.lane_math import SAFE_EXPONENT, add_to, exp
from koshima.compiled.lanes import WIDTH, broadcast, gather, load, maximum, minimum, store, total
from koshima.learning.kernels.records import IDENTITY, LOG, Rows, RowScratch


@routine
def read_parameters(rows: Rows, scratch: RowScratch, first_span: int, spans: int) -> None:
    for span in range(spans):
        cells = (first_span + span) * WIDTH
        cell = rows.span_cell[cells]
        for parameter in range(rows.parameters):
            start = parameter * rows.cells
            if cell == rows.span_cell[cells + WIDTH - 1]:
                value = broadcast(scratch.linear[start + cell])
            elif cell + WIDTH - 1 == rows.span_cell[cells + WIDTH - 1]:
                value = load(scratch.linear, start + cell)
            else:
                value = gather(scratch.linear, start, rows.span_cell, cells)
            at = (span * rows.parameters + parameter) * WIDTH
            if rows.link[parameter] != IDENTITY:
                value = exp(minimum(SAFE_EXPONENT, maximum(-SAFE_EXPONENT, value)))
                if rows.link[parameter] != LOG:
                    complement = 1.0 / (1.0 + value)
                    store(scratch.complement, at, complement)
                    value *= complement
            store(scratch.value, at, value)
            store(scratch.value_gradient, at, broadcast(0.0))


@routine
def write_gradient(rows: Rows, scratch: RowScratch, first_span: int, spans: int) -> None:
    for span in range(spans):
        cells = (first_span + span) * WIDTH
        cell = rows.span_cell[cells]
        for parameter in range(rows.parameters):
            at = (span * rows.parameters + parameter) * WIDTH
            gradient = load(scratch.value_gradient, at)
            if rows.link[parameter] != IDENTITY:
                gradient *= load(scratch.value, at)
                if rows.link[parameter] != LOG:
                    gradient *= load(scratch.complement, at)
            start = parameter * rows.cells
            if cell == rows.span_cell[cells + WIDTH - 1]:
                scratch.linear_gradient[start + cell] += total(gradient)
            elif cell + WIDTH - 1 == rows.span_cell[cells + WIDTH - 1]:
                add_to(scratch.linear_gradient, start + cell, gradient)
            else:
                store(scratch.value_gradient, at, gradient)
                for lane in range(WIDTH):
                    scratch.linear_gradient[start + rows.span_cell[cells + lane]] += scratch.value_gradient[at + lane]
