"""From the sampler's position to the coefficients, with the prior's density, and the gradient back.

A position holds [population coefficients, SDs, partial correlations, varying effects].

An SD is scale · softplus(x), which has two light tails under an exponential prior, where log σ has a
wall on one side. A partial correlation is tanh(x).

Given the earlier columns, a coefficient is u = m + s · z, with m and s from diag(σ) · L. Its coordinate
ξ is z, standardised by the posterior that z would have under the stand-in likelihood of `Geometry`:

    t = pull − Σ weight · source − precision · m        n = (1 + s² · precision)^(−1/2)
    z = s · t · n² + n · ξ

So an effect that the data do not inform is non-centred, one that they pin down is centred, and each
slides between the two as σ moves. The Jacobian is the product of every n.
"""

import math

from koshima.arrays import Floats
from koshima.compiled.jit import inline, routine
from koshima.compiled.lane_math import add_to, log_of_product, split_exponent
from koshima.compiled.lanes import WIDTH, Lanes, broadcast, load, sqrt, store, total
from koshima.learning.kernels.priors import log_prior, softplus
from koshima.learning.kernels.records import Target


@routine
def place_spreads(target: Target, position: Floats, gradient: Floats) -> float:
    """Fill `scratch.factor`. Gives the log prior of SDs and correlations, and starts their gradient."""
    columns, priors, scratch = target.columns, target.priors, target.scratch
    count = columns.population + columns.varying
    density, at = 0.0, count
    for family in range(priors.families):
        first, end = priors.first_column[family], priors.first_column[family + 1]
        for column in range(first, end):
            if column < columns.population:
                scratch.factor[column * count + column] = priors.scale[column]
                continue
            relative, rate = softplus(position[column])
            sd = scratch.sd[column] = priors.scale[column] * relative
            value, slope = log_prior(priors, column, math.log(sd))
            density += value + math.log(rate / relative)
            gradient[column] = (slope - 1) * rate / relative + 1 - rate
            remainder = 1.0
            for earlier in range(first, column):
                small = math.exp(-abs(position[at]))
                secant = 2 * small / (1 + small * small)
                partial = math.copysign(1 - small * secant, position[at])
                power = 2 * priors.concentration[family] + (end - earlier - 2)
                density += power * math.log(secant)
                gradient[at] = -power * partial
                entry = column * count + earlier
                scratch.partial[entry], scratch.remainder[entry] = partial, remainder
                scratch.factor[entry] = sd * partial * remainder
                remainder *= secant
                at += 1
            scratch.factor[column * count + column] = sd * remainder
    return density


@routine
def finish_spread_gradient(target: Target, position: Floats, gradient: Floats) -> None:
    """Carry `scratch.factor_gradient` back to the SDs and partial correlations."""
    columns, priors, scratch = target.columns, target.priors, target.scratch
    count = columns.population + columns.varying
    at = count
    for family in range(columns.population, priors.families):
        first = priors.first_column[family]
        for column in range(first, priors.first_column[family + 1]):
            sd, diagonal = scratch.sd[column], column * count + column
            by_log_rest = scratch.factor_gradient[diagonal] * scratch.factor[diagonal]
            for earlier in range(column - 1, first - 1, -1):
                entry = column * count + earlier
                partial, by_entry = scratch.partial[entry], scratch.factor_gradient[entry]
                by_partial = by_entry * sd * scratch.remainder[entry]
                gradient[at + earlier - first] += by_partial * (1 - partial * partial) - partial * by_log_rest
                by_log_rest += by_entry * scratch.factor[entry]
            at += column - first
            gradient[column] += by_log_rest * priors.scale[column] / sd / (1 + math.exp(-position[column]))


@inline
def _prior_mean(target: Target, first: int, column: int, level: int) -> Lanes:
    columns, scratch = target.columns, target.scratch
    mean = broadcast(target.priors.location[column])
    for earlier in range(first, column):
        loading = scratch.factor[column * (columns.population + columns.varying) + earlier]
        mean += loading * load(scratch.standard, columns.first_coefficient[earlier] + level)
    return mean


