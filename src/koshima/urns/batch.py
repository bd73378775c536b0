"""Many replicates of one scenario."""

import functools
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from koshima.arrays import Ints
from koshima.errors import InputError
from koshima.progress import OnProgress, progress_bar
from koshima.provenance import chosen_seed, versions
from koshima.settings import check_range, checked
from koshima.sweeps.seeds import replicate_seeds
from koshima.threads import Work, share_out, thread_count
from koshima.urns import fixed_arms
from koshima.urns.engine import Engine, new_batch
from koshima.urns.kernels.records import MEASURES
from koshima.urns.scenario import FixedArms, Scenario, settings_of
from koshima.urns.simulation import Simulation

FORMAT = 1
MOST_RECORDED_VALUES = 250_000_000
MOST_REPLICATES = 10**8


def recorded_ticks(ticks: int, every: int, replicates: int) -> Ints:
    """Every multiple of `every`, and the last tick."""
    check_range("record_every", every, 1, 10**12)
    values = replicates * -(-ticks // every) * len(MEASURES)
    if values > MOST_RECORDED_VALUES:
        raise InputError(
            f"Recording {replicates:,} replicates every {every:,} ticks would take {values * 8 / 1e9:,.1f} GB, and the "
            f"limit is {MOST_RECORDED_VALUES * 8 / 1e9:g} GB. Raise record_every, or use a sweep, which writes to disk."
        )
    return np.append(np.arange(every, ticks, every), ticks)


def _urn_work(scenario: Scenario, seeds: Ints, ticks: Ints) -> tuple[Work, Callable[[], dict[str, Any]]]:
    measures, reached_at = np.empty((len(seeds), len(ticks), len(MEASURES))), np.empty(len(seeds))

    def unchanging(part: slice, done: Callable[[float], None]) -> None:
        engine, batch = Engine(scenario), new_batch(seeds[part], ticks, measures[part], reached_at[part])
        engine.run(batch, lambda: done(batch.replicate[0] + engine.world.tick[0] / scenario.ticks))

    def changing(part: slice, done: Callable[[float], None]) -> None:
        for finished, replicate in enumerate(range(len(seeds))[part]):
            simulation = Simulation(scenario, seed=int(seeds[replicate]), events=0)
            measures[replicate] = simulation.record(ticks, functools.partial(done, finished))
            reached_at[replicate] = simulation.time_to_target
            done(finished + 1)

    def variables() -> dict[str, Any]:
        found: dict[str, Any] = {name: (("replicate", "tick"), measures[..., at]) for at, name in enumerate(MEASURES)}
        if scenario.target_accuracy is not None or any("target_accuracy" in each for each in scenario.changes):
            found |= {
                "reached_target": ("replicate", ~np.isnan(reached_at)),
                "time_to_target": ("replicate", reached_at),
            }
        return found | {"tick": ticks}

    return changing if scenario.changes else unchanging, variables


def _fixed_arm_work(scenario: FixedArms, seeds: Ints) -> tuple[Work, Callable[[], dict[str, Any]]]:
    outcomes = np.empty((len(seeds), 2), np.int64)

    def variables() -> dict[str, Any]:
        ending, rounds = outcomes.T
        found = {"success": ending == fixed_arms.SUCCESS, "undecided": ending == fixed_arms.GOING, "rounds": rounds}
        return {name: ("replicate", values) for name, values in found.items()}

    return lambda part, done: fixed_arms.play(scenario, seeds[part], outcomes[part], done), variables


def run_seeds(
    scenario: Scenario | FixedArms, seeds: Ints, record_every: int, threads: int, report: OnProgress
) -> xr.Dataset:
    if isinstance(scenario, Scenario):
        work, variables = _urn_work(scenario, seeds, recorded_ticks(scenario.ticks, record_every, len(seeds)))
    else:
        work, variables = _fixed_arm_work(scenario, seeds)
    edges = np.linspace(0, len(seeds), min(threads, len(seeds)) + 1).astype(int).tolist()
    share_out(work, edges, threads, functools.partial(report, "Running"))
    return xr.Dataset(variables(), {"replicate": np.arange(len(seeds)), "seed": ("replicate", seeds)})


@checked
def run(
    scenario: Scenario | FixedArms,
    *,
    replicates: int = 100,
    seed: int | None = None,
    record_every: int = 1,
    threads: int | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Measures by replicate and tick. Neither `threads`, by default all cores, nor `record_every` changes a run.

    The first replicate's seed is `seed` itself, so `run(scenario, replicates=1, seed=s)` replays any
    replicate whose recorded seed is s.
    """
    check_range("replicates", replicates, 1, MOST_REPLICATES)
    if isinstance(scenario, Scenario):
        recorded_ticks(scenario.ticks, record_every, replicates)  # refuses too many, before anything is allocated
    seed = chosen_seed(seed)
    with progress_bar(progress) as report:
        result = run_seeds(scenario, replicate_seeds(seed, replicates), record_every, thread_count(threads), report)
    about = {"scenario": json.dumps(settings_of(scenario)), "versions": json.dumps(versions())}
    return result.assign_attrs(koshima_run_format=FORMAT, seed=seed, record_every=record_every, **about)
