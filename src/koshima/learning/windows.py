"""Fit one model under several windows, to see whether conclusions depend on the choice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from koshima.data.choices import Choices
from koshima.errors import InputError
from koshima.learning.fitting import fit
from koshima.learning.formulas import INTERCEPT
from koshima.learning.model import Model
from koshima.learning.results import Fit
from koshima.learning.study import Study, read_study
from koshima.learning.summary import side_of_null
from koshima.provenance import chosen_seed
from koshima.settings import AnyPath, check_range, checked

MOST_WINDOWS = 50


def findings_by_window(summaries: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The summaries in one table, with what each interval shows and whether that depends on the window."""
    table = pd.concat(summaries, names=["window"]).reset_index(level=0).reset_index(drop=True)
    table = table[table["term"] != INTERCEPT].reset_index(drop=True)
    table["finding"] = [
        (side := side_of_null(row)) and f"{side} {row['no_effect']:g}" for row in table.to_dict("records")
    ]
    rows = table.groupby(["parameter", "term"], sort=False)
    apart = rows["lower"].transform("max") > rows["upper"].transform("min")
    absent = rows["window"].transform("size") < len(summaries)
    table["depends_on_window"] = apart | absent | (rows["finding"].transform("nunique") > 1)
    return table.iloc[np.argsort(rows.ngroup(), kind="stable")].reset_index(drop=True)


@dataclass(frozen=True, repr=False)
class WindowComparison:
    fits: Mapping[str, Fit]
    table: pd.DataFrame

    @property
    def converged(self) -> bool:
        return all(each.converged for each in self.fits.values())

    @property
    def conclusion(self) -> str:
        changed = self.table[self.table["depends_on_window"]].drop_duplicates(["parameter", "term"])
        names = ", ".join(changed["parameter"] + " (" + changed["term"] + ")") if len(changed) else ""
        failed = ", ".join(window for window, each in self.fits.items() if not each.converged)
        text = f"These depend on the window: {names}." if names else "No conclusion depends on the window."
        return text + f" Do not rely on this: the fit did not converge for {failed}." * bool(failed)

    def __repr__(self) -> str:
        shown = self.table[["parameter", "term", "window", "mean", "lower", "upper", "finding"]]
        return f"{shown.to_string(index=False, float_format='{:.3g}'.format)}\n{self.conclusion}"


def _data_by_window(study: Study, windows: Sequence[str | float]) -> dict[str, Choices]:
    if study.with_window is None:
        raise InputError("Windows can be compared only for an event log. The study needs an [observation] section.")
    return {window if isinstance(window, str) else f"{window:g}": study.with_window(window) for window in windows}


@checked
def compare_windows(
    source: AnyPath | Study | Mapping[str, Choices],
    windows: Sequence[str | float] = (),
    *,
    model: Model | None = None,
    seed: int | None = None,
    **sampling: Any,
) -> WindowComparison:
    """Refit a study under each of the `windows`, with one seed. Other keywords go to `fit`.

    In place of a study and windows, `source` may map names to what `read_events` gave for each.
    """
    if isinstance(source, Mapping) and windows:
        raise InputError("These data have their windows already. Give windows only with a study.")
    check_range("The number of windows", len(source if isinstance(source, Mapping) else set(windows)), 2, MOST_WINDOWS)
    if not isinstance(source, Mapping):
        study = read_study(source) if isinstance(source, str | Path) else source
        # All are read before the first is fitted, so that a mistyped window fails at once.
        source, model, sampling = _data_by_window(study, windows), model or study.model, study.sampling | sampling
    seed = chosen_seed(seed)
    fits = {name: fit(data, model, seed=seed, **sampling) for name, data in source.items()}
    return WindowComparison(fits, findings_by_window({name: each.summary() for name, each in fits.items()}))
