"""The ladder of models, and the claim of social learning."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

import koshima as ks
from koshima.cli import run
from koshima.learning.design import Design
from koshima.learning.ladders import shuffled


def test_the_ladder(demo_frame, read_demo):
    data = read_demo(demo_frame, cues={"payoff": "seen_payoff_{k}", "number": "seen_{k}"})
    ladder = ks.ladder(data, ks.Model(formulas={"default": "1"}), seed=1, progress=False)
    social = {name: fit.design.rule.names[3:] for name, fit in ladder.fits.items()}
    assert social == {
        "asocial": [],
        "frequency": ["conformity"],
        "cue payoff": ["conformity", "bias_payoff"],
        "cue number": ["conformity", "bias_number"],
        "all cues": ["conformity", "bias_payoff", "bias_number"],
        "shuffled": ["conformity", "bias_payoff", "bias_number"],
    }
    assert ladder.social_learning and set(ladder.table.model[-2:]) == {"asocial", "shuffled"}


def test_a_shuffle_moves_whole_sightings_among_the_rows_that_use_them():
    population = ks.Population(options={"a": 1, "b": 2}, rounds=9, cues={"pay": "mean(payoff)"}, traits=["payoff"])
    data = ks.simulate(population, seed=1).choices
    control = shuffled(Design(data, ks.Model()))
    before, after = (
        np.hstack([each.counts, each.cues["pay"], each.demonstrators.choice, each.demonstrators.traits["payoff"]])
        for each in (data, control)
    )
    assert sorted(before.tolist()) == sorted(after.tolist()) and (before != after).any(axis=1).mean() > 0.3
    np.testing.assert_array_equal(*(np.add.reduceat(each.counts, data.first_row[:-1]) for each in (data, control)))
    assert f"changed {(before != after).any(axis=1).sum()} of the {(data.trial > 0).sum()} " in control.notes[-1]
    assert not control.counts[data.trial == 0].any() and (control.choice == data.choice).all()


@pytest.mark.parametrize("options", [["a", "b"], ["a", "b", "never chosen"]])
def test_guessing_is_not_taken_for_social_learning(options, tmp_path):
    population = ks.Population(
        options={"a": "Bernoulli(0.3)", "b": "Bernoulli(0.7)"}, individuals=30, rounds=60, watched=5, window=5
    )
    model, values = ks.Model(formulas={"default": "1"}), {"sensitivity": 15, "updating": 0.3, "lapse": 0.25}
    study = ks.simulate(population, dataclasses.replace(model, social=False, lapse=True), values, seed=1)
    data = ks.read_events(study.events, **study.reading | {"options": options})
    ladder = ks.ladder(data, model, seed=1, progress=False)
    assert ladder.table.set_index("model").clearly_worse["asocial"]
    assert ladder.table.converged.all() and not ladder.social_learning
    ladder.fits["shuffled"].save_folder(tmp_path)
    assert "This is a control" in str(ks.load(tmp_path))


@pytest.mark.parametrize("lapse", [False, True])
def test_guessing_does_not_hide_social_learning(lapse):
    population = ks.Population(options={k: f"Bernoulli({k / 10})" for k in range(1, 7)}, rounds=100, watched=1)
    model = ks.Model(formulas={"default": "1"}, lapse=True)
    values = {"sensitivity": 25, "updating": 0.3, "social_weight": 0.12, "lapse": 0.25}
    data = ks.simulate(population, model, values, seed=1).choices
    assert ks.ladder(data, dataclasses.replace(model, lapse=lapse), seed=1, progress=False).social_learning


def test_likings_that_differ_by_group_are_not_taken_for_social_learning(tmp_path):
    who, day = np.divmod(np.arange(20 * 60), 60)
    chose_a = np.random.default_rng(1).random(len(who)) < np.where(who < 10, 0.8, 0.2)
    pd.DataFrame({"who": who, "day": day, "site": who // 10, "act": np.where(chose_a, "a", "b")}).to_csv(
        tmp_path / "log.csv", index=False
    )
    (tmp_path / "study.toml").write_text(
        '[data]\nfile = "log.csv"\nindividual = "who"\nchoice = "act"\ntime = "day"\n'
        '[observation]\ngroup = "site"\nwindow = 1\n[model.formulas]\ndefault = "1"'
    )
    assert run(["ladder", str(tmp_path / "study.toml"), "--out", str(tmp_path / "out"), "--seed", "1"]) == 0
    worse = pd.read_csv(tmp_path / "out" / "claim.csv", index_col="model").clearly_worse
    assert worse["asocial"] and not worse["shuffled"]


def test_power_claims_by_the_ladders_rule():
    """With a conformity of 0, the social choices of these learners are all but guesses."""
    population = ks.Population(options={"a": "Bernoulli(0.3)", "b": "Bernoulli(0.7)"}, rounds=90, watched=9)
    values = {"sensitivity": 15, "updating": 0.3, "social_weight": 0.4}
    model = ks.Model(formulas={"default": "1"})
    grid = {"design": {"guessing": {"conformity": 0, "window": 9}, "copying": {"conformity": 1, "watched": 3}}}
    rivals = {"Alone": dataclasses.replace(model, social=False)}
    found = ks.power(population, model, values, grid, rivals=rivals, replicates=1, seed=1, progress=False).decisions()
    assert not found.failed.any() and found.query("quantity == 'the true model wins'").rate.tolist() == [1, 1]
    assert found.query("quantity == 'social learning is claimed'").rate.tolist() == [0, 1]


def ladder_of_one_demonstration(folder, settings=""):
    """Each of 120 individuals is shown an option before its second choice, and mostly takes it."""
    random, (who, day) = np.random.default_rng(1), np.divmod(np.arange(120 * 4), 4)
    shown = random.integers(2, size=len(who))
    act = np.where((day == 1) & (random.random(len(who)) < 0.9), shown, random.integers(2, size=len(who)))
    seen = {f"seen{k}": (day == 1) * (shown == k) * 1 for k in range(2)}
    seen |= {f"{cue}{k}": seen[f"seen{k}"] * random.random(len(who)) for cue in "xyz" for k in range(2)}
    pd.DataFrame({"who": who, "day": day, "act": act, **seen}).to_csv(folder / "log.csv", index=False)
    (folder / "study.toml").write_text(
        '[data]\nfile = "log.csv"\nindividual = "who"\nchoice = "act"\norder = "day"\ncounts = "seen{k}"\n'
        f'{settings}\n[model.formulas]\ndefault = "1"'
    )
    return run(["ladder", str(folder / "study.toml"), "--out", str(folder / "out"), "--seed", "1"])


def test_a_shuffle_that_changes_nothing_says_so(tmp_path, capsys):
    assert ladder_of_one_demonstration(tmp_path) == 0
    assert "changed 0 of the 120 rows with social information. Where" in " ".join(capsys.readouterr().out.split())


def test_each_rung_keeps_its_own_fit_and_no_other_ladders(tmp_path, capsys):
    cues = 'cues = { "a+" = "x{k}", "a-" = "y{k}", "a/" = "z{k}" }\n[model]\nsocial_options = "all"'
    for _ in range(2):
        assert ladder_of_one_demonstration(tmp_path, cues) == 0
    saved = [ks.load(tmp_path / "out" / name).model.cues[0] for name in ("cue-a%2B", "cue-a-", "cue-a%2F")]
    assert saved == ["a+", "a-", "a/"]
    (tmp_path / "out" / "claim.csv").unlink()  # as if it had been stopped while saving
    assert ladder_of_one_demonstration(tmp_path) == 2
    assert "would not replace: 'all-cues', 'cue-a%2B'" in capsys.readouterr().err


def test_a_rung_that_cannot_be_fitted_is_named(tmp_path, capsys):
    assert ladder_of_one_demonstration(tmp_path, "[model.fixed]\nsensitivity = 1\nupdating = 0.2") == 2
    assert "The ladder's model 'asocial': A model needs" in capsys.readouterr().err
