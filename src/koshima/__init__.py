"""Fit and simulate models of social learning."""

import sys
from typing import TYPE_CHECKING

from koshima.lazy import lazy_names

if TYPE_CHECKING:
    from koshima import plot as plot
    from koshima import urns as urns
    from koshima.data.choices import Choices as Choices
    from koshima.data.events import read_events as read_events
    from koshima.data.wide import read_choices as read_choices
    from koshima.errors import ConvergenceWarning as ConvergenceWarning
    from koshima.errors import InputError as InputError
    from koshima.learning.calibration import calibrate as calibrate
    from koshima.learning.checks import predictive_check as predictive_check
    from koshima.learning.comparison import compare as compare
    from koshima.learning.fitting import fit as fit
    from koshima.learning.ladders import ladder as ladder
    from koshima.learning.model import Model as Model
    from koshima.learning.model import ewa as ewa
    from koshima.learning.model import ewa_ilv as ewa_ilv
    from koshima.learning.planning import power as power
    from koshima.learning.population import Population as Population
    from koshima.learning.results import Fit as Fit
    from koshima.learning.results import load as load
    from koshima.learning.row_likelihood import jax_likelihood as jax_likelihood
    from koshima.learning.simulation import simulate as simulate
    from koshima.learning.study import read_study as read_study
    from koshima.learning.windows import compare_windows as compare_windows
    from koshima.reporting.page import report as report
    from koshima.sweeps.results import load_sweep as load_sweep
    from koshima.urns.sweeping import sweep as sweep
    from koshima.viewer.widget import live as live

if "rpycall" in sys.modules:
    from koshima.reticulate import mend_frames_from_r

    mend_frames_from_r()

__version__ = "0.1.0"
__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "data.choices": ["Choices"],
        "data.events": ["read_events"],
        "data.wide": ["read_choices"],
        "errors": ["ConvergenceWarning", "InputError"],
        "learning.calibration": ["calibrate"],
        "learning.checks": ["predictive_check"],
        "learning.comparison": ["compare"],
        "learning.fitting": ["fit"],
        "learning.ladders": ["ladder"],
        "learning.model": ["Model", "ewa", "ewa_ilv"],
        "learning.planning": ["power"],
        "learning.population": ["Population"],
        "learning.results": ["Fit", "load"],
        "learning.row_likelihood": ["jax_likelihood"],
        "learning.simulation": ["simulate"],
        "learning.study": ["read_study"],
        "learning.windows": ["compare_windows"],
        "reporting.page": ["report"],
        "sweeps.results": ["load_sweep"],
        "urns.sweeping": ["sweep"],
        "viewer.widget": ["live"],
    },
    subpackages=["plot", "urns"],
)
