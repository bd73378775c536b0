"""Time cues from a CSV log with 10 watchers an event, at several sizes.

python benchmarks/cues_speed.py [EVENTS ...]
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import koshima as ks

INDIVIDUALS, WATCHERS = 200, 10
NAMES = np.array([f"m{at}" for at in range(INDIVIDUALS)])
WINDOWS = ["20min", "all", "half-life 20min"]
CUES = {
    "payoff": "mean(payoff)",
    "kin": "mean(kinship)",
    "rank": "mean(1 / actor.rank)",
    "sex": "sum(actor.sex == observer.sex)",
}


def write_log(path, events, one_cell):
    random = np.random.default_rng(1)
    log = pd.DataFrame({
        "time": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(events), unit="s"),
        "actor": random.choice(NAMES, events),
        "technique": random.choice(["bite", "pry", "roll"], events),
        "payoff": random.random(events).round(3),
    })  # fmt: skip
    first, *others = watchers = [pd.Series(random.choice(NAMES, events)) for _ in range(WATCHERS)]
    columns = [first.str.cat(others, sep=";")] if one_cell else watchers
    log.assign(**{f"watcher{at}": column for at, column in enumerate(columns)}).to_csv(path, index=False)


def seconds_to_read(path, window):
    random = np.random.default_rng(2)
    traits = pd.DataFrame({"actor": NAMES, "rank": np.arange(INDIVIDUALS) + 1, "sex": ["F", "M"] * (INDIVIDUALS // 2)})
    kinship = pd.DataFrame(random.random((INDIVIDUALS, INDIVIDUALS)), NAMES, NAMES)
    columns = {"individual": "actor", "choice": "technique", "time": "time", "payoff": "payoff", "audience": "watcher*"}
    start = time.perf_counter()
    ks.read_events(path, **columns, window=window, cues=CUES, attributes=traits, relations={"kinship": kinship})
    return time.perf_counter() - start


def main(sizes):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        write_log(path, 1000, one_cell=False)
        for window in WINDOWS:
            seconds_to_read(path, window)  # imports and compilation are not timed
        print(f"{'events':>10} {'watchers in':>12} {'window':>16} {'seconds':>8} {'µs an event':>12}")
        for events, one_cell in itertools.product(sizes, [False, True]):
            write_log(path, events, one_cell)
            for window in WINDOWS:
                seconds, layout = seconds_to_read(path, window), "one cell" if one_cell else "columns"
                print(f"{events:>10,} {layout:>12} {window:>16} {seconds:>8.2f} {seconds / events * 1e6:>12.1f}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [62_500, 250_000, 1_000_000])
