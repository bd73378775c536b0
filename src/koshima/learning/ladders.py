"""The usual ladder of models, and the rule for claiming social learning."""

import dataclasses
from typing import Any, NamedTuple

import pandas as pd

from koshima.data.choices import Choices
from koshima.data.table import folded
from koshima.errors import InputError
from koshima.learning.comparison import comparison_table
from koshima.learning.design import Design
from koshima.learning.fitting import fit
from koshima.learning.model import Model
from koshima.learning.results import Fit
from koshima.learning.scoring import score_by_choice
from koshima.progress import progress_bar
from koshima.provenance import chosen_seed
from koshima.settings import checked

ASOCIAL = "asocial"


def claim_models(full_name: str, full: Model, asocial: Model) -> dict[str, Model]:
    """Both with lapses. Where all options are seen S can be uniform, and would otherwise stand in for guessing."""
    weight = next((text for name, text in full.formulas.items() if folded(name) == "social_weight"), None)
    pair = {}
    for name, model in {full_name: full, ASOCIAL: asocial}.items():
        if model.lapse:
            pair[name] = model
        else:
            formulas = {**model.formulas, "lapse": weight} if weight else model.formulas
            pair[f"{name} with lapses"] = dataclasses.replace(model, lapse=True, formulas=formulas)
    return pair


def shows_social_learning(claim: pd.DataFrame) -> bool:
    """From a comparison of the `claim_models`: both converged, and the asocial is clearly worse."""
    return bool(claim["converged"].all() and claim["clearly_worse"][claim["model"].str.startswith(ASOCIAL)].item())


class Ladder(NamedTuple):
    fits: dict[str, Fit]
    table: pd.DataFrame
    claim: pd.DataFrame  # the full model, which is fixed in advance, beside the asocial one, both with lapses
    social_learning: bool  # the full model clearly wins that


def rungs(data: Choices, model: Model) -> dict[str, Model]:
    """The last is the whole model."""
    rule = Design(data, model).rule
    if "social_weight" not in rule.links:
        raise InputError(
            "A ladder needs social information. Name columns of counts or cues, and let the model use them."
        )
    changes: dict[str, dict[str, Any]] = {ASOCIAL: {"social": False}}
    if rule.counts:
        changes["frequency" if rule.frequency else "no cues"] = {"cues": (), "demonstrators": False}
    changes |= {f"cue {cue}": {"cues": (cue,), "demonstrators": False} for cue in rule.cues}
    if rule.traits is not None:
        changes["demonstrators"] = {"cues": ()}
    if len(rule.cues) + (rule.traits is not None) > 1:
        changes["all cues"] = {}
    return {name: dataclasses.replace(model, **each) for name, each in changes.items()}


@checked
def ladder(
    data: Choices, model: Model | None = None, *, seed: int | None = None, progress: bool = True, **sampling: Any
) -> Ladder:
    """Fit and compare the usual models: asocial, frequency, each cue, all cues. Takes the settings of `fit`."""
    seed = chosen_seed(seed)
    models = rungs(data, model or Model())
    pair = claim_models(*list(models.items())[-1], models[ASOCIAL])
    fits = {name: fit(data, each, seed=seed, progress=progress, **sampling) for name, each in (models | pair).items()}
    with progress_bar(progress) as report:
        scores = {name: score_by_choice(each, "loo", report, sampling.get("threads")) for name, each in fits.items()}
    table, claim = (comparison_table({name: scores[name] for name in names}, "loo") for names in (models, pair))
    return Ladder(fits, table, claim, shows_social_learning(claim))
