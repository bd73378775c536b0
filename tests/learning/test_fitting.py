import itertools
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import twin
import xarray as xr
from field_studies import assert_agrees
from helpers import quiet_fit, short_fit

import koshima as ks
from koshima.learning import mending, nuts, sampling
from koshima.learning.demo import demo_truth
from koshima.learning.diagnostics import mixing
from koshima.learning.posterior import Density, Draws, Posterior
from koshima.learning.verdict import judge


def test_the_summary_says_what_no_effect_is(demo_fit):
    assert demo_fit.summary().set_index(["parameter", "term"]).no_effect.dropna().to_dict() == {
        ("conformity", "typical"): 1,
        ("conformity", "Intercept"): 0,
        ("bias_payoff", "typical"): 0,
        ("bias_payoff", "Intercept"): 0,
        ("social_weight", "age"): 0,
    }


def test_recovers_the_demo_truth(demo_fit):
    summary = demo_fit.summary().set_index(["parameter", "term"])
    for key, value in demo_truth().items():
        assert abs(summary.loc[key, "mean"] - value) < 3 * summary.loc[key, "sd"]


def test_posterior_equals_quadrature(demo_frame, read_demo):
    data = read_demo(
        demo_frame.query("forager == 'sim01' and attempt <= 30"),
        counts=None,
        cues=None,
        options=["bite", "pound", "twist"],
    )
    fit = quiet_fit(data, ks.ewa(fixed={"updating": 0.3}))
    grid = np.linspace(0.005, 20, 400)
    log_density = [twin.log_likelihood(fit.design, [np.log(value)], []).real - value for value in grid]
    weight = np.exp(log_density - np.max(log_density))
    estimate = fit.summary().iloc[0]
    assert abs(estimate["mean"] - np.average(grid, weights=weight)) < 4 * estimate["mcse"]


def test_one_seed_gives_one_result_on_any_threads_and_row_order(demo_frame, read_demo):
    first = short_fit(read_demo(demo_frame), threads=1)
    second = short_fit(read_demo(demo_frame.sample(frac=1, random_state=1)), threads=3)
    xr.testing.assert_identical(first.trace, second.trace)
    assert not first.trace.posterior.equals(short_fit(read_demo(demo_frame), seed=2).trace.posterior)


def test_threads_that_share_gradients_change_nothing(demo_frame, read_demo, monkeypatch):
    monkeypatch.setattr("koshima.learning.design.LEAST_PART_ROWS", 400)
    alone, shared = (short_fit(read_demo(demo_frame), chains=2, threads=threads) for threads in (1, 6))
    xr.testing.assert_identical(alone.trace, shared.trace)


def test_a_fresh_seed_is_recorded(demo_frame, read_demo):
    first = short_fit(read_demo(demo_frame), seed=None)
    xr.testing.assert_identical(first.trace, short_fit(first.data, first.model, seed=first.seed).trace)
    assert {"koshima", "nutpie", "python"} <= json.loads(first.trace.attrs["versions"]).keys()


@pytest.mark.parametrize("unit", [1000, 0.001])
def test_units_and_the_names_of_options_change_no_conclusion(unit, demo_frame, read_demo):
    model = ks.Model(formulas={"social_weight": "1 + age + (1 | forager)"})
    expected = (
        quiet_fit(read_demo(demo_frame), model).summary().query("parameter != 'sensitivity' or term != 'typical'")
    )
    changed = demo_frame.assign(payoff=demo_frame.payoff * unit, age=demo_frame.age * unit).replace({"bite": "zap"})
    changed = changed.rename(columns=lambda name: name.replace("bite", "zap"))
    summary = quiet_fit(read_demo(changed), model, seed=2).summary().set_index(["parameter", "term"])
    summary.loc[("sensitivity", "Intercept"), "mean"] += np.log(unit)
    summary.loc[("social_weight", "age"), ["mean", "sd", "mcse"]] *= unit
    assert_agrees(summary.reset_index(), expected.query("term != 'typical'"))


def test_without_social_columns_the_model_is_asocial(demo_frame, read_demo):
    for model in (None, ks.ewa(), ks.ewa_ilv(age="age")):
        fit = short_fit(read_demo(demo_frame, counts=None, cues=None), model)
        assert set(fit.summary().parameter) == {"sensitivity", "updating"}


