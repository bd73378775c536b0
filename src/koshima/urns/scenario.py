"""The settings of the two models. Nothing heavy is imported here, since the command line reads them."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from koshima.errors import SettingError
from koshima.networks import COMPLETE, Network, checked_network
from koshima.settings import check_keys, check_range, checked_fields, convert

MOST_RESEARCHERS = 1_000_000
MOST_TICKS = 10**12
NEWTON = "newton"  # in a change, adds a Newton at once


def _cleared(settings: Mapping[str, Any]) -> dict[str, Any]:
    """False clears a setting that is optional, since TOML has no null."""
    return {**settings, **{name: None for name in ("newton_at", "target_accuracy") if settings.get(name) is False}}


@checked_fields
@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Alexander's urn-learning scientists. The defaults of the rules are those of the original code.

    Parameters
    ----------
    researchers
        How many there are at set-up.
    ticks
        How long the run is.
    distribution
        Of a new theory's chance p. For exponential and gamma X, p is (2/π) · arctan X.
    mean
        Of the exponential X.
    shape
        Of the gamma X.
    rate
        Of the gamma X.
    chance
        Every theory's p, when the distribution is constant.
    social
        The kind of social learning.
    social_rate
        The chance, each tick, of a visit, of reconsidering whom to follow, or of a cloning.
    forget_rate
        The chance, each tick, that a researcher loses one ball.
    discount
        Multiplies coloured weights each tick. 1 is off.
    mortality
        The chance, each tick, that one researcher dies.
    arrival
        The chance, each tick, that a blank researcher joins.
    mutation
        The chance, each tick, that a blank researcher replaces one.
    ideologues
        Everyone holds one theory, and invents none.
    newton_at
        Newton, who has a perfect theory, joins after this tick. 0 is at set-up.
    efficiency
        What success is judged by: the whole urn over age, its coloured part over age, or wins over trials.
    clone_age
        Whether a Moran clone starts at age 1, or has its parent's age.
    rewire
        On leaving a worse target: follow nobody, keep a new pick, or keep any pick who is not worse.
    copy_from
        Whether a visitor copies only a more efficient host.
    network
        Who may visit or follow whom: complete, cycle or wheel. Files and Python also take edges or a graph.
    target_accuracy
        Record the first tick at which accuracy reaches this.
    """

    researchers: int = 10
    ticks: int = 300
    distribution: Literal["exponential", "gamma", "uniform", "constant"] = "exponential"
    mean: float = 1.0
    shape: float = 2.0
    rate: float = 3.0
    chance: float = 0.5
    social: Literal["none", "visits", "attachment", "moran"] = "none"
    social_rate: float = 0.1
    forget_rate: float = 0.0
    discount: float = 1.0
    mortality: float = 0.0
    arrival: float = 0.0
    mutation: float = 0.0
    ideologues: bool = False
    newton_at: int | None = None
    efficiency: Literal["urn", "coloured", "wins"] = "urn"
    clone_age: Literal["reset", "inherit"] = "reset"
    rewire: Literal["drop", "keep", "compare"] = "drop"
    copy_from: Literal["better", "anyone"] = "better"
    network: Network = COMPLETE
    target_accuracy: float | None = None
    changes: Sequence[Mapping[str, Any]] = ()  # each has a tick, and the settings that hold after it

    def __post_init__(self) -> None:
        check_range("researchers", self.researchers, 0, MOST_RESEARCHERS)
        check_range("ticks", self.ticks, 1, MOST_TICKS)
        for name in ("chance", "social_rate", "forget_rate", "discount", "mortality", "arrival", "mutation"):
            check_range(name, getattr(self, name), 0, 1)
        for name in ("mean", "shape", "rate"):
            check_range(name, getattr(self, name), 1e-6, 10**6)
        check_range("newton_at", self.newton_at or 0, 0, MOST_TICKS)
        check_range("target_accuracy", self.target_accuracy or 0, 0, 1)
        if self.forget_rate and self.discount < 1:
            raise SettingError("There is one kind of forgetting at a time. Set forget_rate to 0, or discount to 1.")
        if self.forget_rate and self.ideologues:
            raise SettingError("Ideologues have nothing to forget. Set forget_rate to 0; discount does apply to them.")
        object.__setattr__(self, "network", checked_network(self.network, self.researchers, "researchers"))
        if self.network != COMPLETE and (self.mortality or self.arrival):
            raise SettingError("A network has a fixed number of places. Use mutation, not mortality or arrival.")
        if self.changes:
            self._check_changes()

    def _check_changes(self) -> None:
        current, latest = dataclasses.replace(self, changes=()), 0
        for tick, settings in self.timed_changes():
            check_range("The tick of each change, in order,", tick, latest, MOST_TICKS)
            current, latest = current.changed(settings), tick

    def timed_changes(self) -> list[tuple[int, dict[str, Any]]]:
        return [
            (convert("The tick of a change", change.get("tick"), int), {k: v for k, v in change.items() if k != "tick"})
            for change in self.changes
        ]

    def changed(self, settings: Mapping[str, Any]) -> "Scenario":
        """After a change in mid-run."""
        if fixed := {"researchers", "ticks", "changes"} & set(settings):
            raise SettingError(f"{min(fixed)} cannot change in mid-run. Set it, and set up again.")
        check_keys(settings, [*vars(self), NEWTON])
        convert(NEWTON, settings.get(NEWTON, False), bool)
        return dataclasses.replace(self, **{name: each for name, each in _cleared(settings).items() if name != NEWTON})


@checked_fields
@dataclass(frozen=True, kw_only=True)
class FixedArms:
    """Zollman's (2007) Bayesian scientists, who choose between two known theories.

    Parameters
    ----------
    agents
        How many there are.
    epsilon
        Theory A wins with chance 0.5, and B with 0.5 + epsilon.
    trials
        How often each believer in B tries it in a round.
    network
        Who sees whose results: complete, cycle or wheel. Files and Python also take edges or a graph.
    rounds
        A run that has not ended after this many is undecided.
    """

    agents: int = 10
    epsilon: float = 0.001
    trials: int = 1000
    network: Network = COMPLETE
    rounds: int = 1_000_000

    def __post_init__(self) -> None:
        check_range("agents", self.agents, 1, MOST_RESEARCHERS)
        check_range("epsilon", self.epsilon, 1e-9, 0.499)
        check_range("trials", self.trials, 1, 10**9)
        check_range("rounds", self.rounds, 1, MOST_TICKS)
        object.__setattr__(self, "network", checked_network(self.network, self.agents, "agents"))


MODELS: dict[str, type[Scenario] | type[FixedArms]] = {"urns": Scenario, "fixed-arms": FixedArms}


def settings_of(scenario: Scenario | FixedArms) -> dict[str, Any]:
    """Plain values, from which `scenario_from` makes the scenario again."""
    model = next(name for name, kind in MODELS.items() if isinstance(scenario, kind))
    return {"model": model} | {name: value for name, value in vars(scenario).items() if value is not None}


def scenario_from(settings: Mapping[str, Any]) -> Scenario | FixedArms:
    settings = _cleared(settings)
    return MODELS[convert("model", settings.pop("model", "urns"), Literal["urns", "fixed-arms"])](**settings)
