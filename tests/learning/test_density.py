"""The compiled posterior against its plain twin."""

import numpy as np
import pandas as pd
import pytest
import twin

import koshima as ks
from koshima.learning.design import Design
from koshima.learning.geometry import learn_geometry
from koshima.learning.posterior import Density, Posterior


def learned_density(design, random):
    posterior = Posterior(design)
    plain = Density(posterior, posterior.plain_geometry())
    return Density(posterior, learn_geometry(plain, random.normal(0, 0.4, (6, posterior.size))))


def central_difference(function, position, direction, step=1e-4):
    """Of fourth order."""
    near, far = (function(position + k * step * direction) - function(position - k * step * direction) for k in (1, 2))
    return (8 * near - far) / (12 * step)


def set_coefficients(density, coefficient, effect):
    columns, values = density.posterior.columns, iter([*coefficient, *effect])
    places = [
        start + level
        for start, levels in zip(columns.first_coefficient, columns.levels, strict=False)
        for level in range(levels)
    ]
    density.scratch.coefficient[places] = list(values)
    return places


@pytest.mark.parametrize("seed", range(120))
def test_likelihood_and_its_gradient_match_the_twin(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr("koshima.learning.design.LEAST_PART_ROWS", 5)
    design, random = twin.random_design(seed), np.random.default_rng(seed)
    density, population = learned_density(design, random), design.hierarchy.population
    values = random.normal(0, 0.3, density.posterior.columns.levels.sum())
    places = set_coefficients(density, values[: len(population)], values[len(population) :])
    value, gradient = density.likelihood(), density.scratch.coefficient_gradient[places]

    def plain(values):
        coefficient = values[: len(population)].copy()
        for at, column in enumerate(population):
            coefficient[[each.parameter for each in population].index(column.parameter)] -= column.centre * values[at]
        return twin.log_likelihood(design, coefficient, values[len(population) :])

    # A complex step differentiates the twin exactly.
    for direction in random.normal(size=(3, len(values))):
        expected = plain(values + 1e-30j * direction)
        assert value == pytest.approx(expected.real, rel=1e-11)
        assert gradient @ direction == pytest.approx(expected.imag / 1e-30, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_density_is_the_posterior_times_the_jacobian(seed):
    design, random = twin.random_design(seed), np.random.default_rng(seed)
    density = learned_density(design, random)

    def constrained(position):
        return np.concatenate(density.constrain(position.copy()), axis=-1)

    gaps = []
    plain = Density(density.posterior, density.posterior.plain_geometry())
    for near_prior in random.normal(0, 0.1, (3, density.posterior.size)):
        position = density.translate(near_prior, plain)
        jacobian = central_difference(constrained, position, np.eye(len(position)))
        draws = density.constrain(position.copy())
        expected = twin.log_likelihood(design, draws.coefficient, draws.effect).real + twin.log_prior(design, draws)
        gaps.append(density(position)[0] - expected - np.linalg.slogdet(jacobian)[1])
    assert np.ptp(gaps) < 1e-6


@pytest.mark.parametrize("seed", range(40))
def test_gradient_of_the_density(seed):
    random = np.random.default_rng(seed)
    density = learned_density(twin.random_design(seed), random)
    plain = Density(density.posterior, density.posterior.plain_geometry())
    position = density.translate(random.normal(0, 0.25, density.posterior.size), plain)
    expected = [central_difference(lambda x: density(x)[0], position, axis) for axis in np.eye(len(position))]
    np.testing.assert_allclose(density(position)[1], expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    "formula", ["1 + (1 | forager)", "1 + noise + (1 + noise | forager) + (1 | attempt)", "1 + (1 | forager:attempt)"]
)
def test_parts_and_threads_do_not_change_the_density(formula, demo_frame, read_demo, monkeypatch):
    random = np.random.default_rng(1)
    data = read_demo(demo_frame.assign(noise=random.normal(size=len(demo_frame))))
    design = Design(data, ks.Model(formulas={"default": formula}))
    whole = Posterior(design)
    monkeypatch.setattr("koshima.learning.design.LEAST_PART_ROWS", 100)
    split, position = Posterior(design), random.normal(0, 0.3, whole.size)
    assert (len(whole.parts), len(split.parts)) == (1, 16)
    density = Density(split, split.plain_geometry())
    alone = np.hstack(density(position))
    np.testing.assert_allclose(alone, np.hstack(Density(whole, whole.plain_geometry())(position)), rtol=1e-9, atol=1e-9)
    for threads in (2, 3, 40):
        with density.on_threads(threads):
            assert density.target.crew.threads == min(threads, 8)
            for _ in range(20):
                density(-position)
                np.testing.assert_array_equal(np.hstack(density(position)), alone)
    np.testing.assert_array_equal(np.hstack(density(position)), alone)


def test_parts_lie_end_to_end_on_cache_lines(demo_frame, read_demo, monkeypatch):
    monkeypatch.setattr("koshima.learning.design.LEAST_PART_ROWS", 100)
    parts = [rows for rows, _ in Posterior(Design(read_demo(demo_frame), ks.Model())).parts]
    for arrays in [rows.payoff for rows in parts], [rows.other_options.entries for rows in parts]:
        starts = np.array([each.ctypes.data for each in arrays])
        assert len(starts) == 16 and not (starts % 64).any()
        np.testing.assert_array_equal(np.diff(starts), [each.nbytes for each in arrays[:-1]])


@pytest.mark.parametrize("seed", range(10))
def test_translation_between_geometries_keeps_the_meaning(seed):
    design, random = twin.random_design(seed), np.random.default_rng(seed)
    first, second = learned_density(design, random), learned_density(design, random)
    position = random.normal(0, 0.5, first.posterior.size)
    translated = second.translate(position, first)
    assert not np.allclose(translated, position)
    np.testing.assert_allclose(
        np.concatenate(second.constrain(translated)), np.concatenate(first.constrain(position)), atol=1e-9
    )


@pytest.mark.parametrize("seed", range(40))
def test_finite_at_extreme_parameters(seed):
    posterior, random = Posterior(twin.random_design(seed)), np.random.default_rng(seed)
    density = Density(posterior, posterior.plain_geometry())
    for size in (3, 10, 30):
        value, gradient = density(random.uniform(-size, size, posterior.size))
        assert np.isfinite(value) and np.isfinite(gradient).all()


@pytest.mark.parametrize("unit", [1e-90, 1e-6, 1e6, 1e90])
def test_finite_at_extreme_payoffs(unit, demo_frame, read_demo):
    posterior = Posterior(Design(read_demo(demo_frame.assign(payoff=demo_frame.payoff * unit)), ks.ewa()))
    density = Density(posterior, posterior.plain_geometry())
    value, gradient = density(np.random.default_rng(1).uniform(-8, 8, posterior.size))
    assert np.isfinite(value) and np.isfinite(gradient).all()


@pytest.mark.parametrize("update", ["decay", "chosen"])
def test_exact_where_the_probability_underflows(update):
    """On its second choice, I is exp(−λ·φ·payoff) = exp(−2000), and S is (1/20)^f = exp(−1498)."""
    frame = pd.DataFrame({"id": "a", "t": [1, 2], "k": [1, 2], "y": 4000.0, "n1": 20, "n2": 1})
    data = ks.read_choices(frame, individual="id", choice="k", order="t", payoff="y", counts="n{k}")
    density = learned_density(Design(data, ks.Model(update=update)), np.random.default_rng(1))
    places = set_coefficients(density, [0, 0, 0, np.log(500)], [])
    assert density.likelihood() == pytest.approx(2 * np.log(0.5) - 500 * np.log(20), rel=1e-13)
    np.testing.assert_allclose(density.scratch.coefficient_gradient[places], [0, 0, 0.5, -500 * np.log(20)], atol=1e-9)
    set_coefficients(density, [0, 0, 0, np.log(5000)], [])
    assert density.likelihood() == pytest.approx(2 * np.log(0.5) - 2000, rel=1e-13)
    np.testing.assert_allclose(density.scratch.coefficient_gradient[places], [-2000, -1000, -0.5, 0], atol=1e-9)
