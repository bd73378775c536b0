"""A model as the user states it, before it meets any data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from koshima.data.choices import Choices, Name
from koshima.data.table import folded
from koshima.errors import InputError
from koshima.learning.term_keys import dotted, term_identity
from koshima.settings import check_range, checked, checked_fields

INDIVIDUAL = "{individual}"
BY_INDIVIDUAL = f"1 + (1 | {INDIVIDUAL})"


@checked_fields
@dataclass(frozen=True, kw_only=True)
class Model:
    """An EWA model. By default it uses all the social information in the data, every parameter varies
    by individual, and the priors do not depend on units. docs/models.md describes each setting.
    """

    formulas: Mapping[str, str] = field(default_factory=dict)
    priors: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    fixed: Mapping[str, float] = field(default_factory=dict)
    correlated: bool | Sequence[str] = True
    student_t: float | None = None

    update: Literal["decay", "chosen"] = "decay"
    initial: float | str | Mapping[Name, float] = 0.0
    sticky: bool = False
    lapse: bool = False

    social: bool = True
    counts: bool = True
    frequency: bool | None = None
    cues: str | Sequence[str] | None = None
    demonstrators: bool = True
    baseline: Name | None = None
    pseudo_count: float = 0.0
    signed_conformity: bool = False
    social_options: Literal["seen", "all"] = "seen"
    social_first_choice: bool = False

    def __post_init__(self) -> None:
        check_range("pseudo_count", self.pseudo_count, 0, 10**6)
        if self.student_t is not None:
            check_range("student_t, the degrees of freedom,", self.student_t, 1, 1000)

    def flat_priors(self) -> dict[str, str]:
        """With keys such as "updating.sd" in place of tables."""
        return dotted(self.priors)

    def settings(self) -> dict[str, Any]:
        """Keywords that make this model again."""
        return asdict(self)

    def stated_settings(self) -> dict[str, Any]:
        """Only those that differ from the defaults."""
        defaults = Model().settings()
        return {name: value for name, value in self.settings().items() if value != defaults[name]}

    def __str__(self) -> str:
        from koshima.learning.equations import describe_model  # here, since that module imports this one

        return describe_model(self)

    def describe(self, data: Choices) -> str:
        """The equations, with every formula and prior as it applies to these data."""
        from koshima.learning.design import Design
        from koshima.learning.equations import describe_design

        return describe_design(Design(data, self))


def _extended(formulas: Mapping[str, str], settings: Mapping[str, Any]) -> Model:
    """The published priors and these formulas, wherever the user's own settings are silent."""
    stated = Model(**settings)
    fixed, priors = set(map(folded, stated.fixed)), stated.flat_priors()
    spoken = set(map(term_identity, priors)) | {f"{name}.typical" for name in fixed}
    formulas = {name: each for name, each in formulas.items() if name not in {*fixed, *map(folded, stated.formulas)}}
    published = {key: each for key, each in _PUBLISHED_PRIORS.items() if folded(key) not in spoken}
    return Model(**{**settings, "formulas": formulas | dict(stated.formulas), "priors": published | priors})


_PUBLISHED_PRIORS = {
    "Intercept": "Normal(0, 1)",
    "slopes": "Normal(0, 1)",
    "sd": "Exponential(3)",
    "correlation": "LKJ(3)",
    "sensitivity.typical": "Exponential(1)",
}


def ewa(**settings: Any) -> Model:
    """The model of Barrett, McElreath & Perry (2017): one shared sensitivity, and the rest by individual.

    Takes any setting of `Model`. `baseline=<option>` ignores that option's cues, as the published code does.
    """
    return _extended({"sensitivity": "1"}, settings)


@checked
def ewa_ilv(*, age: str, **settings: Any) -> Model:
    """`ewa`, with the column `age`, as given, acting on updating and on social weight."""
    if "`" in age:
        raise InputError(f"The column {age!r} cannot be used in a formula. Rename it without the backtick.")
    aged = f"1 + `{age}` + (1 | {INDIVIDUAL})"
    formulas = {"sensitivity": "1", "updating": aged, "social_weight": aged}
    return _extended(formulas, settings)


PRESETS: dict[str, Callable[..., Model]] = {"ewa": ewa, "ewa-ilv": ewa_ilv}
