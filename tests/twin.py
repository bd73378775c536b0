"""The EWA model written the slow, obvious way, and random data and models to try it on."""

import numpy as np
import pandas as pd
from helpers import picker
from scipy import stats

import koshima as ks
from koshima.learning.design import Design


def softmax(scores):
    weights = np.exp(scores - scores.real.max())
    return weights / weights.sum()


def natural(name, value, model):
    if name == "sensitivity" or (name == "conformity" and not model.signed_conformity):
        return np.exp(value)
    if name in ("updating", "social_weight", "lapse") or name.startswith("share_"):
        return 1 / (1 + np.exp(-value))
    return value


def scaled(data, values):
    return values / np.abs(values).max() if data.scale_cues else values


def tally_strategy(data, model, row, now):
    cues = {name: scaled(data, values)[row] for name, values in data.cues.items() if f"bias_{name}" in now}
    counts = data.counts[row] if data.counts is not None and model.counts else None
    if not (counts.any() if counts is not None else any(cue.any() for cue in cues.values())):
        return None
    weights = np.zeros(len(data.options), complex)
    for k, option in enumerate(data.options):
        if counts is None or counts[k] > 0 or model.pseudo_count or model.social_options == "all":
            bias = sum(now[f"bias_{name}"] * cue[k] for name, cue in cues.items())
            weights[k] = np.exp(0 if option == str(model.baseline) else bias)
            if "conformity" in now:
                weights[k] *= (counts[k] + model.pseudo_count) ** now["conformity"]
    return weights / weights.sum()


def demonstrator_strategy(data, row, now):
    weights = np.zeros(len(data.options), complex)
    for d, option in enumerate(data.demonstrators.choice[row]):
        if option >= 0:
            traits = data.demonstrators.traits.items()
            weights[option] += np.exp(sum(now[f"bias_{name}"] * scaled(data, each)[row, d] for name, each in traits))
    return weights / weights.sum() if weights.any() else None


def initial_attraction(data, model, row, now):
    if model.initial == "first_payoff":
        return [data.payoff[row]] * len(data.options)
    if model.initial == "estimated":
        return [now["initial"]] * len(data.options)
    if model.initial == "estimated_by_option":
        return [now.get(f"initial_{option}", 0) for option in data.options]
    if isinstance(model.initial, str):
        return [data.table.numbers(model.initial.replace("{k}", option))[row] for option in data.options]
    if isinstance(model.initial, dict):
        return [model.initial.get(option, 0) for option in data.options]
    return [model.initial] * len(data.options)


def chances(design, linear):
    """P of every option on every row. `linear` holds each parameter's link-scale value by row, and may be complex."""
    data, model = design.data, design.model
    result = np.zeros((len(data), len(data.options)), complex)
    for row in range(len(data)):
        now = {name: natural(name, values[row], model) for name, values in linear.items()} | dict(model.fixed)
        is_first = row == 0 or data.individual[row] != data.individual[row - 1]
        if is_first:
            attraction = np.array(initial_attraction(data, model, row, now), complex)
        scores = now["sensitivity"] * attraction
        if model.sticky and not is_first:
            scores[data.choice[row - 1]] += now["stickiness"]
        chance = softmax(scores)
        if "social_weight" in now and (model.social_first_choice or not is_first):
            tally = tally_strategy(data, model, row, now)
            copy = demonstrator_strategy(data, row, now) if data.demonstrators and model.demonstrators else None
            social = copy if tally is None else tally
            if tally is not None and copy is not None:
                social = (1 - now[design.rule.share]) * tally + now[design.rule.share] * copy
            if social is not None:
                chance = (1 - now["social_weight"]) * chance + now["social_weight"] * social
        if model.lapse:
            chance = (1 - now["lapse"]) * chance + now["lapse"] / len(chance)
        result[row] = chance
        for k in range(len(chance)):
            if k == data.choice[row]:
                attraction[k] += now["updating"] * (data.payoff[row] - attraction[k])
            elif model.update == "decay":
                attraction[k] *= 1 - now["updating"]
    return result


