import numpy as np
import pytest

import koshima as ks
from koshima.learning.design import Design
from koshima.learning.formulas import Terms


@pytest.fixture
def data(demo_frame, read_demo):
    return read_demo(demo_frame.assign(site=np.where(demo_frame.age > 0, "wood", "beach"), twice=2 * demo_frame.age))


def priors_of(data, model):
    return {(c.parameter, c.summary_term): str(c.prior) for c in Design(data, model).hierarchy.columns}


def test_the_preset_has_the_published_priors(data):
    priors = priors_of(data, ks.ewa_ilv(age="AGE"))
    assert priors.pop(("sensitivity", "Intercept")) == "Exponential(1)"
    varying = ("updating", "social_weight", "conformity", "bias_payoff")
    assert priors == (
        {(name, "Intercept"): "Normal(0, 1)" for name in varying}
        | {(name, "sd(forager)"): "Exponential(3)" for name in varying}
        | {(name, "AGE"): "Normal(0, 1)" for name in varying[:2]}
    )


def test_the_most_specific_prior_wins(data):
    stated = {
        "sd": "Exponential(5)",
        "updating": {"sd": "HalfNormal(2)", "sd(age | forager)": "normal(0, 3)", "site": "Normal(0, 7)"},
    }
    priors = priors_of(data, ks.Model(formulas={"default": "age + site + (age | forager)"}, priors=stated))
    assert priors["sensitivity", "sd(forager)"] == "Exponential(5)"
    assert priors["updating", "sd(forager)"] == "HalfNormal(2)"
    assert priors["updating", "sd(age|forager)"] == "HalfNormal(3)"
    assert priors["updating", "site[wood]"] == "Normal(0, 7)"


def test_a_preset_can_be_extended(data):
    priors = priors_of(data, ks.ewa(priors={"sensitivity": {"Intercept": "Normal(2, 1)"}}, fixed={"conformity": 1}))
    assert priors["sensitivity", "Intercept"] == "Normal(2, 1)" and ("conformity", "Intercept") not in priors


def test_a_preset_yields_to_any_spelling(data):
    assert ("sensitivity", "Intercept") not in priors_of(data, ks.ewa(fixed={"Sensitivity": 1}))
    priors = priors_of(data, ks.ewa(priors={"sensitivity.intercept": "Normal(2, 1)", "SD": "Exponential(7)"}))
    assert (priors["sensitivity", "Intercept"], priors["updating", "sd(forager)"]) == ("Normal(2, 1)", "Exponential(7)")


def test_levels_that_stand_in_for_an_intercept_take_its_prior(data):
    priors = priors_of(data, ks.ewa(formulas={"sensitivity": "0 + site + I(attempt > 9)"}))
    assert priors["sensitivity", "site[wood]"] == priors["sensitivity", "site[beach]"] == "Exponential(1)"
    assert priors["sensitivity", "I(attempt > 9)"] == "Normal(0, 1)"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (
            "site/age",
            lambda wood, age: {"site[wood]": wood, "site[beach]:age": (1 - wood) * age, "site[wood]:age": wood * age},
        ),
        ("age:site", lambda wood, age: {"age:site[beach]": (1 - wood) * age, "age:site[wood]": wood * age}),
        ("site * age", lambda wood, age: {"site[wood]": wood, "age": age, "site[wood]:age": wood * age}),
        ("C(I(2 * (age > 0)))", lambda wood, age: {"C(I(2 * (age > 0)))[2]": wood}),
        ("I(1 - age ** 2)", lambda wood, age: {"I(1 - age ** 2)": 1 - age**2}),
    ],
)
def test_terms_are_those_of_r(formula, expected, data):
    age, columns = data.table.numbers("age"), Terms(formula, data.table).columns
    wanted = {"Intercept": age**0} | expected(1.0 * (age > 0), age)
    assert list(columns) == list(wanted)
    np.testing.assert_allclose(list(columns.values()), list(wanted.values()))


