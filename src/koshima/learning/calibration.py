"""Simulation-based calibration (Talts and others 2018): if the sampler is right, the rank of a value drawn
from the prior, among the posterior draws for data simulated from it, is uniform.
"""

import hashlib
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from koshima.arrays import Floats, Ints
from koshima.data.choices import Choices
from koshima.learning.design import Design
from koshima.learning.draws import flattened, prior_draws
from koshima.learning.identification import check_identified
from koshima.learning.model import Model
from koshima.learning.posterior import Draws, Posterior
from koshima.learning.prediction import log_likelihoods
from koshima.learning.predictors import effect_slices
from koshima.learning.sampling import Sampling, prepare_for_threads, sample
from koshima.learning.stepping import running_free
from koshima.learning.trace import pair_names
from koshima.progress import OnProgress
from koshima.settings import AnyPath, check_range, checked
from koshima.sweeps.results import Sweep
from koshima.sweeps.runner import SweepPlan, run_sweep

DRAWS, BINS, FALSE_ALARMS = 99, 10, 0.01


def _quantities(design: Design, draws: Draws) -> dict[str, Floats]:
    hierarchy = design.hierarchy
    names = [column.full_name for column in hierarchy.columns]
    names += pair_names(hierarchy)
    names += [f"{column.parameter}: first effect of {column.summary_term}" for column in hierarchy.varying]
    firsts = draws.effect[:, [span.start for span in effect_slices(hierarchy)]]
    found = dict(zip(names, np.hstack([draws.coefficient, draws.sd, draws.correlation, firsts]).T, strict=True))
    # This one fails if the data are ignored, which no parameter's rank would show.
    return found | {
        "log likelihood": sum((block.sum(axis=0) for _, block in log_likelihoods(design, draws)), np.zeros(1))
    }


@dataclass(frozen=True)
class _Job:
    data: Choices
    model: Model
    sampling: Sampling

    def __call__(self, cell: Mapping[str, Any], seeds: Ints, report: OnProgress) -> pd.DataFrame:
        (seed,) = seeds
        prepare_for_threads()
        design, random = Design(self.data, self.model), np.random.default_rng([seed, 1])
        truth = prior_draws(design.hierarchy, 1, random)
        choice, payoff = running_free(design, truth, random)
        design = design.with_outcomes(choice[:, 0], payoff[:, 0])
        result = sample(Posterior(design), self.sampling, int(seed), 1, report)
        true, drawn = _quantities(design, truth), _quantities(design, flattened(result.draws, DRAWS))
        ranks = [
            int((drawn[name] < true[name]).sum() + random.integers(1 + (drawn[name] == true[name]).sum()))
            for name in true
        ]
        return pd.DataFrame(
            {"replicate": 0, "seed": seed, "quantity": list(true), "rank": ranks, "converged": result.verdict.converged}
        )


class Calibration(NamedTuple):
    table: pd.DataFrame  # each quantity's test
    passed: bool
    unconverged: int  # these fits are in the test too
    sweep: Sweep

    def __repr__(self) -> str:
        worst = self.table.sort_values("p").iloc[0]
        return (
            f"Calibration {'passed' if self.passed else 'FAILED'} on {self.sweep.replicates:,} fits, of which "
            f"{self.unconverged:,} did not converge. Of {len(self.table)} quantities, {worst['quantity']} is the least "
            f"uniform, with p = {worst['p']:.2g}; the limit is {FALSE_ALARMS / len(self.table):.2g}."
        )


@checked
def calibrate(
    data: Choices,
    model: Model | None = None,
    *,
    replicates: int = 300,
    sampling: Mapping[str, Any] | None = None,
    seed: int | None = None,
    out: AnyPath | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Calibration:
    """Check the sampler on a study's own design. Only the choices and payoffs are simulated.

    Each quantity's ranks among 99 draws get a chi-squared test on 10 bins. All pass together at the 1% level,
    by Bonferroni's rule. The rest is as for `sweep`.
    """
    from scipy import stats

    model, settings = model or Model(), Sampling(**sampling or {})
    check_range("Chains × draws", settings.chains * settings.draws, DRAWS, 10**9)
    design = Design(data, model)
    check_identified(design)
    arrays = [data.individual, data.choice, data.payoff, *vars(design.evidence).values()]
    arrays += [column.covariate for column in design.hierarchy.columns]
    digest = hashlib.sha256(pickle.dumps([each.tobytes() for each in arrays], protocol=4)).hexdigest()
    plan = SweepPlan(
        {"data": digest, "model": model.settings(), "sampling": vars(settings)},
        {},
        [{}],
        replicates,
        [1],
        ["quantity"],
        ["nutpie"],
    )
    sweep = run_sweep(
        _Job(data, model, settings), plan, seed=seed, out=out, threads=threads, scheduler=scheduler, progress=progress
    )
    ranks = sweep.table()
    rows = [
        (name, *stats.chisquare(np.bincount(each * BINS // (DRAWS + 1), minlength=BINS)))
        for name, each in ranks.groupby("quantity", sort=False)["rank"]
    ]
    table = pd.DataFrame(rows, columns=["quantity", "chi_squared", "p"])
    unconverged = ranks.loc[~ranks["converged"], "replicate"].nunique()
    return Calibration(table, bool(table["p"].min() > FALSE_ALARMS / len(table)), unconverged, sweep)
