"""Plots. Each gives a matplotlib `Figure`, and none touches pyplot's global state."""

from typing import TYPE_CHECKING

from koshima.lazy import lazy_names

if TYPE_CHECKING:
    from koshima.plot.decisions import comparison as comparison
    from koshima.plot.decisions import power as power
    from koshima.plot.estimates import against as against
    from koshima.plot.estimates import conformity as conformity
    from koshima.plot.estimates import individuals as individuals
    from koshima.plot.estimates import prior_posterior as prior_posterior
    from koshima.plot.predictions import calibration as calibration
    from koshima.plot.predictions import choices as choices
    from koshima.plot.predictions import frequencies as frequencies
    from koshima.plot.predictions import statistics as statistics
    from koshima.plot.runs import accuracy as accuracy
    from koshima.plot.runs import claim as claim
    from koshima.plot.sweeps import curves as curves
    from koshima.plot.sweeps import heat_map as heat_map

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "decisions": ["comparison", "power"],
        "estimates": ["against", "conformity", "individuals", "prior_posterior"],
        "predictions": ["calibration", "choices", "frequencies", "statistics"],
        "runs": ["accuracy", "claim"],
        "sweeps": ["curves", "heat_map"],
    },
)
