"""The published studies, and the rules by which a fit agrees with their references."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
CAPUCHINS = ["capuchins-ewa", "capuchins-ewa-symmetric", "capuchins-ewa-ilv", "capuchins-ewa-ilv-symmetric"]


def lay_out(folder):
    """Put the study files where their relative paths find KOSHIMA_DATA."""
    (folder / "data").symlink_to(Path(os.environ["KOSHIMA_DATA"]).resolve())
    return shutil.copytree(HERE / "studies", folder / "studies")


def reference(name):
    return pd.read_csv(HERE / "reference" / f"{name}.csv")


def pooled(summaries):
    """One summary from those of several seeds."""
    rows = pd.concat(summaries).groupby(["parameter", "term"], sort=False)
    return pd.DataFrame({
        "mean": rows["mean"].mean(),
        "sd": np.sqrt(rows["sd"].apply(lambda sd: (sd**2).mean()) + rows["mean"].var(ddof=0)),
        "mcse": rows["mcse"].apply(lambda mcse: np.sqrt((mcse**2).sum()) / len(mcse)),
    }).reset_index()  # fmt: skip


def disagreement(summary, expected):
    """The largest gap in means, in combined Monte Carlo errors, and the largest relative gap in SDs."""
    both = expected.merge(summary, on=["parameter", "term"], suffixes=("_expected", ""))
    assert len(both) == len(expected)
    errors = (both["mean"] - both["mean_expected"]) / np.hypot(both["mcse"], both["mcse_expected"])
    return errors.abs().max(), (both["sd"] / both["sd_expected"] - 1).abs().max()


def agrees(errors, spread):
    return errors <= 4 and spread <= 0.2


def assert_agrees(summary, expected):
    gaps = disagreement(summary, expected)
    assert agrees(*gaps), gaps
