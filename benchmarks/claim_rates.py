"""How often social learning is claimed, in capuchin-sized studies without it and with it.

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

if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 60
    print(ks.power(CAPUCHIN_SIZED, ks.ewa(), VALUES, {"social_weight": [0, 0.3]}, replicates=studies, seed=1))
