"""The value of a learning parameter on each row, or for each individual, from draws of the coefficients."""

from typing import Any

import numpy as np
from scipy import sparse

from koshima.arrays import Floats
from koshima.learning.design import Design
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.posterior import Draws
from koshima.learning.rule import to_natural


def effect_slices(hierarchy: Hierarchy) -> list[slice]:
    """Where each varying column lies in `Draws.effect`."""
    ends = np.cumsum([len(column.grouping.levels) for column in hierarchy.varying if column.grouping], dtype=int)
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def linear_values(hierarchy: Hierarchy, parameter: str, draws: Draws, rows: Any) -> Floats:
    """[..., i], on the link scale. The sparse matrix `rows`, [i, row], picks or averages rows."""
    shape = draws.coefficient.shape[:-1]
    values = np.full((*shape, rows.shape[0]), hierarchy.fixed.get(parameter, 0.0))
    for at, column in enumerate(hierarchy.population):
        if column.parameter == parameter:
            values += draws.coefficient[..., at, None] * (rows @ column.covariate)
    for column, span in zip(hierarchy.varying, effect_slices(hierarchy), strict=True):
        if column.parameter == parameter and column.grouping:
            level, levels = column.grouping.level, len(column.grouping.levels)
            by_level = sparse.csr_array((column.covariate, level, np.arange(len(level) + 1)), (len(level), levels))
            values += (draws.effect[..., span].reshape(-1, levels) @ (rows @ by_level).T).reshape(values.shape)
    return values


def individual_values(design: Design, parameter: str, draws: Draws) -> Floats:
    """[..., individual], on the natural scale, at the mean of each individual's own covariates."""
    data = design.data
    means = sparse.csr_array((1 / np.diff(data.first_row)[data.individual], np.arange(len(data)), data.first_row))
    return to_natural(design.rule.links[parameter], linear_values(design.hierarchy, parameter, draws, means))
