"""Scientists who invent and share theories through Hoppe–Pólya urns, and the fixed-arm model that this answers."""

from typing import TYPE_CHECKING

from koshima.lazy import lazy_names

if TYPE_CHECKING:
    from koshima.urns.batch import run as run
    from koshima.urns.claims import claim as claim
    from koshima.urns.event_logs import event_log as event_log
    from koshima.urns.results import save as save
    from koshima.urns.results import summary as summary
    from koshima.urns.scenario import FixedArms as FixedArms
    from koshima.urns.scenario import Scenario as Scenario
    from koshima.urns.scenario_file import read_scenario as read_scenario
    from koshima.urns.simulation import Simulation as Simulation

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "batch": ["run"],
        "claims": ["claim"],
        "event_logs": ["event_log"],
        "results": ["save", "summary"],
        "scenario": ["FixedArms", "Scenario"],
        "scenario_file": ["read_scenario"],
        "simulation": ["Simulation"],
    },
)