def linear_by_row(design, coefficient, effect):
    linear = {name: np.zeros(len(design.data), complex) for name in design.hierarchy.formulas}
    for column, value in zip(design.hierarchy.population, coefficient, strict=True):
        linear[column.parameter] += value * column.covariate
    for column in design.hierarchy.varying:
        levels = len(column.grouping.levels)
        linear[column.parameter] += effect[:levels][column.grouping.level] * column.covariate
        effect = effect[levels:]
    return linear


def log_likelihood(design, coefficient, effect):
    chance = chances(design, linear_by_row(design, coefficient, effect))
    return np.log(chance[np.arange(len(chance)), design.data.choice]).sum()


def distribution(prior):
    v = prior.values
    return {
        "Normal": lambda: stats.norm(*v),
        "StudentT": lambda: stats.t(*v),
        "Cauchy": lambda: stats.cauchy(*v),
        "Exponential": lambda: stats.expon(scale=1 / v[0]),
        "Gamma": lambda: stats.gamma(v[0], scale=1 / v[1]),
        "LogNormal": lambda: stats.lognorm(v[1], scale=np.exp(v[0])),
        "HalfNormal": lambda: stats.halfnorm(scale=v[0]),
        "HalfCauchy": lambda: stats.halfcauchy(scale=v[0]),
        "HalfStudentT": lambda: stats.t(v[0], scale=v[1]),
        "Beta": lambda: stats.beta(*v),
    }[prior.name]()


def log_prior(design, draws):
    """The density of the coefficients, SDs, correlations and effects themselves, up to a constant."""
    hierarchy, total = design.hierarchy, 0.0
    for column, value in zip(hierarchy.population, draws.coefficient, strict=True):
        if column.term == "Intercept":
            own = zip(hierarchy.population, draws.coefficient, strict=True)
            value += sum(other.centre * slope for other, slope in own if other.parameter == column.parameter)
        if column.prior.is_natural:
            value = natural(column.parameter, value, design.model)
            total += np.log(value * (1 - value) if column.prior.name == "Beta" else value)
        total += distribution(column.prior).logpdf(value)
    total += sum(distribution(column.prior).logpdf(sd) for column, sd in zip(hierarchy.varying, draws.sd, strict=True))
    sds, correlations, effects = (iter(each) for each in (draws.sd, draws.correlation, draws.effect))
    for family in hierarchy.families:
        size, levels = len(family.columns), len(family.grouping.levels)
        sd, matrix = np.fromiter(sds, float, size), np.eye(size)
        for i in range(size):
            for j in range(i):
                matrix[i, j] = matrix[j, i] = next(correlations)
        total += (family.prior.values[0] - 1) * np.log(np.linalg.det(matrix))
        standard = np.fromiter(effects, float, size * levels).reshape(size, levels).T / sd
        freedom = design.model.student_t
        law = stats.multivariate_t(shape=matrix, df=freedom) if freedom else stats.multivariate_normal(cov=matrix)
        total += np.sum(law.logpdf(standard)) - levels * np.log(sd).sum()
    return total


