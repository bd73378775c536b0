"""The capuchin model on more monkeys, at default settings. Needs KOSHIMA_DATA and a quiet machine.

python benchmarks/scale_speed.py simulated 1 10 100
python benchmarks/scale_speed.py copied 1 10
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from timing import field_studies, gradient_microseconds, machine, run

DATA = "../data/capuchins/panama_data_14days.csv"


def larger_study(studies, kind, copies):
    """Copies of each monkey's rows under new names. Simulated ones get their own parameters, and choose anew."""
    import numpy as np
    import pandas as pd

    import koshima as ks
    from koshima.learning.draws import carried_over, flattened
    from koshima.learning.stepping import running_free

    original, study = studies / "capuchins-ewa-ilv.toml", studies / f"{copies}.toml"
    monkeys = pd.read_csv(studies / DATA)
    many = pd.concat(monkeys.assign(mono=monkeys.mono + f"-{copy}") for copy in range(copies)).reset_index(drop=True)
    many.assign(line=many.index).to_csv(study.with_suffix(".csv"), index=False)
    study.write_text(original.read_text().replace(DATA, f"{copies}.csv"))
    if kind == "simulated" and copies > 1:
        real, random = ks.read_study(original), np.random.default_rng(1)
        fit = ks.fit(real.data, real.model, seed=1, progress=False)
        design = fit.design.applied_to(ks.read_study(study).data)
        truth = carried_over(flattened(fit.draws, 1), fit.design.hierarchy, design.hierarchy, random)
        choice, payoff = running_free(design, truth, random)
        lines = design.data.column("line").astype(int)
        many.loc[lines, "tech_index"], many.loc[lines, "payoff_i"] = choice[:, 0] + 1, payoff[:, 0]
        many.to_csv(study.with_suffix(".csv"), index=False)
    return study, [gradient_microseconds(study, max(10, 200 // copies), threads) for threads in (1, 2)]


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        studies = field_studies.lay_out(Path(scratch))
        for copies in map(int, sys.argv[2:]):
            # A process starts with its parent's peak memory, so this one stays small.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                study, (one, two) = pool.submit(larger_study, studies, sys.argv[1], copies).result()
            print(f"{copies} times: gradient {one:,.0f} µs, on two threads {two:,.0f} µs", flush=True)
            whole = run("-m", "koshima", "fit", study, "--out", Path(scratch, "out"), "--seed", 1, statuses=(0, 3))
            verdict = whole.output.split("\n\n")[-1].split("The data")[0]
            print(f"{whole.seconds:.1f} s, {whole.megabytes:,.0f} MB\n{verdict}", flush=True)
