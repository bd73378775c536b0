"""How often social learning is claimed, in capuchin-sized studies without it and with it, and among learners who guess.

python benchmarks/claim_rates.py [STUDIES]
"""

import sys

import koshima as ks

# 1,449 choices. Payoffs and parameters are near those of the capuchins, where one technique pays best.
CAPUCHIN_SIZED = ks.Population(
    options={
        name: f"Gamma(0.8, {0.8 / mean})" for name, mean in enumerate([0.12, 0.14, 0.3, 0.1, 0.05, 0.05, 0.12], 1)
    },
    individuals=23,
    rounds=63,
    watched=2,
    window=3,
    cues={"payoff": "mean(payoff)"},
)
VALUES = {
    "sensitivity": 21,
    "updating": {"typical": 0.15, "sd": 0.8},
    "social_weight": {"typical": 0.3, "sd": 0.8},
    "conformity": {"typical": 0.6, "sd": 0.3},
    "bias_payoff": {"typical": 1, "sd": 0.3},
}


def claims_among_guessers(studies):
    """Asocial learners who guess on a quarter of their choices, and nearly always see both options."""
    population = ks.Population(
        options={"a": "Bernoulli(0.3)", "b": "Bernoulli(0.7)"}, individuals=23, rounds=63, watched=5, window=5
    )
    model, values = ks.Model(social=False, lapse=True), {"sensitivity": 15, "updating": 0.3, "lapse": 0.25}
    claims = by_asocial = 0
    for seed in range(studies):
        ladder = ks.ladder(ks.simulate(population, model, values, seed=seed).choices, seed=seed, progress=False)
        claims += ladder.social_learning
        by_asocial += ladder.table.set_index("model").clearly_worse["asocial"]
    print(f"guessers: claimed in {claims} of {studies}; asocial alone is clearly worse in {by_asocial}")


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 60
    print(ks.power(CAPUCHIN_SIZED, ks.ewa(), VALUES, {"social_weight": [0, 0.3]}, replicates=studies, seed=1))
    claims_among_guessers(studies)
