import tomllib

import networkx
import numba
import numpy as np
import pytest
import xarray as xr
from test_right_answers import random_scenario

import koshima as ks
from koshima.compiled.records import Packed, unpacker
from koshima.networks import neighbours
from koshima.urns import engine
from koshima.urns.kernels import chance, records, urn
from koshima.urns.scenario_file import scenario_text

unpack_generator = unpacker(records.Generator)


def run(scenario, **settings):
    return ks.urns.run(scenario, **({"seed": 1, "progress": False} | settings))


def test_each_lane_is_numpys_sfc64():
    random = np.random.default_rng(1)
    state = random.integers(2**64, size=(4, 8), dtype=np.uint64)
    packed = Packed(engine.new_generator()._replace(state=state.copy().view(float)))
    numba.njit(lambda address: chance.refill(unpack_generator(address)))(packed.address)
    for lane in range(8):
        theirs = np.random.SFC64()
        theirs.state = theirs.state | {"state": {"state": state[:, lane]}}
        assert (packed.record.buffer[lane::8] == (theirs.random_raw(64) >> np.uint64(12)) / 2**52).all()


@pytest.mark.parametrize("seed", range(24))
def test_one_seed_gives_one_result_however_it_is_run(seed, monkeypatch):
    scenario = ks.urns.Scenario(**random_scenario(seed)[0] | {"ticks": 200})
    whole = run(scenario, replicates=7, threads=1)
    xr.testing.assert_identical(whole, run(scenario, replicates=7, threads=3))
    xr.testing.assert_equal(whole.sel(tick=[150, 200]), run(scenario, replicates=7, record_every=150))
    replayed = run(scenario, replicates=1, seed=int(whole.seed[5]))
    np.testing.assert_array_equal(replayed.to_dataarray()[:, 0], whole.to_dataarray()[:, 5])

    simulation = ks.urns.Simulation(scenario, seed=1)
    for tick in range(25, 201, 25):
        assert (
            list(simulation.step(25).values()) == whole.isel(replicate=0).sel(tick=tick).to_dataarray().values.tolist()
        )
        simulation.researchers(), simulation.urns(), simulation.events()

    # With next to no room, the engine must grow and renumber all the time.
    monkeypatch.setattr(engine.Engine.__init__, "__defaults__", (0, 16, 0))
    monkeypatch.setattr(engine, "_STEPS_AT_ONCE", 50)
    xr.testing.assert_identical(whole, run(scenario, replicates=7))


def assert_consistent(simulation):
    people, urns, measures = simulation.researchers().set_index("researcher"), simulation.urns(), simulation.measures()
    black, by_researcher = not simulation.scenario.ideologues, urns.groupby("researcher")
    np.testing.assert_allclose(
        people.weight, by_researcher.weight.sum().reindex(people.index, fill_value=0) + black, rtol=1e-9
    )
    expected = (urns.weight * urns.chance).groupby(urns.researcher).sum().reindex(people.index, fill_value=0)
    np.testing.assert_allclose(people.accuracy, expected / people.weight, rtol=1e-9)
    assert (measures["researchers"], measures["theories"]) == (len(people), urns.theory.nunique())
    assert not urns.duplicated(["researcher", "theory"]).any() and (urns.weight > 0).all()
    links = simulation.links()
    assert links.follows.isin(people.index).all() and (links.follows != links.researcher).all()
    assert links.empty or simulation.scenario.social == "attachment"
    assert black or (people.arms == 1).all()


@pytest.mark.parametrize("seed", range(12))
def test_any_setting_can_change_and_the_file_replays_it(seed, tmp_path):
    random = np.random.default_rng(seed)
    simulation = ks.urns.Simulation(ks.urns.Scenario(researchers=4, discount=0.8), seed=seed)
    for change in range(12):
        settings = {"discount": 1, "forget_rate": 0, "mortality": 0, "arrival": 0} | random_scenario(
            100 * seed + change
        )[0]
        settings["network"] = (
            "complete" if settings["mortality"] else str(random.choice(["complete", "cycle", "wheel"]))
        )
        simulation.change(**{name: value for name, value in settings.items() if name not in ("researchers", "ticks")})
        if random.random() < 0.3:
            simulation.add_newton()
        assert_consistent(simulation)
        last = simulation.step(int(random.integers(1, 40)))
        assert_consistent(simulation)
    (tmp_path / "replay.toml").write_text(scenario_text(simulation.history, simulation.seed))
    recorded_seed = tomllib.loads((tmp_path / "replay.toml").read_text())["seed"]
    replayed = run(ks.urns.read_scenario(tmp_path / "replay.toml"), replicates=1, seed=recorded_seed, record_every=7)
    assert replayed.isel(replicate=0, tick=-1).to_dataarray().values.tolist() == list(last.values())


