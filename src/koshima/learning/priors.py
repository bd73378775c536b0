"""Priors as users write them, such as "Normal(0, 1)", and the forms that the kernel knows."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from koshima.arrays import Floats
from koshima.errors import InputError, listing, shortened, suggestion
from koshima.learning.kernels.priors import BETA, GAMMA, HALF_NORMAL, HALF_STUDENT, NORMAL, STUDENT

Support = Literal["real", "positive", "unit", "correlation"]

_ARGUMENTS: dict[Support, dict[str, tuple[str, ...]]] = {
    "real": {"Normal": ("mean", "sd"), "StudentT": ("df", "mean", "scale"), "Cauchy": ("mean", "scale")},
    "positive": {
        "Exponential": ("rate",),
        "Gamma": ("shape", "rate"),
        "LogNormal": ("mean", "sd"),
        "HalfNormal": ("sd",),
        "HalfStudentT": ("df", "scale"),
        "HalfCauchy": ("scale",),
    },
    "unit": {"Beta": ("a", "b")},
    "correlation": {"LKJ": ("eta",)},
}


@dataclass(frozen=True)
class Prior:
    """A distribution of a link-scale value. A positive one is of its exp, and Beta of its inverse logit."""

    name: str
    values: tuple[float, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{value:.4g}' for value in self.values)})"

    @property
    def is_natural(self) -> bool:
        return self.name not in _ARGUMENTS["real"]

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

    def draw(self, random: np.random.Generator, size: int) -> Floats:
        """On the link scale."""
        form, values = self.kernel_form
        if form == NORMAL:
            return random.normal(values[0], values[1], size)
        if form == STUDENT:
            return values[1] + values[2] * random.standard_t(values[0], size)
        if form == GAMMA:
            return np.log(random.gamma(values[0], 1 / values[1], size))
        if form == BETA:
            return np.log(random.gamma(values[0], size=size) / random.gamma(values[1], size=size))
        spread = random.standard_normal(size) if form == HALF_NORMAL else random.standard_t(values[0], size)
        return np.log(values[-1] * np.abs(spread))


def parse_prior(text: str, support: Support, key: str) -> Prior:
    known = _ARGUMENTS[support]
    forms = [f"{name}({', '.join(arguments)})" for name, arguments in known.items()]
    problem = f"priors.{key} is {shortened(text)!r}"
    found = re.fullmatch(r"\s*([A-Za-z_ -]+)\((.*)\)\s*", text.replace("−", "-"))
    if not found:
        raise InputError(f"{problem}, which is not a distribution. Write one of {listing(forms)}.")
    written = re.sub("[_ -]", "", found[1]).lower()
    try:
        values = tuple(float(part) for part in found[2].split(","))
    except ValueError:
        raise InputError(f"{problem}. Its arguments must be plain numbers, as in {forms[0]}.") from None
    names = {name.lower(): name for name in known}
    if support == "positive" and f"half{written}" in names and values[-2:-1] == (0,):
        # In Stan, Normal(0, 1) on a positive parameter means the half-normal.
        written, values = f"half{written}", (*values[:-2], values[-1])
    if written not in names:
        raise InputError(f"{problem}, which is not a prior for that. {suggestion(found[0], forms)}")
    name = names[written]
    if len(values) != len(known[name]):
        raise InputError(f"{problem}, but the form is {name}({', '.join(known[name])}).")
    for argument, value in zip(known[name], values, strict=True):
        if not (abs(value) < 1e100 if argument == "mean" else 1e-100 < value < 1e100):
            raise InputError(f"{problem}, but its {argument} must be {'finite' if argument == 'mean' else 'above 0'}.")
    return Prior(name, values)
