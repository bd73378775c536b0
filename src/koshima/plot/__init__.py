"""Plots. Each gives a matplotlib `Figure`, and none touches pyplot's global state."""

from typing import TYPE_CHECKING

from koshima.lazy import lazy_names

if TYPE_CHECKING:
    from koshima.plot.runs import accuracy as accuracy
    from koshima.plot.runs import claim as claim
    from koshima.plot.sweeps import curves as curves
    from koshima.plot.sweeps import heat_map as heat_map

__all__, __getattr__, __dir__ = lazy_names(__name__, {"runs": ["accuracy", "claim"], "sweeps": ["curves", "heat_map"]})
