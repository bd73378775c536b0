import dataclasses

import networkx
import numpy as np
import pandas as pd
import pytest
import twin
from helpers import picker

import koshima as ks
from koshima.cli import run
from koshima.learning import calibration, rounds
from koshima.learning.design import Design

OPTIONS = {"bite": "Bernoulli(0.35)", "pound": "Bernoulli(0.7)", "twist": "Bernoulli(0.5)"}
VALUES = {"sensitivity": 4, "updating": 0.2, "social_weight": 0.3, "conformity": 1.5}
SHARED = ks.Model(formulas={"default": "1"})


def random_study(seed):
    random = np.random.default_rng(seed)
    pick = picker(random)

    population = ks.Population(
        options={"b": "Normal(1, 1)", "a": {1: 0.5, 10: "Gamma(2, 1)"}, 3: "Poisson(1)"},
        individuals=12,
        rounds=40,
        groups=pick(1, 2) * 1,
        network=pick("complete", "cycle", "wheel", [[0, 1], [1, 2], [1, 3]]),
        watched=pick(2, 3, 20),
        window=pick(1, 2, 50),
        cues=pick(
            {}, {"pay": "mean(payoff)"}, {"like": "sum(actor.sex == observer.sex)", "old": "mean(experience / 10)"}
        ),
        traits=pick(None, None, [], ["age", "payoff"]),
        attributes={"age": "Normal(0, 1)", "sex": ["F", "M", "M"]},
        tutors=pick({}, {"a": 1, 3: 2}),
        turnover=pick(0, 0.05),
    )
    update = pick("decay", "chosen")
    model = ks.Model(
        formulas={
            "default": "1",
            "updating": pick("age + sex + (1 | individual)", "log(round) + (0 + age | individual)"),
        },
        update=update,
        initial=pick(0, {"a": 1}, "first_payoff", "estimated_by_option"),
        sticky=pick(False, True),
        lapse=pick(False, True),
        pseudo_count=pick(0, 0.1),
        baseline=pick(None, "a"),
    )
    return population, model


@pytest.mark.parametrize("seed", range(20))
def test_stretches_of_rounds_give_what_single_rounds_do(seed, monkeypatch):
    logs = []
    for choices_at_once in (1, 90, 10**6):
        monkeypatch.setattr(rounds, "CHOICES_IN_A_STRETCH", choices_at_once)
        logs.append(ks.simulate(*random_study(seed), seed=seed).events)
    assert logs[0].equals(logs[1]) and logs[0].equals(logs[2])


def test_cues_may_name_the_actor_and_the_observer():
    cues = {"first": "sum((actor == 'agent1') + 2 * (observer == 'agent2'))"}
    study = ks.simulate(ks.Population(options=OPTIONS, individuals=4, rounds=5, cues=cues), seed=1)
    read = ks.read_events(study.events, **study.reading)
    assert read.cues["first"].any()
    np.testing.assert_array_equal(study.choices.cues["first"], read.cues["first"])


@pytest.mark.parametrize(
    "cue",
    [
        *("sum(choice == 1)", "sum(choice == '1')", "mean(choice)", "mean(actor.choice)", "mean(actor.payoff)"),
        *("sum(actor.x == observer.x)", "mean(actor.y)", "sum(actor.individual != observer.individual)"),
    ],
)
def test_a_simulated_cue_reads_cells_as_a_log_does(cue):
    attributes = {"x": ["f", "f ", "m"], "y": ["1", "1.0", "2"]}
    study = ks.simulate(ks.Population(options={1: 1, 2: 1}, rounds=5, attributes=attributes, cues={"c": cue}), seed=1)
    assert study.choices.cues["c"].any()
    np.testing.assert_array_equal(study.choices.cues["c"], ks.read_events(study.events, **study.reading).cues["c"])


def test_listed_values_that_differ_in_case_stay_apart():
    genes = {"attributes": {"gene": ["AA", "Aa", "aa"]}, "cues": {"c": "sum(actor.gene == 'aa')"}}
    population = ks.Population(options=OPTIONS, individuals=3, rounds=2, **genes)
    study = ks.simulate(population, ks.Model(formulas={"updating": "gene"}), seed=1)
    for data in (study.choices, ks.read_events(study.events, **study.reading)):
        assert data.cues["c"].sum(axis=1).tolist() == [0, 1, 0, 1, 0, 0]