def random_frame(random, options, lengths):
    rows, who = sum(lengths), np.repeat(np.arange(len(lengths)), lengths)
    frame = {
        "id": [f"i{each}" for each in who],
        "trial": np.arange(rows),
        "choice": random.choice(np.arange(1, options + 1), rows, p=random.dirichlet(np.ones(options))),
        "payoff": random.normal(1, 1, rows) * (random.random(rows) < 0.7),
        "age": random.normal(3, 1, len(lengths))[who],
        "hunger": random.normal(size=rows),
        "phase": np.where(np.arange(rows) // 5 % 2, "late", "early"),
        "site": np.array(["north", "south"])[who % 2],
        "box": np.arange(rows) % 3,
    }
    for k in range(1, options + 1):
        frame[f"n{k}"] = random.poisson(2, rows) * (random.random(rows) < 0.5)
        frame[f"pay{k}"], frame[f"kin{k}"] = random.normal(size=(2, rows)) * (frame[f"n{k}"] > 0) * 3
        frame[f"start{k}"] = random.integers(2, size=len(lengths))[who] / 2
    for d in range(1, 4):
        frame[f"model{d}"] = random.integers(options + 1, size=rows) * (random.random(rows) < 0.6)
        frame[f"rank{d}"], frame[f"size{d}"] = random.normal(size=(2, rows))
    return pd.DataFrame(frame)


FORMULAS = [
    "1",
    "1 + (1 | id)",
    "1 + age + (1 | id) + (1 | site)",
    "1 + phase + (1 + phase | id)",
    "0 + phase",
    "1 + hunger * site + (0 + hunger | id)",
    "1 + I(age ** 2 / 20) + (1 | box)",
    "1 + (1 | id:phase)",
]


def random_design(seed):
    """Every feature of the model is on in some seeds, and off in others."""
    random = np.random.default_rng(seed)
    pick = picker(random)

    options = pick(2, 3, 5, 9)
    frame = random_frame(random, options, [pick(1, 8, 9), 26, pick(3, 16, 17), 12])
    traits = pick({}, {"rank": "rank{d}"}, {"rank": "rank{d}", "size": "size{d}"})
    social = {
        "counts": pick("n{k}", "n{k}", "n{k}", None),
        "cues": pick(None, {"pay": "pay{k}"}, {"pay": "pay{k}", "kin": "kin{k}"}),
        "demonstrators": pick(None, {"choice": "model{d}", "absent": 0, "traits": traits}),
    }
    data = ks.read_choices(
        frame, individual="id", choice="choice", order="trial", payoff=pick("payoff", "payoff", None),
        options=range(1, options + 1), scale_cues=pick(True, False), **social,
    )  # fmt: skip
    update, frequency = pick("decay", "chosen"), pick(None, None, False)
    initial = pick(0, 0, 0.3, {"1": 0.5}, "start{k}", "start1", "first_payoff", "estimated_by_option", "estimated")
    fixed = pick({}, {}, {}, {"sensitivity": 2.0})
    formulas = {name: pick(*FORMULAS) for name in ("updating", "social_weight", "conformity", "sensitivity")}
    priors = {
        "sd": pick(
            "Exponential(2)", "HalfNormal(1)", "HalfCauchy(1)", "HalfStudentT(3, 1)", "LogNormal(0, 1)", "Gamma(2, 3)"
        ),
        "slopes": pick("Normal(0.2, 1)", "StudentT(3, 0.1, 2)", "Cauchy(0, 1)"),
        "correlation": pick("LKJ(1)", "LKJ(4)"),
    }
    if formulas["updating"].startswith("1") and pick(True, False):
        priors["updating"] = {"typical": "Beta(2, 3)"}
    if formulas["sensitivity"].startswith("1") and not fixed and pick(True, False):
        priors["sensitivity"] = {"typical": pick("Exponential(1)", "HalfNormal(3)", "Gamma(2, 1)")}
    model = ks.Model(
        formulas={"default": pick("1", "1 + (1 | id)")} | {k: v for k, v in formulas.items() if k not in fixed},
        priors=priors,
        fixed=fixed,
        correlated=pick(True, True, False),
        student_t=pick(None, None, 4),
        update=update,
        initial=0.1 if initial == "estimated" and update == "decay" else initial,
        sticky=pick(False, False, True),
        lapse=pick(False, False, True),
        frequency=frequency,
        baseline=pick(None, None, 2),
        pseudo_count=pick(0, 0, 0.1),
        signed_conformity=pick(False, True),
        social_options=pick("seen", "all") if frequency is False else "seen",
        social_first_choice=pick(False, True),
    )
    return Design(data, model)
