import numpy as np
import pytest
import twin

import koshima as ks
from koshima.learning.row_likelihood import RowLikelihood


@pytest.mark.parametrize("seed", range(12))
def test_each_rows_parameters_match_the_twin(seed):
    design, random = twin.random_design(seed), np.random.default_rng(seed)
    likelihood = RowLikelihood(design.data, design.model)
    values, direction = random.normal(0, 0.5, (2, len(likelihood.parameters), likelihood.rows))
    chance = twin.chances(design, dict(zip(likelihood.parameters, values + 1e-30j * direction, strict=True)))
    expected = np.log(chance[np.arange(len(chance)), design.data.choice]).sum()
    value, gradient = likelihood(values)
    assert (value, (gradient * direction).sum()) == pytest.approx((expected.real, expected.imag / 1e-30), rel=1e-9)


def test_jax_differentiates_it(demo_frame, read_demo):
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    data = read_demo(demo_frame, counts=None, cues=None)
    likelihood, age = ks.jax_likelihood(data), data.column("age")

    def tripled(slope):
        return 3 * likelihood(sensitivity=1.0, updating=slope * age - 1)

    expected = (tripled(0.2 + 1e-5) - tripled(0.2 - 1e-5)) / 2e-5
    assert float(jax.jit(jax.grad(tripled))(0.2)) == pytest.approx(float(expected), rel=1e-6)
    with pytest.raises(ks.InputError, match="takes 'sensitivity', 'updating'"):
        likelihood(sensitivity=1.0)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_no_number_never_looks_likely(value, demo_fit):
    likelihood = RowLikelihood(demo_fit.data, ks.Model())
    for parameter in range(len(likelihood.parameters)):
        values = np.zeros((len(likelihood.parameters), likelihood.rows))
        values[parameter] = value
        assert not likelihood(values)[0] > 0