@pytest.mark.parametrize("name", ["payoff", "choice", "Experience"])
def test_a_cue_that_could_not_be_read_back_is_refused(name):
    with pytest.raises(ks.InputError, match=f"The cue 'own': .*so observer.{name} is unclear"):
        ks.simulate(ks.Population(options=OPTIONS, cues={"own": f"mean(observer.{name})"}), seed=1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cues": {"pay": "payoff"}}, "must be sum"),
        ({"options": {"a": 1, "A": 0}}, "two spellings of 'a'"),
        ({"attributes": {"Actor": [1, 2]}}, "another name"),
        ({"attributes": {"watched1": [1, 2]}}, "another name"),
        ({"individuals": 50_000, "rounds": 2, "network": "wheel"}, "the most neighbours"),
    ],
)
def test_a_bad_population_is_refused_before_it_is_simulated(settings, message):
    with pytest.raises(ks.InputError, match=message):
        ks.Population(**{"options": OPTIONS} | settings)


def test_traits_read_back_when_nobody_is_watched():
    study = ks.simulate(ks.Population(options=OPTIONS, watched=0, traits=["experience"]), seed=1)
    assert (ks.read_events(study.events, **study.reading).demonstrators.choice == -1).all()


def test_a_cue_with_no_value_names_its_first_round():
    population = ks.Population(options=OPTIONS, individuals=4, cues={"bad": "sum(1 / (round - 7))"})
    with pytest.raises(ks.InputError, match="not a finite number in round 7"):
        ks.simulate(population, seed=1)


@pytest.mark.parametrize("seed", range(20))
def test_the_log_reads_back_as_what_the_learners_saw(seed, tmp_path):
    study = ks.simulate(*random_study(seed), seed=seed)
    study.save(tmp_path)
    stored = ks.read_study(tmp_path / "study.toml")
    assert stored.model == study.model
    for read in (ks.read_events(study.events, **study.reading), stored.data):
        assert (read.individuals, read.options) == (study.choices.individuals, study.choices.options)
        for name in ("individual", "choice", "payoff", "counts", "time"):
            np.testing.assert_allclose(getattr(read, name), getattr(study.choices, name))
        found, expected = (Design(each, study.model).evidence for each in (read, study.choices))
        for ours, theirs in zip(vars(found).values(), vars(expected).values(), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-12)
    pd.testing.assert_frame_equal(study.events, ks.simulate(*random_study(seed), seed=seed).events)


@pytest.mark.parametrize("seed", range(20))
def test_the_learners_follow_the_twins_rule(seed):
    population, model = random_study(seed)
    model = dataclasses.replace(model, formulas={"default": "1", "updating": "age + log(round)"})
    study = ks.simulate(dataclasses.replace(population, rounds=150), model, seed=seed)
    design = Design(study.choices, dataclasses.replace(model, frequency="conformity" in set(study.truth.parameter)))
    chance = twin.chances(design, twin.linear_by_row(design, study.truth.query("term != 'typical'").value, [])).real
    likeliest = chance.max(axis=1)
    excess = ((design.data.choice == chance.argmax(axis=1)) - likeliest).sum()
    assert abs(excess) < 4 * (likeliest * (1 - likeliest)).sum() ** 0.5 + 1


def test_counts_that_never_differ_still_say_which_options_were_seen():
    population = ks.Population(
        options={"a": 1, "b": 2}, traits=["age"], attributes={"age": "Normal(0, 1)"}, watched=2, rounds=10
    )
    values = VALUES | {"share_age": 0.3, "bias_age": 2}
    study = ks.simulate(population, SHARED, values, seed=1)
    assert set(Design(study.choices, SHARED).rule.names) == set(values) - {"conformity"}
    assert Design(study.choices, dataclasses.replace(SHARED, fixed={"Conformity": 2})).rule.frequency
    assert not Design(study.choices, dataclasses.replace(SHARED, counts=False)).rule.tallies


