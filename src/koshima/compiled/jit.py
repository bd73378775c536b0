"""Numba's decorators with this project's settings, and a disk cache that cannot go stale."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic as numba_intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_INTERNAL = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@functools.cache
def _source_digest(folder: Path) -> str:
    files = sorted([*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def _keyed_by_source(function: Function) -> Function:
    # Numba watches only a function's own file, and so would miss a change to one that it calls.
    function.__qualname__ += "_" + _source_digest(Path(function.__code__.co_filename).parent)
    return function


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may call into its own folder and this one."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(_keyed_by_source(function)))


def callback(signature: str, function: Callable[..., int]) -> Any:
    """Compile a function that foreign code calls through a C pointer."""
    return numba.cfunc(signature, cache=True, error_model="numpy")(_keyed_by_source(function))


def routine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, numba.njit(**_INTERNAL)(function))


def inline(function: Function) -> Function:
    """Compile a small function into each of its compiled callers."""
    return cast(Function, numba.njit(forceinline=True, **_INTERNAL)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation by the LLVM instructions that it emits."""
    return cast(Callable[..., Any], numba_intrinsic(definition))


@contextmanager
def on_first_compilation(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if a kernel has to be compiled, not loaded, inside the block."""
    notify_once = functools.cache(notify)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"].py_func.__module__.startswith("koshima."):
                notify_once()

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
