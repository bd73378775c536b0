"""Numba's disk cache, made so that it is never stale, and never the reason that a run fails."""

import functools
import hashlib
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, NullCache
from numba.core.registry import cpu_target

_DAMAGED = (EOFError, pickle.UnpicklingError)
_UNUSABLE = (OSError, RuntimeError)  # numba raises the second when it may write in no folder


@functools.cache
def _digest(folder: Path) -> str:
    """Numba watches only a function's own file, and so would miss a change to one that it calls.

    It also numbers files without a lock, so first runs on two kinds of CPU could leave each other's code.
    """
    files = sorted([*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")])
    processor = repr(cpu_target.target_context.codegen().magic_tuple()).encode()
    return hashlib.sha256(b"".join([processor, *(file.read_bytes() for file in files)])).hexdigest()[:12]


@functools.cache
def _explain() -> None:
    logging.getLogger("koshima").warning(
        "Compiled code cannot be stored, since the disk is full or read-only, so every run will compile again. "
        "Results are the same. To mend it, set NUMBA_CACHE_DIR to a folder that you can write in."
    )


class DiskCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return FunctionCache(self._function).load_overload(signature, context)
        except (*_DAMAGED, *_UNUSABLE):
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            files = FunctionCache(self._function)
            try:
                files.save_overload(signature, compiled)
            except _DAMAGED:
                files.flush()
                files.save_overload(signature, compiled)
        except _UNUSABLE:
            _explain()
