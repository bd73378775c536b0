"""A fit, taken to new data and to new populations."""

import numpy as np
import pandas as pd
import pytest
from helpers import short_fit

import koshima as ks
from koshima.learning.design import Design
from koshima.learning.ladders import rungs

OPTIONS = {"bite": 1, "pound": 1, "twist": 1}
SHARED = {"default": "1"}


@pytest.fixture
def frame(demo_frame):
    frame = demo_frame.query("attempt <= 12")
    return frame.assign(sex=np.where(frame.age > 0, "f", "m"), m1=np.roll(frame.technique, 1))


def probabilities(fit, data=None):
    return fit.predict(data).probability.to_numpy()


def test_names_in_another_case_are_known_unless_case_is_kept(frame, read_demo):
    fit = short_fit(read_demo(frame), ks.Model(formulas={"updating": "sex + (1 | forager)"}))
    shouted = frame.assign(**{name: frame[name].str.upper() for name in ("forager", "technique", "sex")})
    np.testing.assert_array_equal(probabilities(fit, read_demo(shouted)), probabilities(fit))
    strangers = read_demo(frame.assign(forager=shouted.forager), letter_case="keep")
    assert not np.allclose(probabilities(fit, strangers), probabilities(fit))


def test_a_level_that_could_be_either_of_two_is_refused(frame, read_demo):
    data = read_demo(frame.assign(gene=np.where(frame.age > 0, "AA", "Aa")), letter_case="keep")
    with pytest.raises(ks.InputError, match="'aa' was not among the fitted levels"):
        Design(data, ks.Model(formulas={"updating": "gene"})).applied_to(read_demo(frame.assign(gene="aa")))


def test_a_factor_stays_one_where_only_its_numbered_levels_occur(frame, read_demo):
    frame = frame.assign(site=np.where(frame.attempt > 2, "north", frame.attempt.astype(str)))
    fit = short_fit(read_demo(frame), ks.Model(formulas=SHARED | {"sensitivity": "site"}))
    early = read_demo(frame.query("attempt <= 2"))
    np.testing.assert_allclose(probabilities(fit, early), probabilities(fit)[fit.data.trial < 2])


@pytest.mark.parametrize("cells", [(False, True), ("08", "09"), ("0,5", "1"), (0.5, 1.234)])
def test_a_column_of_both_numbers_and_groups_is_stored_as_both(cells, frame, read_demo, tmp_path):
    data = read_demo(frame.assign(c=np.array(cells)[frame.attempt % 2]))
    fit = short_fit(data, ks.Model(formulas=SHARED | {"sensitivity": "c + (1 | forager:c)"}))
    fit.save(tmp_path / "fit.nc")
    loaded = ks.load(tmp_path / "fit.nc")
    for new in (None, data):
        np.testing.assert_array_equal(probabilities(loaded, new), probabilities(fit))


def test_new_data_need_what_the_fit_had_and_more_changes_nothing(frame, read_demo):
    fit = short_fit(read_demo(frame, counts=None), ks.Model(formulas=SHARED))
    assert "over all options" in fit.model.describe(fit.data)
    np.testing.assert_array_equal(probabilities(fit, read_demo(frame)), probabilities(fit))
    with pytest.raises(ks.InputError, match="lack what the model learns from: 'payoffs'"):
        fit.predict(read_demo(frame, payoff=None))


def test_payoffs_that_the_fit_never_had_change_nothing(frame, read_demo, tmp_path):
    fit = short_fit(read_demo(frame, payoff=None), ks.Model(formulas=SHARED))
    fit.save(tmp_path / "fit.nc")
    for each in (fit, ks.load(tmp_path / "fit.nc")):
        np.testing.assert_array_equal(probabilities(each, read_demo(frame)), probabilities(fit))


@pytest.mark.parametrize(
    ("letter_case", "settings"),
    [(None, {"baseline": "Bite"}), ("ignore", {"initial": {"BITE": 1}}), ("keep", {"formulas": {"updating": "site"}})],
)
def test_a_stored_fit_matches_names_as_it_did(letter_case, settings, frame, read_demo, tmp_path):
    data = read_demo(frame.assign(site=np.where(frame.age > 0, "a", "A")), letter_case=letter_case)
    fit = short_fit(data, ks.Model(**{"formulas": SHARED} | settings))
    fit.save(tmp_path / "fit.nc")
    np.testing.assert_array_equal(probabilities(ks.load(tmp_path / "fit.nc")), probabilities(fit))


