import dataclasses
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import twin
from scipy import special, stats

import koshima as ks
from koshima.cli import run
from koshima.learning import stepping
from koshima.learning.design import Design
from koshima.learning.diagnostics import array_stats, median_and_ends
from koshima.learning.draws import correlation_matrices, prior_draws
from koshima.learning.smoothing import leave_one_out


def modest_draws(design, count, random):
    shapes = prior_draws(design.hierarchy, count, random)
    return shapes._replace(
        coefficient=random.normal(0, 0.3, shapes.coefficient.shape), effect=random.normal(0, 0.3, shapes.effect.shape)
    )


def twin_chances(design, draws, at):
    return twin.chances(design, twin.linear_by_row(design, draws.coefficient[at], draws.effect[at])).real


@pytest.mark.parametrize("seed", range(60))
def test_each_options_chance_matches_the_twin(seed, monkeypatch):
    """The fused kernel matches the same twin, so the two are equal."""
    monkeypatch.setattr(stepping, "_VALUES_AT_ONCE", 2000)  # blocks that cut through individuals
    design = twin.random_design(seed)
    draws = modest_draws(design, 9, np.random.default_rng(seed))
    outcomes = [outcome for _, outcome in stepping.along_observed(design, draws, detailed=True)]
    found, chosen = (
        np.vstack([each.detail["probability"] for each in outcomes]),
        np.vstack([each.chance for each in outcomes]),
    )
    for at in (0, 8):
        expected = twin_chances(design, draws, at)
        np.testing.assert_allclose(found[..., at], expected, rtol=1e-9, atol=1e-14)
        np.testing.assert_allclose(
            chosen[:, at], expected[np.arange(len(expected)), design.data.choice], rtol=1e-9, atol=1e-14
        )


@pytest.mark.parametrize("seed", range(12))
def test_free_choices_follow_the_rule_given_their_own_history(seed):
    design, random = twin.random_design(seed), np.random.default_rng(seed)
    draws = modest_draws(design, 40, random)
    choices, payoffs = stepping.running_free(design, draws, random)
    excess = variance = 0
    for at in range(40):
        chance = twin_chances(design.with_outcomes(choices[:, at], payoffs[:, at]), draws, at)
        likeliest = chance.max(axis=1)
        excess += ((choices[:, at] == chance.argmax(axis=1)) - likeliest).sum()
        variance += (likeliest * (1 - likeliest)).sum()
    assert abs(excess) < 4 * variance**0.5


def test_prior_draws_follow_the_prior(demo_frame, read_demo):
    model = ks.ewa(student_t=5, priors={"updating.typical": "Beta(2, 5)", "conformity.sd": "HalfCauchy(2)"})
    hierarchy = Design(read_demo(demo_frame), model).hierarchy
    draws = prior_draws(hierarchy, 5000, np.random.default_rng(1))
    (matrix,) = correlation_matrices(hierarchy, draws.correlation)
    laws = [
        (np.exp(draws.coefficient[:, 0]), stats.expon()),
        (1 / (1 + np.exp(-draws.coefficient[:, 1])), stats.beta(2, 5)),
        (draws.sd[:, 2], stats.halfcauchy(scale=2)),
        (draws.effect[:, -1] / draws.sd[:, -1], stats.t(5)),
        *((matrix[:, i, j], stats.beta(4, 4, -1, 2)) for i, j in ((1, 0), (3, 0), (3, 2))),  # LKJ(3), of size 4
    ]
    assert min(stats.kstest(values, law.cdf).pvalue for values, law in laws) > 1e-4


def test_predictions_add_up(demo_fit):
    predicted = demo_fit.predict()
    np.testing.assert_allclose(predicted.probability.sum("option"), 1)
    np.testing.assert_allclose(predicted.own + predicted.social, predicted.probability)
    first, second = predicted.isel(row=0), predicted.isel(row=predicted.trial == 2)
    assert (first.social == 0).all() and (first.attraction == 0).all()
    paid_first = demo_fit.data.payoff[demo_fit.data.trial == 0] > 0
    np.testing.assert_array_equal(second.attraction.sum("option") > 0, paid_first)