@routine
def place_coefficients(target: Target, position: Floats, keep_standard: bool) -> float:
    """Fill `scratch.coefficient`, and give the log Jacobian.

    With `keep_standard`, go the other way: write the position that has the z already in the scratch.
    """
    columns, priors, geometry, scratch = target.columns, target.priors, target.geometry, target.scratch
    count = columns.population + columns.varying
    mantissa, exponent = broadcast(1.0), broadcast(0.0)
    for family in range(priors.families):
        first = priors.first_column[family]
        for column in range(first, priors.first_column[family + 1]):
            start, levels = columns.first_coefficient[column], columns.levels[column]
            for level in range(levels):
                scratch.position[start + level] = position[columns.first_position[column] + level]
            for at in range(start, start + levels, WIDTH):
                store(scratch.push, at, load(geometry.pull, at))
            for coupling in range(geometry.first_coupling[column], geometry.first_coupling[column + 1]):
                source = scratch.coefficient[geometry.source[coupling]]
                scratch.push[geometry.target[coupling]] -= geometry.weight[coupling] * source
            scale = scratch.factor[column * count + column]
            for at in range(start, start + levels, WIDTH):
                mean, precision = _prior_mean(target, first, column, at - start), load(geometry.precision, at)
                push = load(scratch.push, at) - precision * mean
                narrowing = 1.0 / sqrt(1.0 + scale * scale * precision)
                centre = scale * push * narrowing * narrowing
                if keep_standard:
                    store(scratch.position, at, (load(scratch.standard, at) - centre) / narrowing)
                standard = centre + narrowing * load(scratch.position, at)
                store(scratch.push, at, push)
                store(scratch.narrowing, at, narrowing)
                store(scratch.standard, at, standard)
                store(scratch.coefficient, at, mean + scale * standard)
                mantissa, more = split_exponent(mantissa * narrowing)
                exponent += more
            if keep_standard:
                for level in range(levels):
                    position[columns.first_position[column] + level] = scratch.position[start + level]
    return log_of_product(mantissa, exponent)


@inline
def _effect_prior(target: Target, family: int) -> float:
    """The log density of a family's z, normal or multivariate Student-t. Starts `standard_gradient`."""
    columns, scratch = target.columns, target.scratch
    first, end = int(target.priors.first_column[family]), int(target.priors.first_column[family + 1])
    freedom = float(target.priors.freedom[family])
    squares, mantissa, exponent = broadcast(0.0), broadcast(1.0), broadcast(0.0)
    for level in range(0, columns.levels[first], WIDTH):
        square, rate = broadcast(0.0), broadcast(-1.0)
        for column in range(first, end):
            standard = load(scratch.standard, columns.first_coefficient[column] + level)
            square += standard * standard
        squares += square
        if freedom < math.inf:
            rate = -(freedom + end - first) / (freedom + square)
            mantissa, more = split_exponent(mantissa * (1.0 + square / freedom))
            exponent += more
        for column in range(first, end):
            at = columns.first_coefficient[column] + level
            store(scratch.standard_gradient, at, rate * load(scratch.standard, at))
    if freedom < math.inf:
        return -0.5 * (freedom + end - first) * log_of_product(mantissa, exponent)
    return -0.5 * total(squares)


@routine
def finish_coefficient_gradient(target: Target, gradient: Floats) -> float:
    """The reverse of `place_coefficients`, from `scratch.coefficient_gradient`. Gives their log prior."""
    columns, priors, geometry, scratch = target.columns, target.priors, target.geometry, target.scratch
    count = columns.population + columns.varying
    density = 0.0
    for family in range(priors.families - 1, -1, -1):
        first = priors.first_column[family]
        if family < columns.population:
            start = columns.first_coefficient[first]
            value, slope = log_prior(priors, first, scratch.coefficient[start])
            density += value
            scratch.coefficient_gradient[start] += slope
        else:
            density += _effect_prior(target, family)
        for column in range(priors.first_column[family + 1] - 1, first - 1, -1):
            start, levels = columns.first_coefficient[column], columns.levels[column]
            scale, by_scale = scratch.factor[column * count + column], broadcast(0.0)
            for at in range(start, start + levels, WIDTH):
                precision, narrowing = load(geometry.precision, at), load(scratch.narrowing, at)
                standard, by_coefficient = load(scratch.standard, at), load(scratch.coefficient_gradient, at)
                by_standard = load(scratch.standard_gradient, at) + scale * by_coefficient
                variance = narrowing * narrowing
                by_push = by_standard * scale * variance
                by_log_narrowing = 1.0 + by_standard * (2.0 * standard - narrowing * load(scratch.position, at))
                by_scale += by_coefficient * standard + variance * (
                    by_standard * load(scratch.push, at) - by_log_narrowing * scale * precision
                )
                store(scratch.push_gradient, at, by_push)
                # These two are spent, so they now hold the gradients by ξ and by the prior mean.
                store(scratch.push, at, by_standard * narrowing)
                store(scratch.coefficient_gradient, at, by_coefficient - precision * by_push)
            scratch.factor_gradient[column * count + column] = total(by_scale)
            for earlier in range(first, column):
                loading, by_loading = scratch.factor[column * count + earlier], broadcast(0.0)
                for level in range(0, levels, WIDTH):
                    by_mean = load(scratch.coefficient_gradient, start + level)
                    at = columns.first_coefficient[earlier] + level
                    by_loading += by_mean * load(scratch.standard, at)
                    add_to(scratch.standard_gradient, at, loading * by_mean)
                scratch.factor_gradient[column * count + earlier] = total(by_loading)
            for coupling in range(geometry.first_coupling[column], geometry.first_coupling[column + 1]):
                by_source = geometry.weight[coupling] * scratch.push_gradient[geometry.target[coupling]]
                scratch.coefficient_gradient[geometry.source[coupling]] -= by_source
            for level in range(levels):
                gradient[columns.first_position[column] + level] = scratch.push[start + level]
    return density
