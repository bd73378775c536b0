"""Which learning parameters a model has, given the kinds of information in the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from koshima.arrays import Floats
from koshima.compiled.lane_math import SAFE_EXPONENT
from koshima.data.choices import as_list
from koshima.data.table import folded
from koshima.errors import InputError, suggestion
from koshima.learning.kernels.records import ABSENT, IDENTITY, LOG, LOGIT
from koshima.learning.model import Model

LINK_NAMES = {IDENTITY: "identity", LOG: "log", LOGIT: "logit"}
ESTIMATED, ESTIMATED_BY_OPTION, FIRST_PAYOFF = "estimated", "estimated_by_option", "first_payoff"


def to_natural(link: int, value: Floats) -> Floats:
    if link == IDENTITY:
        return value
    natural = np.asarray(np.clip(value, -SAFE_EXPONENT, SAFE_EXPONENT))
    np.exp(natural, out=natural)
    if link == LOGIT:
        natural /= 1 + natural
    return natural


def to_link(link: int, value: Floats) -> Floats:
    """The ends of a parameter's range become values that no data can tell from them."""
    if link == IDENTITY:
        return value
    with np.errstate(divide="ignore"):
        linked = np.log(value) - (np.log1p(-value) if link == LOGIT else 0)
    return np.clip(linked, -SAFE_EXPONENT, SAFE_EXPONENT)


def checked_link(link: int, value: float, name: str) -> float:
    if link != IDENTITY and (value < 0 or (link == LOGIT and value > 1)):
        raise InputError(f"{name} must be {'from 0 to 1' if link == LOGIT else 'at least 0'}, not {value:g}.")
    return float(to_link(link, np.array(value)))


@dataclass(frozen=True)
class Information:
    """What there is to learn from."""

    options: Sequence[str]
    counts: bool
    counts_differ: bool  # some row saw two options unequally often
    cues: Sequence[str]
    traits: Sequence[str] | None  # None without demonstrators


@dataclass(frozen=True)
class Rule:
    """The parameters in the kernel's order: those of S are together, and so are those of D."""

    links: Mapping[str, int]
    tallies: bool  # the strategy S is in use
    counts: bool  # they say which options were seen
    frequency: bool
    cues: tuple[str, ...]
    traits: tuple[str, ...] | None  # None if the strategy D is not in use
    initial_parameters: tuple[str | None, ...]  # by option
    dormant: frozenset[str]  # social parameters that this model or these data leave out

    @property
    def names(self) -> list[str]:
        return list(self.links)

    @property
    def share(self) -> str | None:
        return next((name for name in self.links if name.startswith("share_")), None)

    def lacks(self, information: Information) -> list[str]:
        """What this rule learns from, and other data do not have."""
        needs = {"counts": information.counts or not self.counts}
        needs |= {"demonstrators": information.traits is not None or self.traits is None}
        needs |= {name: name in information.cues for name in self.cues}
        needs |= {name: name in (information.traits or ()) for name in self.traits or ()}
        return [name for name, is_there in needs.items() if not is_there]

    def index(self, name: str | None) -> int:
        return self.names.index(name) if name is not None and name in self.links else ABSENT

    @property
    def first_tally_parameter(self) -> int:
        return self.index("social_weight") + 1

    @property
    def first_trait_parameter(self) -> int:
        return ABSENT if self.traits is None else self.first_tally_parameter + self.frequency + len(self.cues)


def _chosen_cues(model: Model, available: Sequence[str]) -> tuple[str, ...]:
    if model.cues is None:
        return tuple(available)
    for name in as_list(model.cues):
        if folded(name) not in map(folded, available):
            raise InputError(f"cues names {name!r}, which the data do not have. {suggestion(name, available)}")
    return tuple(name for name in available if folded(name) in map(folded, as_list(model.cues)))


def _initial_parameters(model: Model, options: Sequence[str]) -> tuple[str | None, ...]:
    """Under decay, only differences among attractions matter: all options fade together."""
    if model.initial == ESTIMATED:
        if model.update == "decay":
            raise InputError(
                'One initial attraction for all options has no effect under update = "decay", so it cannot be '
                f'estimated. Use update = "chosen", or initial = "{ESTIMATED_BY_OPTION}".'
            )
        return ("initial",) * len(options)
    if model.initial == ESTIMATED_BY_OPTION:
        return tuple(
            None if at == 0 and model.update == "decay" else f"initial_{name}" for at, name in enumerate(options)
        )
    return (None,) * len(options)


def learning_rule(model: Model, information: Information) -> Rule:
    has_counts = model.counts and information.counts
    if model.social and model.frequency and not has_counts:
        raise InputError("frequency = true needs counts. Name their columns, and leave out counts = false.")
    is_fixed = "conformity" in map(folded, model.fixed)
    can_count = has_counts and (information.counts_differ or model.pseudo_count > 0 or is_fixed)
    frequency = model.social and (can_count if model.frequency is None else model.frequency)
    cues = _chosen_cues(model, information.cues) if model.social else ()
    copies = model.social and model.demonstrators and information.traits is not None
    traits = tuple(information.traits or ()) if copies else None
    tallies = model.social and (has_counts or bool(cues))
    if frequency and model.social_options == "all" and not model.pseudo_count:
        raise InputError(
            'social_options = "all" has no effect on N^f at N = 0. Set pseudo_count, or frequency = false.'
        )
    if set(cues) & set(traits or ()):
        raise InputError(f"{min(set(cues) & set(traits or ()))!r} names both a cue and a trait. Rename one.")

    initial = _initial_parameters(model, information.options)
    share = "share_" + "_".join(information.traits or ["demonstrators"])
    links = {"sensitivity": LOG, "updating": LOGIT}
    if tallies or copies:
        links["social_weight"] = LOGIT
    if frequency:
        links["conformity"] = IDENTITY if model.signed_conformity else LOG
    links |= {f"bias_{name}": IDENTITY for name in (*cues, *(traits or ()))}
    if tallies and copies:
        links[share] = LOGIT
    if model.sticky:
        links["stickiness"] = IDENTITY
    if model.lapse:
        links["lapse"] = LOGIT
    links |= {name: IDENTITY for name in initial if name}
    social = [
        "social_weight",
        "conformity",
        *(f"bias_{name}" for name in (*information.cues, *(information.traits or ()))),
    ]
    dormant = {*social, *[share] * (information.traits is not None)} - set(links)
    return Rule(
        links, tallies, tallies and has_counts, frequency, cues, traits, initial, frozenset(map(folded, dormant))
    )
