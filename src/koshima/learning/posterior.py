"""The posterior density of a design, as Python sees it."""

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from koshima.arrays import Floats
from koshima.compiled.crews import helpers_of, new_crew, staffed
from koshima.compiled.jit import callback
from koshima.compiled.records import Packed, aligned_zeros
from koshima.learning import packing
from koshima.learning.design import Design
from koshima.learning.kernels import density, formulas, parts
from koshima.learning.kernels.records import Geometry, Target


@functools.cache
def callbacks() -> tuple[Any, Any]:
    """The log density and the keeper of draws, as C functions."""
    _part_likelihood()
    return (
        callback(density.LOG_DENSITY_SIGNATURE, density.log_density),
        callback(density.KEEP_DRAW_SIGNATURE, density.keep_draw),
    )


@functools.cache
def _part_likelihood() -> Any:
    return callback(formulas.PART_LIKELIHOOD_SIGNATURE, formulas.part_likelihood)


class Draws(NamedTuple):
    """Values of a hierarchy's unknowns, by column. Leading axes count the draws."""

    coefficient: Floats  # [..., population column], for covariates as given
    sd: Floats  # [..., varying column]
    correlation: Floats  # [..., pair]: each family's lower triangle, by rows
    effect: Floats  # [..., every level of each varying column in turn]


class Posterior:
    """The packed design, which all chains share."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.columns = packing.pack_columns(design)
        self.parts = packing.pack_parts(design, self.columns)
        self.priors = packing.pack_priors(design)
        self.size = int(self.columns.first_position[-1])

    def plain_geometry(self) -> Geometry:
        """Every effect non-centred."""
        precision, pull = (aligned_zeros(int(self.columns.first_coefficient[-1])) for _ in range(2))
        none = np.zeros(0, np.int64)
        return Geometry(precision, pull, np.zeros_like(self.columns.first_coefficient), none, none, np.zeros(0))


class Density:
    """A posterior in one geometry, with the working space for one chain."""

    def __init__(
        self, posterior: Posterior, geometry: Geometry, warmup: int = 0, thin: int = 1, draws: Floats | None = None
    ) -> None:
        self.posterior = posterior
        draws = np.zeros((0, posterior.size)) if draws is None else draws
        self.scratch = packing.hierarchy_scratch(posterior.columns)
        self._parts = [Packed(packing.with_scratch(*part)) for part in posterior.parts]
        self.target = Target(
            len(self._parts),
            np.array([part.address for part in self._parts]),
            _part_likelihood().address,
            new_crew(max(1, len(self._parts) // 2)),  # one part takes about as long as waking a thread
            posterior.columns,
            posterior.priors,
            geometry,
            self.scratch,
            warmup,
            thin,
            len(draws),
            np.zeros(1, np.int64),
            draws,
        )
        self.packed = Packed(self.target)
        self._unused_gradient = np.zeros(posterior.size)

    def __call__(self, position: Floats) -> tuple[float, Floats]:
        """The log density, up to a constant, and its gradient."""
        size = self.posterior.size
        arrays = np.array(position, float).reshape(size), np.zeros(size), np.zeros(1)
        pointers = (array.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for array in arrays)
        callbacks()[0].ctypes(size, *pointers, self.packed.address)
        return float(arrays[2][0]), arrays[1]

    def place(self, position: Floats) -> None:
        """Fill the scratch with the coefficients and SDs at a position."""
        density.place(self.packed.address, position, self._unused_gradient, False)

    def likelihood(self) -> float:
        """At the scratch's coefficients, where it also leaves the gradient."""
        return density.likelihood(self.packed.address)

    @contextmanager
    def on_threads(self, threads: int) -> Iterator[None]:
        """Inside the block, up to this many share each likelihood."""
        if helpers_of(self.target.crew, threads):
            # Loaded here, since the leader would wait for ever for a helper that failed to.
            parts.help_until_dismissed.compile("(intp, intp)")  # type: ignore[attr-defined]
        with staffed(self.target.crew, threads, functools.partial(parts.help_until_dismissed, self.packed.address)):
            yield

    def translate(self, position: Floats, other: "Density") -> Floats:
        """The position in this geometry that means what `position` does in the other."""
        other.place(position)
        self.scratch.standard[:] = other.scratch.standard
        translated = position.copy()
        density.place(self.packed.address, translated, self._unused_gradient, True)
        return translated

    def constrain(self, positions: Floats) -> Draws:
        """Overwrites `positions`, [..., size], to save memory: the result is views of it."""
        columns, hierarchy = self.posterior.columns, self.posterior.design.hierarchy
        population, count = columns.population, columns.population + columns.varying
        first_effect = int(columns.first_position[population])
        starts = columns.first_coefficient
        real = np.concatenate(
            [np.arange(start, start + levels) for start, levels in zip(starts, columns.levels, strict=False)]
        )
        family = np.repeat(np.arange(self.posterior.priors.families), np.diff(self.posterior.priors.first_column))
        later, earlier = np.nonzero(np.tril(family[:, None] == family, -1))
        scratch, pairs = self.scratch, later * count + earlier
        for position in positions.reshape(-1, self.posterior.size):
            self.place(position)
            coefficients = scratch.coefficient[real]
            position[:population], position[first_effect:] = (coefficients[:population], coefficients[population:])
            position[population:count] = scratch.sd[population:]
            position[count:first_effect] = (scratch.factor @ scratch.factor.T).take(pairs)
        positions[..., count:first_effect] /= positions[..., later] * positions[..., earlier]
        positions[..., :population] -= hierarchy.centring(positions[..., :population])
        return Draws(*np.split(positions, [population, count, first_effect], axis=-1))
