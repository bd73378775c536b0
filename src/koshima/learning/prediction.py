"""Each choice's probabilities, and its log likelihood under every draw."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from koshima.arrays import Floats
from koshima.learning.design import Design
from koshima.learning.kernels.steps import DETAILS
from koshima.learning.posterior import Draws
from koshima.learning.stepping import along_observed


def log_likelihoods(design: Design, draws: Draws) -> Iterator[tuple[slice, Floats]]:
    """[row, draw], a block of rows at a time, since all of it may not fit in memory."""
    # No parameter changes the chance of most first choices, and ArviZ's PSIS raises an error on equal values.
    untie = np.linspace(0, 1e-10, len(draws.coefficient))
    for rows, outcome in along_observed(design, draws):
        yield rows, np.log(np.maximum(outcome.chance, np.finfo(float).tiny)) - untie


def predictions(design: Design, draws: Draws, interval: float) -> xr.Dataset:
    data = design.data
    found = {name: np.empty((len(data), len(data.options))) for name in (*DETAILS, "lower", "upper")}
    for rows, outcome in along_observed(design, draws, detailed=True):
        for name, values in outcome.detail.items():
            found[name][rows] = values.mean(axis=-1)
        ends = (1 - interval) / 2, (1 + interval) / 2
        found["lower"][rows], found["upper"][rows] = np.quantile(outcome.detail["probability"], ends, axis=-1)
    options = np.array(data.options, object)
    about = {
        "individual": np.array(data.individuals, object)[data.individual],
        "trial": data.trial + 1,
        "choice": options[data.choice],
        "payoff": data.payoff,
    }
    coords = {"row": np.arange(len(data)), "option": options} | {name: ("row", each) for name, each in about.items()}
    return xr.Dataset({name: (("row", "option"), values) for name, values in found.items()}, coords)
