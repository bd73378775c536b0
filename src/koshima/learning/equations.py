"""A model in symbols, for people to read."""

from collections.abc import Mapping

from koshima.learning.design import Design
from koshima.learning.model import BY_INDIVIDUAL, Model
from koshima.learning.rule import LINK_NAMES, Rule


def _social_equations(model: Model, rule: Rule | None) -> list[str]:
    """Without data, the strategies are those that the model would use if the data allowed."""
    counts = rule.counts if rule else model.counts
    frequency = rule.frequency if rule else counts and model.frequency is not False
    count = f"(N[k] + {model.pseudo_count:g})" if model.pseudo_count else "N[k]"
    cues = " + ".join(f"bias_{name} · {name}[k]" for name in rule.cues) if rule else "Σ bias_<cue> · cue[k]"
    factors = [f"{count}^conformity"] * frequency + [f"exp({cues})"] * bool(cues)
    covers_all = model.pseudo_count or model.social_options == "all" or not counts
    over = "all options" if covers_all else "the options seen"
    lines = [f"S[k] ∝ {' · '.join(factors) or '1'}, over {over}"] if rule is None or rule.tallies else []
    if lines and model.baseline is not None:
        lines.append(f"The cues of option {model.baseline} are set to 0.")
    if rule and rule.traits is not None:
        traits = " + ".join(f"bias_{name} · {name}" for name in rule.traits)
        lines.append(f"D[k] ∝ Σ {f'exp({traits})' if traits else '1'}, over the demonstrators who chose k")
    return lines


def rule_equations(model: Model, rule: Rule | None) -> list[str]:
    lines = [f"I[k] = softmax(sensitivity · A{' + stickiness · [chosen last time]' * model.sticky})[k]"]
    chance, is_social = "I[k]", "social_weight" in rule.links if rule else model.social
    if is_social:
        lines += _social_equations(model, rule)
        social = "S[k]" if rule is None or rule.tallies else "D[k]"
        if rule and rule.share:
            social = f"((1 − {rule.share}) · S[k] + {rule.share} · D[k])"
        chance = f"(1 − social_weight) · I[k] + social_weight · {social}"
    lines.append(f"P(k) = (1 − lapse) · ({chance}) + lapse / K" if model.lapse else f"P(k) = {chance}")
    if is_social:
        first = "" if model.social_first_choice else "on the first choice, and "
        lines.append(f"social_weight is 0 {first}when nothing was seen.")
    if model.update == "decay":
        lines.append("A[k] ← (1 − updating) · A[k] + updating · payoff · [k was chosen], for every k")
    else:
        lines.append("A[k] ← (1 − updating) · A[k] + updating · payoff, for the chosen k alone")
    return [
        *lines,
        f"A starts at: {model.initial:g}" if isinstance(model.initial, float) else f"A starts at: {model.initial}",
    ]


def formula_lines(design: Design) -> list[str]:
    lines = []
    for name, formula in design.hierarchy.formulas.items():
        link = LINK_NAMES[design.rule.links[name]]
        lines.append(f"{name if link == 'identity' else f'{link}({name})'} ~ {formula}")
    return lines + [
        f"{name} = {value:g}"
        for name, value in design.model.fixed.items()
        if name.casefold() not in design.rule.dormant
    ]


def prior_lines(design: Design) -> list[str]:
    hierarchy, lines = design.hierarchy, []
    centred = {column.parameter for column in hierarchy.population if column.centre}
    for column in hierarchy.columns:
        term = column.summary_term
        if term == "Intercept" and column.prior.is_natural:
            term = "typical"
        elif term == "Intercept" and column.parameter in centred:
            term = "Intercept at the covariates' means"
        lines.append(f"{column.parameter}, {term} ~ {column.prior}")
    for family in hierarchy.families:
        if len(family.columns) > 1:
            lines.append(f"correlations by {family.grouping.name} ~ {family.prior}")
    if hierarchy.varying and design.model.student_t:
        lines.append(f"Varying effects are Student-t, with {design.model.student_t:g} degrees of freedom.")
    return lines


def _sections(sections: Mapping[str, list[str]]) -> str:
    return "\n".join(f"{title}\n" + "\n".join(f"  {line}" for line in lines) for title, lines in sections.items())


def describe_design(design: Design) -> str:
    rule = rule_equations(design.model, design.rule)
    return _sections({"Each choice": rule, "Formulas": formula_lines(design), "Priors": prior_lines(design)})


def describe_model(model: Model) -> str:
    formulas = {"default": BY_INDIVIDUAL, **model.formulas}
    priors = [f"{key} ~ {value}" for key, value in model.flat_priors().items()]
    return _sections({
        "Each choice": rule_equations(model, None),
        "Formulas": [f"{k} ~ {v}" for k, v in formulas.items()] + [f"{k} = {v:g}" for k, v in model.fixed.items()],
        "Priors": [*priors, "Any others are scaled to the data: see model.describe(data)."],
    })  # fmt: skip
