"""Sweeps of the urn and fixed-arm models, on the runner that knows neither."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from koshima.arrays import Ints
from koshima.errors import InputError
from koshima.progress import OnProgress
from koshima.settings import AnyPath, check_range, checked
from koshima.sweeps.grid import expand_grid, in_cell
from koshima.sweeps.results import Sweep
from koshima.sweeps.runner import SweepPlan, run_sweep
from koshima.urns.batch import recorded_ticks, run_seeds
from koshima.urns.results import tidy
from koshima.urns.scenario import MOST_TICKS, FixedArms, Scenario, scenario_from, settings_of

_STEPS_IN_A_TASK = 30_000_000
_ROWS_IN_A_TASK = 200_000
_FIXED_ARM_STEPS = 10_000  # as costly as one agent's run


@dataclass(frozen=True)
class _Job:
    record_every: int

    def __call__(self, settings: Mapping[str, Any], seeds: Ints, report: OnProgress) -> pd.DataFrame:
        return tidy(run_seeds(scenario_from(settings), seeds, self.record_every, 1, report))


def _replicates_in_a_task(scenario: Scenario | FixedArms, record_every: int) -> int:
    if isinstance(scenario, FixedArms):
        return max(1, _STEPS_IN_A_TASK // (scenario.agents * _FIXED_ARM_STEPS))
    rows = len(recorded_ticks(scenario.ticks, record_every, 1))
    return max(1, min(_STEPS_IN_A_TASK // ((scenario.researchers + 8) * scenario.ticks), _ROWS_IN_A_TASK // rows))


@checked
def sweep(
    scenario: Scenario | FixedArms,
    grid: Mapping[str, Any],
    *,
    replicates: int = 100,
    seed: int | None = None,
    record_every: int | None = None,
    out: AnyPath | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Sweep:
    """Run every combination in `grid`, which gives each setting a list of values.

    In place of a list, a mapping gives named bundles of settings. Only the last tick is recorded, unless
    `record_every` is given. Results stream to the folder `out`, where the same call resumes a sweep that
    was stopped. `scheduler` is the address of a Dask scheduler.
    """
    every, base = MOST_TICKS if record_every is None else record_every, settings_of(scenario)
    check_range("record_every", every, 1, MOST_TICKS)
    factors, cells = expand_grid(grid)
    scenarios = []
    for labels, changes in cells:
        with in_cell(labels):
            scenarios.append(scenario_from(base | changes))
    if len({type(each) for each in scenarios}) > 1:
        raise InputError("A sweep runs one model. Sweep the urns and the fixed arms apart.")
    plan = SweepPlan(
        settings={"scenario": base, "record_every": record_every},
        factors=factors,
        cells=[settings_of(each) for each in scenarios],
        replicates=replicates,
        task_sizes=[_replicates_in_a_task(each, every) for each in scenarios],
        by=["tick"] * isinstance(scenarios[0], Scenario),
    )
    return run_sweep(_Job(every), plan, seed=seed, out=out, threads=threads, scheduler=scheduler, progress=progress)
