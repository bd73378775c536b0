"""Statistics of draws: where they lie, and how well they mix."""

import functools
import warnings
from typing import Any

import numpy as np
import pandas as pd

from koshima.arrays import Floats

DEFAULT_INTERVAL = 0.95


@functools.cache
def array_stats() -> Any:
    """ArviZ's statistics. Importing them takes a second, so the sampler does it while its chains run."""
    # On Python 3.11 this imports the old ArviZ, which announces its successor.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        from arviz_stats.base import array_stats
    return array_stats


def median_and_ends(draws: Floats, interval: float) -> Floats:
    """Over the last axis. It equals np.quantile, which is several times as slow as sorting."""
    ordered, last = np.sort(draws, axis=-1), draws.shape[-1] - 1
    share, below = np.modf(last * np.array([0.5, (1 - interval) / 2, (1 + interval) / 2]))
    low, high = (ordered[..., np.minimum(below.astype(int) + step, last)] for step in (0, 1))
    return np.asarray(np.moveaxis(low + share * (high - low), -1, 0))


def quantiles(draws: Floats, interval: float) -> dict[str, Floats]:
    """`draws` is [chain, draw, quantity]."""
    pooled = np.ascontiguousarray(draws.reshape(draws.shape[0] * draws.shape[1], draws.shape[2]).T)
    return dict(zip(("median", "lower", "upper"), median_and_ends(pooled, interval), strict=True))


def describe(draws: Floats, interval: float) -> dict[str, Floats]:
    bounds = {name: each for name, each in quantiles(draws, interval).items() if name != "median"}
    return {"mean": draws.mean(axis=(0, 1)), "sd": draws.std(axis=(0, 1), ddof=1), **bounds}


def mixing(draws: Floats) -> pd.DataFrame:
    """`draws` is [chain, draw, quantity]."""
    stats, chains = array_stats(), np.ascontiguousarray(np.moveaxis(draws, -1, 0))
    # One chain is compared with itself, half with half.
    halves = chains if draws.shape[0] > 1 else chains[:, 0, : draws.shape[1] // 2 * 2].reshape(len(chains), 2, -1)
    with np.errstate(all="ignore"):
        return pd.DataFrame({
            "mcse": stats.mcse(chains, method="mean"),
            "ess_bulk": stats.ess(chains, method="bulk"),
            "ess_tail": stats.ess(chains, method="tail", prob=(0.05, 0.95)),
            "r_hat": stats.rhat(halves),
        })  # fmt: skip
