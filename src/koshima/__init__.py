"""Fit and simulate models of social learning. Names are imported when first used, so start-up is quick."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from koshima.data.choices import Choices as Choices
    from koshima.data.events import read_events as read_events
    from koshima.data.wide import read_choices as read_choices
    from koshima.errors import ConvergenceWarning as ConvergenceWarning
    from koshima.errors import InputError as InputError
    from koshima.learning.fitting import Fit as Fit
    from koshima.learning.fitting import fit as fit
    from koshima.learning.fitting import load as load
    from koshima.learning.model import Model as Model
    from koshima.learning.model import ewa as ewa
    from koshima.learning.model import ewa_ilv as ewa_ilv
    from koshima.learning.study import read_study as read_study
    from koshima.learning.windows import compare_windows as compare_windows

_HOMES = {
    "Choices": "data.choices",
    "read_events": "data.events",
    "compare_windows": "learning.windows",
    "read_choices": "data.wide",
    "ConvergenceWarning": "errors",
    "InputError": "errors",
    "Fit": "learning.fitting",
    "fit": "learning.fitting",
    "load": "learning.fitting",
    "Model": "learning.model",
    "ewa": "learning.model",
    "ewa_ilv": "learning.model",
    "read_study": "learning.study",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("koshima")
    if name not in _HOMES:
        raise AttributeError(f"module 'koshima' has no attribute {name!r}")
    return getattr(importlib.import_module(f"koshima.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