def test_the_structure_of_a_population():
    population = ks.Population(
        options={"a": {1: 1, 21: 5}, "b": 2}, individuals=8, groups=2, rounds=300, network=networkx.path_graph(4),
        watched=9, tutors={"b": 1}, turnover=0.1,
    )  # fmt: skip
    events = ks.simulate(population, SHARED, VALUES, seed=1).events
    expected = np.where(events.choice == "b", 2, np.where(events["round"] < 21, 1, 5))
    assert (events.payoff == expected).all() and (events.query("tutor == 1").choice == "b").all()
    assert events.audience.str.count("agent").tolist() == [1, 2, 2, 1, 1, 2, 2, 1, 4, 4] * 300
    seen = events.assign(watcher=events.audience.str.split(";")).explode("watcher")
    assert (seen.watcher.map(events.groupby("individual").group.first()) == seen.group).all()
    assert abs(events.individual.nunique() - 10 - 239.2) < 4 * (2392 * 0.09) ** 0.5
    assert (events.groupby("individual").cumcount() == events.experience).all()


def test_a_fit_can_be_simulated_from(demo_fit):
    population = ks.Population(options=OPTIONS, cues={"payoff": "mean(payoff)"}, attributes={"age": "Normal(0, 1)"})
    study = ks.simulate(population, parameters=demo_fit, seed=1)
    weight = study.truth.set_index(["parameter", "term"]).value["social_weight", "age"]
    assert weight in demo_fit.trace.posterior.coefficient.sel(term="social_weight: age")
    assert Design(study.choices, study.model).hierarchy.groupings[0].name == "forager"
    with pytest.raises(ks.InputError, match="The fit learns from 'payoff'"):
        ks.simulate(ks.Population(options=OPTIONS), parameters=demo_fit)


@pytest.mark.parametrize(
    ("population", "parameters", "message"),
    [
        ({"options": {"a": 1}}, {}, "number of options"),
        ({"options": {"a": "Bernoulli(2)", "b": 1}}, {}, "chance must be from 0 to 1"),
        ({"options": {"a": {5: 1}, "b": 1}}, {}, "from round 1"),
        ({"groups": 3}, {}, "equal groups"),
        ({"tutors": {"bit": 1}}, {}, "Did you mean 'bite'"),
        ({"rounds": 10**6}, {}, "× rounds must be"),
        ({"cues": {"x": "mean(actor.age)"}}, {"bias_x": 1}, "The cue 'x': 'age' is not a column"),
        ({"cues": {"x": "mean(payoff)"}}, {}, "needs a typical value for bias_x"),
        ({}, {"updatng": 0.1}, "Did you mean 'updating.typical'"),
        ({}, {"updating": 2}, "from 0 to 1"),
    ],
)
def test_a_bad_simulation_is_explained(population, parameters, message):
    with pytest.raises(ks.InputError, match=message):
        ks.simulate(ks.Population(**{"options": OPTIONS} | population), None, VALUES | parameters)


@pytest.mark.parametrize("social", ["visits", "attachment", "moran"])
def test_an_urn_run_can_be_observed(social):
    scenario = ks.urns.Scenario(ticks=150, social=social, social_rate=0.5, mutation=0.02, newton_at=50)
    log, simulation = ks.urns.event_log(scenario, seed=1, theories=4), ks.urns.Simulation(scenario, seed=1)
    simulation.step(150)
    wins = simulation.researchers().set_index("researcher").wins
    assert log.groupby("individual").payoff.sum().reindex(wins.index, fill_value=0).tolist() == wins.tolist()
    assert log.groupby("round").size().tolist() == [10] * 50 + [11] * 100
    data = ks.read_events(
        log, individual="individual", choice="choice", time="round", payoff="payoff", audience="audience", window=5
    )
    assert len(data.options) == 5 and data.counts.any() == (social != "moran")


