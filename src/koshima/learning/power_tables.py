"""The result of a power analysis."""

import functools

import numpy as np
import pandas as pd

from koshima.sweeps.intervals import wilson
from koshima.sweeps.results import Sweep

SOCIAL_LEARNING, TRUE_MODEL_WINS = "social learning is claimed", "the true model wins"


class Power:
    """`sweep.table()` has every simulated study."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep

    @functools.cached_property
    def _totals(self) -> pd.DataFrame:
        rows = self.sweep.table()
        keys = [*map(self.sweep.column, self.sweep.factors), "quantity"]
        rows = rows.assign(error=rows["estimate"] - rows["true"], squared=(rows["estimate"] - rows["true"]) ** 2)
        totals = rows.groupby(keys, sort=False).agg(
            true=("true", "mean"),
            studies=("seed", "size"),
            converged=("converged", "sum"),
            bias=("error", "mean"),
            bias_se=("error", "sem"),
            rmse=("squared", "mean"),
            covered=("covered", "sum"),
            detected=("detected", "sum"),
            is_null=("is_null", "all"),
            is_tested=("is_tested", "all"),
        )
        return totals.assign(failed=totals["studies"] - totals["converged"], rmse=totals["rmse"] ** 0.5)

    def estimates(self) -> pd.DataFrame:
        """Bias, root mean squared error, and coverage of the 95% interval, over the fits that converged."""
        totals = self._totals[self._totals["true"].notna()]
        coverage = totals["covered"] / totals["converged"].where(totals["converged"] > 0)
        return totals[["true", "studies", "failed", "bias", "bias_se", "rmse"]].assign(coverage=coverage).reset_index()

    def decisions(self) -> pd.DataFrame:
        """How often each effect is found, with a 95% interval. A study whose fit failed finds nothing."""
        totals = self._totals[self._totals["is_tested"]]
        rate = totals["detected"] / totals["studies"]
        is_contest = totals.index.get_level_values("quantity") == TRUE_MODEL_WINS
        kind = np.select([is_contest, totals["is_null"].to_numpy(bool)], ["wins", "false positives"], "power")
        lower, upper = wilson(rate, totals["studies"])
        return totals[["studies", "failed"]].assign(kind=kind, rate=rate, lower=lower, upper=upper).reset_index()

    def __repr__(self) -> str:
        return self.decisions().to_string(index=False, float_format="{:.2f}".format)
