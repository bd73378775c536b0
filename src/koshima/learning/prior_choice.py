"""Which prior each term gets: the most specific one that the user stated, or else a default free of units."""

import math
from collections.abc import Mapping

from koshima.errors import InputError, suggestion
from koshima.learning.formulas import INTERCEPT, without_levels
from koshima.learning.kernels.records import IDENTITY, LOG, LOGIT
from koshima.learning.priors import Prior, Support, parse_prior
from koshima.learning.term_keys import is_key_of, term_key

GENERAL_KEYS = (INTERCEPT, "slopes", "sd", "correlation")
ALL_BIASES = "bias"

_NATURAL_SUPPORT: dict[int, Support] = {IDENTITY: "real", LOG: "positive", LOGIT: "unit"}


def keys_for(parameter: str) -> list[str]:
    """The names under which a formula or prior applies to a parameter, the most specific first."""
    return [parameter, ALL_BIASES] if parameter.startswith("bias_") else [parameter]


def _term_keys(parameter: str, term: str, *general: str) -> list[str]:
    return [f"{name}.{each}" for name in keys_for(parameter) for each in (term, without_levels(term), *general)]


def default_intercept(parameter: str, link: int, unit: float) -> Prior:
    """`unit` is 1 / a usual payoff for sensitivity, and the size of a large value for an identity link."""
    if parameter == "sensitivity":
        return Prior("Normal", (1 + math.log(unit), 1.0))
    if parameter == "lapse":
        return Prior("Normal", (-3.0, 1.0))
    if parameter == "conformity":
        return Prior("Normal", (float(link == IDENTITY), 1.0))
    return Prior("Normal", (0.0, 1.5 if link == LOGIT else unit))


def default_slope(unit: float) -> Prior:
    """`unit` is the parameter's unit over the covariate's SD."""
    return Prior("Normal", (0.0, 0.5 * unit))


def default_sd(unit: float) -> Prior:
    return Prior("Exponential", (2 / unit,))


DEFAULT_CORRELATION = Prior("LKJ", (3.0,))


class StatedPriors:
    """A model's priors, which remembers what was asked for, so that a misspelt key is not ignored."""

    def __init__(self, priors: Mapping[str, str]) -> None:
        self._stated = dict(priors)
        self._spelling = {term_key(key): key for key in self._stated}
        self._offered = list(GENERAL_KEYS)

    def _first(self, keys: Mapping[str, Support]) -> Prior | None:
        self._offered += keys
        for key, support in keys.items():
            if term_key(key) in self._spelling:
                return parse_prior(self._stated[self._spelling[term_key(key)]], support, key)
        return None

    def intercept(self, parameter: str, link: int) -> Prior | None:
        keys: dict[str, Support] = {}
        for name in keys_for(parameter):
            own: dict[str, Support] = {f"{name}.{INTERCEPT}": "real", f"{name}.typical": _NATURAL_SUPPORT[link]}
            if all(term_key(key) in self._spelling for key in own):
                raise InputError(f"priors.{name} has both Intercept and typical, which are one term. Keep one.")
            keys |= own
        return self._first(keys | {INTERCEPT: "real"})

    def level(self, parameter: str, term: str) -> Prior | None:
        return self._first(dict.fromkeys(_term_keys(parameter, term), "real"))

    def slope(self, parameter: str, term: str) -> Prior | None:
        return self._first(dict.fromkeys([*_term_keys(parameter, term, "slopes"), "slopes"], "real"))

    def sd(self, parameter: str, term: str) -> Prior | None:
        return self._first(dict.fromkeys([*_term_keys(parameter, term, "sd"), "sd"], "positive"))

    def correlation(self, grouping: str) -> Prior | None:
        return self._first(dict.fromkeys([f"correlation.{grouping}", "correlation"], "correlation"))

    def refuse_unused(self, dormant: set[str], active: list[str]) -> None:
        """`dormant` parameters are those that the model's own switches have turned off."""
        offered = set(map(term_key, self._offered))
        for key in self._stated:
            if term_key(key) not in offered and not is_key_of(key, dormant, active):
                raise InputError(
                    f"priors.{key} is not a term of this model. {suggestion(key, dict.fromkeys(self._offered))}"
                )
