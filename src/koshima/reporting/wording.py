"""A fit in plain words."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from koshima.learning.design import Design
from koshima.learning.diagnostics import DEFAULT_INTERVAL
from koshima.learning.formulas import INTERCEPT
from koshima.learning.results import Fit
from koshima.learning.sensitivity import CONFLICT, FROM_PRIOR
from koshima.learning.summary import TYPICAL, side_of_null
from koshima.readable import interval, number

REFERENCES = (
    "Barrett, McElreath & Perry (2017). Pay-off-biased social learning underlies the diffusion of novel extractive "
    "foraging traditions in a wild primate. Proceedings of the Royal Society B. doi:10.1098/rspb.2017.0358",
    "Hoffman & Gelman (2014). The No-U-Turn sampler. Journal of Machine Learning Research 15.",
    "Kallioinen, Paananen, Bürkner & Vehtari (2024). Detecting and diagnosing prior and likelihood sensitivity with "
    "power-scaling. Statistics and Computing 34.",
    "Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021). Rank-normalization, folding, and localization: an improved "
    "R-hat for assessing convergence of MCMC. Bayesian Analysis 16.",
)
_CAUTIONS = {
    CONFLICT: "The data conflict with its prior, which holds it back.",
    FROM_PRIOR: "This mostly repeats its prior.",
}


def _side(row: Mapping[Any, Any], above: str, below: str, unclear: str) -> str:
    return {"above": above, "below": below}.get(side_of_null(row), unclear)


def _typical(parameter: str, row: Mapping[Any, Any], pseudo_count: float) -> str:
    value, share = (
        f"{number(row['mean'])} ({interval(row)})",
        f"{row['mean']:.0%} ({row['lower']:.0%} to {row['upper']:.0%})",
    )
    kind, _, name = parameter.partition("_")
    if kind == "bias":
        pull = _side(row, "are copied more", "are copied less", "are not clearly copied more or less")
        return f"Demonstrations that are higher in “{name}” {pull}: the bias is {value}."
    if parameter == "conformity" and pseudo_count:  # a value above 1 may then still copy less than in proportion
        return f"Each count, with {pseudo_count:g} added, is raised to the power of conformity, which is {value}."
    if parameter == "conformity":
        more, less = "The majority is copied more than in proportion", "The majority is copied less than in proportion"
        pull = _side(row, more, less, "It is unclear whether the majority is copied more or less than in proportion")
        return f"{'The majority is avoided' if row['upper'] < 0 else pull}: conformity is {value}."
    return {
        "sensitivity": f"A lead in attraction of one unit of payoff adds {value} to the log odds of an option.",
        "updating": f"The latest payoff makes up {share} of an attraction, and earlier experience the rest.",
        "social": f"Having seen others, a typical individual gives them {share} of the weight in its choice.",
        "share": f"Copying particular demonstrators makes up {share} of social learning.",
        "lapse": f"{share} of choices are made at random.",
        "stickiness": f"Having just been chosen adds {value} to the log odds of an option.",
        "initial": f"The initial attraction{' of option ' * bool(name)}{name} is {value}.",
    }[kind]


def estimates(fit: Fit) -> list[dict[Any, Any]]:
    """The rows of the summary that a reader needs, each with the `source` of what it says: data, or prior."""
    source = fit.prior_sensitivity().set_index(["parameter", "term"])["diagnosis"]
    levels = {(each.parameter, each.term) for each in fit.design.hierarchy.population if each.is_intercept}
    return [
        row
        | {"source": source[row["parameter"], INTERCEPT if row["term"] == TYPICAL else row["term"]]}
        | {"is_level": (row["parameter"], row["term"]) in levels}
        for row in fit.summary().to_dict("records")
        if row["term"] != INTERCEPT
    ]


def _slope(row: Mapping[Any, Any]) -> str:
    way = _side(row, "is positive", "is negative", "has no clear sign")
    size = f"{number(row['mean'])} ({interval(row)}) on the {row['scale']} scale"
    if row["is_level"]:
        return f"Its value for “{row['term']}” is {size}."
    return f"The coefficient of “{row['term']}” {way}: {size}."


def findings(rows: Sequence[Mapping[Any, Any]], design: Design) -> list[dict[str, str]]:
    """A sentence for each typical value and slope among the `estimates`, with a caution where the prior matters."""
    return [
        {
            "parameter": parameter,
            "sentence": _typical(parameter, row, design.model.pseudo_count) if row["term"] == TYPICAL else _slope(row),
            "caution": _CAUTIONS.get(row["source"], ""),
        }
        for parameter in design.rule.names
        for row in rows
        if row["parameter"] == parameter and not row["term"].startswith("sd(")
    ]


def methods(fit: Fit) -> str:
    data, verdict, groupings = fit.data, fit.verdict, fit.design.hierarchy.groupings
    versions, run = (json.loads(fit.trace.attrs[name]) for name in ("versions", "last_run"))
    varying = f", with effects varying by {' and by '.join(each.name for each in groupings)}" * bool(groupings)
    scaling = " Each cue was divided by its largest absolute value." * bool(data.scale_cues and fit.design.divisors)
    thinning = f" (one in {run.get('thin')} of those made)" * (run.get("thin", 1) > 1)
    diverged = "at least " * bool(thinning and verdict.divergences) + f"{verdict.divergences:,}"
    return (
        f"We fitted a Bayesian experience-weighted attraction model (Barrett, McElreath & Perry 2017) to {len(data):,} "
        f"choices among {len(data.options)} options by {len(data.individuals):,} individuals{varying}.{scaling} "
        "We sampled the posterior with the No-U-Turn sampler (Hoffman & Gelman 2014), using "
        f"koshima {versions['koshima']}, nutpie {versions['nutpie']} and Python {versions['python']}: "
        f"{fit.settings['chains']} chains of {run['draws']:,} draws after warm-up{thinning}, with an acceptance "
        f"target of {run['target_accept']} and seed {fit.seed}. The largest rank-normalised R-hat of a population "
        f"parameter was {verdict.r_hat:.3f}, the smallest bulk or tail effective sample size was {verdict.ess:,.0f} "
        f"(Vehtari et al. 2021), and {diverged} transitions diverged"
        f"{'' if verdict.converged else ', so the fit did NOT converge'}. We assessed sensitivity to the priors by "
        "power scaling (Kallioinen et al. 2024). We report posterior means with central "
        f"{DEFAULT_INTERVAL:.0%} intervals."
    )
