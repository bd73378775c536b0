"""Refuse a model that no amount of such data could estimate."""

from collections.abc import Sequence

import numpy as np

from koshima.arrays import Flags, Floats
from koshima.data.table import NO_LABEL
from koshima.errors import UnidentifiedError, listing
from koshima.learning.design import Design


def _redundant(names: Sequence[str], values: Floats) -> tuple[str, list[str]] | None:
    """The first column that earlier ones add up to, and which those are: none if it is all zero."""
    largest = np.abs(values).max(axis=0, initial=0)
    scaled = values / np.where(largest > 0, largest, 1)
    triangle = np.asarray(np.linalg.qr(np.vstack([scaled, np.zeros((len(names), len(names)))]), mode="r"))
    for at, name in enumerate(names):
        if abs(triangle[at, at]) <= 1e-11 * np.linalg.norm(triangle[:, at]):
            weights = np.linalg.solve(triangle[:at, :at], triangle[:at, at])
            return name, [other for other, weight in zip(names, weights, strict=False) if abs(weight) > 1e-8]
    return None


def _check_features(names: Sequence[str], features: Floats, present: Flags, fixed: Sequence[str], among: str) -> None:
    free = [at for at, name in enumerate(names) if name not in fixed]
    if not free:
        return
    rows, entries = np.nonzero(present)
    differences = features[rows, entries] - features[rows, present.argmax(axis=1)[rows]]
    found = _redundant([names[at] for at in free], differences[:, free])
    if found:
        name, others = found
        source = "the counts" if name == "conformity" else "its values"
        cause = f"follow exactly from those of {listing(others)}" if others else f"never differ among {among}"
        remedy = "Set frequency = false." if name == "conformity" else "Leave it out."
        raise UnidentifiedError(f"{name} cannot be estimated: {source} {cause}. {remedy}")


def check_identified(design: Design) -> None:
    rule, hierarchy, evidence = design.rule, design.hierarchy, design.evidence
    fixed, watched = list(hierarchy.fixed), evidence.demonstrated != NO_LABEL
    if not design.is_rewarded and "sensitivity" not in fixed:
        raise UnidentifiedError(
            "sensitivity cannot be estimated: every payoff is 0. Check the payoff column, or leave it out."
        )
    if "social_weight" in rule.links and not (evidence.tallied.any() or watched.any()):
        raise UnidentifiedError(
            "social_weight cannot be estimated: nobody saw anything before a choice other than their first. "
            "Check the social columns, or set social = false."
        )
    tally_names = ["conformity"] * rule.frequency + [f"bias_{name}" for name in rule.cues]
    _check_features(tally_names, evidence.tally_features, evidence.tallied, fixed, "the options seen before a choice")
    trait_names = [f"bias_{name}" for name in rule.traits or ()]
    _check_features(trait_names, evidence.trait_features, watched, fixed, "the demonstrators of a choice")

    checked = set()
    for parameter in hierarchy.formulas:
        for grouping in (None, *hierarchy.groupings):
            columns = [each for each in hierarchy.columns if each.parameter == parameter and each.grouping is grouping]
            key = tuple((each.terms, each.term) for each in columns)
            if columns and key not in checked:
                checked.add(key)
                found = _redundant(
                    [each.term for each in columns], np.column_stack([each.covariate for each in columns])
                )
                if found:
                    cause = f"is collinear with {listing(found[1])}" if found[1] else "is 0 on every row"
                    remedy = "It is there twice. Write (0 + x | group)." if [found[0]] == found[1] else "Remove it."
                    raise UnidentifiedError(f"In the formula of {parameter}, the term {found[0]!r} {cause}. {remedy}")
