"""The rest of an analysis, in units of one fit by the peer. Needs what fit_speed.py does.

python benchmarks/analysis_speed.py
"""

import json
import tempfile
import time
from pathlib import Path

from claim_rates import CAPUCHIN_SIZED, VALUES
from fit_speed import PEER
from timing import field_studies, machine, run

import koshima as ks


def main(folder):
    study = field_studies.lay_out(folder) / "capuchins-ewa-ilv.toml"
    print(machine())
    ladder = run("-m", "koshima", "ladder", study, "--out", folder, "--seed", 1)
    report = run("-m", "koshima", "report", folder / "all-cues")
    print(f"report: {report.seconds:.1f} s, {report.megabytes:.0f} MB", flush=True)

    start = time.perf_counter()
    estimates = ks.power(CAPUCHIN_SIZED, ks.ewa(), VALUES, rivals={}, replicates=100, seed=1).estimates()
    seconds, peer = time.perf_counter() - start, json.loads(run(PEER, "tuned", "numpyro").output)["seconds"]
    print(f"one fit by the peer: {peer} s")
    print(f"the ladder of 9 fits: {ladder.seconds:.0f} s, {ladder.seconds / peer:.2f} of that")
    print(f"100 simulated studies, {estimates.failed.max()} failed: {seconds:.0f} s, {seconds / peer:.2f} of that")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
