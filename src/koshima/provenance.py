"""What a result needs to record to be made again."""

import functools
import platform
import secrets
from importlib.metadata import version

from koshima.settings import check_range

MOST_SEED = 2**63 - 1


def chosen_seed(seed: int | None) -> int:
    """The given seed, or a fresh one that is short enough to type."""
    if seed is None:
        return secrets.randbelow(10**9)
    check_range("seed", seed, 0, MOST_SEED)
    return seed


@functools.cache
def versions(*libraries: str) -> dict[str, str]:
    named = {name: version(name) for name in ("koshima", "numpy", "numba", *libraries)}
    return named | {"python": platform.python_version(), "machine": platform.machine()}
