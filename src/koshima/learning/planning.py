"""Power analysis: simulate and refit over a grid of designs."""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from koshima.arrays import Ints
from koshima.data.choices import Choices
from koshima.data.table import folded
from koshima.errors import InputError, UnidentifiedError
from koshima.learning.design import Design
from koshima.learning.fitting import fit_design
from koshima.learning.formulas import INTERCEPT
from koshima.learning.ladders import ASOCIAL, SHUFFLED, judge_claim, shuffled
from koshima.learning.model import Model
from koshima.learning.population import Population
from koshima.learning.power_tables import SOCIAL_LEARNING, TRUE_MODEL_WINS, Power
from koshima.learning.results import Fit
from koshima.learning.sampling import Sampling, prepare_for_threads
from koshima.learning.scoring import Score, score_by_choice
from koshima.learning.simulated import Simulated
from koshima.learning.simulation import simulate
from koshima.learning.summary import TYPICAL, side_of_null
from koshima.learning.truth import overridden
from koshima.progress import OnProgress
from koshima.settings import AnyPath, checked
from koshima.sweeps.grid import expand_grid, in_cell
from koshima.sweeps.runner import SweepPlan, run_sweep

_STATED = "stated"
_NO_WEIGHT = 1e-40  # a weight of 0 is held as a tiny one
_BLANK = {"true": np.nan, "estimate": np.nan, "covered": False, "is_null": False, "detected": False}


def _is_asocial(study: Simulated) -> bool:
    if fixed := [value for name, value in study.model.fixed.items() if folded(name) == "social_weight"]:
        return fixed[0] == 0
    weight = study.truth[(study.truth["parameter"] == "social_weight") & study.truth["no_effect"].isna()]
    logits = weight[(weight["term"] != TYPICAL) & ~weight["term"].str.startswith("sd(")]["value"]
    return bool(len(logits) and logits.max() < np.log(_NO_WEIGHT))


def _estimate_rows(study: Simulated, fit: Fit | None) -> list[dict[str, Any]]:
    found = fit.summary().set_index(["parameter", "term"], drop=False).to_dict("index") if fit else {}
    rows = []
    for parameter, term, true, null in study.truth[study.truth["term"] != INTERCEPT].to_numpy():
        estimate = found.get((parameter, term))
        true = true * (abs(true) > _NO_WEIGHT)
        # Where nobody learns socially, the other social terms have no true value, and any finding is false.
        is_social = parameter.startswith(("social_weight", "conformity", "bias_", "share_"))
        is_idle = is_social and _is_asocial(study) and (parameter, term) != ("social_weight", TYPICAL)
        true, is_null = np.nan if is_idle else true, is_idle or bool(np.isclose(true, null, atol=0))
        row = _BLANK | {
            "quantity": f"{parameter}: {term}",
            "true": true,
            "is_null": is_null,
        }
        row |= {"is_tested": not np.isnan(null), "converged": bool(fit and fit.converged and estimate)}
        if estimate and row["converged"]:
            row["estimate"], row["covered"] = estimate["mean"], estimate["lower"] <= true <= estimate["upper"]
            row["detected"] = side_of_null(estimate) in ("above", "below")
        rows.append(row)
    return rows


def _claim_row(study: Simulated, scores: Mapping[str, Score], asocial: str) -> dict[str, Any]:
    can_judge = {_STATED, asocial, SHUFFLED} <= set(scores)
    claimed = can_judge and judge_claim(scores, _STATED, asocial)[1]
    found = {"is_null": _is_asocial(study), "detected": claimed, "is_tested": True, "converged": can_judge}
    return _BLANK | {"quantity": SOCIAL_LEARNING} | found


def _contest_row(scores: Mapping[str, Score], contest: Collection[str], true_model: str) -> dict[str, Any]:
    all_fitted = set(contest) <= set(scores)
    wins = all_fitted and max(contest, key=lambda name: scores[name].pointwise.sum()) == true_model
    return _BLANK | {"quantity": TRUE_MODEL_WINS, "detected": wins, "is_tested": True, "converged": all_fitted}


