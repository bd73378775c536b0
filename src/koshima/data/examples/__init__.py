"""Published studies: where their data are, and a study file for each."""

import hashlib
import logging
import os
import tempfile
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pooch

from koshima.data.formats import read_r_objects
from koshima.data.frames import MOST_FILE_BYTES
from koshima.errors import InputError, suggestion
from koshima.files import check_readable, check_writable, csv_text, write_new_files

HOST = "https://raw.githubusercontent.com"
STUDY_FILE = "study.toml"

_HERE = Path(__file__).parent
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Example:
    name: str
    citation: str
    licence: str
    repository: str
    commit: str
    files: Mapping[str, str]  # SHA-256, by path in the repository
    r_list: str | None = None  # a file to flatten into choices.csv


def find_example(name: str) -> Example:
    sources, name = tomllib.loads((_HERE / "sources.toml").read_text(encoding="utf-8")), name.strip().lower()
    if name not in sources:
        raise InputError(f"There is no example {name!r}. {suggestion(name, sources)}")
    return Example(name, **sources[name])


def _fetch(example: Example, path: str, scratch: Path) -> Path:
    name, checksum = PurePosixPath(path).name, example.files[path]
    if local := os.environ.get("KOSHIMA_DATA"):
        copy = Path(local).expanduser() / example.name / name
        check_readable(copy, MOST_FILE_BYTES)
        if hashlib.sha256(copy.read_bytes()).hexdigest() != checksum:
            raise InputError(f"{copy} differs from the published file. Replace it, or unset KOSHIMA_DATA.")
        return copy
    url = f"{HOST}/{example.repository}/{example.commit}/{path}"
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        return Path(pooch.retrieve(url, f"sha256:{checksum}", name, scratch, downloader=downloader))
    except (OSError, ValueError) as error:
        reason = type(error).__name__ if isinstance(error, OSError) else "its checksum is wrong"
        raise InputError(
            f"Cannot download {url}: {reason}. Try again, or put the file in a folder named {example.name} and set "
            "KOSHIMA_DATA to the folder above it."
        ) from None


def _flattened(path: Path) -> pd.DataFrame:
    """The vectors and matrices of an R list that have a row for each choice. Matrix columns are numbered."""
    (items,) = read_r_objects(path).values()
    rows = max(map(len, items.values()))
    columns: dict[str, object] = {}
    for name, item in items.items():
        values = np.asarray(item)
        if len(values) == rows:
            values = values.astype(np.int64) if (values % 1 == 0).all() else values
            numbered = {f"{name}{at}": column for at, column in enumerate(values.reshape(rows, -1).T, 1)}
            columns |= {str(name): values} if values.ndim == 1 else numbered
    return pd.DataFrame(columns)


def write_example(example: Example, folder: Path) -> list[Path]:
    """Write the files that are not there yet, and give those that are there and differ."""
    check_writable(folder)
    contents = {folder / STUDY_FILE: (_HERE / f"{example.name}.toml").read_bytes()}
    with tempfile.TemporaryDirectory() as scratch:
        for path in example.files:
            fetched = _fetch(example, path, Path(scratch))
            if path == example.r_list:
                contents[folder / "choices.csv"] = csv_text(_flattened(fetched)).encode()
            else:
                contents[folder / fetched.name] = fetched.read_bytes()
    write_new_files(contents)
    return [path for path, content in contents.items() if path.read_bytes() != content]
