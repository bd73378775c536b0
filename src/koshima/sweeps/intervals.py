"""Means over replicates and their differences, with 95% intervals, from moments that can be pooled."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

_UPPER = 0.975
STATISTICS = ("measure", "n", "mean", "sd", "se", "lower", "upper", "difference", "baseline", "squares", "is_share")


def moments(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """For each group and each other column: n, mean, and summed squared deviations. NaN is left out."""
    measures = table.drop(columns=list(by))
    groups = measures.astype(float).groupby([table[name] for name in by] or np.zeros(len(table)))
    count = groups.count()
    found = {"n": count, "mean": groups.mean(), "squares": groups.var(ddof=0) * count}
    keys = {name: np.repeat(count.index.get_level_values(name), count.shape[1]) for name in by}
    names = {"measure": np.tile(list(measures), len(count)), "is_share": np.tile(measures.dtypes == "bool", len(count))}
    return pd.DataFrame(keys | names | {name: each.to_numpy().ravel() for name, each in found.items()})


def pooled(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The moments of two samples with the same groups, together."""
    n, gap = first["n"] + second["n"], second["mean"].fillna(first["mean"]) - first["mean"].fillna(second["mean"])
    squares = first["squares"].fillna(0) + second["squares"].fillna(0) + gap**2 * first["n"] * second["n"] / n
    return first.assign(n=n, mean=first["mean"].fillna(second["mean"]) + gap * second["n"] / n, squares=squares)


def wilson(share: Any, n: Any) -> tuple[Any, Any]:
    """The interval of a proportion, which stays honest near 0 and 1."""
    pull = ndtri(_UPPER) ** 2 / n
    centre, half = (share + pull / 2) / (1 + pull), np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def mean_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """Student's intervals, or Wilson's for a measure that is true or false."""
    n, mean, is_share = table["n"], table["mean"], table["is_share"]
    sd = (table["squares"] / (n - 1).where(n > 1)) ** 0.5
    se = sd / n**0.5
    half = se * stdtrit(n - 1, _UPPER)
    lower, upper = wilson(mean.where(is_share), n)
    bounds = {"lower": (mean - half).mask(is_share, lower), "upper": (mean + half).mask(is_share, upper)}
    return table.drop(columns=["squares", "is_share"]).assign(sd=sd, se=se, **bounds)


def difference_intervals(cells: pd.DataFrame, baselines: pd.DataFrame, is_share: Any) -> dict[str, Any]:
    """Welch's intervals between aligned rows of `mean_intervals`, or Newcombe's between proportions."""
    difference, se = cells["mean"] - baselines["mean"], np.hypot(cells["se"], baselines["se"])
    freedom = se**4 / sum(each["se"] ** 4 / (each["n"] - 1) for each in (cells, baselines))
    half = (se * stdtrit(freedom, _UPPER)).mask(se == 0, 0)
    below = np.hypot(cells["mean"] - cells["lower"], baselines["upper"] - baselines["mean"])
    above = np.hypot(cells["upper"] - cells["mean"], baselines["mean"] - baselines["lower"])
    lower, upper = difference - half.mask(is_share, below), difference + half.mask(is_share, above)
    return {"difference": difference, "se": se, "lower": lower, "upper": upper}
