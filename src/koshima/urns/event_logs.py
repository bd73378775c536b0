"""An urn run as an observer would log it."""

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from koshima.arrays import Ints
from koshima.data.choices import MOST_OPTIONS
from koshima.settings import check_range, checked
from koshima.urns.kernels.records import ADOPTED, VISITED
from koshima.urns.scenario import Scenario
from koshima.urns.simulation import Simulation

MOST_EVENTS = 5_000_000


def _audiences(sightings: Ints) -> pd.DataFrame:
    """From rows of (round, individual, watcher). pandas would join each audience in Python."""
    ticks, actors, watchers = sightings.T
    seen = pyarrow.table({"round": ticks, "individual": actors, "watcher": pyarrow.array(watchers).cast("string")})
    lists = seen.group_by(["round", "individual"], use_threads=False).aggregate([("watcher", "list")])
    audience = pyarrow.compute.binary_join(lists["watcher_list"], ";")
    return pd.DataFrame(lists.drop_columns("watcher_list").append_column("audience", audience).to_pandas())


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
    log = log.merge(_audiences(np.vstack(sightings)), "left", on=["round", "individual"])
    leading = log.loc[log["choice"] > 0, "choice"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    names = {theory: f"theory{theory}" for theory in leading.index[:theories]}
    log = log.assign(choice=log["choice"].map(names).fillna("other"), audience=log["audience"].fillna(""))
    log.attrs["seed"] = simulation.seed
    return log