def test_consensus_counts_each_urns_heaviest_colour():
    simulation = ks.urns.Simulation(ks.urns.Scenario(researchers=100, social="visits", social_rate=1), seed=1)
    for _ in range(200):
        consensus, urns = simulation.step()["consensus"], simulation.urns()
        heaviest = urns.sort_values(["weight", "theory"], ascending=[False, True]).drop_duplicates("researcher")
        assert consensus == heaviest.theory.value_counts().max() / 100


def test_nothing_caps_researchers_or_colours():
    simulation = ks.urns.Simulation(
        ks.urns.Scenario(researchers=0, arrival=1, social="visits", social_rate=1, copy_from="anyone"), seed=1
    )
    assert simulation.step(1500)["researchers"] == 1500
    assert simulation.researchers().arms.max() > 100
    assert_consistent(simulation)


@numba.njit
def colours_drawn(address, who, points):
    return np.array([urn.draw_colour(records.unpack_world(address), who, (at + 0.5) / points) for at in range(points)])


@pytest.mark.parametrize("forgetting", [{}, {"forget_rate": 0.2}, {"discount": 0.98}], ids=str)
def test_each_colour_of_a_large_urn_is_drawn_by_its_weight(forgetting):
    scenario = ks.urns.Scenario(researchers=400, social="visits", social_rate=1, copy_from="anyone", **forgetting)
    simulation, points = ks.urns.Simulation(scenario, seed=1), 100_000
    simulation.step(900)
    packed, urns = simulation._engine._packed, simulation.urns()
    for who in range(5):
        own = urns[urns.researcher == who]
        serial = packed.record.colours.serial[colours_drawn(packed.address, who, points)]
        drawn = np.bincount(serial, minlength=own.theory.max() + 1)[[0, *own.theory]]
        assert len(own) > 80 and drawn.sum() == points
        np.testing.assert_allclose(drawn, points * np.append(1, own.weight) / (1 + own.weight.sum()), atol=1.001)


@pytest.mark.parametrize("settings", [{"discount": 0.7}, {"discount": 0.93, "social": "visits", "social_rate": 1}])
def test_pruning_is_at_exactly_a_millionth(settings):
    simulation, least = ks.urns.Simulation(ks.urns.Scenario(researchers=30, **settings), seed=1), 1
    for _ in range(400):
        simulation.step()
        urns = simulation.urns().merge(simulation.researchers(), on="researcher")
        least = min(least, (urns.weight_x / urns.weight_y).min())
    assert 1e-6 <= least < 1.02e-6


def test_an_ideologue_who_never_wins_keeps_her_theory():
    scenario = ks.urns.Scenario(
        ticks=5000, ideologues=True, distribution="constant", chance=0, discount=0.1, newton_at=0
    )
    last = run(scenario, replicates=2).isel(tick=-1)
    assert (last.arms == 1).all() and np.allclose(last.accuracy, 1 / 11)


@pytest.mark.parametrize("social", ["visits", "attachment"])
def test_learning_keeps_to_the_network(social):
    graph = networkx.relabel_nodes(networkx.path_graph(6, create_using=networkx.DiGraph), lambda node: f"lab {node}")
    simulation = ks.urns.Simulation(
        ks.urns.Scenario(researchers=6, social=social, social_rate=0.5, network=graph), seed=1
    )
    simulation.step(200)
    events = simulation.events()
    assert set(zip(events.researcher, events.other, strict=True)) == {(node, node + 1) for node in range(5)}


@pytest.mark.parametrize("size", [3, 4, 9])
@pytest.mark.parametrize("name", ["cycle", "wheel"])
def test_named_networks_are_those_of_networkx(name, size):
    first, neighbour = neighbours(name, size)
    graph = getattr(networkx, f"{name}_graph")(size)
    assert [list(each) for each in np.split(neighbour, first[1:-1])] == [sorted(graph[node]) for node in range(size)]


