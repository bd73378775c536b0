"""Run the chains: pilots that learn the geometry, then the real run, repeated while it can be mended."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from koshima.arrays import Flags, Floats
from koshima.errors import InputError
from koshima.learning import nuts
from koshima.learning.diagnostics import DEFAULT_INTERVAL, array_stats
from koshima.learning.geometry import learn_geometry
from koshima.learning.mending import remedy_for, stuck_chains
from koshima.learning.nuts import Tuning
from koshima.learning.posterior import Density, Draws, Posterior
from koshima.learning.summary import summarise
from koshima.learning.verdict import Verdict, judge
from koshima.progress import OnProgress
from koshima.settings import check_range, checked_fields
from koshima.threads import share_out, thread_count

MOST_STORED_VALUES = 500_000_000
MOST_RUNS = 6
MOST_DEPTH = 10

_PILOTS = (Tuning(40, 10, 0.8, 5), Tuning(40, 30, 0.8, 6))
_GEOMETRY_DRAWS = 48
_WAKING = threading.Lock()


@checked_fields
@dataclass(frozen=True, kw_only=True)
class Sampling:
    chains: int = 4
    draws: int = 1000
    warmup: int = 200
    target_accept: float = 0.85
    mend: bool = True

    def __post_init__(self) -> None:
        check_range("chains", self.chains, 1, 64)
        check_range("draws", self.draws, 10, 1_000_000)
        check_range("warmup", self.warmup, 20, 1_000_000)
        check_range("target_accept", self.target_accept, 0.5, 0.9999)


class Sample(NamedTuple):
    draws: Draws
    statistics: dict[str, Any]  # each [chain, draw]
    summary: pd.DataFrame
    verdict: Verdict
    tuning: Tuning  # of the run that was kept


def prepare_for_threads() -> None:
    """Call before fitting on several threads at once.

    ArviZ leaves half-loaded stand-ins for optional libraries, which SciPy then wakes. That is not thread-safe.
    """
    nuts.prepare()
    with _WAKING:
        array_stats().psislw(np.linspace(0, 1, 100))


def sampling_threads(threads: int | None, chains: int) -> int:
    """With fewer cores than chains, running them all at once still keeps every core busy to the end."""
    return max(chains, thread_count(None)) if threads is None else thread_count(threads)


class _Chains:
    """The chains' positions, in the geometry learned so far."""

    def __init__(self, posterior: Posterior, chains: int, seed: int, threads: int, report: OnProgress) -> None:
        self._posterior, self._threads, self._report = posterior, threads, report
        self._random = np.random.default_rng(seed)
        self.density = Density(posterior, posterior.plain_geometry())
        self._starts = self._random.uniform(-1, 1, (chains, posterior.size))
        self._starts[:, posterior.columns.population :] /= 2

    def run(
        self, stage: str, tuning: Tuning, meanwhile: Callable[[], object] = lambda: None
    ) -> tuple[Floats, dict[str, Any]]:
        positions = np.empty((len(self._starts), tuning.draws, self._posterior.size))
        seeds = self._random.integers(2**63, size=len(positions)).tolist()
        results: list[dict[str, Any]] = [{} for _ in seeds]

        def run_chain(chains: slice, done: Callable[[float], None]) -> None:
            chain, geometry = chains.start, self.density.target.geometry
            density = Density(self._posterior, geometry, tuning.warmup, tuning.thin, positions[chain])
            with density.on_threads(max(1, self._threads // len(seeds))):
                results[chain] = nuts.run_chain(density, self._starts[chain], tuning, seeds[chain], done)

        def report(finished: float) -> None:
            self._report(stage, finished)
            meanwhile()

        self._report(stage, 0)
        share_out(run_chain, range(len(seeds) + 1), self._threads, report)
        return positions, {name: np.array([result[name] for result in results]) for name in results[0]}

    def learn(self, positions: Floats, stuck: Flags) -> None:
        """Go on from a run's draws in a better geometry. A stuck chain restarts from a sound chain's draw."""
        sound = positions[~stuck].reshape(-1, self._posterior.size)
        ends = positions[:, -1].copy()
        ends[stuck] = self._random.choice(sound, stuck.sum())
        spread_out = sound[np.unique(np.linspace(0, len(sound) - 1, _GEOMETRY_DRAWS).astype(int))]
        with self.density.on_threads(min(self._threads, thread_count(None))):
            better = Density(self._posterior, learn_geometry(self.density, spread_out))
        self._starts = np.array([better.translate(end, self.density) for end in ends])
        self.density = better


def _joined(earlier: Sample, draws: Draws, statistics: dict[str, Any], thin: int) -> tuple[Draws, dict[str, Any]]:
    step = thin // earlier.tuning.thin
    pairs, before = zip(earlier.draws, draws, strict=True), nuts.thinned(earlier.statistics, step)
    joined = Draws(*(np.concatenate([old[:, step - 1 :: step], new], axis=1) for old, new in pairs))
    return joined, {name: np.hstack([before[name], each]) for name, each in statistics.items()}


def sample(posterior: Posterior, settings: Sampling, seed: int, threads: int, report: OnProgress) -> Sample:
    if settings.chains * settings.draws * posterior.size > MOST_STORED_VALUES:
        raise InputError(
            f"{settings.chains} chains of {settings.draws:,} draws of {posterior.size:,} unknowns is more than the "
            f"limit of {MOST_STORED_VALUES:,} values. Use fewer draws, or fewer varying effects."
        )
    nuts.prepare()
    chains = _Chains(posterior, settings.chains, seed, threads, report)
    for pilot in _PILOTS:
        positions, statistics = chains.run("Exploring", pilot)
        chains.learn(positions, stuck_chains(statistics))

    tuning = Tuning(settings.warmup, settings.draws, settings.target_accept, MOST_DEPTH)
    mended: tuple[str, ...] = ()
    kept: Sample | None = None
    while True:
        stage = f"Sampling again, run {len(mended) + 1} of at most {MOST_RUNS}" if mended else "Sampling"
        more = replace(tuning, draws=tuning.draws - kept.tuning.length // tuning.thin) if kept else tuning
        positions, statistics = chains.run(stage, more, meanwhile=array_stats)
        spread_out, stuck = positions[:, :: max(1, more.draws // _GEOMETRY_DRAWS)].copy(), stuck_chains(statistics)
        draws = chains.density.constrain(positions)
        if kept:
            draws, statistics = _joined(kept, draws, statistics, tuning.thin)
        summary = summarise(posterior.design, draws.coefficient, draws.sd, DEFAULT_INTERVAL)
        result = Sample(draws, statistics, summary, judge(summary, draws.effect, statistics, mended), tuning)
        may_mend = settings.mend and not result.verdict.converged and len(mended) + 1 < MOST_RUNS
        remedy = remedy_for(tuning, draws, result.verdict, stuck, settings.draws) if may_mend else None
        if remedy is None:
            return result
        if remedy.tuning is None:
            return result._replace(verdict=replace(result.verdict, mended=(*mended, remedy.words)))
        tuning, mended, kept = remedy.tuning, (*mended, remedy.words), result if remedy.keeps_draws else None
        del positions, draws, result  # before the next run takes as much again
        chains.learn(spread_out, stuck)
