"""Commands that fit models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import koshima as ks
from koshima.cli.terminal import NOT_CONVERGED, console, verdicts_printed
from koshima.files import check_writable, write_new_files

if TYPE_CHECKING:
    from koshima.cli.printing import Truth
    from koshima.learning.results import Fit


def _fit_and_save(study: Path, out: Path, truth: "Truth | None", **settings: Any) -> "Fit":
    from koshima.cli.printing import print_fit

    check_writable(out)
    read = ks.read_study(study)
    given = {name: value for name, value in settings.items() if value is not None}
    with verdicts_printed():
        fitted = ks.fit(read.data, read.model, **(read.sampling | given))
    try:
        fitted.save_folder(out)
    finally:  # if the disk is full, the estimates and their seed are still shown
        print_fit(fitted, truth)
    console.print(f"Wrote fit.nc, summary.csv and individuals.csv in {out}.", soft_wrap=True)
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
    settings = {"chains": chains, "draws": draws, "warmup": warmup, "target_accept": target_accept, "mend": mend}
    fitted = _fit_and_save(study, out, None, seed=seed, threads=threads, **settings)
    return 0 if fitted.converged else NOT_CONVERGED


def demo(*, out: Path = Path("koshima-demo"), seed: int = 1) -> int:
    """Fit a small simulated study, show the true values beside the estimates, and write a report.

    Parameters
    ----------
    out
        The folder for the results, and for the study file and its data.
    seed
        Of the sampler.
    """
    from koshima.learning.demo import DEMO_STUDY, demo_truth

    print("These data are SIMULATED, so the true values are known.\n")
    fitted = _fit_and_save(DEMO_STUDY, out, demo_truth(), seed=seed)
    inputs = DEMO_STUDY, DEMO_STUDY.with_name("simulated_choices.csv")
    write_new_files({out / path.name: path.read_bytes() for path in inputs})
    print(f"Open {ks.report(fitted)} for the whole analysis. To fit your own data, edit {out / DEMO_STUDY.name}.")
    return 0 if fitted.converged else NOT_CONVERGED
