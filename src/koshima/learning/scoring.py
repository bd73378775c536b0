"""How well one model predicts choices that it was not fitted to, as log probabilities."""

import functools
import itertools
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import logsumexp

from koshima.arrays import Flags, Floats
from koshima.errors import InputError, prefixed
from koshima.learning.design import Design
from koshima.learning.diagnostics import array_stats
from koshima.learning.draws import carried_over, flattened
from koshima.learning.fitting import fit_design
from koshima.learning.prediction import chances, log_likelihoods
from koshima.learning.results import Fit
from koshima.learning.sampling import Sampling, sampling_threads
from koshima.learning.smoothing import leave_one_out
from koshima.progress import OnProgress
from koshima.threads import share_out, thread_count

Method = Literal["loo", "waic", "individuals", "future"]

_HIGH_PARETO_K = 0.7
_LEAST_EFFECTIVE_DRAWS = 10
_MOST_EFFICIENCIES = 2000


class Score(NamedTuple):
    pointwise: Floats  # by choice, or by individual
    doubtful: int  # how many of those are unreliable
    converged: bool
    extras: dict[str, float]


def _log_mean_exp(values: Floats) -> Floats:
    return np.asarray(logsumexp(values, axis=-1) - np.log(values.shape[-1]))


def _relative_efficiency(fit: Fit) -> float:
    """As ArviZ has it: the mean over everything in the posterior. It only sets a tail's length, so a sample serves."""
    posterior = fit.trace["posterior"].to_dataset()
    shape = posterior.sizes["chain"], posterior.sizes["draw"]
    if shape[0] == 1:
        return 1.0
    variables = [values.to_numpy() for values in posterior.values()]
    step = -(-sum(values[0, 0].size for values in variables) // _MOST_EFFICIENCIES)
    sample = np.concatenate([values.reshape(*shape, -1)[..., ::step] for values in variables], axis=-1)
    return float(np.nanmean(array_stats().ess(sample, 0, 1, method="mean", relative=True)))


def score_by_choice(fit: Fit, method: Method, report: OnProgress, threads: int | None) -> Score:
    """PSIS-LOO and WAIC, from the fit's own draws."""
    efficiency, (fitted, loo, variance, pareto_k) = _relative_efficiency(fit), np.empty((4, len(fit.data)))
    design, draws = fit.design, flattened(fit.draws)

    def score(part: slice, done: Callable[[float], None]) -> None:
        for rows, block in chances(design, draws, part):
            fitted[rows], variance[rows] = np.log(block.mean(axis=1)), np.log(block).var(axis=1)
            loo[rows], pareto_k[rows] = leave_one_out(block, efficiency)
            done(rows.stop - part.start)

    share_out(score, design.part_edges, thread_count(threads), functools.partial(report, "Scoring choices"))
    waic = fitted - variance
    extras = {
        "looic": -2 * loo.sum(),
        "p_loo": (fitted - loo).sum(),
        "waic": -2 * waic.sum(),
        "waic_se": 2 * np.sqrt(len(waic) * waic.var()),
        "p_waic": variance.sum(),
    }
    if method == "waic":
        return Score(waic, int((variance > 0.4).sum()), fit.converged, extras)
    return Score(loo, int((pareto_k > _HIGH_PARETO_K).sum()), fit.converged, extras)


def _folds(fit: Fit, method: Method, folds: int, seed: int) -> list[tuple[Flags, Flags]]:
    """The rows to fit, and those to predict."""
    data = fit.data
    if method == "individuals":
        if len(data.individuals) < 3:
            raise InputError("Leaving out individuals needs at least three of them.")
        fold = (np.random.default_rng(seed).permutation(len(data.individuals)) % folds)[data.individual]
        return [(fold != each, fold == each) for each in np.unique(fold)]
    # Without a shared clock, each individual's own sequence is cut in proportion.
    when = data.trial / np.diff(data.first_row)[data.individual] if data.time is None else data.time
    cuts = np.append(np.unique(np.quantile(when, np.linspace(0.5, 1, folds + 1)[:-1], method="lower")), np.inf)
    found = [(when <= start, (start < when) & (when <= end)) for start, end in itertools.pairwise(cuts)]
    if not any(held.any() for _, held in found):
        raise InputError("Leaving out the future needs longer sequences of choices.")
    return [(kept, held) for kept, held in found if held.any()]


def score_by_refitting(
    fit: Fit, method: Method, folds: int, seed: int, report: OnProgress, threads: int | None
) -> Score:
    """Individuals are scored on their whole sequences, as strangers. The future is scored choice by choice."""
    data, scores, doubtful, converged = fit.data, [], 0, True
    chosen, settings = _folds(fit, method, folds, seed), Sampling(**fit.settings)
    threads = sampling_threads(threads, settings.chains)
    for at, (kept, held) in enumerate(chosen):

        def report_fold(stage: str, finished: float, at: int = at) -> None:
            report(f"Refit {at + 1} of {len(chosen)}", (at + finished) / len(chosen))

        needed = held | (kept & np.isin(data.individual, data.individual[held]))
        with prefixed(f"Refit {at + 1}, to a part of the data"):
            partial = Design(data.take(kept), fit.model)
            design = partial.applied_to(data.take(needed))
            refit = fit_design(partial, settings, seed + at, threads, report_fold)
        converged &= refit.converged
        draws = carried_over(
            flattened(refit.draws), refit.design.hierarchy, design.hierarchy, np.random.default_rng([seed, at])
        )
        if method == "future":
            by_row = np.concatenate([np.log(block.mean(axis=1)) for _, block in chances(design, draws)])
            scores.append(by_row[held[needed]])
            continue
        totals = np.zeros((len(design.data.individuals), len(draws.coefficient)))
        for rows, block in log_likelihoods(design, draws):
            np.add.at(totals, design.data.individual[rows], block)
        scores.append(_log_mean_exp(totals))
        effective = totals.shape[1] * np.exp(2 * scores[-1] - _log_mean_exp(2 * totals))
        doubtful += int((effective < _LEAST_EFFECTIVE_DRAWS).sum())
    return Score(np.concatenate(scores), doubtful, converged, {})