@dataclass(frozen=True)
class _Job:
    model: Model
    rivals: Mapping[str, Model]
    sampling: Sampling

    def _fit(self, data: Choices, model: Model, seed: int, report: OnProgress) -> Fit | None:
        try:
            return fit_design(Design(data, model), self.sampling, seed, 1, report)
        except UnidentifiedError:
            return None

    def _rows(self, study: Simulated, report: OnProgress) -> list[dict[str, Any]]:
        contest = {_STATED: self.model, **self.rivals}
        fits = {name: self._fit(study.choices, model, study.seed, report) for name, model in contest.items()}
        stated, asocial = fits[_STATED], next((name for name, model in self.rivals.items() if not model.social), None)
        rows = _estimate_rows(study, stated)
        if not self.rivals:
            return rows
        if asocial and stated and stated.converged:
            fits[SHUFFLED] = self._fit(shuffled(stated.design), self.model, study.seed, report)
        scores = {name: score_by_choice(fit, "loo", report, 1) for name, fit in fits.items() if fit and fit.converged}
        if asocial:
            rows.append(_claim_row(study, scores, asocial))
        return [*rows, _contest_row(scores, contest, asocial if asocial and _is_asocial(study) else _STATED)]

    def __call__(self, cell: Mapping[str, Any], seeds: Ints, report: OnProgress) -> pd.DataFrame:
        prepare_for_threads()
        studies = (
            simulate(Population(**cell["population"]), self.model, cell["parameters"], seed=seed) for seed in seeds
        )
        return pd.DataFrame([
            {"replicate": at, "seed": study.seed, **row}
            for at, study in enumerate(studies) for row in self._rows(study, report)
        ]).astype({"covered": bool, "detected": bool, "true": float})  # fmt: skip


@checked
def power(
    population: Population,
    model: Model | None,
    parameters: Mapping[str, Any],
    grid: Mapping[str, Any] | None = None,
    *,
    rivals: Mapping[str, Model] | None = None,
    replicates: int = 50,
    sampling: Mapping[str, Any] | None = None,
    seed: int | None = None,
    out: AnyPath | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Power:
    """Simulate and refit over a grid of designs, to see how often each effect is found.

    `grid` gives lists of values to settings of the population, and to parameters such as "updating.age".
    Each study is also fitted with the `rivals`, by default the model's asocial form. The rest is as for `sweep`.
    """
    model, settings = model or Model(), Sampling(**sampling or {})
    factors, combinations = expand_grid(grid or {})
    fields, cells = {each.name for each in dataclasses.fields(Population)}, []
    for labels, changes in combinations:
        with in_cell(labels):
            varied = dataclasses.replace(population, **{name: each for name, each in changes.items() if name in fields})
            values = overridden(parameters, {k: v for k, v in changes.items() if k not in fields})
            trial = simulate(varied, model, values, seed=0)  # a fault shows now, not hours in
        cells.append({"population": vars(varied), "parameters": values})
    if rivals is None:
        is_social = "social_weight" in {*trial.truth["parameter"], *model.fixed}
        rivals = {ASOCIAL: dataclasses.replace(model, social=False)} if is_social else {}
    for name in {_STATED, SHUFFLED} & set(rivals):
        raise InputError(f"{name!r} names a fit of the model itself. Give the rival another name.")
    about = {
        "model": model.settings(),
        "rivals": {k: v.settings() for k, v in rivals.items()},
        "sampling": vars(settings),
    }
    plan = SweepPlan(about, factors, cells, replicates, [1] * len(cells), ["quantity"], ["nutpie"])
    job = _Job(model, rivals, settings)
    return Power(run_sweep(job, plan, seed=seed, out=out, threads=threads, scheduler=scheduler, progress=progress))
