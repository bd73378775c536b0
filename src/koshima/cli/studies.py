"""Commands that prepare and examine a study."""

from pathlib import Path

import koshima as ks
from koshima.cli.terminal import NOT_CONVERGED, console, print_table, verdicts_printed
from koshima.errors import InputError
from koshima.files import check_output, csv_text, write_files
from koshima.readable import interval, number


def check(study: Path, /) -> None:
    """Describe the data and the model of a study file as they were understood, without fitting.

    Parameters
    ----------
    study
        A TOML file that names the data, its columns and the model.
    """
    from koshima.data.overview import overview
    from koshima.learning.design import Design
    from koshima.learning.equations import describe_design
    from koshima.learning.identification import check_identified

    read = ks.read_study(study)
    print(overview(read.data), *read.data.notes, sep="\n")
    design = Design(read.data, read.model)
    print(*(note for note in design.notes if note not in read.data.notes), "", describe_design(design), sep="\n")
    check_identified(design)


def cues(study: Path, /, *, out: Path) -> None:
    """Write a study's choices with the unscaled columns count_<option> and <cue>_<option>.

    Parameters
    ----------
    study
        A TOML file that names the log and says who saw what.
    out
        The CSV file to write.
    """
    from koshima.data.cue_tables import cue_table

    read = ks.read_study(study)
    if out.exists() and any(out.samefile(path) for path in read.files):
        raise InputError(f"{out} is one of the study's own files. Give another name with --out.")
    write_files({out: csv_text(cue_table(read.data))})
    print(repr(read.data), *read.data.notes, f"Wrote {out}.", sep="\n")


def example(name: str, folder: Path, /) -> None:
    """Write a published study's data and a study file for it. Files come from KOSHIMA_DATA where that is set.

    Parameters
    ----------
    name
        capuchins, vervets, farmers or grackles.
    folder
        Where to put study.toml and the data.
    """
    from koshima.data.examples import STUDY_FILE, find_example, write_example

    chosen = find_example(name)
    for path in write_example(chosen, folder):
        print(f"Kept {path}, which differs from the example's. Remove it to get a fresh copy.")
    print(f"If you use these data, cite:\n  {chosen.citation}\nLicence: {chosen.licence}")
    print(f'Next: koshima fit "{folder / STUDY_FILE}" --out "{folder / "results"}"')


def windows(
    study: Path, /, *window: str, out: Path | None = None, seed: int | None = None, threads: int | None = None
) -> int:
    """Refit an event log under several windows. Ends with status 3 if a fit did not converge.

    Parameters
    ----------
    study
        A TOML file with an [observation] section.
    window
        Two or more, such as 5min 20min "last 10".
    out
        A CSV file for the comparison.
    seed
        Gives the same result again. By default a fresh one.
    threads
        By default all cores. It never changes the result.
    """
    from koshima.learning.diagnostics import DEFAULT_INTERVAL

    check_output(out, [".csv"])
    with verdicts_printed():
        comparison = ks.compare_windows(study, window, seed=seed, threads=threads)
    first = next(iter(comparison.fits.values()))
    console.print("\n".join([repr(first.data), *first.data.notes]))
    names = ["parameter", "term", "window", "finding"]
    rows = [
        [*(row[name] for name in names), number(row["mean"]), interval(row)]
        for row in comparison.table.to_dict("records")
    ]
    print_table("Estimates under each window", names, ["mean", f"{DEFAULT_INTERVAL:.0%} interval"], rows)
    console.print(f"\n{comparison.conclusion}\nSeed {first.seed}.")
    if out:
        write_files({out: csv_text(comparison.table)})
        console.print(f"Wrote {out}.", soft_wrap=True)
    return 0 if comparison.converged else NOT_CONVERGED
