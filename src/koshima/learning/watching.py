"""What the learners of a simulation have seen, kept up round by round."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from koshima.arrays import Flags, Floats, Ints
from koshima.data.choices import Demonstrators
from koshima.data.cues import parse_cues
from koshima.data.table import NO_LABEL, Labels, folded
from koshima.errors import InputError, suggestion
from koshima.learning.population import NOBODY, Population

_folded = functools.lru_cache(folded)  # the same few names come up in every round


class Watchers:
    def __init__(self, population: Population) -> None:
        self._population, self._cues, self._visible = population, parse_cues(population.cues), population.visible()
        self.most = min(population.watched, self._visible.shape[1])
        learners, rounds = population.individuals, min(population.window, population.rounds)
        self._sums = np.zeros((rounds, 1 + len(self._cues), learners, len(population.options)))
        self._choice = np.full((learners, self.most), NO_LABEL)
        self._traits = {name: np.zeros((learners, self.most)) for name in population.traits or ()}

    def forget(self, newcomers: Flags) -> None:
        self._sums[:, :, newcomers], self._choice[newcomers] = 0, NO_LABEL
        for values in self._traits.values():
            values[newcomers] = 0

    def recall(self) -> dict[str, Any]:
        """As fields of `Choices`."""
        counts, *sums = self._sums.sum(axis=0)
        cues = {
            name: total / np.maximum(counts, 1) if cue.is_mean else total
            for (name, cue), total in zip(self._cues.items(), sums, strict=True)
        }
        seen = Demonstrators(self._choice.copy(), {name: each.copy() for name, each in self._traits.items()})
        return {"counts": counts, "cues": cues, "demonstrators": None if self._population.traits is None else seen}

    def watch(
        self, round_: int, choice: Ints, facts: Mapping[str, Floats | Labels], random: np.random.Generator
    ) -> tuple[Ints, Ints]:
        """Each learner sees some of a round's events, whose columns are in `facts`. Gives (actor, observer) places."""
        order = np.argsort(random.random(self._visible.shape) + (self._visible == NOBODY), axis=1)[:, : self.most]
        watched = np.take_along_axis(self._visible, order, 1)
        observer, entry = np.nonzero(watched != NOBODY)
        actor, by_name = watched[observer, entry], {_folded(name): values for name, values in facts.items()}

        def lookup(role: str | None, name: str) -> Any:
            if _folded(name) not in by_name:
                raise InputError(
                    f"A cue or trait names {name!r}, which the simulation lacks. {suggestion(name, facts)}"
                )
            return by_name[_folded(name)].take(observer if role == "observer" else actor)

        sums, seen = self._sums[round_ % len(self._sums)], (observer, choice[actor])
        sums[:] = 0
        values: list[Floats | float] = [1.0, *(cue.evaluate(lookup) for cue in self._cues.values())]
        for total, each in zip(sums, values, strict=True):
            np.add.at(total, seen, each)
        if not np.isfinite(sums).all():
            raise InputError(f"A cue is not a finite number in round {round_ + 1}. Check it for a division by 0.")
        self._choice[:] = np.where(watched == NOBODY, NO_LABEL, choice[watched])
        for name, trait in self._traits.items():
            if isinstance(lookup(None, name), Labels):
                raise InputError(f"The trait {name!r} must be a number.")
            trait[observer, entry] = lookup(None, name)
        return actor, observer
