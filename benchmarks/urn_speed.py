"""`ks.urns.run` on one thread beside plain C++ and Mesa. Needs g++, the `benchmarks` extra and a quiet machine.

python benchmarks/urn_speed.py
"""

import itertools
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from timing import machine, run

import koshima as ks

PEERS = Path(__file__).parent / "peers"
SIZES = [(10, 300), (10, 100_000), (100, 5000), (1000, 3000), (10_000, 300)]
KINDS = [("none", 0.1), ("visits", 0.1), ("visits", 0.5), ("attachment", 0.1), ("attachment", 0.5)]
STEPS, ROUNDS = 6_000_000, 3


def rate(replicates, threads=1, repeats=2, **settings):
    """Researcher-steps a second, and the mean accuracy."""
    scenario, times = ks.urns.Scenario(**settings), []
    for _ in range(repeats):
        start = time.perf_counter()
        result = ks.urns.run(
            scenario, replicates=replicates, seed=1, record_every=scenario.ticks, threads=threads, progress=False
        )
        times.append(time.perf_counter() - start)
    return scenario.researchers * scenario.ticks * replicates / min(times), float(result.accuracy.mean())


def beside_peers(program):
    ratios = []
    print("millions of steps a second, koshima / C++ = ratio, by researchers × ticks:", SIZES)
    for (social, social_rate), discount in itertools.product(KINDS, (1, 0.99)):
        cells = []
        for researchers, ticks in SIZES:
            replicates = max(1, STEPS // (researchers * ticks))
            arguments = [program, *map(str, (researchers, ticks, replicates, social, social_rate, discount))]
            settings = {"social": social, "social_rate": social_rate, "discount": discount}
            theirs = ours = 0
            for _ in range(ROUNDS):  # in turn, so that a slow spell of the machine falls on both
                theirs = max(theirs, json.loads(subprocess.check_output(arguments))["steps_per_second"])
                ours = max(ours, rate(replicates, repeats=1, researchers=researchers, ticks=ticks, **settings)[0])
            ratios.append(ours / theirs)
            cells.append(f"{ours / 1e6:4.0f}/{theirs / 1e6:3.0f} ={ratios[-1]:5.2f}")
        print(f"{social:10} {social_rate} {discount:4} | " + " | ".join(cells), flush=True)
    print(f"least {min(ratios):.2f}, geometric mean {statistics.geometric_mean(ratios):.1f}")


def beside_mesa():
    for social in ("none", "visits", "attachment"):
        theirs = json.loads(run(PEERS / "urns_mesa.py", 10, 300, 40, social, 0.1, 1).output)
        ours, accuracy = rate(2000, social=social)
        print(
            f"Mesa, {social}: {theirs['steps_per_second'] / 1e6:.2f} million steps a second; koshima is "
            f"{ours / theirs['steps_per_second']:.0f} times as fast "
            f"(accuracy {accuracy:.2f}, Mesa {theirs['accuracy']:.2f})"
        )


def scaling():
    one, two = (rate(2000, threads, 3, ticks=5000, social="attachment", discount=0.99)[0] for threads in (1, 2))
    print(f"two threads: {two / one:.2f} times one")
    # Larger populations also give each urn more colours. Ideologues, who hold one, show the cost of size alone.
    for ideologues, social in itertools.product((True, False), ("visits", "attachment", "moran")):
        sizes, settings = (100, 1000, 10_000, 100_000), {"social": social, "social_rate": 0.5, "ideologues": ideologues}
        costs = [1e9 / rate(max(1, 30_000 // size), repeats=1, researchers=size, **settings)[0] for size in sizes]
        print(f"{social}{', ideologues' * ideologues}: ns a step at {sizes}: {[round(each) for each in costs]}")


if __name__ == "__main__":
    print(machine())
    rate(1)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", "-O3", "-march=native", "-o", f"{folder}/urns", PEERS / "urns.cpp"], check=True)
        beside_peers(f"{folder}/urns")
    beside_mesa()
    scaling()
