"""Walk the learning rule through rows, for many draws at once."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from koshima.arrays import Flags, Floats, Ints
from koshima.compiled.lanes import WIDTH, padded
from koshima.compiled.records import Packed, aligned_zeros
from koshima.learning.design import Design
from koshima.learning.evidence import Evidence
from koshima.learning.hierarchy import Hierarchy
from koshima.learning.kernels.steps import DETAILS, Steps, Strategy, walk
from koshima.learning.model import Model
from koshima.learning.posterior import Draws
from koshima.learning.predictors import linear_values
from koshima.learning.rule import FIRST_PAYOFF, Rule, to_natural

_VALUES_AT_ONCE = 2_000_000
ALL_ROWS = slice(None)


class Situations(NamedTuple):
    """What the rule needs to know of some rows."""

    value: Floats  # [cell, parameter, draw]
    cell: Ints
    learner: Ints
    is_first: Flags
    initial: Floats  # [row, option]
    evidence: Evidence


class Outcome(NamedTuple):
    chance: Floats  # [row, draw]: of the observed choice
    drawn: Ints  # [row, draw]
    detail: Mapping[str, Floats]  # each [row, option, draw]


def parameter_values(rule: Rule, hierarchy: Hierarchy, draws: Draws, rows: Ints) -> Floats:
    """[row, parameter, draw], on the natural scale. `draws` has one leading axis."""
    values = [to_natural(link, linear_values(hierarchy, name, draws, rows)).T for name, link in rule.links.items()]
    return np.stack(values, axis=1)


class Learners:
    """The memories of some individuals, under each of several draws."""

    def __init__(self, model: Model, rule: Rule, options: int, learners: int, draws: int) -> None:
        self._model, self._rule, self._options, self._draws = model, rule, options, draws
        self.memory = aligned_zeros((learners, options + 1, padded(draws)))

    def _padded(self, values: Floats) -> Floats:
        if self._draws % WIDTH == 0:
            return np.ascontiguousarray(values)
        filled = aligned_zeros((*values.shape[:-1], padded(self._draws)))
        filled[..., : self._draws] = values
        return filled

    def step(
        self,
        situations: Situations,
        choice: Ints | None,
        payoff: Floats,
        uniform: Floats | None = None,
        detailed: bool = False,
    ) -> Outcome:
        """With a `uniform` number for each [row, draw], choices are drawn. With no observed `choice` the learners run
        free on those, and `payoff` is what each option would pay: [row, option, draw].
        """
        rule, evidence, rows, draws = self._rule, situations.evidence, len(situations.cell), self._draws
        tallied = np.where(evidence.tallied, np.arange(self._options), -1)
        tallies, demonstrators = (
            Strategy(
                first,
                features.shape[2],
                features.shape[1],
                np.ascontiguousarray(option),
                np.ascontiguousarray(features),
            )
            for first, option, features in (
                (rule.first_tally_parameter, tallied, evidence.tally_features),
                (rule.first_trait_parameter, evidence.demonstrated, evidence.trait_features),
            )
        )
        steps = Steps(
            rows=rows,
            options=self._options,
            draws=padded(draws),
            parameters=len(rule.links),
            social_weight=rule.index("social_weight"),
            share=rule.index(rule.share),
            lapse=rule.index("lapse"),
            stickiness=rule.index("stickiness"),
            decays=self._model.update == "decay",
            starts_at_payoff=self._model.initial == FIRST_PAYOFF,
            tallies=tallies,
            demonstrators=demonstrators,
            value=self._padded(situations.value),
            cell=situations.cell,
            is_first=situations.is_first.astype(np.int64),
            initial=situations.initial,
            initial_parameter=np.array([rule.index(name) for name in rule.initial_parameters]),
            learner=situations.learner,
            memory=self.memory,
            choice=np.zeros(rows, np.int64) if choice is None else choice,
            payoff=self._padded(payoff) if choice is None else payoff,
            draws_choices=uniform is not None,
            runs_free=choice is None,
            is_detailed=detailed,
            uniform=self._padded(np.zeros((0, draws)) if uniform is None else uniform.copy()),
            chance=aligned_zeros((rows, padded(draws))),
            detail=aligned_zeros((rows * detailed, len(DETAILS), self._options, padded(draws))),
            work=aligned_zeros((3 * self._options + max(tallies.entries, demonstrators.entries), WIDTH)),
        )
        packed = Packed(steps)
        walk(packed.address)
        detail = dict(zip(DETAILS, steps.detail[..., :draws].swapaxes(0, 1), strict=True))
        return Outcome(steps.chance[:, :draws], steps.uniform[:, :draws].astype(np.int64), detail)


def situations_in(
    design: Design, draws: Draws, per_row: int, part: slice = ALL_ROWS
) -> Iterator[tuple[slice, Situations]]:
    """A design's rows, in blocks that are small if each row and draw takes `per_row` values. One learner serves."""
    data, cell = design.data, design.cell
    per_row += len(design.rule.links) * int(cell[-1] + 1) // len(data)
    size = max(1, _VALUES_AT_ONCE // (len(draws.coefficient) * per_row))
    first, end, _ = part.indices(len(data))
    for rows in (slice(start, min(start + size, end)) for start in range(first, end, size)):
        _, firsts, local = np.unique(cell[rows], return_index=True, return_inverse=True)
        value = parameter_values(design.rule, design.hierarchy, draws, rows.start + firsts)
        initial = design.initial[data.individual[rows]]
        yield rows, Situations(value, local, local * 0, data.trial[rows] == 0, initial, design.evidence.take(rows))


def along_observed(
    design: Design,
    draws: Draws,
    random: np.random.Generator | None = None,
    detailed: bool = False,
    part: slice = ALL_ROWS,
) -> Iterator[tuple[slice, Outcome]]:
    """One step ahead: each row is predicted from the choices really made before it. `part` is whole individuals."""
    data, options = design.data, len(design.data.options)
    learner = Learners(design.model, design.rule, options, 1, len(draws.coefficient))
    for rows, situations in situations_in(design, draws, 3 + len(DETAILS) * options * detailed, part):
        uniform = random.random((len(situations.cell), len(draws.coefficient))) if random else None
        yield rows, learner.step(situations, data.choice[rows], data.payoff[rows], uniform, detailed)


def running_free(design: Design, draws: Draws, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Choices and payoffs, [row, draw], of learners who see what the real ones saw but live their own lives.

    An option pays what it paid on a random row of the data, or what any did if it was never chosen.
    """
    data, options, count = design.data, len(design.data.options), len(draws.coefficient)
    paid = [data.payoff[data.choice == option] if option in data.choice else data.payoff for option in range(options)]
    learner = Learners(design.model, design.rule, options, 1, count)
    choices, payoffs = np.empty((len(data), count), np.int64), np.empty((len(data), count))
    for rows, situations in situations_in(design, draws, 3 + 2 * options):
        offered = np.stack([random.choice(each, (len(situations.cell), count)) for each in paid], axis=1)
        choices[rows] = learner.step(situations, None, offered, random.random((len(offered), count))).drawn
        payoffs[rows] = np.take_along_axis(offered, choices[rows, None], axis=1)[:, 0]
    return choices, payoffs
