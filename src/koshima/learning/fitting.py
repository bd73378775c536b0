"""From data and a model to a fit."""

import json
import warnings
from dataclasses import asdict, replace

import xarray as xr

from koshima.data.choices import Choices
from koshima.errors import ConvergenceWarning
from koshima.learning import trace as traces
from koshima.learning.design import Design
from koshima.learning.diagnostics import DEFAULT_INTERVAL
from koshima.learning.equations import prior_lines
from koshima.learning.identification import check_identified
from koshima.learning.model import Model
from koshima.learning.posterior import Posterior
from koshima.learning.results import Fit
from koshima.learning.sampling import Sampling, sample, sampling_threads
from koshima.learning.sensitivity import CONFLICT, FROM_PRIOR, named, prior_sensitivity
from koshima.progress import OnProgress, progress_bar
from koshima.provenance import chosen_seed, versions
from koshima.settings import checked


def fit_design(design: Design, settings: Sampling, seed: int, threads: int, report: OnProgress) -> Fit:
    check_identified(design)
    result = sample(Posterior(design), settings, seed, threads, report)
    posterior, sensitivity = (
        traces.posterior_group(design, result.draws),
        prior_sensitivity(design.hierarchy, result.draws),
    )
    verdict = result.verdict
    if verdict.converged:
        verdict = replace(verdict, in_conflict=named(sensitivity, CONFLICT), from_prior=named(sensitivity, FROM_PRIOR))
    statistics = {name: (("chain", "draw"), values) for name, values in result.statistics.items()}
    about = {
        "model": design.model.settings(),
        "priors": prior_lines(design),
        "settings": asdict(settings),
        "last_run": asdict(result.tuning),
        "verdict": asdict(verdict),
        "versions": versions("nutpie", "formulae"),
    }
    attributes = {"koshima_fit_format": traces.FORMAT, "seed": seed, "converged": int(result.verdict.converged)}
    groups = {
        "/": xr.Dataset(attrs=attributes | {name: json.dumps(each) for name, each in about.items()}),
        "posterior": posterior,
        "sample_stats": xr.Dataset(statistics, {dim: posterior[dim] for dim in ("chain", "draw")}),
    }
    fitted = Fit(xr.DataTree.from_dict(groups | traces.data_groups(design)))
    fitted.design, fitted._summaries = design, {DEFAULT_INTERVAL: result.summary}
    return fitted


@checked
def fit(
    data: Choices,
    model: Model | None = None,
    *,
    seed: int | None = None,
    chains: int = Sampling.chains,
    draws: int = Sampling.draws,
    warmup: int = Sampling.warmup,
    target_accept: float = Sampling.target_accept,
    mend: bool = Sampling.mend,
    threads: int | None = None,
    progress: bool = True,
) -> Fit:
    """Sample the posterior, check the sample, and with `mend`, sample again until it passes or a bound is reached.

    A fit that still fails is returned, marked, with a `ConvergenceWarning`. `threads`, by default all cores, never
    changes the result. On large data, those beyond one for each chain share the work of each gradient.
    """
    settings = Sampling(chains=chains, draws=draws, warmup=warmup, target_accept=target_accept, mend=mend)
    threads = sampling_threads(threads, chains)
    design, seed = Design(data, model or Model()), chosen_seed(seed)
    with progress_bar(progress) as report:
        fitted = fit_design(design, settings, seed, threads, report)
    if not fitted.converged:
        warnings.warn(str(fitted.verdict), ConvergenceWarning, stacklevel=3)
    return fitted