def test_a_day_is_one_level_in_a_frame_and_in_a_file(frame, read_demo):
    days = np.array(["2024-01-02", "2024-01-03"])[frame.attempt % 2]
    model = ks.Model(formulas=SHARED | {"sensitivity": "day", "updating": "(1 | day)"})
    fit = short_fit(read_demo(frame.assign(day=pd.to_datetime(days))), model)
    np.testing.assert_array_equal(probabilities(fit, read_demo(frame.assign(day=days))), probabilities(fit))


def test_a_model_without_counts_is_that_of_data_without_them(frame, read_demo):
    ignoring = short_fit(read_demo(frame), ks.Model(formulas=SHARED, counts=False))
    lacking = short_fit(read_demo(frame, counts=None), ks.Model(formulas=SHARED))
    pd.testing.assert_frame_equal(ignoring.summary(), lacking.summary())
    assert "conformity" not in str(ignoring.model)


def copying(study):
    later = study.choices.trial > 0
    return study.choices.counts[later, study.choices.choice[later]].mean()


def test_simulated_learners_follow_the_fits_rule(frame, read_demo):
    fixed = {"social_weight": 1}
    watching = read_demo(frame, counts=None, cues=None, demonstrators={"choice": "m{d}"})
    fit = short_fit(watching, ks.Model(formulas=SHARED, fixed=fixed))
    assert copying(ks.simulate(ks.Population(options=OPTIONS, watched=1, traits=[]), parameters=fit, seed=1)) == 1
    with pytest.raises(ks.InputError, match=r"traits = \[\]"):
        ks.simulate(ks.Population(options=OPTIONS, watched=1), parameters=fit)

    fit = short_fit(read_demo(frame, counts=None), ks.Model(formulas=SHARED, fixed=fixed | {"bias_payoff": 0}))
    population = ks.Population(options=OPTIONS, watched=1, cues={"payoff": "mean(payoff)"})
    study = ks.simulate(population, parameters=fit, seed=1)
    assert abs(copying(study) - 1 / 3) < 4 * np.sqrt(2 / 9 / 980)
    assert Design(study.choices, study.model).rule.links == fit.design.rule.links


def test_learners_from_a_fit_without_counts_ignore_cues_that_are_all_zero(frame, read_demo):
    fixed = {"social_weight": 0.8, "sensitivity": 30, "updating": 0}
    fit = short_fit(read_demo(frame, counts=None), ks.Model(formulas=SHARED, fixed=fixed, initial={"bite": 1}))
    population = ks.Population(options=dict.fromkeys(OPTIONS, 0), cues={"payoff": "mean(payoff)"})
    study = ks.simulate(population, parameters=fit, seed=1)
    assert not study.choices.choice.any() and not Design(study.choices, study.model).evidence.tallied.any()


def test_a_study_from_a_fit_can_be_fitted_without_what_its_population_lacks(frame, read_demo):
    unused = {"priors": {"bias_payoff.typical": "Normal(0, 1)"}, "formulas": SHARED | {"bias_payoff": "(1 | sex)"}}
    unused["priors"]["correlation"] = {"sex": "LKJ(2)"}
    fit = short_fit(read_demo(frame), ks.Model(cues=[], correlated=["sex"], **unused))
    study = ks.simulate(ks.Population(options=OPTIONS, watched=2, rounds=5), parameters=fit, seed=1)
    assert short_fit(study.choices, study.model).design.rule.names == ["sensitivity", "updating", "social_weight"]


def test_a_study_from_a_fit_keeps_both_of_its_strategies(frame, read_demo):
    fit = short_fit(read_demo(frame, demonstrators={"choice": "m{d}"}), ks.Model(formulas=SHARED, cues=[]))
    study = ks.simulate(ks.Population(options=OPTIONS, watched=2, traits=[], rounds=5), parameters=fit, seed=1)
    assert fit.design.rule.share
    assert set(fit.design.rule.names) - set(short_fit(study.choices, study.model).design.rule.names) == {"conformity"}


