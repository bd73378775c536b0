"""A small simulated study that ships with the package. tools/make_demo.py makes its data."""

import csv
from pathlib import Path

DEMO_STUDY = Path(__file__).with_name("study.toml")


def demo_truth() -> dict[tuple[str, str], float]:
    """The values that the data were simulated from, by parameter and term."""
    with DEMO_STUDY.with_name("truth.csv").open(encoding="utf-8") as file:
        return {(row["parameter"], row["term"]): float(row["value"]) for row in csv.DictReader(file)}
