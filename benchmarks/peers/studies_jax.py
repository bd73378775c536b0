"""The vervet, farmer and grackle models in tuned JAX. Needs jax, numpyro, pandas and KOSHIMA_DATA.

    python studies_jax.py {vervets,farmers,grackles}

Only the recursion is scanned, either row by row or over trials with all individuals abreast; the faster
is reported. Rows with no social term are skipped. The log likelihood at fixed values is printed too, so
that the benchmark can check that both sides compute one thing.
"""

import json
import os
import sys
import timeit
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from ewa_jax import flat_density

DATA = Path(os.environ["KOSHIMA_DATA"])
CHECK_VALUE = 0.3  # of every parameter, on its link scale


def read(file, individual, order):
    table = pd.read_csv(DATA / file).sort_values([individual, *order], ignore_index=True)
    return table.assign(who=pd.factorize(table[individual])[0], trial=table.groupby(individual).cumcount())


def wide(table, prefix, count):
    return table[[f"{prefix}{k}" for k in range(1, count + 1)]].to_numpy(float)


def effects(name, size, levels, concentration):
    sd = numpyro.sample(f"{name}_sd", dist.Exponential(jnp.ones(size)))
    factor = numpyro.sample(f"{name}_factor", dist.LKJCholesky(size, concentration))
    return numpyro.sample(f"{name}_z", dist.Normal(jnp.zeros((levels, size)), 1)) @ (sd[:, None] * factor).T


def attractions(table, keep, gain, initial, abreast):
    """Before each row, where A ← keep · A + gain."""
    who, trial, options = table.who.to_numpy(), table.trial.to_numpy(), gain.shape[1]
    if abreast:
        row = np.zeros((trial.max() + 1, who.max() + 1), int)
        row[trial, who] = np.arange(len(who))
        start = jnp.full((who.max() + 1, options), initial)
        return jax.lax.scan(lambda a, s: (s[0] * a + s[1], a), start, (keep[row], gain[row]))[1][trial, who]
    last = np.roll(trial == 0, -1)[:, None]
    steps = keep * ~last, jnp.where(last, initial, gain)
    return jax.lax.scan(lambda a, s: (s[0] * a + s[1], a), jnp.full(options, initial), steps)[1]


def own_chance(table, chosen, payoff, linear, abreast, initial=0.0, decays=True):
    """`linear` is by row."""
    updating = jax.nn.sigmoid(linear[:, 1:2])
    keep = 1 - updating * (1 if decays else chosen)
    before = attractions(table, keep, updating * (chosen * payoff[:, None]), initial, abreast)
    return (jax.nn.softmax(jnp.exp(linear[:, :1]) * before) * chosen).sum(1)


def social_chance(features, present, hits, weights):
    """A softmax over the entries present, summed over the hits."""
    rows = np.flatnonzero((present & hits).any(1))
    scores = jnp.where(present[rows], (features[rows] * weights[rows, None]).sum(-1), -jnp.inf)
    return jnp.zeros(len(hits)).at[rows].set((jax.nn.softmax(scores) * hits[rows]).sum(1))


def vervets():
    table = read("vervets/Peanut_Vervet_20min.csv", "ID_actor", ["forg_bout"])
    chosen, counts, who = np.eye(3, dtype=bool)[table.technique_index - 1], wide(table, "freq", 3), table.who.to_numpy()
    cues = [wide(table, name, 3) / wide(table, name, 3).max() for name in ("fem", "kin", "pay", "rank", "sex")]
    features = np.stack([np.log(np.maximum(counts, 1)), *cues], -1)
    informed, each = ((table.trial > 0) & counts.any(1)).to_numpy(), table.groupby("who").first()

    def predictor():
        linear = numpyro.sample("mean", dist.Normal(jnp.zeros(9), 1)) + effects("monkey", 9, len(each), 3.0)
        linear += each[["adult", "male"]].to_numpy() @ numpyro.sample("slope", dist.Normal(jnp.zeros((2, 9)), 0.5))
        return linear + effects("group", 9, 2, 3.0)[pd.factorize(each.group)[0]]

    def likelihood(linear, abreast):
        own = own_chance(table, chosen, table.succeed.to_numpy(), linear[who], abreast)
        social = social_chance(features, counts > 0, chosen, linear[:, 3:].at[:, 0].set(jnp.exp(linear[:, 3]))[who])
        weight = jax.nn.sigmoid(linear[:, 2])[who] * informed
        return jnp.log((1 - weight) * own + weight * social).sum()

    return predictor, likelihood, (len(each), 9)


def farmers():
    table = read("farmers/choices.csv", "id", ["Round"])
    chosen, counts, who = np.eye(4, dtype=bool)[table.ChoiceSelf - 1], wide(table, "nmat_obs", 4), table.who.to_numpy()
    models, experience = wide(table, "choice_models_obs", 3), wide(table, "age_models_obs", 3)
    agrees, informed = models == table.ChoiceSelf.to_numpy()[:, None], ((table.trial > 0) & counts.any(1)).to_numpy()

    def predictor():
        return numpyro.sample("mean", dist.Normal(-jnp.eye(6)[0], 1)) + effects("person", 6, who.max() + 1, 4.0)

    def likelihood(linear, abreast):
        own = own_chance(table, chosen, table.Payoff.to_numpy(), linear[who], abreast)
        tally = social_chance(
            np.log(np.maximum(counts, 1))[..., None], counts > 0, chosen, jnp.exp(linear[:, 3:4])[who]
        )
        copy = social_chance(experience[..., None], models > 0, agrees, linear[who, 4:5])
        weight, share = jax.nn.sigmoid(linear[:, 2])[who] * informed, jax.nn.sigmoid(linear[:, 5])[who]
        return jnp.log((1 - weight) * own + weight * ((1 - share) * tally + share * copy)).sum()

    return predictor, likelihood, (who.max() + 1, 6)


def grackles():
    table = read("grackles/Grackle_data_clean.csv", "id", ["Phase", "Trial"])
    chosen, birds = np.eye(2, dtype=bool)[table.Choice - 1], table.who.max() + 1
    cell = (table.who + birds * (table.Phase - 1)).to_numpy()

    def predictor():
        linear = numpyro.sample("mean", dist.Normal(jnp.zeros(4), 1)) + effects("bird", 4, birds, 3.0)
        return jnp.vstack([linear[:, :2], linear[:, :2] + linear[:, 2:]])

    def likelihood(linear, abreast):
        return jnp.log(own_chance(table, chosen, table.Correct.to_numpy(), linear[cell], abreast, 0.1, False)).sum()

    return predictor, likelihood, (2 * birds, 2)


def microseconds(model, calls=30):
    point, _, density = flat_density(model, None)
    run = jax.jit(lambda x: jax.lax.fori_loop(0, calls, lambda _, x: x + 1e-9 * density(x)[1], x))
    return min(timeit.repeat(lambda: run(point * 0.15).block_until_ready(), number=1, repeat=6)) / calls * 1e6


if __name__ == "__main__":
    predictor, likelihood, shape = {"vervets": vervets, "farmers": farmers, "grackles": grackles}[sys.argv[1]]()
    times = [
        microseconds(lambda _, abreast=abreast: numpyro.factor("choices", likelihood(predictor(), abreast)))
        for abreast in (False, True)
    ]
    checks = [float(likelihood(jnp.full(shape, CHECK_VALUE), abreast)) for abreast in (False, True)]
    print(json.dumps({"microseconds_per_gradient": round(min(times), 1), "log_likelihood": checks, "both": times}))
