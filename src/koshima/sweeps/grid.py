"""The cells of a grid."""

import itertools
import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from koshima.errors import InputError, prefixed
from koshima.settings import convert

MOST_CELLS = 100_000


def _levels(factor: str, given: Any) -> list[tuple[Any, dict[str, Any]]]:
    """Each level's label, and the settings that it stands for."""
    if isinstance(given, Mapping):
        bundles = convert(f"grid.{factor}", given, Mapping[str, Mapping[str, Any]])
        return list(bundles.items())
    values = [
        each.item() if hasattr(each, "item") else each for each in convert(f"grid.{factor}", given, Sequence[Any])
    ]
    if not all(each is None or isinstance(each, str | int | float) for each in values):
        raise InputError(f'grid.{factor} holds values that need names. Give a table, as {{"name": {{"{factor}": …}}}}.')
    kinds = {type(each) for each in values}
    label = float if kinds == {int, float} else str if len(kinds) > 1 or None in values else lambda each: each
    return [(label(each), {factor: each}) for each in values]


def in_cell(labels: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Say in which cell an error arose."""
    return prefixed(f"In the cell {labels}" if labels else "")


def expand_grid(grid: Mapping[str, Any]) -> tuple[dict[str, list[Any]], list[tuple[dict[str, Any], dict[str, Any]]]]:
    """Each factor's labels, and each cell's labels and settings. The last factor changes fastest."""
    levels = {factor: _levels(factor, given) for factor, given in grid.items()}
    factors = {factor: [label for label, _ in each] for factor, each in levels.items()}
    for factor, labels in factors.items():
        if not labels or len(set(labels)) < len(labels):
            raise InputError(f"grid.{factor} needs at least one value, and none twice.")
    if math.prod(map(len, factors.values())) > MOST_CELLS:
        raise InputError(f"The grid has more cells than the limit of {MOST_CELLS:,}. Use fewer values.")
    cells = []
    for combination in itertools.product(*levels.values()):
        settings = [item for _, bundle in combination for item in bundle.items()]
        if len(dict(settings)) < len(settings):
            raise InputError("Two factors of the grid give the same setting. Let each have its own.")
        cells.append(({factor: label for factor, (label, _) in zip(levels, combination, strict=True)}, dict(settings)))
    return factors, cells
