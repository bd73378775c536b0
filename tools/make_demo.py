"""Simulate the demo's data from the values in its truth.csv."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from koshima.learning.demo import DEMO_STUDY, demo_truth

FORAGERS, ATTEMPTS, WATCHED = 24, 80, 4
SUCCESS = {"bite": 0.35, "pound": 0.7, "twist": 0.5}

random, truth = np.random.default_rng(1), demo_truth()
age = np.linspace(-1.5, 1.5, FORAGERS).round(2)


def varying(name, link):
    spread = truth[name, "sd(forager)"] * random.normal(size=FORAGERS)
    return link(truth[name, "typical"]) + truth.get((name, "age"), 0) * age + spread


sensitivity, conformity = (np.exp(varying(name, np.log)) for name in ("sensitivity", "conformity"))
updating, weight = (expit(varying(name, logit)) for name in ("updating", "social_weight"))
bias = varying("bias_payoff", float)
attraction, events, rows = np.zeros((FORAGERS, len(SUCCESS))), [], []
for attempt in range(1, ATTEMPTS + 1):
    last, events = events, []
    for who in range(FORAGERS):
        seen, earned = np.zeros((2, len(SUCCESS)))
        for other in random.choice(np.delete(np.arange(FORAGERS), who), WATCHED, replace=False) if last else []:
            seen[last[other][0]] += 1
            earned[last[other][0]] += last[other][1]
        cue = (earned / np.maximum(seen, 1)).round(3)
        chance = softmax(sensitivity[who] * attraction[who])
        if last:
            social = seen ** conformity[who] * np.exp(bias[who] * cue)
            chance = (1 - weight[who]) * chance + weight[who] * social / social.sum()
        choice = random.choice(len(SUCCESS), p=chance)
        payoff = int(random.random() < list(SUCCESS.values())[choice])
        attraction[who] += updating[who] * (payoff * np.eye(len(SUCCESS))[choice] - attraction[who])
        events.append((choice, payoff))
        rows.append([f"sim{who + 1:02}", age[who], attempt, list(SUCCESS)[choice], payoff, *seen, *cue])
header = ["forager", "age", "attempt", "technique", "payoff"]
header += [f"{prefix}_{name}" for prefix in ("seen", "seen_payoff") for name in SUCCESS]
pd.DataFrame(rows, columns=header).to_csv(DEMO_STUDY.with_name("simulated_choices.csv"), index=False, float_format="%g")