def test_new_data_reuse_the_fits_scales_and_individuals(demo_frame, read_demo):
    frame = demo_frame.assign(half=np.where(demo_frame.attempt > 40, "late", "early"))
    model = ks.Model(formulas={"updating": "scale(age) + half + (1 | forager)"})
    with pytest.warns(ks.ConvergenceWarning):
        fit = ks.fit(read_demo(frame), model, draws=30, mend=False, seed=1, progress=False)
    whole, options = fit.predict(), fit.data.options
    part = frame.query("forager == 'sim05' and attempt <= 4")
    expected = whole.probability[(whole.individual == "sim05") & (whole.trial <= 4)]
    np.testing.assert_allclose(fit.predict(read_demo(part, options=options)).probability, expected)
    assert not np.allclose(
        fit.predict(read_demo(part.assign(forager="stranger"), options=options)).probability, expected
    )
    with pytest.raises(ks.InputError, match="row 1, column 'half': 'dusk' was not among"):
        fit.predict(read_demo(part.assign(half="dusk"), options=options))
    with pytest.raises(ks.InputError, match="lack what the model learns from: 'payoff'"):
        fit.predict(read_demo(part, options=options, cues=None))


@pytest.mark.parametrize("free", [False, True])
def test_a_check_passes_the_true_model_and_catches_a_false_one(free, demo_fit):
    check = ks.predictive_check(demo_fit, free=free)
    table = check.table.set_index("statistic")
    assert table.loc["chose bite", "observed"] == (demo_fit.data.choice == 0).mean()
    assert (np.abs(table.observed - table["mean"]) < (table.upper - table.lower)).all()  # 4 SDs
    guessing = ks.Model(social=False, fixed={"sensitivity": 0})
    assert ks.predictive_check(demo_fit.data, guessing, free=free, seed=1).table.outside.mean() > 0.8


def test_the_verdict_names_what_comes_from_the_prior(studies):
    study = ks.read_study(studies / "capuchins-ewa-ilv.toml")
    verdict = ks.fit(study.data, study.model, seed=1, progress=False).verdict
    assert verdict.in_conflict == ("sensitivity",)
    assert "sd(mono) of conformity, bias_payoff, bias_kin, bias_rank, bias_cohort, bias_age" in verdict.from_prior
    assert "updating" not in "".join(verdict.from_prior) and "repeat their priors" in str(verdict)


def test_a_narrow_prior_in_the_wrong_place_is_a_conflict(demo_frame, read_demo):
    model = ks.Model(
        formulas={"default": "1"}, priors={"updating.Intercept": "Normal(1, 0.2)", "bias.Intercept": "Normal(1, 0.02)"}
    )
    verdict = ks.fit(read_demo(demo_frame), model, seed=1, progress=False).verdict
    assert "updating" in verdict.in_conflict[0] and verdict.from_prior == ("bias_payoff",)


@pytest.fixture(scope="module")
def asocial_fit(demo_fit):
    return ks.fit(demo_fit.data, dataclasses.replace(demo_fit.model, social=False), seed=1, progress=False)


def standard_error(pointwise):
    """As in ArviZ 1 and in R. Earlier ArviZ divides by n, not n − 1."""
    return float(np.sqrt(pointwise.size * pointwise.var(ddof=1)))


def loo_of_arviz_0(arviz, trace):
    """It rounds the length of the smoothed tail up, where ArviZ 1 rounds down. This `reff` undoes that."""
    data, draws = arviz.from_datatree(trace), trace.posterior.sizes["chain"] * trace.posterior.sizes["draw"]
    ess = np.hstack([each.values.ravel() for each in arviz.ess(data, method="mean").values()]).mean()
    tail = int(3 * draws / np.sqrt(ess))
    return arviz.loo(data, pointwise=True, reff=9 * draws / (tail - 0.5) ** 2)


def test_loo_and_stacking_equal_arviz(demo_fit, asocial_fit):
    fits = {"asocial": asocial_fit, "social": demo_fit}
    table = ks.compare(fits, progress=False).set_index("model")
    with warnings.catch_warnings(action="ignore"):
        import arviz

        traces = {name: fit.full_trace() for name, fit in fits.items()}
        if arviz.__version__.startswith("0."):
            scores = {name: loo_of_arviz_0(arviz, trace) for name, trace in traces.items()}
            compared = arviz.compare(scores)
            theirs = {
                name: SimpleNamespace(elpd=loo.elpd_loo, elpd_i=loo.loo_i, p=loo.p_loo) for name, loo in scores.items()
            }
        else:
            theirs = {name: arviz.loo(trace, pointwise=True) for name, trace in traces.items()}
            compared = arviz.compare(theirs, round_to="none")
    assert list(table.index) == ["social", "asocial"]
    for name, loo in theirs.items():
        np.testing.assert_allclose(
            table.loc[name, ["elpd", "se", "p_loo"]].tolist(), [loo.elpd, standard_error(loo.elpd_i), loo.p], rtol=1e-9
        )
        pointwise = traces[name].log_likelihood.choice.stack(sample=["chain", "draw"])
        waic = -2 * (np.log(np.exp(pointwise).mean("sample")) - pointwise.var("sample")).sum()
        assert table.loc[name, "waic"] == pytest.approx(float(waic))
    assert table.difference_se["asocial"] == pytest.approx(
        standard_error(theirs["social"].elpd_i - theirs["asocial"].elpd_i)
    )
    np.testing.assert_allclose(table.weight, compared.weight, atol=2e-3)