def test_a_study_from_a_fit_keeps_a_prior_however_its_grouping_is_spelt(frame, read_demo):
    priors = {"correlation.`bird id`": "LKJ(20)"}
    data = read_demo(frame.rename(columns={"forager": "bird id"}), individual="bird id")
    fit = short_fit(data, ks.Model(cues=[], priors=priors))
    assert ks.simulate(ks.Population(options=OPTIONS, rounds=5), parameters=fit, seed=1).model.priors == priors


def test_learners_from_a_fit_without_payoffs_are_all_paid_alike(frame, read_demo):
    fit = short_fit(read_demo(frame, payoff=None), ks.Model(social=False, formulas=SHARED))
    assert (ks.simulate(ks.Population(options=OPTIONS, rounds=5), parameters=fit).choices.payoff == 1).all()
    with pytest.raises(ks.InputError, match="every choice pays 1"):
        ks.simulate(ks.Population(options=OPTIONS | {"bite": 0}), parameters=fit)


def test_individuals_named_like_a_simulated_column_are_refused(frame, read_demo):
    fit = short_fit(read_demo(frame.assign(group=frame.forager), individual="group"))
    with pytest.raises(ks.InputError, match="'group', which means something else"):
        ks.simulate(ks.Population(options=OPTIONS), parameters=fit)


def test_a_study_from_a_fit_states_only_what_a_refit_would_mean(frame, read_demo):
    tenfold = frame.assign(**{name: 10 * frame[name] for name in frame if name.startswith("seen_payoff")})
    model = ks.Model(formulas=SHARED | {"updating": "scale(age)", "social_weight": "age"}, fixed={"bias_payoff": 2})
    population = ks.Population(options=OPTIONS, cues={"payoff": "mean(payoff)"}, attributes={"age": "Normal(1, 0.3)"})
    study = ks.simulate(population, parameters=short_fit(read_demo(tenfold), model), seed=1)
    assert study.model.fixed == {"bias_payoff": 0.2}
    assert (study.truth.value.isna() == (study.truth.parameter == "updating")).all()


@pytest.mark.parametrize(
    "priors",
    [
        {"Intercept": "Normal(0.5, 1)", "slopes": "StudentT(3, 1, 2)", "sd": "Exponential(3)"},
        {"bias": {"typical": "Cauchy(1, 2)", "age": "Normal(1, 3)", "sd": "Gamma(2, 3)"}, "slopes": "Normal(0, 9)"},
        {"BIAS_payoff": {"intercept": "Normal(2, 1)", "slopes": "Normal(0, 2)", "sd(forager)": "LogNormal(1, 2)"}},
        {"bias_payoff.typical": "Normal(1, 1)", "bias.slopes": "Cauchy(0, 1)", "bias.sd": "HalfStudentT(4, 2)"},
    ],
)
def test_a_study_from_a_fit_keeps_the_meaning_of_each_stated_prior(priors, frame, read_demo):
    tenfold = frame.assign(**{name: 10 * frame[name] for name in frame if name.startswith("seen_payoff")})
    fit = short_fit(read_demo(tenfold), ks.Model(formulas=SHARED | {"bias": "age + (1 | forager)"}, priors=priors))
    population = ks.Population(options=OPTIONS, cues={"payoff": "mean(payoff)"}, attributes={"age": "Normal(1, 0.3)"})
    study = ks.simulate(population, parameters=fit, seed=1)
    points, refit = np.array([0.3, 1, 4]), Design(study.choices, study.model)
    for old, new in zip(fit.design.hierarchy.columns, refit.hierarchy.columns, strict=True):
        per_unit = points / (10 if old.parameter == "bias_payoff" else 1)
        if old.parameter != "sensitivity":  # whose default follows the payoffs
            np.testing.assert_allclose(new.prior.share_below(per_unit), old.prior.share_below(points))


