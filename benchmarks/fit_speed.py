"""Koshima beside the best peer, in one run. Needs the `benchmarks` extra, KOSHIMA_DATA and a quiet machine.

python benchmarks/fit_speed.py
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import field_studies, gradient_microseconds, machine, run

PEER = Path(__file__).parent / "peers/ewa_jax.py"
SEEDS = range(1, 6)


def fit(study, out, seed, **environment):
    result = run("-m", "koshima", "fit", study, "--out", out, "--seed", seed, **environment)
    expected = field_studies.reference(study.stem)[["parameter", "term"]]
    return result, expected.merge(pd.read_csv(out / "summary.csv")).ess_bulk.min()


def main(folder):
    studies = field_studies.lay_out(folder)
    study, cache = studies / "capuchins-ewa-ilv.toml", folder / "cache"
    print(machine())

    first, _ = fit(study, folder, 0, NUMBA_CACHE_DIR=cache)
    runs = [fit(study, folder, seed, NUMBA_CACHE_DIR=cache) for seed in SEEDS]
    seconds, rate = (
        statistics.median(each) for each in zip(*((r.seconds, ess / r.seconds) for r, ess in runs), strict=True)
    )
    other, _ = fit(studies / "capuchins-ewa.toml", folder, 1, NUMBA_CACHE_DIR=cache)
    print(
        f"first run: {first.seconds - seconds:.0f} s of compiling, {first.megabytes:.0f} MB; "
        f"said so: {'Compiling' in first.errors}"
    )
    print(f"another model compiled again: {'Compiling' in other.errors}")
    print(
        f"whole process: {seconds:.2f} s, {max(r.megabytes for r, _ in runs):.0f} MB, "
        f"least ESS {[round(e) for _, e in runs]}"
    )

    # In turns, so that both meet the same load.
    turns = [
        (gradient_microseconds(study), json.loads(run(PEER, "tuned", "gradient").output)["microseconds_per_gradient"])
        for _ in range(3)
    ]
    ours, theirs = map(min, zip(*turns, strict=True))
    print(f"gradient: {ours:.1f} µs, peer {theirs:.1f} µs: {theirs / ours:.1f} times as fast")

    peer = json.loads(run(PEER, "tuned", "numpyro").output)
    print(f"peer: {peer['seconds']} s, least ESS {peer['least_ess']}")
    print(
        f"ESS per second: {rate:.0f}, peer {peer['ess_per_second']}: {rate / peer['ess_per_second']:.1f} times as many"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