def test_scores_and_predictions_are_the_same_in_parts(demo_fit, monkeypatch):
    table, predicted = ks.compare([demo_fit], progress=False), demo_fit.predict(draws=20)
    monkeypatch.setattr("koshima.learning.design.LEAST_PART_ROWS", 300)
    assert len(demo_fit.design.part_edges) == 5
    np.testing.assert_allclose(ks.compare([demo_fit], progress=False)[["elpd", "waic"]], table[["elpd", "waic"]], 1e-12)
    np.testing.assert_allclose(demo_fit.predict(draws=20).to_dataarray(), predicted.to_dataarray(), 1e-12)


@pytest.mark.parametrize("spread", [0.01, 1, 3, 20])
def test_smoothing_equals_arviz_in_light_and_heavy_tails(spread):
    log_chance = -np.abs(np.random.default_rng(1).normal(0, spread, (30, 1600)))
    # Both generations of ArviZ take a tail of 120 here.
    weights, pareto_k = array_stats().psislw(log_chance, r_eff=1.0)
    score, shape = leave_one_out(np.exp(log_chance), 1.0)
    np.testing.assert_allclose(score, special.logsumexp(weights + log_chance, axis=1), rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(shape, pareto_k, rtol=1e-8)


def test_smoothing_of_equal_and_vanishing_chances():
    chance = np.full((2, 400), 0.25)
    chance[1] = np.append(1e-307, np.linspace(0.5, 1, 399))
    score, shape = leave_one_out(chance, 1.0)
    assert score[0] == pytest.approx(np.log(0.25)) and np.isfinite(score[1])
    assert (shape > 0.7).tolist() == [False, True]


@pytest.mark.parametrize(("draws", "interval"), [(1, 0.95), (7, 0), (7, 1), (400, 0.89)])
def test_quantiles_equal_numpys(draws, interval):
    values = np.random.default_rng(1).normal(size=(3, 2, draws))
    expected = np.quantile(values, [0.5, (1 - interval) / 2, (1 + interval) / 2], axis=-1)
    np.testing.assert_allclose(median_and_ends(values, interval), expected, rtol=1e-13)


@pytest.mark.parametrize("method", ["individuals", "future"])
def test_refits_score_only_what_was_left_out(method, demo_frame, read_demo):
    data = read_demo(demo_frame.query("forager <= 'sim08'"))
    guessing = ks.Model(social=False, fixed={"sensitivity": 0}, formulas={"default": "1"})
    models = {"guessing": guessing, "learning": ks.Model(formulas={"default": "1", "updating": "(1 | forager)"})}
    fits = {name: ks.fit(data, model, seed=1, progress=False) for name, model in models.items()}
    table = ks.compare(fits, method, folds=2, seed=1, progress=False).set_index("model")
    held = 640 if method == "individuals" else 320
    assert table.loc["guessing", "elpd"] == pytest.approx(held * np.log(1 / 3))
    assert table.points.iloc[0] == (8 if method == "individuals" else held) and table.clearly_worse.tolist() == [
        False,
        True,
    ]
    if method == "individuals":
        own = fits["learning"]
        assert (
            table.loc["learning", "elpd"] < np.log(own.predict().probability.values[np.arange(640), data.choice]).sum()
        )


def test_compare_from_the_command_line(demo_fit, asocial_fit, demo_frame, read_demo, tmp_path, capsys):
    demo_fit.save_folder(tmp_path / "=social")
    asocial_fit.save_folder(tmp_path / "alone")
    folders = [str(tmp_path / name) for name in ("alone", "=social")]
    assert run(["compare", *folders, "--out", str(tmp_path / "table.csv"), "--plot", str(tmp_path / "plot.pdf")]) == 0
    assert pd.read_csv(tmp_path / "table.csv").model.tolist() == ["'=social", "alone"]

    demo_frame.loc[5, "technique"] = "bite" if demo_frame.technique[5] != "bite" else "twist"
    ks.fit(read_demo(demo_frame), ks.Model(social=False), seed=1, progress=False).save_folder(tmp_path / "other")
    assert run(["compare", *folders, str(tmp_path / "other")]) == 2
    assert "different choices" in capsys.readouterr().err
