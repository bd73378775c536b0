"""A finished sweep, read from its folder a part at a time."""

import functools
from collections.abc import Iterator
from io import IOBase
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import pyarrow.parquet

from koshima.errors import InputError, suggestion
from koshima.files import checked_suffix, csv_text, write_files
from koshima.settings import AnyPath, checked
from koshima.sweeps.intervals import STATISTICS, difference_intervals, mean_intervals, moments, pooled
from koshima.sweeps.store import Store, Task


class Sweep:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.folder: Path = store.folder
        self.seed: int = store.manifest["seed"]
        self.replicates: int = store.manifest["replicates"]
        self.factors: dict[str, list[Any]] = store.manifest["factors"]
        self.by: list[str] = store.manifest["by"]

    def __repr__(self) -> str:
        factors = " × ".join(f"{len(levels)} {name}" for name, levels in self.factors.items()) or "one cell"
        return f"Sweep of {factors}, {self.replicates:,} replicates each, seed {self.seed}"

    @functools.cached_property
    def _result_columns(self) -> dict[str, Any]:
        """Cells may differ in what they measure, so each is asked."""
        firsts = (next(self._store.tasks_of(cell)) for cell in range(len(self._store.manifest["cells"])))
        return {name: kind for task in firsts for name, kind in self._store.column_types(task).items()}

    @property
    def main_measure(self) -> str:
        """What is printed and plotted by default."""
        return str(self._moments["measure"].iloc[0])

    def column(self, factor: str) -> str:
        """A factor's column. One that is named like a measure or a statistic, such as `mean`, gains `_setting`."""
        if factor not in self.factors:
            raise InputError(f"The sweep has no factor {factor!r}. {suggestion(factor, self.factors)}")
        return f"{factor}_setting" if factor in STATISTICS or factor in self._result_columns else factor

    def _labelled(self, rows: pd.DataFrame, labels: dict[str, Any]) -> pd.DataFrame:
        return pd.DataFrame({self.column(name): each for name, each in labels.items()} | dict(rows), rows.index)

    def parts(self) -> Iterator[pd.DataFrame]:
        """`table`, a piece at a time."""
        for cell, labels in enumerate(self._store.labels()):
            for task in self._store.tasks_of(cell):
                yield self._labelled(self._store.read(task).reindex(columns=list(self._result_columns)), labels)

    def table(self) -> pd.DataFrame:
        """One row for each cell, replicate and recorded tick, with the seed that replays it."""
        return pd.concat(self.parts(), ignore_index=True)

    @checked
    def save_table(self, path: AnyPath) -> None:
        """Write `table` as .csv or .parquet, without ever holding all of it."""
        path = Path(path)

        def write_csv(file: IOBase) -> None:
            for at, part in enumerate(self.parts()):
                file.write(csv_text(part, header=at == 0).encode())

        def write_parquet(file: IOBase) -> None:
            labels = {self.column(name): pyarrow.array(levels).type for name, levels in self.factors.items()}
            schema = pyarrow.schema(labels | self._result_columns)
            with pyarrow.parquet.ParquetWriter(file, schema) as writer:
                for part in self.parts():
                    writer.write_table(
                        pyarrow.table(
                            [pyarrow.array(part[each.name], from_pandas=True).cast(each.type) for each in schema],
                            schema=schema,
                        )
                    )

        writers = {".csv": write_csv, ".parquet": write_parquet}
        write_files({path: writers[checked_suffix(path, writers)]})

    def _moments_of(self, task: Task) -> pd.DataFrame:
        return moments(self._store.read(task).drop(columns=["replicate", "seed"]), self.by)

    @functools.cached_property
    def _moments(self) -> pd.DataFrame:
        """Indexed by cell."""
        cells = [
            self._labelled(functools.reduce(pooled, map(self._moments_of, self._store.tasks_of(cell))), labels)
            for cell, labels in enumerate(self._store.labels())
        ]
        return pd.concat(cells, keys=range(len(cells))).droplevel(1)

    def _selected(self, measure: str | None, every_tick: bool) -> pd.DataFrame:
        table = self._moments
        if measure is not None:
            if measure not in set(table["measure"]):
                raise InputError(
                    f"The sweep has no measure {measure!r}. {suggestion(measure, table['measure'].unique())}"
                )
            table = table[table["measure"] == measure]
        if "tick" in self.by and not every_tick:
            table = table[table["tick"] == table["tick"].groupby(level=0).transform("max")]
        return table.reset_index(drop=True)

    @checked
    def summary(self, measure: str | None = None, every_tick: bool = False) -> pd.DataFrame:
        """Each cell's means with 95% intervals, at its last tick or at every recorded one."""
        return mean_intervals(self._selected(measure, every_tick))

    @checked
    def differences(self, factor: str, baseline: Any = None, measure: str | None = None) -> pd.DataFrame:
        """Each level of a factor less the baseline, by default the first, with the other factors held equal."""
        column, levels = self.column(factor), self.factors[factor]
        baseline = levels[0] if baseline is None else baseline
        baseline = str(baseline) if isinstance(levels[0], str) else baseline
        if baseline not in levels:
            raise InputError(f"{factor} has no level {baseline!r}. {suggestion(str(baseline), map(str, levels))}")
        selected = self._selected(measure, every_tick=False)
        summary = mean_intervals(selected).assign(is_share=selected["is_share"])
        labels = [*map(self.column, self.factors), *(name for name in self.by if name != "tick"), "measure"]
        same = [name for name in labels if name != column]
        cells = summary[summary[column] != baseline].reset_index(drop=True)
        baselines = cells[same].merge(summary[summary[column] == baseline], how="left", on=same)
        return pd.DataFrame(cells[labels]).assign(
            baseline=baseline, **difference_intervals(cells, baselines, cells["is_share"])
        )


@checked
def load_sweep(folder: AnyPath) -> Sweep:
    """Open the folder of a finished sweep."""
    return Sweep(Store.open(Path(folder)))
