"""Commands that simulate studies."""

from pathlib import Path

import koshima as ks
from koshima.cli.terminal import NOT_CONVERGED, console, print_table
from koshima.files import check_writable, csv_text, write_files
from koshima.readable import number


def simulate(plan: Path, /, *, out: Path, seed: int | None = None) -> None:
    """Simulate one study of EWA learners who watch each other.

    Parameters
    ----------
    plan
        A TOML file with [population], [model] and [parameters]. Without the last, they are drawn from the prior.
    out
        The folder for events.csv, truth.csv and study.toml.
    seed
        Gives the same result again.
    """
    from koshima.learning.plan_file import read_plan

    check_writable(out)
    read = read_plan(plan)
    result = ks.simulate(read.population, read.model, read.parameters or "prior", seed=seed)
    result.save(out)
    console.print(f"{result}\nWrote events.csv, truth.csv and study.toml in {out}.", soft_wrap=True)


def power(
    plan: Path,
    /,
    *,
    out: Path,
    replicates: int = 50,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Simulate and refit over a grid of designs. The same command resumes a run that was stopped.

    Parameters
    ----------
    plan
        A TOML file with [population], [model], [parameters] and [grid].
    out
        The folder for decisions.csv, estimates.csv and power.png.
    replicates
        Simulated studies for each design.
    seed
        Gives the same result again.
    threads
        By default all cores. It never changes the result.
    scheduler
        The address of a Dask scheduler, to run on a cluster.
    """
    from koshima.learning.plan_file import read_plan
    from koshima.plot.style import save_figure

    read = read_plan(plan)
    result = ks.power(
        read.population, read.model, read.parameters, read.grid, rivals=read.rivals, sampling=read.sampling,
        replicates=replicates, seed=seed, out=out, threads=threads, scheduler=scheduler,
    )  # fmt: skip
    decisions, estimates = result.decisions(), result.estimates()
    write_files({out / "decisions.csv": csv_text(decisions), out / "estimates.csv": csv_text(estimates)})
    names = [*map(result.sweep.column, result.sweep.factors), "quantity"]
    rows = (
        [
            *(str(row[name]) for name in names),
            *(number(row[name]) for name in ("true", "bias", "coverage")),
            str(row["failed"]),
        ]
        for row in estimates.to_dict("records")
    )
    print_table("Estimates, over the fits that converged", names, ["true", "bias", "coverage", "failed"], rows)
    rows = (
        [
            *(str(row[name]) for name in names),
            row["kind"],
            f"{row['rate']:.2f}",
            f"{row['lower']:.2f} to {row['upper']:.2f}",
            str(row["failed"]),
        ]
        for row in decisions.to_dict("records")
    )
    print_table(
        f"What is found, in {replicates:,} studies each", [*names, "kind"], ["rate", "95% interval", "failed"], rows
    )
    if len(decisions):
        save_figure(ks.plot.power(result), out / "power.png")
    written = "the tables and the plot" if len(decisions) else "the tables"
    console.print(f"\nSeed {result.sweep.seed}. Wrote {written} in {out}.", soft_wrap=True)


def calibrate(
    study: Path,
    /,
    *,
    out: Path,
    replicates: int = 300,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> int:
    """Check the sampler on a study's own design, by simulation-based calibration. Ends with status 3 if it fails.

    Parameters
    ----------
    study
        A study file.
    out
        The folder for calibration.csv. The same command resumes a run that was stopped.
    replicates
        How many data sets to simulate and fit.
    seed
        Gives the same result again.
    threads
        By default all cores. It never changes the result.
    scheduler
        The address of a Dask scheduler, to run on a cluster.
    """
    read = ks.read_study(study)
    result = ks.calibrate(
        read.data,
        read.model,
        sampling=read.sampling,
        replicates=replicates,
        seed=seed,
        out=out,
        threads=threads,
        scheduler=scheduler,
    )
    write_files({out / "calibration.csv": csv_text(result.table)})
    console.print(f"{result}\nSeed {result.sweep.seed}. Wrote {out / 'calibration.csv'}.")
    return 0 if result.passed else NOT_CONVERGED
