"""The table of population estimates."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from koshima.arrays import Floats
from koshima.learning.design import Design
from koshima.learning.diagnostics import describe, mixing
from koshima.learning.formulas import INTERCEPT
from koshima.learning.hierarchy import Column, Hierarchy
from koshima.learning.kernels.records import IDENTITY
from koshima.learning.rule import LINK_NAMES, Rule, to_link, to_natural

TYPICAL = "typical"
Side = Literal["above", "below", "includes", ""]


def _no_effect(rule: Rule, column: Column, is_natural: bool) -> float:
    if not column.is_intercept:
        return 0.0 if column.grouping is None else np.nan
    name = column.parameter
    natural = 1.0 if name == "conformity" else 0.0 if name.startswith(("bias_", "stickiness")) else np.nan
    return natural if is_natural else float(to_link(rule.links[name], np.array(natural)))


def summary_rows(rule: Rule, hierarchy: Hierarchy) -> pd.DataFrame:
    """Each typical value, and then each column. `no_effect` is NaN where no value means that."""
    intercepts = [column for column in hierarchy.population if column.term == INTERCEPT]
    rows = [(column.parameter, TYPICAL, "natural", _no_effect(rule, column, True)) for column in intercepts]
    for column in hierarchy.columns:
        link = rule.links[column.parameter]
        scale = "natural" if link == IDENTITY else LINK_NAMES[link]
        rows.append((column.parameter, column.summary_term, scale, _no_effect(rule, column, False)))
    return pd.DataFrame(rows, columns=["parameter", "term", "scale", "no_effect"])


def side_of_null(row: Mapping[Any, Any]) -> Side:
    """Where the interval in a row of a summary lies. Empty if no value of it means no effect."""
    null = row["no_effect"]
    return "" if np.isnan(null) else "above" if row["lower"] > null else "below" if row["upper"] < null else "includes"


def typical_values(rule: Rule, hierarchy: Hierarchy, coefficient: Floats) -> dict[str, Floats]:
    """The inverse link of each intercept."""
    return {
        column.parameter: to_natural(rule.links[column.parameter], coefficient[..., at])
        for at, column in enumerate(hierarchy.population)
        if column.term == INTERCEPT
    }


def summarise(design: Design, coefficient: Floats, sd: Floats, interval: float) -> pd.DataFrame:
    rows = summary_rows(design.rule, design.hierarchy)
    typical = typical_values(design.rule, design.hierarchy, coefficient)
    draws = np.concatenate([*(each[..., None] for each in typical.values()), coefficient, sd], axis=-1)
    table = rows[["parameter", "term"]].assign(**describe(draws, interval))
    return table.join(mixing(draws)).join(rows[["scale", "no_effect"]])