def test_arviz_reads_the_trace(demo_fit):
    with warnings.catch_warnings(action="ignore"):
        import arviz

        # ArviZ before 1.0 wants its own container.
        trace = demo_fit.trace if arviz.__version__ >= "1" else arviz.from_datatree(demo_fit.trace)
        table = arviz.summary(trace, var_names=["typical", "correlation", "social_weight"], round_to="none")
    ours = demo_fit.summary().set_index(["parameter", "term"]).loc["updating", "typical"]
    for column in ("mean", "ess_bulk", "r_hat"):
        assert float(table.loc["typical[updating]", column]) == pytest.approx(ours[column], rel=1e-6)
    assert {"social_weight[sim07]", "correlation[sensitivity ~ updating (forager)]"} <= set(table.index)
    assert list(demo_fit.trace.constant_data.option) == ["bite", "pound", "twist"]


def test_individuals_include_their_covariates(demo_fit, demo_frame):
    posterior = demo_fit.trace.posterior
    linear = (
        posterior.coefficient.sel(term="social_weight: Intercept")
        + posterior.coefficient.sel(term="social_weight: age") * demo_frame.age[0]
        + posterior.individual_effect.sel(individual="sim01", individual_term="social_weight")
    )
    table = demo_fit.individuals().set_index(["individual", "parameter"])
    assert table.loc[("sim01", "social_weight"), "median"] == pytest.approx(float((1 / (1 + np.exp(-linear))).median()))
    assert len(demo_fit.correlations()) == 10


@pytest.mark.parametrize("seed", range(12))
def test_a_saved_fit_opens_whole(seed, tmp_path):
    design = twin.random_design(seed)
    fit = short_fit(design.data, design.model, chains=2)
    fit.save(tmp_path / "saved.nc")
    loaded = ks.load(tmp_path / "saved.nc")
    xr.testing.assert_identical(loaded.trace, fit.trace)
    pd.testing.assert_frame_equal(loaded.summary(), fit.summary())
    pd.testing.assert_frame_equal(loaded.individuals(), fit.individuals())
    xr.testing.assert_identical(pickle.loads(pickle.dumps(fit)).trace, fit.trace)
    assert loaded.model == fit.model and loaded.verdict == fit.verdict
    xr.testing.assert_identical(short_fit(loaded.data, loaded.model, chains=2).trace, fit.trace)


def test_odd_names_survive_saving(demo_frame, read_demo, tmp_path):
    frame = demo_frame.replace({"sim01": "NA", "sim02": "a/b", "sim03": "Zoë"}).rename(columns={"forager": "chain"})
    fit = short_fit(read_demo(frame, individual="chain", cues={"g/min": "seen_payoff_{k}"}))
    fit.save_folder(tmp_path)
    table = ks.load(tmp_path).individuals()
    assert {"NA", "a/b", "Zoë"} <= set(table.individual) and "bias_g/min" in set(table.parameter)


def test_a_damaged_or_later_file_is_explained(demo_fit, tmp_path):
    demo_fit.save(tmp_path / "fit.nc")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "fit.nc").read_bytes()[:100_000])
    with pytest.raises(ks.InputError, match="cut short"):
        ks.load(tmp_path / "cut.nc")
    later = demo_fit.trace.copy()
    later.attrs["koshima_fit_format"] = 99
    ks.Fit(later).save(tmp_path / "later.nc")
    with pytest.raises(ks.InputError, match="later koshima"):
        ks.load(tmp_path / "later.nc")


