"""Against NetLogo, exact results, and the plain twin. Tolerances are 4 standard errors."""

import json
import math

import networkx
import numpy as np
import pandas as pd
import pytest
from field_studies import HERE
from helpers import picker
from scipy import special, stats
from urn_twin import Population

import koshima as ks

NETLOGO = json.loads((HERE / "reference/urns_netlogo.json").read_text())
EXPONENTIAL, GAMMA = (0.395627, 0.216852, 0.135508), (0.337168, 0.144152, 0.070610)


def run(replicates, record_every=10**9, **settings):
    result = ks.urns.run(
        ks.urns.Scenario(**settings), replicates=replicates, seed=1, record_every=record_every, progress=False
    )
    return result if record_every == 1 else result.isel(tick=-1)


def assert_mean(values, expected, expected_error=0.0):
    values = np.asarray(values, float)
    error = np.hypot(values.std(axis=0, ddof=1) / len(values) ** 0.5, expected_error)
    assert (np.abs(values.mean(axis=0) - expected) <= 4 * error + 1e-12).all(), (values.mean(axis=0), expected, error)


@pytest.mark.parametrize("name", NETLOGO["scenarios"])
def test_agrees_with_the_original(name):
    reference = NETLOGO["scenarios"][name]
    result = run(3000, record_every=1, **reference["scenario"]).sel(tick=NETLOGO["ticks"])
    for measure in ("accuracy", "arms", "researchers", "theories"):
        assert_mean(result[measure], reference[measure]["mean"], reference[measure]["se"])


@pytest.mark.parametrize(
    ("name", "shared", "reading", "before", "after"),
    [
        ("random_visits", {"mutation": 0.1}, {"efficiency": "coloured"}, 0.662, 0.682),
        ("random_visits", {"mutation": 0.1}, {"efficiency": "wins"}, 0.662, 0.693),
        ("random_visits", {}, {"copy_from": "anyone"}, 0.706, 0.668),
        ("moran", {}, {"clone_age": "inherit"}, 0.701, 0.723),
        ("preferential_attachment_discounting", {}, {"rewire": "keep"}, 0.726, 0.747),
        ("preferential_attachment_discounting", {}, {"rewire": "compare"}, 0.726, 0.728),
    ],
)
def test_the_other_readings(name, shared, reading, before, after):
    """The references have errors of about 0.006, which alone would let a reading that did nothing pass."""
    scenario = NETLOGO["scenarios"][name]["scenario"] | shared
    original, other = (run(6000, **scenario, **each).accuracy.to_numpy() for each in ({}, reading))
    assert_mean(original, before, 0.006)
    assert_mean(other, after, 0.006)
    gain = other - original
    assert (gain != 0).mean() > 0.5
    if abs(after - before) > 0.015:
        assert np.sign(after - before) * gain.mean() > 4 * stats.sem(gain)


@pytest.mark.parametrize(("distribution", "moments"), [("exponential", EXPONENTIAL), ("gamma", GAMMA)])
def test_the_first_two_ticks(distribution, moments):
    (m1, m2, m3), result = moments, run(4000, record_every=1, researchers=100, ticks=2, distribution=distribution)
    assert_mean(result.arms, [m1, 2 * m1 - m1**2 / 2])
    assert_mean(result.accuracy, [m2 / 2, m2 - 5 * m1 * m2 / 12 + m3 / 12])
    assert_mean(result.win_chance.sel(tick=1), m2 / 2 + m1 * (1 - m1 / 2))
    assert_mean(run(4000, researchers=100, ticks=1, distribution=distribution, discount=0.6).accuracy, m2 * 0.6 / 1.6)


@pytest.mark.parametrize(
    ("settings", "law"),
    [
        ({"mean": 2.5}, lambda y: 1 - np.exp(-np.tan(np.pi * y / 2) / 2.5)),
        ({"distribution": "gamma", "shape": 2, "rate": 3}, lambda y: special.gammainc(2, 3 * np.tan(np.pi * y / 2))),
        (
            {"distribution": "gamma", "shape": 0.3, "rate": 0.5},
            lambda y: special.gammainc(0.3, 0.5 * np.tan(np.pi * y / 2)),
        ),
        ({"distribution": "uniform"}, lambda y: y),
    ],
)
def test_the_distribution_of_new_theories(settings, law):
    chances = (
        ks.urns.Simulation(ks.urns.Scenario(researchers=50_000, ideologues=True, **settings), seed=1).urns().chance
    )
    assert stats.kstest(chances, law).pvalue > 1e-4
    assert_mean(chances, ks.urns.Simulation(ks.urns.Scenario(**settings)).measures()["win_chance"])


