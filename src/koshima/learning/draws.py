"""Sets of draws: thinned, from the prior, and carried over to new individuals."""

import itertools

import numpy as np

from koshima.arrays import Floats
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.posterior import Draws
from koshima.learning.predictors import effect_slices


def flattened(draws: Draws, most: int | None = None) -> Draws:
    """Chains end to end, evenly thinned to at most `most`."""
    count = int(np.prod(draws.coefficient.shape[:-1]))
    kept = slice(None) if most is None or most >= count else np.linspace(0, count - 1, most).astype(int)
    return Draws(*(each.reshape(count, each.shape[-1])[kept] for each in draws))


def correlation_matrices(hierarchy: Hierarchy, correlation: Floats) -> list[Floats]:
    """[draw, column, column] for each family."""
    matrices, used = [], 0
    for family in hierarchy.families:
        matrix, (later, earlier) = (
            np.tile(np.eye(len(family.columns)), (len(correlation), 1, 1)),
            np.tril_indices(len(family.columns), -1),
        )
        matrix[:, later, earlier] = matrix[:, earlier, later] = correlation[:, used : used + len(later)]
        matrices.append(matrix)
        used += len(later)
    return matrices


def fresh_effects(hierarchy: Hierarchy, sd: Floats, correlation: Floats, random: np.random.Generator) -> Floats:
    """[draw, effect], as for levels that have not been seen."""
    effects, used = [np.zeros((len(sd), 0))], 0
    for family, matrix in zip(hierarchy.families, correlation_matrices(hierarchy, correlation), strict=True):
        size, levels = len(family.columns), len(family.grouping.levels)
        standard = np.linalg.cholesky(matrix + 1e-12 * np.eye(size)) @ random.standard_normal((len(sd), size, levels))
        if freedom := hierarchy.student_t:
            standard /= np.sqrt(random.chisquare(freedom, (len(sd), 1, levels)) / freedom)
        effects.append((sd[:, used : used + size, None] * standard).reshape(len(sd), -1))
        used += size
    return np.hstack(effects)


def _lkj(size: int, concentration: float, count: int, random: np.random.Generator) -> Floats:
    """Lower triangles, by the onion method of Lewandowski, Kurowicka & Joe (2009)."""
    factor = np.tile(np.eye(size), (count, 1, 1))
    for row in range(1, size):
        squared = random.beta(row / 2, concentration + (size - 1 - row) / 2, (count, 1))
        direction = random.standard_normal((count, row))
        factor[:, row, :row] = np.sqrt(squared) * direction / np.linalg.norm(direction, axis=1, keepdims=True)
        factor[:, row, row] = np.sqrt(1 - squared[:, 0])
    return np.asarray((factor @ factor.swapaxes(1, 2))[:, *np.tril_indices(size, -1)])


def prior_draws(hierarchy: Hierarchy, count: int, random: np.random.Generator, with_effects: bool = True) -> Draws:
    values = np.column_stack([column.prior.draw(random, count) for column in hierarchy.columns])
    coefficient, sd = values[:, : len(hierarchy.population)], np.exp(values[:, len(hierarchy.population) :])
    coefficient -= hierarchy.centring(coefficient)
    if not with_effects:
        return Draws(coefficient, sd, sd[:, :0], sd[:, :0])
    triangles = (_lkj(len(family.columns), family.prior.values[0], count, random) for family in hierarchy.families)
    correlation = np.hstack([np.zeros((count, 0)), *triangles])
    return Draws(coefficient, sd, correlation, fresh_effects(hierarchy, sd, correlation, random))


def carried_over(draws: Draws, old: Hierarchy, new: Hierarchy, random: np.random.Generator) -> Draws:
    """Levels that the fit knew keep their effects, and the rest are drawn from their population."""
    effect = fresh_effects(new, draws.sd, draws.correlation, random)
    for before, after, source, target in zip(
        old.varying, new.varying, effect_slices(old), effect_slices(new), strict=True
    ):
        if before.grouping and after.grouping:
            known = dict(zip(before.grouping.levels, itertools.count(source.start)))
            shared = {target.start + at: known[name] for at, name in enumerate(after.grouping.levels) if name in known}
            effect[:, list(shared)] = draws.effect[:, list(shared.values())]
    return draws._replace(effect=effect)
