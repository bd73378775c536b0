"""Distributions as users write them, such as "Normal(0, 1)": of priors, payoffs and attributes."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from koshima.arrays import Floats
from koshima.data.table import LARGEST_NUMBER
from koshima.errors import InputError, listing, shortened, suggestion

Sampler = Callable[[np.random.Generator, Any], Floats]

_ARGUMENTS = {
    "Bernoulli": ("chance",),
    "Beta": ("a", "b"),
    "Cauchy": ("mean", "scale"),
    "Exponential": ("rate",),
    "Gamma": ("shape", "rate"),
    "HalfCauchy": ("scale",),
    "HalfNormal": ("sd",),
    "HalfStudentT": ("df", "scale"),
    "LKJ": ("eta",),
    "LogNormal": ("mean", "sd"),
    "Normal": ("mean", "sd"),
    "Poisson": ("rate",),
    "StudentT": ("df", "mean", "scale"),
    "Uniform": ("from", "to"),
}
_SAMPLED: dict[str, Callable[..., Any]] = {
    "Bernoulli": lambda random, size, chance: random.random(size) < chance,
    "Normal": lambda random, size, mean, sd: random.normal(mean, sd, size),
    "Uniform": lambda random, size, start, end: start + (end - start) * random.random(size),
    "Exponential": lambda random, size, rate: random.exponential(1 / rate, size),
    "Gamma": lambda random, size, shape, rate: random.gamma(shape, 1 / rate, size),
    "LogNormal": lambda random, size, mean, sd: random.lognormal(mean, sd, size),
    "Poisson": lambda random, size, rate: random.poisson(min(rate, 1e18), size),
}
_FINITE, _POSITIVE = ("finite", -LARGEST_NUMBER, LARGEST_NUMBER), ("above 0", 1 / LARGEST_NUMBER, LARGEST_NUMBER)
_RANGES = dict.fromkeys(("mean", "from", "to"), _FINITE) | {"chance": ("from 0 to 1", 0, 1)}


def parse_call(text: str, allowed: Iterable[str], key: str) -> tuple[str, tuple[float, ...]]:
    known = {name: _ARGUMENTS[name] for name in allowed}
    forms = [f"{name}({', '.join(arguments)})" for name, arguments in known.items()]
    problem = f"{key} is {shortened(text)!r}"
    found = re.fullmatch(r"\s*([A-Za-z_ -]+)\((.*)\)\s*", text.replace("−", "-"))
    if not found:
        raise InputError(f"{problem}, which is not a distribution. Write one of {listing(forms)}.")
    written, names = re.sub("[_ -]", "", found[1]).lower(), {name.lower(): name for name in known}
    try:
        values = tuple(float(part) for part in found[2].split(","))
    except ValueError:
        raise InputError(f"{problem}. Its arguments must be plain numbers, as in {forms[0]}.") from None
    if f"half{written}" in names and values[-2:-1] == (0,):
        # In Stan, Normal(0, 1) on a positive parameter means the half-normal.
        written, values = f"half{written}", (*values[:-2], values[-1])
    if written not in names:
        raise InputError(f"{problem}, which is not a distribution for that. {suggestion(found[0], forms)}")
    name = names[written]
    if len(values) != len(known[name]):
        raise InputError(f"{problem}, but the form is {name}({', '.join(known[name])}).")
    for argument, value in zip(known[name], values, strict=True):
        words, least, most = _RANGES.get(argument, _POSITIVE)
        if math.isnan(value) or not least <= value <= most:
            raise InputError(f"{problem}, but its {argument} must be {words}.")
    return name, values


def parse_distribution(given: float | str, key: str) -> Sampler:
    """A number is a constant."""
    if not isinstance(given, str):
        return lambda random, size: np.full(size, float(given))
    name, values = parse_call(given, _SAMPLED, key)
    return lambda random, size: np.asarray(_SAMPLED[name](random, size, *values), float)
