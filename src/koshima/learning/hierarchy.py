"""A model's formulas and priors, evaluated on a table: the columns of a multilevel regression."""

import copy
import functools
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from koshima.arrays import Floats, Ints
from koshima.data.numbers import GAPS
from koshima.data.table import NO_LABEL, Labels, Table, folded
from koshima.errors import InputError, prefixed, shortened, suggestion
from koshima.learning.formulas import INTERCEPT, Terms, parse_formula, without_levels
from koshima.learning.kernels.records import IDENTITY
from koshima.learning.model import BY_INDIVIDUAL, INDIVIDUAL, Model
from koshima.learning.prior_choice import (
    ALL_BIASES,
    DEFAULT_CORRELATION,
    StatedPriors,
    default_intercept,
    default_sd,
    default_slope,
    keys_for,
)
from koshima.learning.priors import Prior
from koshima.learning.rule import Rule, checked_link

MOST_COLUMNS = 400

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    columns: tuple[str, ...]
    levels: tuple[str, ...]
    level: Ints  # by row


@dataclass(frozen=True, eq=False)
class Column:
    """One term of one parameter's formula."""

    parameter: str
    term: str
    terms: Terms  # the sum that it is part of
    covariate: Floats  # by row
    grouping: Grouping | None  # None for a population effect
    prior: Prior  # of the coefficient, or of the varying effects' SD
    centre: float = 0.0  # taken from the covariate while sampling, so that a default prior sits amid the data
    is_intercept: bool = False  # the population's, or a level that stands in for it

    @property
    def summary_term(self) -> str:
        return self.term if self.grouping is None else _sd_term(self.term, self.grouping)

    @property
    def full_name(self) -> str:
        return f"{self.parameter}: {self.summary_term}"

    @property
    def name(self) -> str:
        return self.parameter if self.term == INTERCEPT else f"{self.parameter}: {self.term}"


@dataclass(frozen=True)
class Family:
    """Varying columns whose effects are correlated."""

    grouping: Grouping
    columns: tuple[Column, ...]
    prior: Prior


def _sd_term(term: str, grouping: Grouping) -> str:
    return f"sd({grouping.name})" if term == INTERCEPT else f"sd({term}|{grouping.name})"


def group_labels(table: Table, columns: tuple[str, ...], individual_column: str) -> Labels:
    parts = [
        table.complete_labels(name, [""] if folded(name) == folded(individual_column) else GAPS) for name in columns
    ]
    if len(parts) == 1:
        return parts[0]
    present, codes = np.unique([part.codes for part in parts], axis=1, return_inverse=True)
    names = (":".join(part.names[code] for part, code in zip(parts, level, strict=True)) for level in present.T)
    return Labels(codes.ravel(), tuple(names))


