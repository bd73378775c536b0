"""The true values of a simulation: from what the user states, and as a table to set beside a fit's summary."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from koshima.data.table import LARGEST_NUMBER
from koshima.errors import InputError, suggestion
from koshima.learning.draws import correlation_matrices, fresh_effects
from koshima.learning.formulas import INTERCEPT
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.posterior import Draws
from koshima.learning.rule import Rule, checked_link
from koshima.learning.summary import TYPICAL, summary_rows, typical_values
from koshima.learning.term_keys import dotted, is_key_of, term_identity, term_key
from koshima.learning.trace import correlated_pairs
from koshima.settings import check_range, convert


def flat_parameters(parameters: Mapping[str, Any]) -> dict[str, float]:
    """With keys such as "updating.typical" in place of bare names and tables."""
    flat = dotted(
        {key: convert(f"parameters.{key}", each, float | Mapping[str, float]) for key, each in parameters.items()}
    )
    return {key if "." in key else f"{key}.{TYPICAL}": value for key, value in flat.items()}


def overridden(parameters: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, float]:
    """A change wins under whichever name the term was stated, and "sd" changes all of a parameter's SDs."""

    def names(key: str) -> set[str]:
        plain = term_identity(key)
        return {plain, re.sub(r"\.sd\(.*", ".sd", plain)}

    new = flat_parameters(changes)
    changed = {max(names(key), key=len) for key in new}
    return {key: value for key, value in flat_parameters(parameters).items() if not names(key) & changed} | new


def stated_draw(rule: Rule, hierarchy: Hierarchy, parameters: Mapping[str, Any], random: np.random.Generator) -> Draws:
    """Every intercept must be stated. Slopes, SDs and correlations that are not, are 0."""
    stated = flat_parameters(parameters)
    values, offered = {term_key(key): value for key, value in stated.items()}, list[str]()

    def first(*keys: str) -> float | None:
        offered.extend(keys)
        return next((values[term_key(key)] for key in keys if term_key(key) in values), None)

    found = []
    for column in hierarchy.columns:
        name = column.parameter
        value = first(f"{name}.{column.summary_term}", *[f"{name}.sd"] * (column.grouping is not None))
        if column.grouping:
            check_range(f"The SD of {name}", value or 0, 0, LARGEST_NUMBER)
        elif column.is_intercept and (typical := first(f"{name}.{TYPICAL}")) is not None:
            is_own_level = value is not None and column.term != INTERCEPT
            value = value if is_own_level else checked_link(rule.links[name], typical, f"parameters.{name}")
        found.append(value)
    pairs = [
        first(f"correlation.{a} ~ {b}", f"correlation.{b} ~ {a}") or 0.0 for _, a, b in correlated_pairs(hierarchy)
    ]
    for key in stated:
        if term_key(key) not in map(term_key, offered) and not is_key_of(key, rule.dormant, rule.names):
            raise InputError(f"parameters.{key} is not a term of this model. {suggestion(key, dict.fromkeys(offered))}")
    for column, value in zip(hierarchy.columns, found, strict=True):
        if value is None and column.is_intercept:
            raise InputError(
                f"parameters needs a typical value for {column.parameter}, as in {column.parameter} = 0.5."
            )

    coefficient, sd = np.split(np.array([[value or 0.0 for value in found]]), [len(hierarchy.population)], axis=1)
    correlation = np.array([pairs])
    if any(np.linalg.eigvalsh(each).min() < 0 for each in correlation_matrices(hierarchy, correlation)):
        raise InputError("The stated correlations cannot all hold at once. Make them weaker.")
    return Draws(coefficient, sd, correlation, fresh_effects(hierarchy, sd, correlation, random))


def truth_table(rule: Rule, hierarchy: Hierarchy, draw: Draws, divisors: Mapping[str, float]) -> pd.DataFrame:
    """The rows of a fit's summary, with biases for cues that are not scaled."""
    table, typical = summary_rows(rule, hierarchy), typical_values(rule, hierarchy, draw.coefficient)
    values = np.concatenate([*typical.values(), draw.coefficient[0], draw.sd[0]])
    divisor = table["parameter"].map({f"bias_{name}": each for name, each in divisors.items()}).fillna(1)
    table["value"] = values / divisor
    return table[["parameter", "term", "value", "no_effect"]]
