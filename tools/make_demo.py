"""Simulate the demo's data from the values in its truth.csv."""

import numpy as np
import pandas as pd

import koshima as ks
from koshima.learning.demo import DEMO_STUDY, demo_truth

population = ks.Population(
    options={"bite": "Bernoulli(0.35)", "pound": "Bernoulli(0.7)", "twist": "Bernoulli(0.5)"},
    individuals=24,
    rounds=80,
    watched=4,
    cues={"payoff": "mean(payoff)"},
    attributes={"age": np.linspace(-1.5, 1.5, 24).round(2)},
)
model = ks.Model(formulas={"social_weight": "1 + age + (1 | individual)"})
truth = {f"{name}.{term.removesuffix('(forager)')}": value for (name, term), value in demo_truth().items()}
data = ks.simulate(population, model, truth, seed=1).choices

columns = {
    "forager": [data.individuals[who].replace("agent", "sim") for who in data.individual],
    "age": data.table.numbers("age"),
    "attempt": data.trial + 1,
    "technique": np.array(data.options)[data.choice],
    "payoff": data.payoff,
}
for prefix, values in {"seen": data.counts, "seen_payoff": data.cues["payoff"]}.items():
    columns |= {f"{prefix}_{option}": column for option, column in zip(data.options, values.T, strict=True)}
table = pd.DataFrame(columns).sort_values(["attempt", "forager"])
table.to_csv(DEMO_STUDY.with_name("simulated_choices.csv"), index=False, float_format="%.3g")