class Hierarchy:
    """`units` gives the parameters that have one the size of a usual value, for their default priors."""

    def __init__(
        self, model: Model, rule: Rule, table: Table, individual_column: str, units: Mapping[str, float]
    ) -> None:
        self._rule, self._table, self._individual_column, self._units = rule, table, individual_column, units
        self._priors = StatedPriors(model.flat_priors())
        self._terms = functools.cache(lambda text: Terms(text, table))
        self._groupings: dict[str, Grouping] = {}

        # A formula or prior may name a dormant parameter, so that one model serves with and without it.
        dormant = set(rule.dormant) | ({ALL_BIASES} if not rule.cues and not rule.traits else set())
        stated = _by_parameter(model.formulas, ["default", ALL_BIASES, *rule.names], dormant, "formulas")
        fixed = _by_parameter(model.fixed, rule.names, dormant, "fixed")
        if both := fixed.keys() & stated.keys():
            raise InputError(f"{min(both)} is fixed and also has a formula. Remove one of the two.")
        self.fixed = {name: checked_link(rule.links[name], value, f"fixed.{name}") for name, value in fixed.items()}
        self.formulas: dict[str, str] = {}
        columns: list[Column] = []
        for parameter in (name for name in rule.names if name not in fixed):
            key = next((key for key in (*keys_for(parameter), "default") if key in stated), None)
            text = stated[key] if key else BY_INDIVIDUAL
            self.formulas[parameter] = text.replace(INDIVIDUAL, individual_column)
            with self._naming_formula(parameter):
                columns += self._columns(parameter, text)
        if not 0 < len(columns) <= MOST_COLUMNS:
            raise InputError(f"A model needs from 1 to {MOST_COLUMNS} terms to estimate, and this has {len(columns)}.")

        self.groupings = sorted(self._groupings.values(), key=lambda grouping: len(grouping.levels))
        self.population = [column for column in columns if column.grouping is None]
        self.varying = [column for grouping in self.groupings for column in columns if column.grouping is grouping]
        self.columns = self.population + self.varying
        self.families, self.student_t = self._families(model), model.student_t
        self._priors.refuse_unused(dormant, rule.names)

    @property
    def variables(self) -> list[str]:
        """The table's columns that the formulas use."""
        names = [name for column in self.columns for name in column.terms.variables]
        return list(dict.fromkeys([*names, *(name for grouping in self.groupings for name in grouping.columns)]))

    def centring(self, coefficient: Floats) -> Floats:
        """What to add to population coefficients, [..., column], to move intercepts to the covariates' centres."""
        shift, parameters = np.zeros_like(coefficient), [column.parameter for column in self.population]
        for at, column in enumerate(self.population):
            if column.centre:  # a parameter's intercept is its first column
                shift[..., parameters.index(column.parameter)] += column.centre * coefficient[..., at]
        return shift

    def applied_to(self, table: Table, individual_column: str) -> "Hierarchy":
        """The same terms and priors, on other rows."""
        values: dict[Terms, Mapping[str, Floats]] = {}
        for column in self.columns:
            with self._naming_formula(column.parameter):
                values[column.terms] = values.get(column.terms) or column.terms.evaluate(table)
        groupings: dict[Grouping | None, Grouping] = {}
        for old in self.groupings:
            names = [
                individual_column if folded(name) == folded(self._individual_column) else name for name in old.columns
            ]
            level, levels = group_labels(table, tuple(names), individual_column)
            known = zip(levels, table.spelling.places(levels, old.levels), strict=True)
            levels = tuple(name if at == NO_LABEL else old.levels[at] for name, at in known)
            groupings[old] = replace(old, level=level, levels=levels)
        columns = {
            old: replace(old, covariate=values[old.terms][old.term], grouping=groupings.get(old.grouping))
            for old in self.columns
        }
        new = copy.copy(self)
        new.groupings, new.columns = list(groupings.values()), list(columns.values())
        new.population, new.varying = new.columns[: len(self.population)], new.columns[len(self.population) :]
        new.families = [
            Family(groupings[old.grouping], tuple(map(columns.__getitem__, old.columns)), old.prior)
            for old in self.families
        ]
        return new

    def _naming_formula(self, parameter: str) -> AbstractContextManager[None]:
        return prefixed(f"The formula {shortened(self.formulas[parameter])!r} of {parameter}")

    def _grouping_columns(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self._individual_column if name == INDIVIDUAL else name for name in columns)

    def _grouping(self, columns: tuple[str, ...]) -> Grouping:
        columns = self._grouping_columns(columns)
        name = ":".join(columns)
        if folded(name) not in self._groupings:
            level, levels = group_labels(self._table, columns, self._individual_column)
            if len(levels) < 2:
                raise InputError(f"{name!r} has one level, whose effect cannot be told from the intercept. Remove it.")
            self._groupings[folded(name)] = Grouping(name, columns, levels, level)
        return self._groupings[folded(name)]

    def _columns(self, parameter: str, text: str) -> list[Column]:
        formula, link = parse_formula(text), self._rule.links[parameter]
        unit = self._units.get(parameter, 1.0)

        def term_unit(terms: Terms, term: str) -> float:
            return (unit if link == IDENTITY else 1.0) / (float(terms.columns[term].std()) or 1.0)

        terms, columns = self._terms(formula.population), []
        intercepts = _intercepts(terms)
        intercept = self._priors.intercept(parameter, link) if intercepts else None
        for term, covariate in terms.columns.items():
            if term in intercepts:
                prior = self._priors.level(parameter, term) if term != INTERCEPT else None
                prior = prior or intercept or default_intercept(parameter, link, unit)
                columns.append(Column(parameter, term, terms, covariate, None, prior, is_intercept=True))
            else:
                prior = self._priors.slope(parameter, term) or default_slope(term_unit(terms, term))
                centre = float(covariate.mean()) if INTERCEPT in terms.columns and intercept is None else 0.0
                columns.append(Column(parameter, term, terms, covariate, None, prior, centre))
        for varying, names in formula.varying:
            if names == (INDIVIDUAL,) and len(self._table.labels(self._individual_column).names) == 1:
                continue
            terms, grouping = self._terms(varying or "1"), self._grouping(names)
            for term in terms.columns:
                prior = self._priors.sd(parameter, _sd_term(term, grouping)) or default_sd(term_unit(terms, term))
                columns.append(Column(parameter, term, terms, terms.columns[term], grouping, prior))
        return columns

    def _families(self, model: Model) -> list[Family]:
        names = [grouping.name for grouping in self.groupings]
        correlated = names * model.correlated if isinstance(model.correlated, bool) else model.correlated
        # The grouping of a dormant parameter may still be named.
        formulas = map(parse_formula, ({"default": BY_INDIVIDUAL} | dict(model.formulas)).values())
        stated = [":".join(self._grouping_columns(columns)) for each in formulas for _, columns in each.varying]
        for name in stated:
            self._priors.correlation(name)
        for name in correlated:
            if folded(name) not in map(folded, [*names, *stated]):
                raise InputError(f"correlated names {name!r}, which no formula varies by. {suggestion(name, names)}")
        families = []
        for grouping in self.groupings:
            columns = tuple(column for column in self.varying if column.grouping is grouping)
            prior = self._priors.correlation(grouping.name) or DEFAULT_CORRELATION
            together = folded(grouping.name) in map(folded, correlated)
            families += [
                Family(grouping, each, prior) for each in ([columns] if together else zip(columns, strict=True))
            ]
        return families


def _intercepts(terms: Terms) -> list[str]:
    """The intercept, or in a formula such as "0 + sex", the levels that stand in for it."""
    by_factor: dict[str, list[str]] = {}
    for term in terms.columns:
        by_factor.setdefault(without_levels(term), []).append(term)
    return next((each for each in by_factor.values() if np.all(sum(map(terms.columns.__getitem__, each)) == 1)), [])


def _by_parameter(given: Mapping[str, Value], known: list[str], dormant: set[str], setting: str) -> dict[str, Value]:
    spelling = {folded(name): name for name in known}
    for name in given:
        if folded(name) not in spelling and folded(name) not in dormant:
            raise InputError(f"{setting}.{name} is not a parameter of this model. {suggestion(name, known)}")
    return {spelling[folded(name)]: value for name, value in given.items() if folded(name) in spelling}
