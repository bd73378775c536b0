"""Commands that fit models."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import koshima as ks
from koshima.errors import ConvergenceWarning

if TYPE_CHECKING:
    from koshima.learning.fitting import Fit

NOT_CONVERGED = 3


def _fit_and_save(study: Path, out: Path, **settings: Any) -> "Fit":
    from koshima.files import check_writable

    check_writable(out)
    read = ks.read_study(study)
    given = {name: value for name, value in settings.items() if value is not None}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the verdict is printed
        fitted = ks.fit(read.data, read.model, **(read.sampling | given))
    fitted.save_folder(out)
    return fitted


def fit(
    study: Path,
    /,
    *,
    out: Path,
    seed: int | None = None,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    target_accept: float | None = None,
    mend: bool | None = None,
    threads: int | None = None,
) -> int:
    """Fit the model of a study file. Ends with status 3 if the fit did not converge.

    Parameters
    ----------
    study
        A TOML file that names the data, its columns and the model.
    out
        The folder for fit.nc, summary.csv and individuals.csv.
    seed
        Gives the same result again. By default a fresh one, which is recorded.
    chains
        By default 4.
    draws
        For each chain. By default 1,000.
    warmup
        For each chain, after the pilot runs. By default 200.
    target_accept
        Higher takes smaller steps. By default 0.85.
    mend
        Sample again if the checks fail. On by default.
    threads
        By default all cores. It never changes the result.
    """
    from koshima.cli.printing import print_fit

    settings = {"chains": chains, "draws": draws, "warmup": warmup, "target_accept": target_accept, "mend": mend}
    fitted = _fit_and_save(study, out, seed=seed, threads=threads, **settings)
    print_fit(fitted, out)
    return 0 if fitted.converged else NOT_CONVERGED


def demo(*, out: Path = Path("koshima-demo"), seed: int = 1) -> int:
    """Fit a small simulated study, show the true values beside the estimates, and write a report.

    Parameters
    ----------
    out
        The folder for the results.
    seed
        Of the sampler.
    """
    from koshima.cli.printing import print_fit
    from koshima.learning.demo import DEMO_STUDY, demo_truth

    fitted = _fit_and_save(DEMO_STUDY, out, seed=seed)
    print("These data are SIMULATED, so the true values are known. To fit your own, copy and edit")
    print(f"{DEMO_STUDY}\n")
    print_fit(fitted, out, demo_truth())
    print(f"Open {ks.report(fitted)} for the whole analysis.")
    return 0 if fitted.converged else NOT_CONVERGED
