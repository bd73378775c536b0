"""Simulation-based calibration of both presets, and of a formula model with two groupings.

    python benchmarks/calibration.py [--plant-fault] [FITS]

With --plant-fault, a copy of the package counts the Jacobian of log σ twice, and must fail.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import koshima as ks

POPULATION = ks.Population(
    options={"a": "Normal(1, 1)", "b": "Normal(2, 1)", "c": "Normal(3, 1)"},
    individuals=12,
    groups=3,
    rounds=24,
    window=2,
    cues={"payoff": "mean(payoff)", "age": "mean(actor.age)"},
    attributes={"age": "Normal(0, 1)"},
)
MODELS = {
    "ewa": ks.ewa(cues=["payoff"]),
    "ewa-ilv": ks.ewa_ilv(age="age"),
    "two groupings": ks.Model(
        cues=[], formulas={"default": "1 + age + (1 | individual) + (1 | group)", "conformity": "1"}, update="chosen"
    ),
}
# Each is (right, wrong). The gradient is changed to match, so the sampler runs as smoothly as ever.
FAULT = [
    (
        "density += value + math.log(rate / relative)",
        "density += value + math.log(rate / relative) + math.log(relative)",
    ),
    ("(slope - 1) * rate / relative", "slope * rate / relative"),
]


def with_planted_fault(arguments):
    with tempfile.TemporaryDirectory() as folder:
        file = shutil.copytree(Path(ks.__file__).parent, Path(folder, "koshima")) / "learning/kernels/hierarchy.py"
        for right, wrong in FAULT:
            assert right in file.read_text()
            file.write_text(file.read_text().replace(right, wrong))
        status = subprocess.run([sys.executable, shutil.copy(__file__, folder), *arguments], check=False).returncode
    print("The fault was caught." if status == 3 else "THE FAULT WAS NOT CAUGHT.")
    return status != 3


def calibrate(fits):
    data = ks.simulate(POPULATION, ks.ewa(), seed=1).choices
    for name, model in MODELS.items():
        result = ks.calibrate(data, model, replicates=fits, sampling={"chains": 2}, seed=1)
        print(f"{name}: {result}", flush=True)
        if not result.passed:
            return 3
    return 0


if __name__ == "__main__":
    counts = [each for each in sys.argv[1:] if each != "--plant-fault"]
    sys.exit(
        with_planted_fault(counts) if "--plant-fault" in sys.argv else calibrate(int(counts[0]) if counts else 300)
    )
