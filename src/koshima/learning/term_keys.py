"""Keys such as "updating.age", by which users name a term in priors, true values and grids."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from koshima.data.table import folded


def term_key(name: str) -> str:
    return folded(name).replace(" ", "").replace("`", "")


def term_identity(name: str) -> str:
    """Intercept and typical are one term, on two scales."""
    return term_key(name).replace(".intercept", ".typical")


def is_key_of(key: str, parameters: Iterable[str], others: Iterable[str]) -> bool:
    """Whether it names one of `parameters`, or a term of one. A cue's name may hold a dot, so the longest name wins."""

    def longest(names: Iterable[str]) -> int:
        return max(
            (len(name) for name in map(term_key, names) if f"{term_key(key)}.".startswith(f"{name}.")), default=0
        )

    return longest(parameters) > longest(others)


def dotted(table: Mapping[str, Any], holds_terms: Callable[[Any], bool] = lambda inner: True) -> dict[str, Any]:
    """With a dotted key for each entry of each inner table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        is_nested = isinstance(value, Mapping) and holds_terms(value)
        flat |= {f"{key}.{term}": each for term, each in value.items()} if is_nested else {key: value}
    return flat
