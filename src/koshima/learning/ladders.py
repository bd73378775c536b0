"""The usual ladder of models, and the rule for claiming social learning."""

import dataclasses
from collections.abc import Mapping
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
from koshima.learning.scoring import Score, score_by_choice
from koshima.progress import progress_bar
from koshima.provenance import chosen_seed
from koshima.settings import checked

ASOCIAL, LAPSING = ASOCIAL_FORMS = "asocial", "asocial with lapses"


def lapsing_form(asocial: Model) -> dict[str, Model]:
    """Where all options are seen, S can be uniform, and a social weight then stands in for guessing."""
    formulas = {"lapse" if folded(name) == "social_weight" else name: text for name, text in asocial.formulas.items()}
    return {} if asocial.lapse else {LAPSING: dataclasses.replace(asocial, lapse=True, formulas=formulas)}


def shows_social_learning(scores: Mapping[str, Score], full: str) -> bool:
    """The full model and its asocial forms converged, and each of those is clearly worse."""
    compared = {name: each for name, each in scores.items() if name in (full, *ASOCIAL_FORMS)}
    table = comparison_table(compared, "loo").set_index("model")
    return bool(table["converged"].all() and table["clearly_worse"].drop(full).all())


class Ladder(NamedTuple):
    fits: dict[str, Fit]
    table: pd.DataFrame
    social_learning: bool  # the full model, which is fixed in advance, clearly beats its asocial forms


def rungs(data: Choices, model: Model) -> dict[str, Model]:
    """The last is the whole model."""
    rule = Design(data, model).rule
    if "social_weight" not in rule.links:
        raise InputError(
            "A ladder needs social information. Name columns of counts or cues, and let the model use them."
        )
    changes: dict[str, dict[str, Any]] = {}
    if rule.counts:
        changes["frequency" if rule.frequency else "no cues"] = {"cues": (), "demonstrators": False}
    changes |= {f"cue {cue}": {"cues": (cue,), "demonstrators": False} for cue in rule.cues}
    if rule.traits is not None:
        changes["demonstrators"] = {"cues": ()}
    if len(rule.cues) + (rule.traits is not None) > 1:
        changes["all cues"] = {}
    asocial = dataclasses.replace(model, social=False)
    social = {name: dataclasses.replace(model, **each) for name, each in changes.items()}
    return {ASOCIAL: asocial} | lapsing_form(asocial) | social


@checked
def ladder(
    data: Choices, model: Model | None = None, *, seed: int | None = None, progress: bool = True, **sampling: Any
) -> Ladder:
    """Fit and compare the usual models: asocial, frequency, each cue, all cues. Takes the settings of `fit`."""
    seed = chosen_seed(seed)
    fits = {
        name: fit(data, each, seed=seed, progress=progress, **sampling)
        for name, each in rungs(data, model or Model()).items()
    }
    with progress_bar(progress) as report:
        scores = {name: score_by_choice(each, "loo", report, sampling.get("threads")) for name, each in fits.items()}
    return Ladder(fits, comparison_table(scores, "loo"), shows_social_learning(scores, list(fits)[-1]))
