"""Numba's decorators with this project's settings."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.core.ccallback import CFunc
from numba.core.sigutils import normalize_signature
from numba.extending import intrinsic as numba_intrinsic

from koshima.compiled.cache import DiskCache

Function = TypeVar("Function", bound=Callable[..., Any])

_INTERNAL = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may call into its own folder and this one."""
    cache, compiled = DiskCache(function), numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = cache
    return cast(Function, compiled)


def callback(signature: str, function: Callable[..., int | None]) -> Any:
    """Compile a function that is called through a C pointer."""
    cache, compiled = DiskCache(function), CFunc(function, normalize_signature(signature), {}, {"error_model": "numpy"})
    compiled._cache = cache
    compiled.compile()
    return compiled


def routine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, numba.njit(**_INTERNAL)(function))


def inline(function: Function) -> Function:
    """Compile a small function into each of its compiled callers."""
    return cast(Function, numba.njit(forceinline=True, **_INTERNAL)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation by the LLVM instructions that it emits."""
    return cast(Callable[..., Any], numba_intrinsic(definition))


def _call_at(_: Any, function: Any, address: Any, values: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return numba.void(numba.intp, numba.intp, values), emit


# call_at(function, address, values) calls a `callback` by its address. Numba would compile it anew into each caller.
call_at: Callable[[int, int, Any], None] = intrinsic(_call_at)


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