def test_a_graph_keeps_its_numbers_and_its_size():
    scenario = ks.urns.Scenario(researchers=4, network=networkx.Graph([(3, 0), (3, 1), (3, 2)]))
    assert np.diff(neighbours(scenario.network, 4)[0]).tolist() == [1, 1, 1, 3]
    with pytest.raises(ks.InputError, match="has 4 nodes"):
        ks.sweep(scenario, {"researchers": [4, 40]})


def test_changes_leave_other_plans_alone():
    simulation = ks.urns.Simulation(ks.urns.Scenario(newton_at=50, target_accuracy=0.2), seed=1)
    simulation.step(10)
    simulation.add_newton()
    simulation.change(target_accuracy=0.99)
    assert simulation.step(50)["researchers"] == 12 and np.isnan(simulation.time_to_target)


def test_the_next_theory_follows_a_changed_distribution():
    simulation = ks.urns.Simulation(ks.urns.Scenario(researchers=1, ideologues=True, mean=1e-3, mutation=1), seed=1)
    assert simulation.step()["accuracy"] < 0.01
    simulation.change(mean=1e5)
    assert simulation.step()["accuracy"] > 0.99


@pytest.mark.parametrize(("start", "change"), [("uniform", {"distribution": "exponential"}), ("gamma", {"shape": 9})])
def test_no_chance_drawn_before_a_change_is_used_after_it(start, change):
    scenario = ks.urns.Scenario(researchers=1, ideologues=True, mutation=1, distribution=start)
    changed, left = (ks.urns.Simulation(scenario, seed=1) for _ in range(2))
    assert changed.step() == left.step()
    changed.change(**change)
    assert changed.step()["accuracy"] != left.step()["accuracy"]


def test_a_change_that_leaves_the_rules_alone_leaves_the_run_alone():
    changed, left = (ks.urns.Simulation(ks.urns.Scenario(), seed=1) for _ in range(2))
    assert changed.step(3) == left.step(3)
    changed.change(target_accuracy=0.9, shape=5)
    assert changed.step(50) == left.step(50)


def test_time_to_target_does_not_depend_on_recording():
    scenario = ks.urns.Scenario(target_accuracy=0.65)
    every, sparse = run(scenario), run(scenario, record_every=300)
    np.testing.assert_array_equal(sparse.time_to_target, every.tick.where(every.accuracy >= 0.65).min("tick"))
    assert 0 < sparse.reached_target.mean() < 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"social_rate": 1.5}, "social_rate must be from 0 to 1"),
        ({"mortality": float("nan")}, "finite number"),
        ({"forget_rate": 0.1, "discount": 0.9}, "one kind of forgetting"),
        ({"forget_rate": 0.1, "ideologues": True}, "nothing to forget"),
        ({"social": "gossip"}, "one of 'none', 'visits'"),
        ({"reserchers": 3}, "Did you mean 'researchers'"),
        ({"researchers": 2.5}, "whole number"),
        ({"mean": 0}, "mean must be"),
        ({"network": networkx.cycle_graph(4)}, "Set researchers to that"),
        ({"network": [[0, 10]]}, "from 0 to 9"),
        ({"network": "cycle", "arrival": 0.1}, "fixed number of places"),
        ({"changes": [{"tick": 5, "discount": 2}]}, "discount must be"),
        ({"changes": [{"tick": 5, "researchers": 2}]}, "cannot change"),
        ({"ticks": 10**9}, "Raise record_every"),
    ],
)
def test_an_impossible_scenario_is_explained(settings, message):
    with pytest.raises(ks.InputError, match=message):
        run(ks.urns.Scenario(**settings))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"discount": 0.9},
        {"ideologues": True},
        {"efficiency": "wins", "mutation": 0.2},
        {"network": [[0, 1], [1, 2]]},
    ],
    ids=str,
)
def test_dropping_idle_visits_changes_nothing(settings):
    """A simulation that keeps events makes every visit."""
    scenario = ks.urns.Scenario(researchers=60, ticks=150, social="visits", social_rate=0.7, **settings)
    watched = ks.urns.Simulation(scenario, seed=1)
    assert list(watched.step(150).values()) == run(scenario, replicates=1).to_dataarray()[:, 0, -1].values.tolist()
    assert len(watched.events())
