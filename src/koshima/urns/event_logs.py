"""An urn run as an observer would log it."""

import numpy as np
import pandas as pd

from koshima.data.audience import audience_cells
from koshima.data.choices import MOST_OPTIONS
from koshima.settings import check_range, checked
from koshima.urns.kernels.records import ADOPTED, VISITED
from koshima.urns.scenario import Scenario
from koshima.urns.simulation import Simulation

MOST_EVENTS = 5_000_000


@checked
def event_log(scenario: Scenario, *, seed: int | None = None, theories: int = 6) -> pd.DataFrame:
    """One run, with the columns round, individual, choice, payoff and audience, for `read_events`.

    The `theories` that were tried most are options, and all the rest are the option "other". A trial's
    audience is that tick's visitors or followers. The seed is in the frame's `attrs`.
    """
    check_range("theories", theories, 1, MOST_OPTIONS - 1)
    most = scenario.researchers + 1 + int(scenario.arrival * scenario.ticks)
    check_range("Researchers × ticks, in a log,", most * scenario.ticks, 0, MOST_EVENTS)
    simulation = Simulation(scenario, seed=seed, events=2 * most + 100)
    trials, sightings = [], []
    for tick in range(1, scenario.ticks + 1):
        simulation.step()
        who, theory, won = simulation.trials()
        trials.append(np.column_stack([who * 0 + tick, who, theory, won]))
        events, living = simulation.event_rows(2 * len(who) + 100), simulation.researcher_columns()
        visits = events[(events[:, 0] == tick) & np.isin(events[:, 1], (VISITED, ADOPTED)), :4].astype(np.int64)
        links = np.column_stack([living["follows"] * 0 + tick, living["follows"], living["researcher"]])
        sightings += [visits[:, [0, 3, 2]], links]
    log = pd.DataFrame(np.vstack(trials), columns=["round", "individual", "choice", "payoff"])
    seen = pd.DataFrame(np.vstack(sightings), columns=["round", "individual", "watcher"])
    seen = seen.merge(log.reset_index(names="event"), on=["round", "individual"])
    audience = audience_cells(seen["event"].to_numpy(), seen["watcher"].to_numpy(), len(log))
    leading = log.loc[log["choice"] > 0, "choice"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    names = {theory: f"theory{theory}" for theory in leading.index[:theories]}
    log = log.assign(choice=log["choice"].map(names).fillna("other"), audience=audience)
    log.attrs["seed"] = simulation.seed
    return log