def test_formulas_are_evaluated_on_each_row(data):
    formula = "site * log(attempt) + I(age > 0.5) + (1 | site/forager)"
    hierarchy = Design(data, ks.Model(formulas={"default": "1", "updating": formula})).hierarchy
    columns = {column.summary_term: column.covariate for column in hierarchy.columns if column.parameter == "updating"}
    age = data.table.numbers("age")
    np.testing.assert_allclose(columns["site[wood]:log(attempt)"], (age > 0) * np.log(data.trial + 1))
    np.testing.assert_array_equal(columns["I(age > 0.5)"], age > 0.5)
    assert [(grouping.name, len(grouping.levels)) for grouping in hierarchy.groupings] == [
        ("site", 2),
        ("site:forager", 24),
    ]


def test_printing_shows_equations_and_priors(data):
    model = ks.ewa_ilv(age="age", lapse=True)
    assert "lapse / K" in str(model) and "Exponential(3)" in str(model)
    described = model.describe(data)
    assert "N[k]^conformity · exp(bias_payoff · payoff[k])" in described
    assert "logit(updating) ~ 1 + `age` + (1 | forager)" in described
    assert "sensitivity, typical ~ Exponential(1)" in described


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"updat": "chosen"}, "Did you mean 'update'"),
        ({"update": "all"}, "one of 'decay', 'chosen'"),
        ({"formulas": {"updatng": "1"}}, "Did you mean 'updating'"),
        ({"formulas": {"bias_pay": "1"}}, "Did you mean 'bias_payoff'"),
        ({"formulas": {"updating": "1 + agee"}}, "no column 'agee'. Did you mean 'age'"),
        ({"formulas": {"updating": "age + twice"}}, "'twice' is collinear with 'age'"),
        ({"formulas": {"updating": "(1 | forager) + (1 | forager)"}}, "collinear"),
        ({"formulas": {"updating": "log(age)"}}, r"log\(age\) is not a finite number at the data frame, row 1"),
        ({"formulas": {"updating": "np.load('x')"}}, "calls 'np.load'"),
        ({"formulas": {"updating": "eval(age)"}}, "calls 'eval'"),
        ({"formulas": {"updating": "I(9 ** 999999999)"}}, "at most 5"),
        ({"formulas": {"updating": "C(attempt):forager"}}, "more than 200 terms"),
        ({"formulas": {"updating": "exp(-age ** 2)"}}, "Add brackets"),
        ({"formulas": {"updating": "I(2 * -log(attempt + 1) ** 2)"}}, "Add brackets"),
        ({"cues": ["payoff"], "fixed": {"bias_payof": 0}}, "Did you mean 'bias_payoff'"),
        ({"formulas": {"updating": "y ~ age"}}, "right-hand side"),
        ({"formulas": {"updating": "(age || forager)"}}, "correlated = false"),
        ({"formulas": {"updating": "1 + (age"}}, "cannot be evaluated"),
        ({"priors": {"intercepts": "Normal(0, 1)"}}, "Did you mean 'Intercept'"),
        ({"priors": {"updating": {"age": "Normal(0, 1)"}}}, "priors.updating.age is not a term"),
        ({"priors": {"sd": "Normal(1, 1)"}}, "not a distribution for that"),
        ({"priors": {"sd": "Exponential(-1)"}}, "rate must be above 0"),
        ({"priors": {"Intercept": "Normal(0)"}}, r"Normal\(mean, sd\)"),
        ({"fixed": {"updating": 2}}, "from 0 to 1"),
        ({"baseline": "bit"}, "Did you mean 'bite'"),
        ({"initial": "estimated"}, "cannot be estimated"),
    ],
)
def test_a_bad_model_is_explained(settings, message, data):
    with pytest.raises(ks.InputError, match=message):
        ks.fit(data, ks.Model(**settings), progress=False)


@pytest.mark.parametrize(
    ("cues", "message"),
    [
        ({"flat": "flat_{k}"}, "bias_flat cannot be estimated: its values never differ"),
        ({"one": "seen_payoff_{k}", "two": "seen_payoff_{k}"}, "bias_two .* follow exactly from those of 'bias_one'"),
    ],
)
def test_a_cue_that_says_nothing_is_refused(cues, message, demo_frame, read_demo):
    frame = demo_frame.assign(flat_bite=demo_frame.age, flat_pound=demo_frame.age, flat_twist=demo_frame.age)
    with pytest.raises(ks.InputError, match=message):
        ks.fit(read_demo(frame, cues=cues), progress=False)
