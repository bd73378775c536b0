"""Fit and simulate models of social learning."""

from typing import TYPE_CHECKING

from koshima.lazy import lazy_names

if TYPE_CHECKING:
    from koshima import plot as plot
    from koshima import urns as urns
    from koshima.data.choices import Choices as Choices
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
    from koshima.sweeps.results import load_sweep as load_sweep
    from koshima.urns.sweeping import sweep as sweep

__version__ = "0.1.0"
__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "data.choices": ["Choices"],
        "data.wide": ["read_choices"],
        "errors": ["ConvergenceWarning", "InputError"],
        "learning.fitting": ["Fit", "fit", "load"],
        "learning.model": ["Model", "ewa", "ewa_ilv"],
        "learning.study": ["read_study"],
        "sweeps.results": ["load_sweep"],
        "urns.sweeping": ["sweep"],
    },
    subpackages=["plot", "urns"],
)
