"""Counts and cues for each choice, from the columns of a log and what its choosers had seen."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

import numpy as np

from koshima.arrays import Flags, Floats
from koshima.data.audience import Pairs
from koshima.data.expressions import Cue, parse_cue
from koshima.data.facts import Facts
from koshima.data.sightings import Sightings
from koshima.data.table import LARGEST_NUMBER, folded
from koshima.errors import InputError, SettingError, prefixed, shortened

COUNT = "count"
_PAIRS_AT_ONCE = 250_000  # bounds the memory that an expression takes


def naming_cue(name: str) -> AbstractContextManager[None]:
    return prefixed(f"The cue {shortened(name)!r}", raised=SettingError)


def parse_cues(texts: Mapping[str, str]) -> dict[str, Cue]:
    cues = {}
    for name, text in texts.items():
        with naming_cue(name):
            if folded(name) == COUNT:
                raise InputError("that name is taken by the counts, which are always built. Use another.")
            cues[name] = parse_cue(text)
    return cues


def _values(cue: Cue, facts: Facts, pairs: Pairs) -> tuple[Floats, Flags]:
    """The value for each pair, and whether it has one: an actor who was kept without attributes may not."""
    values, actor = np.empty(len(pairs.event)), facts.actors.rows
    for start in range(0, len(values) or 1, _PAIRS_AT_ONCE):
        part = Pairs(*(each[start : start + _PAIRS_AT_ONCE] for each in pairs))
        values[start : start + _PAIRS_AT_ONCE] = facts.evaluate(cue, part)
    known = np.abs(values) <= LARGEST_NUMBER
    faulty = np.flatnonzero(~known)
    if facts.attributes:
        lacking = facts.attributes.lacking
        excused = lacking(actor[pairs.event[faulty]]) | lacking(pairs.observer[faulty])
        faulty = faulty[~(excused & np.isnan(values[faulty]))]
    if len(faulty):
        event, observer = pairs.event[faulty[0]], facts.name_of(pairs.observer[faulty[0]])
        raise InputError(
            f"it has no finite value for {facts.table.place(event)}, where {observer!r} saw "
            f"{facts.name_of(actor[event])!r}. Look for a gap in the columns and attributes that it uses, "
            "a name that a relation lacks, or a division by 0."
        )
    return np.where(known, values, 0.0), known


def build_cues(facts: Facts, seen: Sightings, cues: Mapping[str, Cue]) -> tuple[Floats, dict[str, Floats]]:
    """The counts and the cues, each [choice, option]."""
    counts, built = seen.sums(np.ones(len(seen.pairs.event))), {}
    for name, cue in cues.items():
        with naming_cue(name):
            values, known = _values(cue, facts, seen.pairs)
        built[name] = seen.sums(values)
        if cue.is_mean:
            weights = counts if known.all() else seen.sums(known.astype(float))
            built[name] /= np.where(weights > 0, weights, 1)
    return counts, built
