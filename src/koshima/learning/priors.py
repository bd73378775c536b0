"""Priors as users write them, such as "Normal(0, 1)", and the forms that the kernel knows."""

import functools
import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from koshima.arrays import Floats
from koshima.learning.distributions import parse_call
from koshima.learning.kernels.priors import BETA, GAMMA, HALF_NORMAL, HALF_STUDENT, NORMAL, STUDENT
from koshima.learning.kernels.records import IDENTITY, LOG, LOGIT
from koshima.learning.rule import to_link, to_natural

Support = Literal["real", "positive", "unit", "correlation"]

_ALLOWED: dict[Support, tuple[str, ...]] = {
    "real": ("Normal", "StudentT", "Cauchy"),
    "positive": ("Exponential", "Gamma", "LogNormal", "HalfNormal", "HalfStudentT", "HalfCauchy"),
    "unit": ("Beta",),
    "correlation": ("LKJ",),
}


@dataclass(frozen=True)
class Prior:
    """A distribution of a link-scale value. A positive one is of its exp, and Beta of its inverse logit."""

    name: str
    values: tuple[float, ...]
    key: str | None = field(default=None, compare=False)  # under which the user stated it

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{value:.4g}' for value in self.values)})"

    def divided(self, divisor: float) -> str:
        """How to state the prior of the quantity over `divisor`."""
        *shapes, last = self.values
        if self.name == "LogNormal":
            values = [shapes[0] - math.log(divisor), last]
        elif self.kernel_form[0] == GAMMA:
            values = [*shapes, last * divisor]
        elif self.is_natural:
            values = [*shapes, last / divisor]
        else:
            values = [*shapes[:-1], shapes[-1] / divisor, last / divisor]
        return f"{self.name}({', '.join(f'{value:.12g}' for value in values)})"

    @property
    def is_natural(self) -> bool:
        return self.name not in _ALLOWED["real"]

    @property
    def kernel_form(self) -> tuple[int, tuple[float, ...]]:
        one_first = (1.0, *self.values)
        return {
            "Normal": (NORMAL, self.values),
            "LogNormal": (NORMAL, self.values),
            "StudentT": (STUDENT, self.values),
            "Cauchy": (STUDENT, one_first),
            "Gamma": (GAMMA, self.values),
            "Exponential": (GAMMA, one_first),
            "HalfNormal": (HALF_NORMAL, self.values),
            "HalfStudentT": (HALF_STUDENT, self.values),
            "HalfCauchy": (HALF_STUDENT, one_first),
            "Beta": (BETA, self.values),
        }[self.name]

    @property
    def mode_and_width(self) -> tuple[float, float]:
        """On the link scale."""
        form, values = self.kernel_form
        if form in (NORMAL, STUDENT):
            return values[-2], values[-1]
        if form == GAMMA:
            return math.log(values[0] / values[1]), values[0] ** -0.5
        if form == BETA:
            return math.log(values[0] / values[1]), math.sqrt(1 / values[0] + 1 / values[1])
        return math.log(values[-1]), 1.0

    @functools.cached_property
    def _law(self) -> Any:
        """Of the stated value. That of a half distribution is the whole one."""
        from scipy import stats  # slow to import, and not needed before the chains have started

        form, values = self.kernel_form
        if self.name == "LogNormal":
            return stats.lognorm(values[1], scale=math.exp(values[0]))
        if form == GAMMA:
            return stats.gamma(values[0], scale=1 / values[1])
        if form in (HALF_NORMAL, HALF_STUDENT):
            values = (*values[:-1], 0, values[-1])
        return {NORMAL: stats.norm, HALF_NORMAL: stats.norm, BETA: stats.beta}.get(form, stats.t)(*values)

    def stated_value(self, linked: Floats) -> Floats:
        """The quantity that the prior is written for, from its value on the link scale."""
        return to_natural(self._link, linked)

    @property
    def _link(self) -> int:
        return LOGIT if self.name == "Beta" else LOG if self.is_natural else IDENTITY

    def log_density(self, stated: Floats) -> Floats:
        return np.asarray(self._law.logpdf(stated))

    def share_below(self, stated: Floats) -> Floats:
        share = self._law.cdf(stated)
        return np.asarray(2 * share - 1 if self.name.startswith("Half") else share)

    def is_thin_at(self, stated: float) -> bool:
        """Whether the density there is below that at the prior's upper quartile."""
        return bool(self._law.logpdf(stated) < self._law.logpdf(self._law.ppf(0.75)))

    def draw(self, random: np.random.Generator, size: int) -> Floats:
        """On the link scale."""
        stated = self._law.rvs(size, random_state=random)
        return to_link(self._link, np.abs(stated) if self.is_natural else stated)


def parse_prior(text: str, support: Support, key: str) -> Prior:
    return Prior(*parse_call(text, _ALLOWED[support], f"priors.{key}"), key)
