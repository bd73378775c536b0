"""A sweep's folder: sweep.json says what it is, and parts/ holds one Parquet file for each finished task."""

import itertools
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import IOBase
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow
import pyarrow.parquet

from koshima.errors import InputError
from koshima.files import write_files

FORMAT = 1
MANIFEST = "sweep.json"


class Task(NamedTuple):
    cell: int
    first: int
    end: int


class Store:
    def __init__(self, folder: Path, manifest: Mapping[str, Any]) -> None:
        self.folder, self.manifest = folder, manifest

    @classmethod
    def open(cls, folder: Path) -> "Store":
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} holds no sweep: it has no {MANIFEST}.")
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            is_later = manifest["koshima_sweep_format"] > FORMAT
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{folder / MANIFEST} is damaged. Restore it, or sweep into a new folder.") from None
        if is_later:
            raise InputError(f"{folder} was written by a later koshima. Upgrade koshima to open it.")
        return cls(folder, manifest)

    @classmethod
    def create(cls, folder: Path, manifest: Mapping[str, Any]) -> "Store":
        if any((folder / "parts").glob("*.parquet")):
            raise InputError(f"{folder} has parts of a sweep but no {MANIFEST}. Sweep into a new folder.")
        write_files({folder / MANIFEST: json.dumps({"koshima_sweep_format": FORMAT, **manifest})})
        return cls.open(folder)

    def labels(self) -> Iterator[dict[str, Any]]:
        """Of each cell in turn."""
        factors = self.manifest["factors"]
        return (dict(zip(factors, levels, strict=True)) for levels in itertools.product(*factors.values()))

    def tasks_of(self, cell: int) -> Iterator[Task]:
        replicates, size = self.manifest["replicates"], self.manifest["task_sizes"][cell]
        return (Task(cell, first, min(first + size, replicates)) for first in range(0, replicates, size))

    def tasks(self) -> Iterator[Task]:
        return itertools.chain.from_iterable(map(self.tasks_of, range(len(self.manifest["cells"]))))

    def _path(self, task: Task) -> Path:
        return self.folder / "parts" / f"{task.cell:06}-{task.first:09}.parquet"

    def has(self, task: Task) -> bool:
        return self._path(task).exists()

    def write(self, task: Task, rows: pd.DataFrame) -> None:
        def write_rows(file: IOBase) -> None:
            pyarrow.parquet.write_table(
                pyarrow.Table.from_pandas(rows, preserve_index=False), file, use_dictionary=False
            )

        write_files({self._path(task): write_rows}, tidies=False)  # that would list every part, for each one

    @contextmanager
    def _opened(self, task: Task) -> Iterator[Any]:
        try:
            with pyarrow.parquet.ParquetFile(self._path(task)) as file:
                yield file
        except FileNotFoundError:
            raise InputError(f"The sweep in {self.folder} is unfinished. Run it again, and it will resume.") from None
        except (OSError, ValueError):
            raise InputError(f"{self._path(task)} is damaged. Delete it and run the sweep again.") from None

    def read(self, task: Task) -> pd.DataFrame:
        with self._opened(task) as file:
            return pd.DataFrame(file.read(use_threads=False).to_pandas(use_threads=False))

    def column_types(self, task: Task) -> dict[str, Any]:
        with self._opened(task) as file:
            return {field.name: field.type for field in file.schema_arrow}
