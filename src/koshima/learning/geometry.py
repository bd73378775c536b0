"""Learn coordinates in which the posterior is close to a standard normal.

The likelihood's curvature is averaged over pilot draws. Columns are then integrated out one by one,
from the last, as in a Cholesky factorisation. What remains at each column is the stand-in
likelihood that `kernels.hierarchy` uses. It changes how fast the sampler mixes, never what it finds.
"""

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.compiled.records import aligned_zeros
from koshima.learning.kernels.records import Geometry
from koshima.learning.posterior import Density, Posterior

Couplings = tuple[Ints, Ints, Floats]  # targets, sources and weights

_RELATIVE_STEP = 1e-5
# A coupling is kept if its source's uncertainty moves its targets by this much variance in all.
_LEAST_COUPLING = 0.02
_LEAST_INFORMATION = 0.02


def _parents(posterior: Posterior) -> list[list[Ints | None]]:
    """[column][earlier column]: the level of the earlier that holds each level, or None if they are crossed."""
    hierarchy = posterior.design.hierarchy
    groupings = [None, *hierarchy.groupings]
    nesting: dict[tuple[object, object], Ints | None] = {}
    for at, inner in enumerate(groupings):
        for outer in groupings[: at + 1]:
            parent = np.zeros(len(inner.levels) if inner else 1, np.int64)
            if inner and outer:
                parent[inner.level] = outer.level
            is_nested = not (inner and outer) or (parent[inner.level] == outer.level).all()
            nesting[inner, outer] = parent if is_nested else None
    columns = hierarchy.columns
    return [
        [nesting[column.grouping, earlier.grouping] for earlier in columns[:at]] for at, column in enumerate(columns)
    ]


def _measure(density: Density, positions: Floats, spans: list[slice]) -> tuple[Floats, Floats, Floats, Floats]:
    """Coefficients by draw, and the means of: prior variance by column, gradient, and curvature.

    Curvature is [coefficient, column]. One step in all the levels of a column at once is enough,
    since a coefficient of a finer grouping feels only the level that holds it.
    """
    scratch, steps = density.scratch, _RELATIVE_STEP * density.posterior.priors.scale
    coefficients = np.zeros((len(positions), len(scratch.coefficient)))
    variance, gradient = np.zeros(len(spans)), np.zeros(len(scratch.coefficient))
    curvature = np.zeros((len(spans), len(scratch.coefficient)))
    for position, coefficient in zip(positions, coefficients, strict=True):
        density.place(position)
        coefficient[:] = scratch.coefficient
        variance += scratch.factor.diagonal() ** 2
        density.likelihood()
        slope = scratch.coefficient_gradient.copy()
        gradient += slope
        for column, span in enumerate(spans):
            scratch.coefficient[span] += steps[column]
            density.likelihood()
            curvature[column] += slope - scratch.coefficient_gradient
            scratch.coefficient[span] = coefficient[span]
    count = len(positions)
    return coefficients, variance / count, gradient / count, curvature.T / steps / count


def _by_target(couplings: list[Couplings]) -> Couplings:
    """In this order, a source that many levels share is not updated twice running, which would stall the gradient."""
    none = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
    target, source, weight = map(np.concatenate, zip(none, *couplings, strict=True))
    order = np.argsort(target, kind="stable")
    return target[order], source[order], weight[order]


def learn_geometry(density: Density, positions: Floats) -> Geometry:
    """`positions` are draws in the geometry of `density`."""
    posterior = density.posterior
    starts, levels = posterior.columns.first_coefficient, posterior.columns.levels
    spans = [slice(start, start + count) for start, count in zip(starts, levels, strict=False)]
    coefficients, prior_variance, gradient, curvature = _measure(density, positions, spans)
    if not np.isfinite(curvature).all():
        return density.target.geometry
    mean, variance, parents = coefficients.mean(axis=0), coefficients.var(axis=0), _parents(posterior)
    precision, pull = aligned_zeros(len(mean)), aligned_zeros(len(mean))
    couplings: list[list[Couplings]] = [[] for _ in spans]

    for column, span in reversed(list(enumerate(spans))):
        informed = curvature[span, column] * prior_variance[column] > _LEAST_INFORMATION
        precision[span] = curvature[span, column] * informed
        pull[span] = (gradient[span] + precision[span] * mean[span]) * informed
        nested = np.array([parent is not None for parent in parents[column]], bool)
        weights = curvature[span, :column] * informed[:, None] * nested
        total_precision = precision[span] + 1 / prior_variance[column]
        imbalance = gradient[span] - (mean[span] - posterior.priors.location[column]) / prior_variance[column]
        for earlier, parent in enumerate(parents[column]):
            if parent is None:
                continue
            source, weight = starts[earlier] + parent, weights[:, earlier]
            influence = np.bincount(parent, weight**2 / total_precision * variance[source])[parent]
            kept = (influence > _LEAST_COUPLING) & informed
            couplings[column].append((starts[column] + np.flatnonzero(kept), source[kept], weight[kept]))
            pull[span] += weight * mean[source] * kept
            response = weight * kept / total_precision
            np.subtract.at(gradient, source, response * imbalance)
            np.subtract.at(curvature[:, : earlier + 1], source, response[:, None] * weights[:, : earlier + 1])

    by_column = [_by_target(each) for each in couplings]
    first_coupling = np.cumsum([0, *(len(target) for target, _, _ in by_column)])
    return Geometry(precision, pull, first_coupling, *map(np.concatenate, zip(*by_column, strict=True)))
