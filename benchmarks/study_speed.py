"""One gradient of three more published models, beside tuned JAX. Needs what fit_speed.py does.

python benchmarks/study_speed.py
"""

import json
import math
import tempfile
from pathlib import Path

from timing import field_studies, gradient_microseconds, machine, run

import koshima as ks
from koshima.learning.design import Design
from koshima.learning.posterior import Density, Posterior

PEER = Path(__file__).parent / "peers/studies_jax.py"


def log_likelihood(path):
    """With every intercept at the peer's value for checking, and all else at 0."""
    study = ks.read_study(path)
    posterior = Posterior(Design(study.data, study.model))
    density = Density(posterior, posterior.plain_geometry())
    for at, column in enumerate(posterior.design.hierarchy.population):
        density.scratch.coefficient[posterior.columns.first_coefficient[at]] = 0.3 * (column.term == "Intercept")
    return density.likelihood()


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        studies = field_studies.lay_out(Path(scratch))
        for name in ("vervets", "farmers", "grackles"):
            peer, ours = json.loads(run(PEER, name).output), gradient_microseconds(studies / f"{name}.toml")
            assert all(math.isclose(each, log_likelihood(studies / f"{name}.toml")) for each in peer["log_likelihood"])
            theirs = peer["microseconds_per_gradient"]
            print(f"{name}: {ours:.0f} µs, peer {theirs:.0f} µs: {theirs / ours:.1f} times as fast")