def test_certain_theories_follow_ewens():
    ticks, harmonic = 200, 1 / np.arange(1, 201)
    result = run(40_000, researchers=1, ticks=ticks, distribution="constant", chance=1)
    assert_mean(result.arms, harmonic.sum())
    assert_mean((result.arms - harmonic.sum()) ** 2, harmonic.sum() - (harmonic**2).sum())
    np.testing.assert_allclose(result.accuracy, ticks / (ticks + 1))

    simulation = ks.urns.Simulation(ks.urns.Scenario(researchers=20_000, distribution="constant", chance=1), seed=1)
    simulation.step(5)
    partitions = simulation.urns().groupby("researcher").weight.agg(lambda weights: tuple(sorted(map(int, weights))))
    assert partitions.nunique() == 7
    for partition in partitions.unique():
        ewens = 1 / math.prod(
            size ** partition.count(size) * math.factorial(partition.count(size)) for size in set(partition)
        )
        assert_mean([each == partition for each in partitions], ewens)


def test_constant_chance():
    ticks, q = np.arange(1, 101), 0.7
    result = run(4000, ticks=100, distribution="constant", chance=0.3)
    assert_mean(result.arms, ((1 - q**ticks) / ticks).sum())
    assert_mean(result.accuracy, 0.3 - (1 - q**101) / 101)


@pytest.mark.parametrize("discount", [0, 0.5, 0.99, 0.9999])
def test_a_million_discounted_ticks_stay_accurate(discount):
    scenario = ks.urns.Scenario(researchers=3, ticks=1_000_000, distribution="constant", chance=1, discount=discount)
    result = ks.urns.run(scenario, replicates=1, seed=1, record_every=997, progress=False)
    left = float(discount) ** (result.tick.to_numpy() + 1)
    # The exact result ignores pruning, which takes under a millionth of the urn for each colour that goes.
    np.testing.assert_allclose(result.accuracy[0], (discount - left) / (1 - left), atol=2e-6)


def test_the_long_run_size_of_the_population():
    size = run(10_000, researchers=0, ticks=1000, arrival=0.2, mortality=0.3).researchers
    assert_mean(size == 0, 1 - 0.2 / 0.3)
    assert_mean(size, 0.2 * 0.8 / 0.1)


@pytest.mark.parametrize(("network", "success"), [("complete", 0.894), ("cycle", 0.969)])
def test_zollman(network, success):
    result = ks.urns.run(ks.urns.FixedArms(network=network), replicates=8000, seed=1, progress=False)
    assert not result.undecided.any()
    assert_mean(result.success, success, math.sqrt(success * (1 - success) / 20_000))


def test_fixed_arms_agree_with_bayes_rule_on_a_wheel():
    graph, random, outcomes = networkx.wheel_graph(6), np.random.default_rng(1), []
    sees = networkx.to_numpy_array(graph) + np.eye(6)
    for _ in range(1500):
        credence, rounds = random.random(6), 0
        while credence.max() > 0.5 and credence.min() <= 0.99:
            trials = 5 * (credence > 0.5)
            wins = random.binomial(trials, 0.55)
            better, worse = (p ** (sees @ wins) * (1 - p) ** (sees @ (trials - wins)) for p in (0.55, 0.45))
            credence, rounds = credence * better / (credence * better + (1 - credence) * worse), rounds + 1
        outcomes.append((credence.min() > 0.99, rounds))
    scenario = ks.urns.FixedArms(agents=6, epsilon=0.05, trials=5, network="wheel")
    result = ks.urns.run(scenario, replicates=5000, seed=1, progress=False)
    assert_mean(
        np.column_stack([result.success, result["rounds"]]), np.mean(outcomes, 0), stats.sem(np.array(outcomes, float))
    )


def random_scenario(seed):
    random = np.random.default_rng(seed)
    pick = picker(random)

    size, ideologues = pick(2, 5, 11), pick(False, False, True)
    graph = pick(None, None, networkx.cycle_graph(size), networkx.gnp_random_graph(size, 0.3, seed, directed=True))
    settings = {
        "researchers": size, "ticks": 40, "ideologues": ideologues, "network": graph or "complete",
        "distribution": pick("exponential", "gamma", "uniform", "constant"),
        "social": ("visits", "attachment", "moran")[seed % 3], "social_rate": pick(0.2, 0.6, 1),
        "mutation": pick(0, 0.15), "newton_at": pick(None, None, 0, 20),
        "efficiency": pick("urn", "coloured", "wins"), "clone_age": pick("reset", "inherit"),
        "rewire": pick("drop", "keep", "compare"), "copy_from": pick("better", "anyone"),
    }  # fmt: skip
    settings |= pick({}, {"discount": 0.9}, {"discount": 0.5}, {} if ideologues else {"forget_rate": 0.3})
    return settings | (pick({}, {"mortality": 0.3, "arrival": 0.25}) if graph is None else {}), graph


@pytest.mark.parametrize("seed", range(45))
def test_agrees_with_the_twin(seed):
    settings, graph = random_scenario(seed)
    scenario = ks.urns.Scenario(**settings)
    expected = pd.DataFrame([Population(scenario, each, graph).run() for each in range(250)])
    result = run(5000, **settings)
    for measure, values in expected.items():
        # The engine's larger sample gives the spread, which the twin's can miss when an outcome is rare.
        assert_mean(result[measure], values.mean(), float(result[measure].std()) / len(values) ** 0.5)
