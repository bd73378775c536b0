"""One chain of nutpie's NUTS, through C callbacks that never take the GIL.

This is the only file that knows nutpie. Its fast route is the private `CompiledPyMCModel`, which needs
no PyMC; the version is capped in pyproject.toml, and both ends of the range are tested.
"""

import functools
import importlib
import sys
import threading
import types
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from koshima.arrays import Floats
from koshima.learning.posterior import Density, callbacks
from koshima.threads import Stopped

# nutpie's name for each statistic, and ArviZ's.
_STATISTICS = {
    "diverging": "diverging",
    "maxdepth_reached": "reached_max_treedepth",
    "depth": "tree_depth",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "mean_tree_accept": "acceptance_rate",
    "energy": "energy",
    "logp": "lp",
}
_PREPARING = threading.Lock()


@dataclass(frozen=True)
class Tuning:
    warmup: int
    draws: int
    target_accept: float
    most_depth: int
    thin: int = 1  # how many are made for each of the `draws` that is kept

    @property
    def length(self) -> int:
        return self.draws * self.thin


def thinned(statistics: dict[str, Any], thin: int) -> dict[str, Any]:
    """Those of the last in every `thin` draws, along the last axis. No divergence is lost."""

    def reduced(name: str, values: Any) -> Any:
        groups = values[..., : values.shape[-1] // thin * thin].reshape(*values.shape[:-1], -1, thin)
        if values.dtype == bool:
            return groups.any(axis=-1)
        return groups.sum(axis=-1) if name == "n_steps" else groups[..., -1]

    return {name: reduced(name, values) for name, values in statistics.items()}


@functools.cache
def _nutpie() -> Any:
    """nutpie imports all of ArviZ, which takes longer than most fits, to convert traces that we read raw.

    So it is handed a module that imports the real one when first used.
    """
    if "arviz" in sys.modules:
        return importlib.import_module("nutpie")
    deferred = types.ModuleType("arviz")
    vars(deferred).update(InferenceData=object, __path__=[])  # the first is named in annotations
    sys.modules["arviz"] = deferred
    try:
        return importlib.import_module("nutpie")
    finally:
        del sys.modules["arviz"]
        vars(deferred)["__getattr__"] = lambda name: getattr(importlib.import_module("arviz"), name)


def prepare() -> None:
    """Import and compile, once, before any chain starts."""
    with _PREPARING:
        _nutpie()
        callbacks()


def run_chain(
    density: Density, start: Floats, tuning: Tuning, seed: int, done: Callable[[float], None]
) -> dict[str, Any]:
    """Fill the density's array of draws, and give the sampler's statistics for each. `done` hears what share is."""
    log_density, keep_draw = callbacks()
    model = _nutpie().compile_pymc.CompiledPyMCModel(
        dims={},
        compiled_logp_func=log_density,
        compiled_expand_func=keep_draw,
        # nutpie asks again, with another seed, if a start has a zero anywhere in its gradient.
        initial_point_func=lambda attempt: start + np.random.default_rng(attempt).normal(0, 0.01, len(start)),
        shared_data={},
        user_data=density.packed.words,
        n_expanded=1,
        shape_info=(["draw_number"], [slice(0, 1)], [()]),
        logp_func=None,
        expand_func=None,
        _n_dim=len(start),
        _shapes={"draw_number": ()},
        _coords={},
        **(
            {"shared_var_keys": {}}
            if "shared_var_keys" in _nutpie().compile_pymc.CompiledPyMCModel.__annotations__
            else {}
        ),
    )
    sampler = _nutpie().sample(
        model,
        chains=1,
        cores=1,
        seed=seed,
        tune=tuning.warmup,
        draws=tuning.length,
        target_accept=tuning.target_accept,
        maxdepth=tuning.most_depth,
        progress_bar=False,
        return_raw_trace=True,
        blocking=False,  # when blocking, it answers Ctrl-C with a padded trace
    )
    trace, iterations = None, tuning.warmup + tuning.length
    try:
        while trace is None:
            done(density.target.drawn[0] / iterations)
            with suppress(TimeoutError):
                trace = sampler.wait(timeout=0.1)
    except Stopped:
        sampler.cancel()
        raise
    if density.target.drawn[0] != iterations:
        raise RuntimeError("nutpie did not report each draw exactly once.")
    statistics = trace.get_arrow_trace()[1][0]
    found = {ours: np.array(statistics[theirs].to_pylist()[tuning.warmup :]) for theirs, ours in _STATISTICS.items()}
    return thinned(found, tuning.thin)