@pytest.mark.parametrize("used", ["pay", "pay.off", "pay 2"])
def test_a_key_belongs_to_its_own_cue_whatever_that_is_called(used, frame, read_demo):
    cues = ["pay", "pay.off", "pay 2"]
    data = read_demo(frame, cues=dict.fromkeys(cues, "seen_payoff_{k}"))
    model = ks.Model(formulas=SHARED, cues=[used], priors={f"bias_{cue}.typical": "Normal(0, 2)" for cue in cues})
    population = ks.Population(options=OPTIONS, cues=dict.fromkeys(cues, "mean(payoff)"), rounds=5)
    study = ks.simulate(population, parameters=short_fit(data, model), seed=1)
    assert study.model.priors == {f"bias_{used}.typical": "Normal(0, 2)"}
    values = dict.fromkeys(["sensitivity", "updating", "social_weight", "conformity"], 0.5)
    truth = ks.simulate(population, model, values | {f"bias_{cue}.typical": 1 for cue in cues}, seed=1).truth
    assert {name for name in truth.parameter if name.startswith("bias_")} == {f"bias_{used}"}
    with pytest.raises(ks.InputError, match="typcal is not a term"):
        Design(data, ks.Model(cues=[used], priors={f"bias_{used}.typcal": "Normal(0, 2)"}))


def test_a_factors_prior_is_for_its_own_term_alone(frame, read_demo):
    def priors(formula, key):
        prior = "HalfNormal(7)" if key.startswith("sd") else "Normal(0, 7)"
        model = ks.Model(formulas=SHARED | {"updating": formula}, priors={f"updating.{key}": prior})
        columns = Design(read_demo(frame), model).hierarchy.columns
        return [each.summary_term for each in columns if each.prior.values[-1] == 7]

    assert priors("sex * age", "sex") == priors("age * sex", "sex") == ["sex[m]"]
    assert priors("sex * age", "sex:age") == ["sex[m]:age"]
    assert priors("(sex | forager)", "sd(sex|forager)") == ["sd(sex[m]|forager)"]


def test_levels_that_stand_for_an_intercept_are_not_slopes(tmp_path):
    population = ks.Population(options=OPTIONS, attributes={"sex": ["f", "m"]}, individuals=6, rounds=10)
    model = ks.Model(formulas=SHARED | {"social_weight": "0 + sex", "conformity": "0 + sex"})
    values = {"sensitivity": 2, "updating": 0.3, "conformity": 1}
    with pytest.raises(ks.InputError, match="needs a typical value for social_weight"):
        ks.simulate(population, model, values)
    study = ks.simulate(population, model, values | {"social_weight": {"typical": 0.2, "sex[m]": 1}}, seed=1)
    truth = study.truth.set_index("parameter")
    assert truth.value["social_weight"].tolist() == pytest.approx([np.log(0.25), 1])
    assert truth.no_effect["social_weight"].isna().all() and (truth.no_effect["conformity"] == 0).all()
    fit = short_fit(study.choices, model)
    pd.testing.assert_series_equal(fit.summary().no_effect, study.truth.no_effect)
    ks.report(fit, tmp_path / "report.html")
    assert "The coefficient of" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "weight"),
    [
        ({"fixed": {"social_weight": 0}}, {}),
        ({"formulas": SHARED | {"social_weight": "0 + C(group)"}}, {"social_weight": 0}),
    ],
)
def test_a_weight_of_zero_makes_any_claim_false(settings, weight):
    population = ks.Population(options=OPTIONS, individuals=8, groups=2, rounds=10)
    values, quick = (
        {"sensitivity": 2, "updating": 0.3, "conformity": 1} | weight,
        {"draws": 20, "warmup": 20, "mend": False},
    )
    model = ks.Model(**{"formulas": SHARED} | settings)
    found = ks.power(population, model, values, replicates=1, sampling=quick, seed=1, progress=False).decisions()
    assert found.set_index("quantity").kind["social learning is claimed"] == "false positives"


def test_a_ladder_allows_a_grouping_that_only_social_parameters_use(frame, read_demo):
    formulas = SHARED | dict.fromkeys(("social_weight", "bias_payoff"), "1 + (1 | forager)")
    model = ks.Model(
        formulas=formulas, correlated=["forager"], priors={"correlation.forager": "LKJ(2)"}, frequency=False
    )
    data = read_demo(frame)
    varying = {name: len(Design(data, each).hierarchy.varying) for name, each in rungs(data, model).items()}
    assert varying == {"asocial": 0, "no cues": 1, "cue payoff": 2}
