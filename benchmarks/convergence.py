"""Fit published studies at default settings on many seeds, and compare the pooled draws with their references.

python benchmarks/convergence.py [SEEDS [STUDY ...]]

By default, 20 seeds of the four capuchin studies.
"""

import sys
import tempfile
import time
from pathlib import Path

from timing import field_studies

import koshima as ks


def passes(path, seeds):
    study, summaries, verdicts, start = ks.read_study(path), [], [], time.perf_counter()
    for seed in range(1, seeds + 1):
        fit = ks.fit(study.data, study.model, seed=seed, progress=False)
        summaries.append(fit.summary())
        verdicts.append(fit.verdict)
    errors, spread = field_studies.disagreement(field_studies.pooled(summaries), field_studies.reference(path.stem))
    converged = sum(verdict.converged for verdict in verdicts)
    print(
        f"{path.stem}: {converged} of {seeds} converged, {sum(bool(each.mended) for each in verdicts)} mended, "
        f"{(time.perf_counter() - start) / seeds:.1f} s each; "
        f"means within {errors:.1f} errors, SDs within {spread:.0%}",
        flush=True,
    )
    return converged == seeds and field_studies.agrees(errors, spread)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        studies = field_studies.lay_out(Path(scratch))
        count = int(sys.argv[1]) if sys.argv[1:] else 20
        results = [passes(studies / f"{name}.toml", count) for name in sys.argv[2:] or field_studies.CAPUCHINS]
    sys.exit(not all(results))
