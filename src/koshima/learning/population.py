"""A population of learners, and the study that is made of it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from koshima.arrays import Floats, Ints
from koshima.data.choices import MOST_OPTIONS, Name, check_size
from koshima.data.cues import parse_cues
from koshima.data.expressions import ROLES
from koshima.data.table import Spelling, folded, label
from koshima.errors import SettingError, suggestion
from koshima.learning.distributions import parse_distribution
from koshima.networks import COMPLETE, Network, checked_network, neighbours
from koshima.settings import check_range, checked_fields, convert

MOST_CHOICES = 2_000_000
MOST_SIGHTINGS = 50_000_000
MOST_POSSIBLE_SIGHTINGS = 2_000_000_000
LOG_COLUMNS = ("individual", "group", "tutor", "audience", "round", "experience", "choice", "payoff")
NOBODY = -1


def is_kept_for_the_log(name: str) -> bool:
    return folded(name) in (*LOG_COLUMNS, *ROLES) or bool(re.fullmatch(r"watched\d+(_.*)?", folded(name)))


@checked_fields
@dataclass(frozen=True, kw_only=True)
class Population:
    """In each round everyone chooses once, and then watches others in their group. See docs/planning.md."""

    options: Mapping[Name, float | str | Mapping[Name, float | str]]
    individuals: int = 20
    rounds: int = 50
    groups: int = 1
    network: Network = COMPLETE
    watched: int = 3
    window: int = 1
    cues: Mapping[str, str] = field(default_factory=dict)
    traits: Sequence[str] | None = None
    attributes: Mapping[str, str | Sequence[Name]] = field(default_factory=dict)
    tutors: Mapping[Name, int] = field(default_factory=dict)
    turnover: float = 0.0

    def __post_init__(self) -> None:
        check_range("The number of options", len(self.options), 2, MOST_OPTIONS)
        if repeated := [name for name, count in Counter(map(folded, self.options)).items() if count > 1]:
            raise SettingError(f"options has two spellings of {repeated[0]!r}. Give each option a name of its own.")
        for name in ("individuals", "rounds", "groups", "window"):
            check_range(name, getattr(self, name), 1, MOST_CHOICES)
        check_range("watched", self.watched, 0, MOST_SIGHTINGS)
        check_range("turnover", self.turnover, 0, 1)
        for option, count in self.tutors.items():
            check_range(f"tutors.{option}", count, 0, MOST_CHOICES)
            if label(option) not in self.option_names:
                raise SettingError(
                    f"tutors names {option!r}, which is not an option. {suggestion(label(option), self.option_names)}"
                )
        if self.individuals % self.groups:
            raise SettingError(f"{self.individuals:,} individuals do not make {self.groups:,} equal groups.")
        size, tutors = self.individuals // self.groups, sum(self.tutors.values())
        check_range(
            "Individuals and tutors × rounds", (self.individuals + tutors * self.groups) * self.rounds, 1, MOST_CHOICES
        )
        choices = self.individuals * self.rounds
        check_size(choices, len(self.options), 1 + len(self.cues))
        check_range("Choices × watched", choices * min(self.watched, size + tutors), 0, MOST_SIGHTINGS)
        object.__setattr__(self, "network", checked_network(self.network, size, "individuals / groups"))
        if self.network == COMPLETE:
            check_range("Choices × the size of a group", choices * (size + tutors), 0, MOST_POSSIBLE_SIGHTINGS)
        else:
            most = int(np.diff(neighbours(self.network, size)[0]).max())
            check_range("Choices × the most neighbours", choices * most, 0, MOST_POSSIBLE_SIGHTINGS)
        parse_cues(self.cues)
        for name, given in self.attributes.items():
            if is_kept_for_the_log(name):
                raise SettingError(f"The log has its own {name!r}. Give the attribute another name.")
            if isinstance(given, str):
                parse_distribution(given, f"attributes.{name}")
            else:
                check_range(f"The number of values in attributes.{name}", len(given), 1, MOST_CHOICES)
        self._schedules()

    @property
    def option_names(self) -> tuple[str, ...]:
        return tuple(map(label, self.options))

    @property
    def spelling(self) -> Spelling:
        """Listed values that differ only in letter case, as the genotypes Aa and AA do, are meant to."""
        listed = [set(map(label, given)) for given in self.attributes.values() if not isinstance(given, str)]
        return Spelling(letter_case="keep" if any(len(set(map(folded, each))) < len(each) for each in listed) else None)

    @property
    def tutored(self) -> Ints:
        """The option that each tutor shows. Tutors have the places after the learners', group by group."""
        shown = [self.option_names.index(label(option)) for option, count in self.tutors.items() for _ in range(count)]
        return np.array(shown * self.groups, np.int64)

    def _schedules(self) -> list[dict[int, Any]]:
        """For each option, its distributions by first round."""
        schedules = []
        for option, given in self.options.items():
            key, by_round = f"options.{option}", given if isinstance(given, Mapping) else {1: given}
            starts = [
                convert(f"A first round in {key}", int(each) if str(each).isdigit() else each, int) for each in by_round
            ]
            if min(starts, default=0) != 1:
                raise SettingError(f"{key} must say what it pays from round 1.")
            schedules.append(
                dict(zip(starts, (parse_distribution(each, key) for each in by_round.values()), strict=True))
            )
        return schedules

    def draw_payoffs(self, places: int, random: np.random.Generator) -> Floats:
        """[round, place, option]: what each option would pay."""
        payoffs = np.empty((self.rounds, places, len(self.options)))
        for option, schedule in enumerate(self._schedules()):
            starts = sorted(schedule)
            for start, end in zip(starts, [*starts[1:], self.rounds + 1], strict=True):
                rounds = payoffs[start - 1 : end - 1, :, option]
                rounds[:] = schedule[start](random, rounds.shape)
        return payoffs

    def draw_lives(self, random: np.random.Generator) -> tuple[Ints, pd.DataFrame]:
        """Who holds each [round, place], and a row for each of them, with its experience as of the first round."""
        tutors, size = len(self.tutored), self.individuals // self.groups
        group = np.append(np.arange(self.individuals) // size, np.arange(tutors) // max(1, tutors // self.groups))
        arrives = random.random((self.rounds, len(group))) < self.turnover
        arrives[:, self.individuals :], arrives[0] = False, True
        who = np.maximum.accumulate((np.cumsum(arrives) - 1).reshape(arrives.shape) * arrives, axis=0)
        first_round, place = np.nonzero(arrives)
        is_tutor, digits = place >= self.individuals, len(str(len(place)))
        names = [f"{'tutor' if tutor else 'agent'}{at + 1:0{digits}}" for at, tutor in enumerate(is_tutor)]
        people = pd.DataFrame(
            {"individual": names, "group": group[place] + 1, "tutor": is_tutor * 1, "experience": -first_round}
        )
        for name, given in self.attributes.items():
            is_drawn = isinstance(given, str)
            people[name] = (
                parse_distribution(str(given), name)(random, len(place)) if is_drawn else np.resize(given, len(place))
            )
        return who, people

    def visible(self) -> Ints:
        """[learner's place, entry]: the places that it could watch, padded with NOBODY."""
        size, tutors = self.individuals // self.groups, len(self.tutored) // self.groups
        if self.network == COMPLETE:
            local = (np.arange(size)[:, None] + np.arange(1, size)) % size
        else:
            first, neighbour = neighbours(self.network, size)
            local = np.full((size, np.diff(first).max()), NOBODY)
            local[np.arange(local.shape[1]) < np.diff(first)[:, None]] = neighbour
        group, local = np.arange(self.individuals)[:, None] // size, np.tile(local, (self.groups, 1))
        return np.hstack(
            [
                np.where(local == NOBODY, NOBODY, local + group * size),
                self.individuals + group * tutors + np.arange(tutors),
            ]
        )
