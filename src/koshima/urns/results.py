"""A run's measures as tables and files."""

import json
from io import IOBase
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet
import xarray as xr

from koshima.files import Content, checked_suffix, csv_text, write_files
from koshima.netcdf import write_netcdf
from koshima.settings import AnyPath, checked
from koshima.sweeps.intervals import mean_intervals, moments
from koshima.urns.scenario import FixedArms, Scenario, scenario_from

SUFFIXES = (".csv", ".parquet", ".nc")


def scenario_of(result: xr.Dataset) -> Scenario | FixedArms:
    return scenario_from(json.loads(result.attrs["scenario"]))


def tidy(result: xr.Dataset) -> pd.DataFrame:
    """One row for each replicate and recorded tick."""
    shape = result.sizes["replicate"], result.sizes.get("tick", 1)
    columns = {}
    for name in ["replicate", "seed", *["tick"] * ("tick" in result.dims), *map(str, result.data_vars)]:
        values = result[name].to_numpy()
        columns[name] = np.broadcast_to(
            values[:, None] if result[name].dims == ("replicate",) else values, shape
        ).ravel()
    return pd.DataFrame(columns)


@checked
def summary(result: xr.Dataset, every_tick: bool = False) -> pd.DataFrame:
    """Each measure's mean over replicates with a 95% interval, at the last tick or at every recorded one."""
    table = tidy(result if every_tick or "tick" not in result.dims else result.isel(tick=[-1]))
    return mean_intervals(moments(table.drop(columns=["replicate", "seed"]), ["tick"] * ("tick" in table)))


@checked
def save(result: xr.Dataset, path: AnyPath) -> None:
    """Write .nc, .parquet or .csv. CSV has no room for the settings, so they go beside it, in NAME.csv.json."""
    path = Path(path)
    suffix = checked_suffix(path, SUFFIXES)
    about = {
        name: json.loads(each) if name in ("scenario", "versions") else np.asarray(each).tolist()
        for name, each in result.attrs.items()
    }

    def write(file: IOBase) -> None:
        if suffix == ".nc":
            write_netcdf(result, file)
        else:
            table = pyarrow.Table.from_pandas(tidy(result), preserve_index=False)
            pyarrow.parquet.write_table(table.replace_schema_metadata({"koshima": json.dumps(about)}), file)

    files: dict[Path, Content] = {path: write}
    if suffix == ".csv":
        files = {path: csv_text(tidy(result)), path.with_name(path.name + ".json"): json.dumps(about, indent=1)}
    write_files(files)
