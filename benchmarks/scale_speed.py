"""The capuchin fit on copies of its data, at default settings. Needs KOSHIMA_DATA and a quiet machine.

python benchmarks/scale_speed.py [COPIES ...]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import field_studies, gradient_microseconds, machine, run

import koshima as ks

DATA = "../data/capuchins/panama_data_14days.csv"


def copied_study(studies, copies):
    """Each copy of a monkey is a new individual."""
    monkeys, study = pd.read_csv(studies / DATA), studies / f"{copies}.toml"
    many = pd.concat(monkeys.assign(mono=monkeys.mono + f"-{copy}") for copy in range(copies))
    many.to_csv(study.with_suffix(".csv"), index=False)
    study.write_text((studies / "capuchins-ewa-ilv.toml").read_text().replace(DATA, f"{copies}.csv"))
    return study


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        studies, out = field_studies.lay_out(Path(scratch)), Path(scratch, "out")
        for copies in map(int, sys.argv[1:] or (1, 10, 100)):
            study = copied_study(studies, copies)
            one, two = (gradient_microseconds(study, max(10, 200 // copies), threads) for threads in (1, 2))
            print(f"{copies} copies: gradient {one:,.0f} µs, on two threads {two:,.0f} µs", flush=True)
            whole, fit = run("-m", "koshima", "fit", study, "--out", out, "--seed", 1), ks.load(out)
            print(
                f"  {whole.seconds:.1f} s, {whole.megabytes:,.0f} MB, least ESS {fit.verdict.ess:,.0f}, "
                f"{float(fit.trace['sample_stats'].n_steps.mean()):.0f} steps a draw, mended: {fit.verdict.mended}",
                flush=True,
            )
