"""Commands of the urn model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from cyclopts import App

import koshima as ks
from koshima.cli.scenario_flags import FixedArmFlags, ScenarioFlags, grid_from
from koshima.cli.terminal import console, print_table
from koshima.errors import InputError
from koshima.files import PICTURE_SUFFIXES, check_output, csv_text, write_files
from koshima.readable import interval, number
from koshima.urns.scenario import FixedArms, Scenario, settings_of
from koshima.urns.scenario_file import read_scenario_file

app = App(name="urns", help="Simulate scientists who invent and share theories.")


_MOST_PRINTED_ROWS = 60


def _read(file: Path | None, flags: Any, **running: Any) -> tuple[Scenario | FixedArms, dict[str, Any]]:
    return read_scenario_file(file, (vars(flags) if flags else {}) | running)


def _run(scenario: Scenario | FixedArms, running: dict[str, Any], out: Path | None, threads: int | None) -> Any:
    from koshima.urns.results import SUFFIXES

    if "grid" in running:
        raise InputError("The file has a grid. Run it with: koshima urns sweep")
    check_output(out, SUFFIXES)
    result = ks.urns.run(scenario, threads=threads, **running)
    defaults = settings_of(type(scenario)())
    stated = [f"{name} = {value}" for name, value in settings_of(scenario).items() if value != defaults.get(name)]
    console.print(f"Scenario: {', '.join(each[:60] for each in stated) or 'the defaults'}")
    rows = ([row["measure"], number(row["mean"]), interval(row)] for row in ks.urns.summary(result).to_dict("records"))
    when = f", at tick {scenario.ticks:,}" if isinstance(scenario, Scenario) else ""
    print_table(f"Over {result.sizes['replicate']:,} replicates{when}", ["measure"], ["mean", "95% interval"], rows)
    if "time_to_target" in result:
        console.print("time_to_target is over the replicates that reached the target.")
    if out:
        ks.urns.save(result, out)
    console.print(f"\nSeed {result.attrs['seed']}." + (f" Wrote {out}." if out else ""), soft_wrap=True)
    return result


@app.command
def run(
    file: Path | None = None,
    /,
    *,
    replicates: int | None = None,
    seed: int | None = None,
    record_every: int | None = None,
    threads: int | None = None,
    out: Path | None = None,
    plot: Path | None = None,
    mode: Literal["mean", "researchers", "histogram"] = "mean",
    flags: ScenarioFlags = None,
) -> None:
    """Run many replicates of one scenario.

    Parameters
    ----------
    file
        A TOML file of settings. Flags override it.
    replicates
        By default 100.
    seed
        Gives the same result again. With --replicates 1, a replicate's recorded seed replays it.
    record_every
        Ticks between records. By default, as often as gives at most 1,000 records.
    threads
        By default all cores. It never changes the result.
    out
        A .csv, .parquet or .nc file for every replicate's records.
    plot
        A .png, .pdf or .svg file for a plot of accuracy.
    mode
        What to plot: the mean over replicates, or the first replicate's researchers.
    """
    scenario, running = _read(file, flags, replicates=replicates, seed=seed, record_every=record_every)
    if isinstance(scenario, Scenario):
        running.setdefault("record_every", -(-scenario.ticks // 1000) if out or plot else scenario.ticks)
    check_output(plot, PICTURE_SUFFIXES)
    result = _run(scenario, running, out, threads)
    if plot:
        from koshima.plot.style import save_figure

        save_figure(ks.plot.accuracy(result, mode), plot)
        console.print(f"Wrote {plot}.", soft_wrap=True)


@app.command
def fixed_arms(
    *,
    replicates: int = 1000,
    seed: int | None = None,
    threads: int | None = None,
    out: Path | None = None,
    flags: FixedArmFlags = None,
) -> None:
    """Run Zollman's model, in which the theories are given.

    Parameters
    ----------
    replicates
        How many runs.
    seed
        Gives the same result again.
    threads
        By default all cores. It never changes the result.
    out
        A .csv, .parquet or .nc file for every replicate's outcome.
    """
    _run(*_read(None, flags, model="fixed-arms", replicates=replicates, seed=seed), out, threads)


@app.command
def sweep(
    file: Path | None = None,
    /,
    *,
    out: Path,
    vary: list[str] | None = None,
    replicates: int | None = None,
    seed: int | None = None,
    record_every: int | None = None,
    measure: str | None = None,
    table: Literal["csv", "parquet"] = "parquet",
    threads: int | None = None,
    scheduler: str | None = None,
    flags: ScenarioFlags = None,
) -> None:
    """Run a scenario over a grid of settings. The same command resumes a sweep that was stopped.

    Parameters
    ----------
    file
        A TOML file of settings, with a [grid] of lists. Flags override it.
    out
        The folder for the results.
    vary
        A setting and its values, as in social_rate=0.1,0.5. Repeat it for each factor.
    replicates
        For each cell. By default 100.
    seed
        Gives the same result again.
    record_every
        Ticks between records. By default only the last is recorded.
    measure
        What to print and plot. By default accuracy, or success for fixed arms.
    table
        The format of the table of every replicate.
    threads
        By default all cores. It never changes the result.
    scheduler
        The address of a Dask scheduler, to run on a cluster.
    """
    import pandas as pd

    from koshima.plot.style import save_figure
    from koshima.settings import convert

    scenario, running = _read(file, flags, replicates=replicates, seed=seed, record_every=record_every)
    in_file = convert("grid", running.pop("grid", {}), Mapping[str, Any])
    grid = {name: each for name, each in in_file.items() if getattr(flags, name, None) is None} | grid_from(vary or [])
    for name in (name for name in grid if getattr(flags, name, None) is not None):
        raise InputError(f"{name} is both set by a flag and varied. Keep one of the two.")
    if not grid:
        raise InputError("There is nothing to sweep. Add --vary social_rate=0.1,0.5, or a [grid] to the file.")
    result = ks.sweep(scenario, grid, out=out, threads=threads, scheduler=scheduler, **running)
    columns = list(map(result.column, result.factors))
    differences = pd.concat([result.differences(name).assign(factor=name) for name in result.factors])
    write_files({
        out / "summary.csv": csv_text(result.summary(every_tick=True)),
        out / "differences.csv": csv_text(differences[["factor", *differences.columns[:-1]]]),
    })  # fmt: skip
    result.save_table(out / f"table.{table}")
    measure = measure or result.main_measure
    means = result.summary(measure).head(_MOST_PRINTED_ROWS).to_dict("records")
    rows = ([*(str(row[name]) for name in columns), number(row["mean"]), interval(row)] for row in means)
    print_table(f"{measure}: {result}", list(result.factors), ["mean", "95% interval"], rows)
    written = ["summary.csv", "differences.csv", f"table.{table}"]
    for name, draw in {"curves.png": ks.plot.curves, "heat_map.png": ks.plot.heat_map}.items():
        if name == "curves.png" or len(columns) > 1:
            try:
                save_figure(draw(result, measure=measure), out / name)
                written.append(name)
            except InputError as error:
                console.print(f"No {name}: {error}")
    console.print(f"\nWrote {', '.join(written)} in {out}.", soft_wrap=True)


@app.command
def claim(
    *, plot: Path = Path("claim.png"), replicates: int = 100, seed: int | None = None, threads: int | None = None
) -> None:
    """Draw the paper's claim, and test it under each other reading of the rules.

    Parameters
    ----------
    plot
        A .png, .pdf or .svg file.
    replicates
        For each condition and rule.
    seed
        Gives the same result again.
    threads
        By default all cores. It never changes the result.
    """
    from koshima.plot.style import save_figure
    from koshima.urns.claims import SCENARIO

    check_output(plot, PICTURE_SUFFIXES)
    result = ks.urns.claim(replicates=replicates, seed=seed, threads=threads)
    means = result.sweep.summary("accuracy").pivot(index="rule", columns="condition", values="mean")
    conditions = result.sweep.factors["condition"]
    rows = ([rule, *map(number, means.loc[rule, conditions])] for rule in result.verdicts["rule"])
    title = f"Mean accuracy of {SCENARIO.researchers} researchers after {SCENARIO.ticks:,} ticks"
    print_table(title, ["rule"], conditions, rows)
    verdicts = (
        [row["rule"], row["nearest"], number(row["lead"]), interval(row), "yes" if row["survives"] else "unproven"]
        for row in result.verdicts.to_dict("records")
    )
    print_table("The lead of both together", ["rule", "over"], ["lead", "95% interval", "survives"], verdicts)
    save_figure(ks.plot.claim(result), plot)
    console.print("\nclone_age and copy_from govern other kinds of social learning, so they differ by chance alone.")
    console.print(f"Seed {result.sweep.seed}. Wrote {plot}.", soft_wrap=True)


@app.command
def live(file: Path | None = None, /, *, port: int = 0, browser: bool = True, seed: int | None = None) -> None:
    """Watch the scientists learn, in a browser. Ctrl-C stops it.

    Parameters
    ----------
    file
        A TOML file of settings to start from.
    port
        By default any free one.
    browser
        Open a browser. On by default.
    seed
        Makes every set-up repeat the same run.
    """
    from koshima.settings import convert
    from koshima.viewer.server import serve

    scenario, running = _read(file, None, seed=seed)
    if not isinstance(scenario, Scenario):
        raise InputError("The live view shows the urn model, not the fixed-arm one.")

    def announce(address: str) -> None:
        print(f"Press Ctrl-C to stop. The view is at {address}", flush=True)

    serve(scenario, convert("seed", running.get("seed"), int | None), port, browser, announce)
