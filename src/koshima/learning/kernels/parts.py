"""The likelihood of all the data, whose parts threads may share.

The data alone decide the parts, and they are added in one order, so the number of threads changes no bit.
"""

from koshima.compiled.crews import await_helpers, await_work, finish_work, start_helpers
from koshima.compiled.jit import call_at, inline, kernel, routine
from koshima.compiled.lane_math import add_to
from koshima.compiled.lanes import WIDTH, broadcast, load, store
from koshima.learning.kernels.records import Target, unpack_part, unpack_target


@inline
def _do_share(target: Target, thread: int) -> None:
    for part in range(thread, target.parts, target.crew.threads[0]):
        call_at(target.part_likelihood, target.part_address[part], target.scratch.coefficient)


@kernel
def help_until_dismissed(address: int, thread: int) -> None:
    target = unpack_target(address)
    while await_work(target.crew, thread):
        _do_share(target, thread)
        finish_work(target.crew, thread)


@routine
def coefficient_likelihood(target: Target) -> float:
    """The log likelihood at `scratch.coefficient`. Fills `scratch.coefficient_gradient`."""
    columns, gradient, value = target.columns, target.scratch.coefficient_gradient, 0.0
    start_helpers(target.crew)
    _do_share(target, 0)
    for at in range(0, columns.first_coefficient[columns.population + columns.varying], WIDTH):
        store(gradient, at, broadcast(0.0))
    await_helpers(target.crew)
    for number in range(target.parts):
        part = unpack_part(target.part_address[number])
        value += part.value[0]
        for column in range(part.formulas.columns):
            first, end = part.formulas.first_gradient[column], part.formulas.first_gradient[column + 1]
            for at in range(first, end, WIDTH):
                add_to(gradient, part.formulas.first_coefficient[column] + at - first, load(part.gradient, at))
    return value
