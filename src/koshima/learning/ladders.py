"""The usual ladder of models, and the rule for claiming social learning."""

import dataclasses
from typing import Any, NamedTuple

import pandas as pd

from koshima.data.choices import Choices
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


def shows_social_learning(table: pd.DataFrame) -> bool:
    """From a comparison of one social model with its asocial form: both converged, and the asocial is clearly worse."""
    return bool(table["converged"].all() and table.set_index("model").loc[ASOCIAL, "clearly_worse"])


class Ladder(NamedTuple):
    fits: dict[str, Fit]
    table: pd.DataFrame
    social_learning: bool  # the full model, which is fixed in advance, clearly beats the asocial one


def rungs(data: Choices, model: Model) -> dict[str, Model]:
    """The last is the whole model."""
    rule = Design(data, model).rule
    if "social_weight" not in rule.links:
        raise InputError(
            "A ladder needs social information. Name columns of counts or cues, and let the model use them."
        )
    changes: dict[str, dict[str, Any]] = {ASOCIAL: {"social": False}}
    if rule.counts:
        changes["frequency" if rule.frequency else "options seen"] = {"cues": (), "demonstrators": False}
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
    fits = {
        name: fit(data, each, seed=seed, progress=progress, **sampling)
        for name, each in rungs(data, model or Model()).items()
    }
    with progress_bar(progress) as report:
        scores = {name: score_by_choice(each, "loo", report, sampling.get("threads")) for name, each in fits.items()}
    ends = comparison_table({name: scores[name] for name in (ASOCIAL, list(fits)[-1])}, "loo")
    return Ladder(fits, comparison_table(scores, "loo"), shows_social_learning(ends))
