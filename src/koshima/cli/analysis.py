"""Commands that compare fits and report on them."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import koshima as ks
from koshima.cli.terminal import NOT_CONVERGED, console, print_table, verdicts_printed
from koshima.errors import InputError, listing
from koshima.files import PICTURE_SUFFIXES, check_output, check_writable, csv_text, write_files

if TYPE_CHECKING:
    import pandas as pd

    from koshima.learning.ladders import Ladder


def _print_comparison(table: "pd.DataFrame", title: str = "Best first") -> int:
    rows = (
        [
            row["model"],
            *(f"{row[name]:,.1f}" for name in ("elpd", "se", "difference", "difference_se")),
            f"{row['weight']:.2f}",
            "yes" * row["clearly_worse"],
        ]
        for row in table.to_dict("records")
    )
    headings = ["elpd", "se", "difference", "its se", "weight", "clearly worse"]
    print_table(f"{title}, by {table['method'].iloc[0]}", ["model"], headings, rows)
    if table["doubtful"].any():
        console.print(
            f"\nUp to {table['doubtful'].max():,} of a model's {table['points'].max():,} scores are doubtful."
        )
    if failed := list(table.loc[~table["converged"], "model"]):
        console.print(f"\nDO NOT TRUST the scores of {', '.join(failed)}: a fit did not converge.", style="bold red")
    return NOT_CONVERGED * bool(failed)


def compare(
    *folders: Path,
    out: Path | None = None,
    method: Literal["loo", "waic", "individuals", "future"] = "loo",
    folds: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    plot: Path | None = None,
) -> int:
    """Compare fits to the same choices by how well they predict.

    Parameters
    ----------
    folders
        Each holds a fit, and gives the model its name.
    out
        A CSV file for the table.
    method
        What to leave out: one choice (loo, waic), whole individuals, or the future. The last two refit.
    folds
        How many refits of each model. By default 10 for individuals, and 5 for the future.
    seed
        For the refits.
    threads
        By default all cores. It never changes the result.
    plot
        A .png, .pdf or .svg file.
    """
    check_output(out, [".csv"])
    check_output(plot, PICTURE_SUFFIXES)
    table = ks.compare(folders, method, folds=folds, seed=seed, threads=threads)
    if out:
        write_files({out: csv_text(table)})
    status = _print_comparison(table)
    if plot:
        from koshima.plot.style import save_figure

        save_figure(ks.plot.comparison(table), plot)
    return status


def _folder_name(rung: str) -> str:
    """No two rungs share one, whatever their cues are called."""
    return re.sub(r"[^\w.-]", lambda found: "%" + found[0].encode().hex("%").upper(), rung.replace(" ", "-", 1))


def _refuse_other_ladder(out: Path, rungs: list[str]) -> None:
    """Its fits would pass for this one's."""
    from koshima.learning.results import FIT_FILE

    others = sorted({each.parent.name for each in out.glob(f"*/{FIT_FILE}")} - set(map(_folder_name, rungs)))
    if others and (out / _folder_name(rungs[0])).exists():  # every ladder saves that rung first
        raise InputError(
            f"{out} holds an earlier ladder, and fits that this one would not replace: {listing(others)}. "
            "Move them, or choose another folder."
        )


def _print_claim(result: "Ladder") -> None:
    _print_comparison(result.claim, "The full model and its controls")
    outcome = (
        "clearly beats both asocial and shuffled: there is"
        if result.social_learning
        else "is not shown to beat both asocial and shuffled: there is no clear"
    )
    console.print(f"\nThe full model {outcome} evidence of social learning.")
    worse = result.claim.set_index("model")["clearly_worse"]
    if result.claim["converged"].all() and worse["asocial"] and not worse["shuffled"]:
        console.print(
            f"It beats asocial, but not shuffled.\n\nNote on shuffled. {result.fits['shuffled'].data.notes[-1]} "
            "Where few change, as when each individual sees one demonstration, this rule cannot tell copying from a "
            "liking for what was shown."
        )


def ladder(study: Path, /, *, out: Path, seed: int | None = None, threads: int | None = None) -> int:
    """Fit and compare the usual models: asocial, frequency, each cue, all cues, and a shuffled control.

    Parameters
    ----------
    study
        A study file, whose model is the top of the ladder.
    out
        The folder for each fit, claim.csv, comparison.csv and comparison.png.
    seed
        Gives the same result again.
    threads
        By default all cores. It never changes the result.
    """
    from koshima.learning.ladders import SHUFFLED, rungs
    from koshima.plot.style import save_figure

    check_writable(out)
    read = ks.read_study(study)
    _refuse_other_ladder(out, [*rungs(read.data, read.model), SHUFFLED])
    with verdicts_printed():
        result = ks.ladder(read.data, read.model, seed=seed, threads=threads, **read.sampling)
    for name, fitted in result.fits.items():
        fitted.save_folder(out / _folder_name(name))
    write_files({out / "comparison.csv": csv_text(result.table), out / "claim.csv": csv_text(result.claim)})
    save_figure(ks.plot.comparison(result.table), out / "comparison.png")
    status = _print_comparison(result.table)
    _print_claim(result)
    written = "each fit, claim.csv, comparison.csv and comparison.png"
    console.print(f"Seed {fitted.seed}. Wrote {written} in {out}.", soft_wrap=True)
    return status


def report(folder: Path, /) -> None:
    """Write report.html beside a fit.

    Parameters
    ----------
    folder
        It holds fit.nc.
    """
    console.print(f"Wrote {ks.report(ks.load(folder))}.", soft_wrap=True)