def test_a_failed_save_leaves_the_earlier_result(demo_fit, tmp_path, monkeypatch):
    demo_fit.save_folder(tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def fill_the_disk(_, file):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(ks.Fit, "_write", fill_the_disk)
    with pytest.raises(ks.InputError, match="No space left"):
        demo_fit.save_folder(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_too_few_draws_are_added_to(demo_frame, read_demo):
    fit = quiet_fit(read_demo(demo_frame), ks.Model(formulas={"default": "1"}), draws=100)
    assert fit.converged and fit.trace.posterior.sizes["draw"] > 100 and "drew more" in str(fit.verdict)


def test_divergences_raise_the_acceptance_target(demo_frame, read_demo):
    data, model = read_demo(demo_frame.query("attempt <= 15")), ks.Model(priors={"sd": "HalfNormal(2)"})
    with pytest.warns(ks.ConvergenceWarning, match="divergences"):
        quiet_fit(data, model, target_accept=0.5, mend=False)
    fit = quiet_fit(data, model, target_accept=0.5)
    assert fit.converged and "smaller steps" in str(fit.verdict)


def test_a_stuck_chain_is_restarted(demo_frame, read_demo, monkeypatch):
    run_chain, stalled = sampling.nuts.run_chain, []

    def stall_once(density, start, tuning, seed, done):
        statistics = run_chain(density, start, tuning, seed, done)
        if tuning.draws == 1000 and not stalled:
            stalled.append(seed)
            density.target.draws[:] = start
            statistics["step_size"][:] = 1e-4
        return statistics

    monkeypatch.setattr(sampling.nuts, "run_chain", stall_once)
    fit = quiet_fit(read_demo(demo_frame), ks.Model(formulas={"default": "1"}), threads=1)
    assert fit.converged and fit.verdict.mended == ("restarted 1 stuck chain",)


def test_an_error_in_one_chain_stops_the_others(demo_frame, read_demo, monkeypatch):
    run_chain, calls, finished = sampling.nuts.run_chain, itertools.count(), []

    def fail_last(density, start, tuning, seed, done):
        if tuning.draws > 1000 and next(calls) == 3:
            raise ZeroDivisionError
        statistics = run_chain(density, start, tuning, seed, done)
        finished.append(tuning.draws)
        return statistics

    monkeypatch.setattr(sampling.nuts, "run_chain", fail_last)
    with pytest.raises(ZeroDivisionError):
        quiet_fit(read_demo(demo_frame), draws=100_000, threads=4)
    assert max(finished) < 1000


def test_longer_chains_are_thinned_to_hold_memory_flat(demo_frame, read_demo, monkeypatch):
    monkeypatch.setattr(mending, "MOST_MENDED_VALUES", 0)
    with pytest.warns(ks.ConvergenceWarning, match="80 a chain, keeping one in 8"):
        fit = quiet_fit(read_demo(demo_frame), draws=10)
    assert fit.trace.posterior.sizes["draw"] == fit.trace.sample_stats.sizes["draw"] == 10


def test_thinning_keeps_the_same_chain_and_every_divergence(demo_fit):
    posterior, found = Posterior(demo_fit.design), {}
    for thin in (1, 3):
        tuning, positions = nuts.Tuning(30, 60 // thin, 0.5, 6, thin), np.zeros((60 // thin, posterior.size))
        density = Density(posterior, posterior.plain_geometry(), tuning.warmup, thin, positions)
        found[thin] = positions, nuts.run_chain(density, np.zeros(posterior.size), tuning, 1, lambda share: None)
    np.testing.assert_array_equal(found[3][0], found[1][0][2::3])
    np.testing.assert_array_equal(found[3][1]["lp"], found[1][1]["lp"][2::3])
    assert found[3][1]["n_steps"].sum() == found[1][1]["n_steps"].sum()
    assert nuts.thinned({"diverging": np.array([True, False, False, False])}, 2)["diverging"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("apart", "words"), [(slice(400), "still settling"), (slice(None), "far too few"), (slice(-60, None), "drew more")]
)
def test_the_remedy_depends_on_when_a_chain_was_apart(apart, words):
    """A chain that stays in another mode, or that wanders off late, is never taken for warm-up."""
    values = np.random.default_rng(1).normal(size=(4, 1000, 1))
    values[0, apart] += 8
    summary = mixing(values).assign(parameter="a", term="b")
    verdict = judge(summary, values[..., :0], dict.fromkeys(("diverging", "reached_max_treedepth"), np.zeros(4000)), ())
    draws = Draws(values, *[values[..., :0]] * 3)
    remedy = mending.remedy_for(nuts.Tuning(200, 1000, 0.85, 10), draws, verdict, np.zeros(4, bool), 1000)
    assert not verdict.converged
    assert words in remedy.words


def test_mending_is_bounded_and_failure_is_marked(demo_frame, read_demo):
    with pytest.warns(ks.ConvergenceWarning, match="DO NOT TRUST"):
        fit = quiet_fit(read_demo(demo_frame), draws=10)
    assert fit.trace.posterior.sizes["draw"] == 80
    assert fit.trace.attrs["converged"] == 0 and not fit.summary().converged.any()