PLAN = """
[population]
options = { bite = "Bernoulli(0.35)", pound = "Bernoulli(0.7)", twist = "Bernoulli(0.5)" }
individuals = 20
rounds = 40

[model]
formulas.default = "1"

[parameters]
sensitivity = 4
updating = 0.2
social_weight = 0.3
conformity = 1

[grid]
social_weight = [0, 0.6]
"""


def test_power_and_simulate_commands(tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    assert run(["simulate", str(tmp_path / "plan.toml"), "--out", str(tmp_path / "one"), "--seed", "1"]) == 0
    assert len(ks.read_study(tmp_path / "one/study.toml").data) == 800
    assert run(["power", str(tmp_path / "plan.toml"), "--out", str(tmp_path), "--seed", "1", "--replicates", "5"]) == 0
    claims = pd.read_csv(tmp_path / "decisions.csv").query("quantity == 'social learning is claimed'")
    assert claims[["kind", "rate", "failed"]].values.tolist() == [["false positives", 0, 0], ["power", 1, 0]]
    estimates = pd.read_csv(tmp_path / "estimates.csv").query("social_weight == 0.6").set_index("quantity")
    assert estimates.true.tolist() == pytest.approx([4, 0.2, 0.6, 1]) and estimates.coverage.mean() >= 0.75
    assert abs(estimates.bias["social_weight: typical"]) < 0.1 and (tmp_path / "power.png").exists()


def test_a_simulation_never_replaces_other_files(tmp_path):
    study = ks.simulate(ks.Population(options={"NA": 1, "-": 2, "=x": 3}, rounds=5), SHARED, VALUES, seed=1)
    study.save(tmp_path)
    study.save(tmp_path)
    np.testing.assert_array_equal(ks.read_study(tmp_path / "study.toml").data.choice, study.choices.choice)
    (tmp_path / "study.toml").unlink()
    with pytest.raises(ks.InputError, match="would be lost"):
        study.save(tmp_path)


def test_a_grid_overrides_a_term_under_any_name():
    values = VALUES | {"updating": {"Intercept": 1, "sd(individual)": 0.5}}
    grid = {"updating.sd": [2], "updating": [0.25], "social_weight": [0]}
    settings = {"sampling": {"draws": 20, "mend": False}, "replicates": 1, "rivals": {}, "progress": False}
    result = ks.power(ks.Population(options=OPTIONS, individuals=4, rounds=9), None, values, grid, seed=1, **settings)
    true = result.estimates().set_index("quantity").true
    assert true[["updating: sd(individual)", "updating: typical"]].tolist() == pytest.approx([2, 0.25])
    assert "conformity: typical" not in true and set(result.decisions().kind) == {"false positives"}


def test_failed_fits_are_counted():
    settings = {"sampling": {"draws": 20, "mend": False}, "replicates": 2, "seed": 1, "progress": False}
    result = ks.power(ks.Population(options=OPTIONS, individuals=5), SHARED, VALUES, {"watched": [0, 3]}, **settings)
    assert (result.decisions().failed == 2).all() and (result.decisions().rate == 0).all()
    assert result.estimates().bias.isna().all()


def quick_calibration(replicates):
    population = ks.Population(options=OPTIONS, individuals=6, rounds=15)
    data, model = ks.simulate(population, SHARED, VALUES, seed=1).choices, ks.ewa(fixed={"conformity": 1})
    sampling = {"chains": 1, "draws": 400, "warmup": 100, "mend": False}
    return ks.calibrate(data, model, replicates=replicates, sampling=sampling, seed=1, progress=False)


def test_the_sampler_is_calibrated():
    assert quick_calibration(120).passed


def test_calibration_fails_when_the_density_is_wrong(monkeypatch):
    class WithoutJacobian(calibration.Posterior):
        """A gamma's shape is the power of σ in the density, so this all but drops the Jacobian of log σ."""

        def __init__(self, design):
            super().__init__(design)
            self.priors.arguments[self.columns.population :, 0] -= 0.75

    monkeypatch.setattr(calibration, "Posterior", WithoutJacobian)
    result = quick_calibration(60)
    assert not result.passed and "sd(individual)" in result.table.sort_values("p").quantity.iloc[0]
