"""The table of population estimates."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from koshima.arrays import Floats
from koshima.learning.design import Design
from koshima.learning.diagnostics import describe, mixing
from koshima.learning.formulas import INTERCEPT
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.kernels.records import IDENTITY
from koshima.learning.rule import LINK_NAMES, Rule, to_natural

TYPICAL = "typical"
Side = Literal["above", "below", "includes", ""]


def null_value(parameter: str, term: str) -> float:
    """The value of a row that means no effect, or NaN if it has none."""
    if term == TYPICAL:
        return 1.0 if parameter == "conformity" else 0.0 if parameter.startswith(("bias_", "stickiness")) else np.nan
    return np.nan if term.startswith("sd(") else 0.0


def side_of_null(row: Mapping[Any, Any]) -> Side:
    """Where the interval in a row of a summary lies. Empty if no value of it means no effect."""
    null = null_value(row["parameter"], row["term"])
    return "" if np.isnan(null) else "above" if row["lower"] > null else "below" if row["upper"] < null else "includes"


def typical_values(rule: Rule, hierarchy: Hierarchy, coefficient: Floats) -> dict[str, Floats]:
    """The inverse link of each intercept."""
    return {
        column.parameter: to_natural(rule.links[column.parameter], coefficient[..., at])
        for at, column in enumerate(hierarchy.population)
        if column.term == INTERCEPT
    }


def summarise(design: Design, coefficient: Floats, sd: Floats, interval: float) -> pd.DataFrame:
    typical, links = typical_values(design.rule, design.hierarchy, coefficient), design.rule.links
    names = [(parameter, TYPICAL, "natural") for parameter in typical]
    for column in design.hierarchy.columns:
        link = links[column.parameter]
        names.append((column.parameter, column.summary_term, "natural" if link == IDENTITY else LINK_NAMES[link]))
    draws = np.concatenate([*(each[..., None] for each in typical.values()), coefficient, sd], axis=-1)
    table = pd.DataFrame(names, columns=["parameter", "term", "scale"]).assign(**describe(draws, interval))
    table = table.join(mixing(draws))
    return table[[name for name in table if name != "scale"] + ["scale"]]
