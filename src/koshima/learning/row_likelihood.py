"""The fused likelihood as a function of each row's parameters, for models that formulas cannot state."""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from koshima.arrays import Floats
from koshima.data.choices import Choices
from koshima.data.joins import beside
from koshima.errors import InputError, listing
from koshima.learning.design import Design
from koshima.learning.model import Model
from koshima.learning.posterior import Density, Posterior
from koshima.settings import checked

_ROW = "koshima row"


class RowLikelihood:
    """It is the usual kernel, under a formula that gives every row an effect of its own."""

    def __init__(self, data: Choices, model: Model) -> None:
        table = beside(data.table, [_ROW], pd.DataFrame({_ROW: np.arange(len(data))}))
        by_row = dataclasses.replace(model, formulas={"default": f"0 + (1 | `{_ROW}`)"}, priors={}, correlated=False)
        self._posterior = Posterior(Design(dataclasses.replace(data, table=table), by_row))
        self.parameters, self.rows = list(self._posterior.design.hierarchy.formulas), len(data)
        self._own = threading.local()

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        """The log likelihood and its gradient, from link-scale values by [parameter, row]."""
        if not hasattr(self._own, "density"):
            self._own.density = Density(self._posterior, self._posterior.plain_geometry())
        scratch, shape = self._own.density.scratch, (len(self.parameters), -1)
        scratch.coefficient.reshape(shape)[:, : self.rows] = values
        value = self._own.density.likelihood()
        gradient = scratch.coefficient_gradient.reshape(shape)[:, : self.rows].copy()
        # The kernel takes logarithms by reading bits, which turns NaN into a number.
        return np.asarray(value if np.isfinite(gradient).all() else np.nan), gradient


@checked
def jax_likelihood(data: Choices, model: Model | None = None) -> Callable[..., Any]:
    """The log likelihood as a function that JAX can differentiate once, and so NumPyro can sample.

    It takes each of the model's parameters by name, on its link scale, as one value or one for each row of
    `data`. The model's formulas and priors are not used.
    """
    try:
        import jax
    except ImportError:
        raise InputError("This needs JAX. Install it with: pip install numpyro") from None
    if not jax.config.jax_enable_x64:
        raise InputError("The likelihood is in float64. Call numpyro.enable_x64() first.")
    likelihood = RowLikelihood(data, model or Model())

    def with_gradient(values: Any) -> Any:
        shapes = jax.ShapeDtypeStruct((), np.float64), jax.ShapeDtypeStruct(values.shape, np.float64)
        return jax.pure_callback(likelihood, shapes, values, vmap_method="sequential")

    differentiable = jax.custom_vjp(lambda values: with_gradient(values)[0])
    differentiable.defvjp(with_gradient, lambda gradient, weight: (weight * gradient,))

    def log_likelihood(**values: Any) -> Any:
        if set(values) != set(likelihood.parameters):
            raise InputError(f"The likelihood takes {listing(likelihood.parameters, 400)}, not {listing(values)}.")
        for name, value in values.items():
            if jax.numpy.shape(value) not in ((), (1,), (likelihood.rows,)):
                raise InputError(
                    f"{name} needs one value or {likelihood.rows:,}, not the shape {jax.numpy.shape(value)}."
                )
        by_row = [jax.numpy.broadcast_to(values[name], likelihood.rows) for name in likelihood.parameters]
        return differentiable(jax.numpy.array(by_row, np.float64))

    return log_likelihood
