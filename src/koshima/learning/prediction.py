"""Each choice's probabilities, and its log likelihood under every draw."""

from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr

from koshima.arrays import Floats
from koshima.learning.design import Design
from koshima.learning.diagnostics import median_and_ends
from koshima.learning.kernels.steps import DETAILS
from koshima.learning.posterior import Draws
from koshima.learning.stepping import ALL_ROWS, along_observed
from koshima.threads import share_out, thread_count


def chances(design: Design, draws: Draws, part: slice = ALL_ROWS) -> Iterator[tuple[slice, Floats]]:
    """Of the choices made, [row, draw], a block of rows at a time, since all of it may not fit in memory."""
    for rows, outcome in along_observed(design, draws, part=part):
        yield rows, np.maximum(outcome.chance, np.finfo(float).tiny)


def log_likelihoods(design: Design, draws: Draws) -> Iterator[tuple[slice, Floats]]:
    return ((rows, np.log(block)) for rows, block in chances(design, draws))


def predictions(design: Design, draws: Draws, interval: float, threads: int | None) -> xr.Dataset:
    data = design.data
    found = {name: np.empty((len(data), len(data.options))) for name in (*DETAILS, "lower", "upper")}

    def predict(part: slice, done: Callable[[float], None]) -> None:
        for rows, outcome in along_observed(design, draws, detailed=True, part=part):
            for name, values in outcome.detail.items():
                found[name][rows] = values.mean(axis=-1)
            _, found["lower"][rows], found["upper"][rows] = median_and_ends(outcome.detail["probability"], interval)
            done(rows.stop - part.start)

    share_out(predict, design.part_edges, thread_count(threads), lambda finished: None)
    options = np.array(data.options, object)
    about = {
        "individual": np.array(data.individuals, object)[data.individual],
        "trial": data.trial + 1,
        "choice": options[data.choice],
        "payoff": data.payoff,
    }
    coords = {"row": np.arange(len(data)), "option": options} | {name: ("row", each) for name, each in about.items()}
    return xr.Dataset({name: (("row", "option"), values) for name, values in found.items()}, coords)
