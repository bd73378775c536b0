"""The value of a learning parameter on each row, or for each individual, from draws of the coefficients."""

from typing import Any

import numpy as np
from scipy import sparse

from koshima.arrays import Floats, Ints
from koshima.learning.design import Design
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.posterior import Draws
from koshima.learning.rule import to_natural


def effect_slices(hierarchy: Hierarchy) -> list[slice]:
    """Where each varying column lies in `Draws.effect`."""
    ends = np.cumsum([len(column.grouping.levels) for column in hierarchy.varying if column.grouping], dtype=int)
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def linear_values(hierarchy: Hierarchy, parameter: str, draws: Draws, rows: Ints, means: Any = None) -> Floats:
    """[..., row], on the link scale. The sparse matrix `means`, [mean, row], gives averages of the rows instead."""
    means = sparse.eye_array(len(rows), format="csr") if means is None else means
    values = np.full((*draws.coefficient.shape[:-1], means.shape[0]), hierarchy.fixed.get(parameter, 0.0))
    for at, column in enumerate(hierarchy.population):
        if column.parameter == parameter:
            values += draws.coefficient[..., at, None] * (means @ column.covariate[rows])
    for column, span in zip(hierarchy.varying, effect_slices(hierarchy), strict=True):
        if column.parameter == parameter and column.grouping:
            present, level = np.unique(column.grouping.level[rows], return_inverse=True)
            by_level = means @ sparse.csr_array((column.covariate[rows], level, np.arange(len(rows) + 1)))
            effects = draws.effect[..., span.start + present].reshape(-1, len(present))
            values += (effects @ by_level.T).reshape(values.shape)
    return values


def individual_values(design: Design, parameter: str, draws: Draws) -> Floats:
    """[..., individual], on the natural scale, at the mean of each individual's own covariates."""
    data, rows = design.data, np.arange(len(design.data))
    means = sparse.csr_array((1 / np.diff(data.first_row)[data.individual], rows, data.first_row))
    return to_natural(design.rule.links[parameter], linear_values(design.hierarchy, parameter, draws, rows, means))
