"""Whether to trust a sample."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from koshima.arrays import Floats
from koshima.learning.diagnostics import array_stats

MOST_R_HAT = 1.01
LEAST_ESS = 400
# Among hundreds of individual effects, some pass 1.01 by chance.
MOST_EFFECT_R_HAT = 1.1


def _worst_plain_r_hat(draws: Floats) -> float:
    """Without ranks, which is quick enough for every individual effect."""
    if draws.shape[0] < 2 or draws.shape[2] == 0:
        return 1.0
    blocks = np.array_split(np.moveaxis(draws, -1, 0), min(draws.shape[2], 1 + draws.size // 10**6))  # to save memory
    with np.errstate(all="ignore"):
        return float(np.max([np.max(array_stats().rhat(block, method="identity")) for block in blocks]))


@dataclass(frozen=True)
class Verdict:
    """Whether the sampler did its job. It says nothing of whether the model suits the data."""

    r_hat: float
    r_hat_of: str
    ess: float
    ess_of: str
    effect_r_hat: float
    divergences: int
    at_most_depth: int
    draws: int
    mended: tuple[str, ...] = ()
    in_conflict: tuple[str, ...] = ()  # with their priors
    from_prior: tuple[str, ...] = ()

    @property
    def problems(self) -> list[str]:
        problems = []
        if self.divergences:
            problems.append(
                f"The sampler lost its way on {self.divergences:,} of {self.draws:,} draws (divergences), so it may "
                "have missed part of the posterior. Try narrower priors on the SDs, or fewer varying effects."
            )
        if not self.r_hat <= MOST_R_HAT:
            problems.append(
                f"The chains disagree about {self.r_hat_of} (R-hat {self.r_hat:.3f}, above {MOST_R_HAT}). "
                "Ask for more draws. If that fails, the data may support two different explanations."
            )
        if not self.effect_r_hat <= MOST_EFFECT_R_HAT:
            problems.append(
                f"The chains disagree about some varying effects (R-hat {self.effect_r_hat:.2f}). Ask for more draws."
            )
        if not self.ess >= LEAST_ESS:
            problems.append(
                f"The draws of {self.ess_of} are worth only {self.ess:,.0f} independent ones, and {LEAST_ESS} are "
                "needed. Ask for more draws."
            )
        return problems

    @property
    def converged(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        if self.converged:
            lines = [
                f"The fit converged, so the sampler can be trusted: R-hat is at most {self.r_hat:.3f}, the "
                f"{self.draws:,} draws are worth at least {self.ess:,.0f} independent ones, and none diverged."
            ]
        else:
            lines = ["DO NOT TRUST THIS FIT: it did not converge.", *(f"- {problem}" for problem in self.problems)]
        if self.at_most_depth:
            lines.append(
                f"{self.at_most_depth:,} draws reached the limit of tree depth, which costs time but not accuracy."
            )
        if self.mended:
            lines.append(f"On the way, koshima {', then '.join(self.mended)}.")
        return "\n".join(lines + self.prior_warnings)

    @property
    def prior_warnings(self) -> list[str]:
        found = {
            "The data conflict with these priors, which should be widened": self.in_conflict,
            "The data say little about these estimates, which mostly repeat their priors": self.from_prior,
        }
        return [f"{words}: {'; '.join(names)}." for words, names in found.items() if names]


def judge(summary: pd.DataFrame, effects: Floats, statistics: Mapping[str, Any], mended: tuple[str, ...]) -> Verdict:
    names = (summary["parameter"] + ", " + summary["term"]).to_numpy()
    r_hat = summary["r_hat"].fillna(np.inf).to_numpy()
    ess = summary[["ess_bulk", "ess_tail"]].fillna(0).min(axis=1).to_numpy()
    return Verdict(
        r_hat=float(r_hat.max()),
        r_hat_of=names[r_hat.argmax()],
        ess=float(ess.min()),
        ess_of=names[ess.argmin()],
        effect_r_hat=_worst_plain_r_hat(effects),
        divergences=int(statistics["diverging"].sum()),
        at_most_depth=int(statistics["reached_max_treedepth"].sum()),
        draws=statistics["diverging"].size,
        mended=mended,
    )
