"""Which estimates owe much to their priors.

Each term's own prior is raised to a power near 1, and importance sampling measures how far that moves
its posterior (Kallioinen, Paananen, Bürkner & Vehtari 2024). A sensitive term either conflicts with its
prior, or has hardly left it; where the posterior lies among the prior's quantiles tells which.
"""

import numpy as np
import pandas as pd

from koshima.arrays import Floats
from koshima.learning.diagnostics import array_stats
from koshima.learning.formulas import INTERCEPT
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.posterior import Draws

CONFLICT, FROM_PRIOR, SOME_PULL, FROM_DATA = (
    "data against the prior",
    "mostly the prior",
    "data and prior",
    "the data",
)
SENSITIVE = 0.05
_POWERS = 1 / 1.01, 1.01
_MOST_DRAWS = 4000
_FAR_TAIL = 0.01
# The middle half of the posterior covers this much of the prior when it is about 70% as wide.
_PRIOR_LIKE = 0.35


def _on_prior_scales(hierarchy: Hierarchy, draws: Draws) -> list[Floats]:
    """Each column's draws, as the quantity that its prior is stated for."""
    linked = np.concatenate([draws.coefficient + hierarchy.centring(draws.coefficient), np.log(draws.sd)], axis=-1)
    return [column.prior.stated_value(linked[..., at]) for at, column in enumerate(hierarchy.columns)]


def log_priors(hierarchy: Hierarchy, draws: Draws) -> Floats:
    """[..., column], up to constants."""
    values = zip(hierarchy.columns, _on_prior_scales(hierarchy, draws), strict=True)
    return np.stack([column.prior.log_density(each) for column, each in values], axis=-1)


def prior_sensitivity(hierarchy: Hierarchy, draws: Draws) -> pd.DataFrame:
    stats, rows, step = array_stats(), [], -(-draws.coefficient[..., :1].size // _MOST_DRAWS) or 1
    for column, values in zip(
        hierarchy.columns, _on_prior_scales(hierarchy, Draws(*(each[:, ::step] for each in draws))), strict=True
    ):
        values = values.reshape(1, -1)
        log_prior = column.prior.log_density(values)
        # So near a power of 1, the weights are too even to need smoothing.
        weights = (np.exp((power - 1) * (log_prior - log_prior.max())) for power in _POWERS)
        with np.errstate(all="ignore"):
            sensitivity = float(stats.power_scale_sense(values, *(each / each.sum() for each in weights), *_POWERS))
        first, middle, third = column.prior.share_below(np.quantile(values, [0.25, 0.5, 0.75]))
        diagnosis = FROM_DATA
        if sensitivity > SENSITIVE:
            # An SD near 0 is where its prior is densest, which is no conflict.
            in_tail = middle > 1 - _FAR_TAIL or (middle < _FAR_TAIL and column.prior.is_thin_at(np.median(values)))
            diagnosis = FROM_PRIOR if third - first > _PRIOR_LIKE else CONFLICT if in_tail else SOME_PULL
        rows.append(
            (column.parameter, column.summary_term, str(column.prior), sensitivity, middle, third - first, diagnosis)
        )
    columns = ["parameter", "term", "prior", "sensitivity", "prior_quantile", "prior_covered", "diagnosis"]
    return pd.DataFrame(rows, columns=columns)


def named(table: pd.DataFrame, diagnosis: str) -> tuple[str, ...]:
    """Such as "updating" and "sd(id) of conformity, bias_kin"."""
    found = table[table["diagnosis"] == diagnosis].groupby("term", sort=False)["parameter"].agg(", ".join)
    return tuple(names if term == INTERCEPT else f"{term} of {names}" for term, names in found.items())
