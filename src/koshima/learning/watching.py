"""What the learners of a simulation have seen."""

from typing import Any

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.data.audience import Pairs
from koshima.data.choices import Demonstrators
from koshima.data.cue_values import Cells, as_numbers
from koshima.data.cues import naming_cue, parse_cues
from koshima.data.facts import Facts
from koshima.data.table import LARGEST_NUMBER, NO_LABEL
from koshima.data.window_sums import sliding_sums
from koshima.errors import InputError
from koshima.learning.population import NOBODY, Population


class Watchers:
    """`facts` has an event for each round and place."""

    def __init__(self, population: Population, facts: Facts) -> None:
        self._population, self._cues, self.visible = population, parse_cues(population.cues), population.visible()
        self._facts, self._places = facts, population.individuals + len(population.tutored)
        self.most = min(population.watched, self.visible.shape[1])
        # Each is by [round, learner, sighting], after a round 0 in which nothing is seen.
        shape = population.rounds + 1, population.individuals, self.most
        self._event, self._choice = np.full(shape, NOBODY, np.int32), np.full(shape, NO_LABEL, np.int16)
        self._values = {name: np.zeros(shape) for name in self._cues}
        self._traits = {name: np.zeros(shape) for name in population.traits or ()}

    def pick(self, rounds: slice, uniform: Floats) -> None:
        """Settle whom each learner watches, from a number for each [round, learner, place that it could see]."""
        order = np.argsort(uniform + (self.visible == NOBODY))[..., : self.most]
        place = self.visible[np.arange(len(self.visible))[:, None], order]
        first_event = np.arange(rounds.start, rounds.stop)[:, None, None] * self._places
        self._event[1:][rounds] = np.where(place == NOBODY, NOBODY, first_event + place)

    def watch(self, rounds: slice) -> None:
        """Take in the events of these rounds as they now stand."""
        seen = round_, learner, _ = np.nonzero(self._event[1:][rounds] != NOBODY)
        event = self._event[1:][rounds][seen].astype(np.int64)
        pairs = Pairs(event, self._facts.actors.rows[(rounds.start + round_) * self._places + learner])
        self._choice[1:][rounds][seen] = self._facts.choices.rows[event]
        for name, cue in self._cues.items():
            with naming_cue(name):
                self._values[name][1:][rounds][seen] = self._facts.evaluate(cue, pairs)
        for name, values in self._traits.items():
            if isinstance(trait := self._facts.value(pairs, None, name), Cells) and not trait.column.is_numeric:
                raise InputError(f"The trait {name!r} must be a number.")
            values[1:][rounds][seen] = as_numbers(trait)

    def check_finite(self, rounds: slice) -> None:
        for name, values in self._values.items():
            if (faulty := ~(np.abs(values[1:][rounds]) <= LARGEST_NUMBER).all(axis=(1, 2))).any():
                with naming_cue(name):
                    raise InputError(
                        f"it is not a finite number in round {rounds.start + faulty.argmax() + 1}. "
                        "Look for a division by 0, a logarithm of 0, or a value such as NA that reads as a gap."
                    )

    def recall(self, rounds: slice, lived: Ints) -> dict[str, Any]:
        """Fields of `Choices`, by learner and then round. `lived` is each one's earlier rounds, [learner, round]."""
        window = self._population.window
        held = slice(max(0, rounds.start + 1 - window), rounds.stop)
        option = self._choice[held].swapaxes(0, 1).astype(np.int64, order="C")
        first_held = np.arange(len(lived))[:, None] * option.shape[1]
        end = (first_held + np.arange(rounds.start, rounds.stop) + 1 - held.start).ravel() * self.most
        start = end - np.minimum(lived.ravel(), window) * self.most
        summed_in = np.maximum(option, 0).ravel()

        def sums(values: Floats) -> Floats:
            found = np.empty((lived.size, len(self._population.options)))
            sliding_sums(values.ravel(), summed_in, start, end, found)
            return found

        def latest(values: Any, blank: float) -> Any:
            return np.where(lived[..., None] > 0, values[rounds].swapaxes(0, 1), blank).reshape(lived.size, self.most)

        counts = sums((option != NO_LABEL).astype(float))
        cues = {
            name: sums(self._values[name][held].swapaxes(0, 1)) / (np.maximum(counts, 1) if cue.is_mean else 1)
            for name, cue in self._cues.items()
        }
        if self._population.traits is None:
            return {"counts": counts, "cues": cues}
        traits = {name: latest(values, 0.0) for name, values in self._traits.items()}
        seen = Demonstrators(latest(self._choice, NO_LABEL).astype(np.int64), traits)
        return {"counts": counts, "cues": cues, "demonstrators": seen}

    def sightings(self) -> tuple[Ints, Ints]:
        """The rows of the log of each event seen, and of its watcher's own choice in that round."""
        seen = round_, learner, _ = np.nonzero(self._event[1:] != NOBODY)
        return self._event[1:][seen].astype(np.int64), round_ * self._places + learner
