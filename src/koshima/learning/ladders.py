"""The usual ladder of models, and the rule for claiming social learning."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from koshima.data.choices import Choices
from koshima.errors import InputError, prefixed
from koshima.learning.comparison import comparison_table
from koshima.learning.design import Design
from koshima.learning.fitting import fit
from koshima.learning.identification import check_identified
from koshima.learning.model import Model
from koshima.learning.results import Fit
from koshima.learning.scoring import Score, score_by_choice
from koshima.progress import progress_bar
from koshima.provenance import chosen_seed
from koshima.settings import checked

ASOCIAL, SHUFFLED = "asocial", "shuffled"


def shuffled(design: Design) -> Choices:
    """The data, with what was seen dealt out anew among each individual's rows that use it.

    A social weight also gains from guessing, and from likings that companions share. This keeps those gains alone.
    """
    data, informed, order = design.data, design.evidence.informed, np.arange(len(design.data))
    # Always the same shuffle, so that no seed can be picked for its outcome.
    rows = np.random.default_rng(0).permutation(order[informed])
    order[informed] = rows[np.argsort(data.individual[rows], kind="stable")]
    changed = np.zeros(len(data), bool)
    for seen in vars(design.evidence).values():
        changed |= (seen != seen[order]).any(axis=tuple(range(1, seen.ndim)))
    note = (
        "This is a control: what was seen has been shuffled among each individual's rows. "
        f"That changed {changed.sum():,} of the {informed.sum():,} rows with social information."
    )
    return dataclasses.replace(data, notes=(*data.notes, note), **data.social_information(order))


def judge_claim(scores: Mapping[str, Score], full: str, asocial: str = ASOCIAL) -> tuple[pd.DataFrame, bool]:
    """The full model beside its two controls; and whether all converged, and each control is clearly worse."""
    table = comparison_table({name: scores[name] for name in (full, asocial, SHUFFLED)}, "loo")
    return table, bool(table["converged"].all() and table["clearly_worse"][table["model"] != full].all())


class Ladder(NamedTuple):
    fits: dict[str, Fit]
    table: pd.DataFrame
    claim: pd.DataFrame  # the full model, which is fixed in advance, beside its two controls
    social_learning: bool  # it clearly beats both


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
    """Fit and compare the usual models: asocial, frequency, each cue, all cues, and a shuffled control.

    Takes the settings of `fit`.
    """
    seed = chosen_seed(seed)
    models = rungs(data, model or Model())
    for name, each in models.items():  # a fault shows now, not after some of the fits
        with prefixed(f"The ladder's model {name!r}"):
            check_identified(Design(data, each))
    fits = {name: fit(data, each, seed=seed, progress=progress, **sampling) for name, each in models.items()}
    full = list(models)[-1]
    fits[SHUFFLED] = fit(shuffled(fits[full].design), models[full], seed=seed, progress=progress, **sampling)
    with progress_bar(progress) as report:
        scores = {name: score_by_choice(each, "loo", report, sampling.get("threads")) for name, each in fits.items()}
    return Ladder(fits, comparison_table(scores, "loo"), *judge_claim(scores, full))
