"""Run a job in every cell of a grid. A task's result depends on its seeds alone, never on where or when it ran."""

import itertools
import json
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from koshima.arrays import Ints
from koshima.errors import InputError
from koshima.progress import OnProgress, progress_bar
from koshima.provenance import chosen_seed, versions
from koshima.settings import AnyPath, check_range
from koshima.sweeps.results import Sweep
from koshima.sweeps.seeds import cell_seeds
from koshima.sweeps.store import MANIFEST, Store, Task
from koshima.sweeps.workers import executor
from koshima.threads import Stopped

MOST_TASKS = 2_000_000

# Takes a cell's settings and some seeds. Gives rows whose `replicate` is a place among those seeds.
# It must pickle, and should call the report now and then, which raises if the sweep has been stopped.
Job = Callable[[Mapping[str, Any], Ints, OnProgress], pd.DataFrame]


@dataclass(frozen=True)
class SweepPlan:
    """Plain values. A sweep resumes only under an equal plan."""

    settings: Mapping[str, Any]  # what all cells share
    factors: Mapping[str, Sequence[Any]]
    cells: Sequence[Mapping[str, Any]]
    replicates: int
    task_sizes: Sequence[int]  # by cell: how many replicates make a task
    by: Sequence[str]  # the columns that tell one replicate's rows apart
    libraries: Sequence[str] = ()  # those whose versions could change the result, beside numpy and numba


def _result_versions(libraries: Sequence[str]) -> dict[str, str]:
    return {name: each for name, each in versions(*libraries).items() if name != "python"}


def _perform(
    job: Job, settings: Mapping[str, Any], task: Task, about: Mapping[str, Any], stop: threading.Event | None
) -> pd.DataFrame:
    def report(stage: str, finished: float) -> None:
        if stop and stop.is_set():
            raise Stopped

    if (here := _result_versions(about["libraries"])) != about["versions"]:
        raise InputError(
            f"The sweep began with {about['versions']}, but would go on with {here}, which may give other numbers. "
            "Install the same versions on every machine, or sweep into a new folder."
        )
    rows = job(settings, cell_seeds(about["seed"], task.cell, task.first, task.end), report)
    return rows.assign(replicate=rows["replicate"] + task.first)


def _changed(old: Any, new: Any, name: str = "") -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict) and list(old) == list(new):
        return [each for key in old for each in _changed(old[key], new[key], key)]
    return [name] if json.dumps(old) != json.dumps(new) else []


def _store_for(plan: SweepPlan, seed: int | None, folder: Path) -> Store:
    manifest = json.loads(json.dumps(vars(plan)))
    if not (folder / MANIFEST).exists():
        about = {"seed": chosen_seed(seed), "versions": _result_versions(plan.libraries)}
        return Store.create(folder, manifest | about | {"python": versions()["python"]})
    store = Store.open(folder)
    manifest["seed"] = store.manifest["seed"] if seed is None else seed
    del manifest["task_sizes"]  # the stored ones hold
    if changed := _changed({name: store.manifest.get(name) for name in manifest}, manifest):
        names = [name for name in changed if name != "cells"] or ["the grid"]
        raise InputError(
            f"{folder} holds a sweep with other settings ({', '.join(names)}). "
            "Go back to those to resume it, or sweep into a new folder."
        )
    return store


def _run_missing(job: Job, store: Store, threads: int | None, scheduler: str | None, report: OnProgress) -> None:
    manifest = store.manifest
    about = {name: manifest[name] for name in ("seed", "versions", "libraries")}
    total, done = sum(1 for _ in store.tasks()), sum(map(store.has, store.tasks()))
    if done == total:
        return
    missing, stop = itertools.filterfalse(store.has, store.tasks()), threading.Event()
    running: dict[Future[pd.DataFrame], Task] = {}
    with executor(threads, scheduler) as (pool, at_once):
        try:
            while True:
                for task in itertools.islice(missing, at_once - len(running)):
                    settings = manifest["cells"][task.cell]
                    running[pool.submit(_perform, job, settings, task, about, None if scheduler else stop)] = task
                if not running:
                    return
                report(f"Sweeping: {done:,} of {total:,} tasks", done / total)
                for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    if future.cancelled():
                        raise InputError("The cluster dropped the work. Run the sweep again, and it will resume.")
                    store.write(running.pop(future), future.result())
                    done += 1
        finally:
            stop.set()


def run_sweep(
    job: Job,
    plan: SweepPlan,
    *,
    seed: int | None,
    out: AnyPath | None,
    threads: int | None,
    scheduler: str | None,
    progress: bool,
) -> Sweep:
    """Without `out`, the results are in a temporary folder for as long as the `Sweep` lives."""
    check_range("replicates", plan.replicates, 1, 10**9 - 1)
    if sum(-(-plan.replicates // size) for size in plan.task_sizes) > MOST_TASKS:
        raise InputError(f"The sweep needs more than the limit of {MOST_TASKS:,} tasks. Split it, or run less.")
    folder = Path(tempfile.mkdtemp(prefix="koshima-sweep-") if out is None else out)
    store = _store_for(plan, seed, folder)
    if out is None:
        weakref.finalize(store, shutil.rmtree, folder, ignore_errors=True)
    with progress_bar(progress) as report:
        _run_missing(job, store, threads, scheduler, report)
    return Sweep(store)
