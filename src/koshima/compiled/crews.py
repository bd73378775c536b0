"""Threads that wait inside compiled code for a share of some work, and never take the GIL.

They sleep on the interpreter's own locks, which every platform has. Spinning would wake them sooner, but is many
times slower on a busy machine. Thread 0 leads, and the rest help.
"""

import ctypes
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numba import types

from koshima.arrays import Ints
from koshima.compiled.jit import inline

_acquire = types.ExternalFunction("PyThread_acquire_lock", types.intc(types.intp, types.intc))
_release = types.ExternalFunction("PyThread_release_lock", types.void(types.intp))


def _from_python(name: str, *kinds: Any) -> Callable[..., int]:
    return ctypes.PYFUNCTYPE(*kinds)((f"PyThread_{name}_lock", ctypes.pythonapi))


_new_lock = _from_python("allocate", ctypes.c_void_p)
_close = _from_python("acquire", ctypes.c_int, ctypes.c_void_p, ctypes.c_int)
_open, _free = (_from_python(name, None, ctypes.c_void_p) for name in ("release", "free"))


class Crew(NamedTuple):
    threads: Ints  # [1]: how many are at work
    start: Ints  # [thread]: a lock that the leader opens
    finish: Ints  # [thread]: a lock that the helper opens


def new_crew(most_threads: int) -> Crew:
    return Crew(np.ones(1, np.int64), *np.zeros((2, most_threads), np.int64))


@inline
def start_helpers(crew: Crew) -> None:
    for thread in range(1, crew.threads[0]):
        _release(crew.start[thread])


@inline
def await_helpers(crew: Crew) -> None:
    for thread in range(1, crew.threads[0]):
        _acquire(crew.finish[thread], 1)


@inline
def await_work(crew: Crew, thread: int) -> bool:
    """False when the helper is dismissed."""
    _acquire(crew.start[thread], 1)
    return bool(thread < crew.threads[0])


@inline
def finish_work(crew: Crew, thread: int) -> None:
    _release(crew.finish[thread])


def helpers_of(crew: Crew, threads: int) -> range:
    return range(1, min(threads, len(crew.start)))


@contextmanager
def staffed(crew: Crew, threads: int, help_as: Callable[[int], object]) -> Iterator[None]:
    """Inside the block, each helper runs `help_as(thread)`, which must loop on `await_work`."""
    helpers = helpers_of(crew, threads)
    for locks in (crew.start, crew.finish):
        for thread in helpers:
            locks[thread] = _new_lock()
            _close(int(locks[thread]), 1)
    with ThreadPoolExecutor(threads) as pool:
        try:
            for thread in helpers:
                pool.submit(help_as, thread)
            crew.threads[0] = 1 + len(helpers)
            yield
        finally:
            crew.threads[0] = 1
            for thread in helpers:
                _open(int(crew.start[thread]))
    for thread in helpers:
        _free(int(crew.start[thread]))
        _free(int(crew.finish[thread]))
