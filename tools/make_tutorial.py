"""Simulate the field notes of docs/tutorial.md."""

from pathlib import Path

import numpy as np
import pandas as pd

import koshima as ks

FOLDER = Path(__file__).parents[1] / "docs/tutorial"
NAMES = "Aki Bao Cho Dai Ebi Fuji Goma Hana Imo Jiro Kaki Kuri Mame Nori Oki Ran Sato Tora Ume Yuzu".split()  # noqa: SIM905

population = ks.Population(
    options={"brush": "Bernoulli(0.4)", "wash": "Bernoulli(0.75)", "rub": "Bernoulli(0.5)"},
    individuals=len(NAMES),
    rounds=70,
    watched=4,
    cues={"success": "mean(payoff)"},
    attributes={"age": np.random.default_rng(1).permutation(len(NAMES)) + 1},
)
model = ks.Model(formulas={"social_weight": "1 + scale(age) + (1 | individual)"})
truth = {
    "sensitivity": {"typical": 4, "sd": 0.2},
    "updating": {"typical": 0.2, "sd": 0.4},
    "social_weight": {"typical": 0.35, "scale(age)": -0.7, "sd": 0.3},
    "conformity": 1,
    "bias_success": 2,
}
log = ks.simulate(population, model, truth, seed=1).events
name = dict(zip(sorted(set(log.individual)), NAMES, strict=True))
notes = pd.DataFrame({
    "date": (pd.Timestamp("2024-03-01") + pd.to_timedelta(log["round"], "D")).dt.strftime("%d/%m/%Y"),
    "monkey": log.individual.map(name),
    "technique": log.choice,
    "clean": log.payoff.astype(int),
    "watchers": [" ".join(name[each] for each in cell.split(";") if each) for cell in log.audience],
})  # fmt: skip
notes.loc[:100, "watchers"] = notes.loc[:100, "watchers"].str.replace("Goma", "Gomma")  # for the reader to find
notes.to_csv(FOLDER / "simulated_notes.csv", index=False)
monkeys = pd.DataFrame({"monkey": notes.monkey, "age": log.age}).drop_duplicates()
monkeys.to_csv(FOLDER / "simulated_monkeys.csv", index=False)
