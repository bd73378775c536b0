"""Past each limit of size, the command refuses quickly, in a process that has little memory and little time."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from caps import posix_only, start

from koshima.toml_files import toml_text

pytestmark = posix_only
CAPS = ["-d 1500000", "-t 60"]  # kilobytes of memory, and seconds of CPU time
COLUMNS = {"file": "data.parquet", "individual": "id", "choice": "choice"}


def rows(count, individuals=2, options=2):
    at = np.arange(count)
    return pd.DataFrame({"id": at % individuals, "t": at, "choice": at % options, "x": np.sin(at)})


def study(frame, data=(), **sections):
    if frame is not None:
        frame.to_parquet("data.parquet")
    order = {"time" if "observation" in sections else "order": "t"}
    Path("study.toml").write_text(toml_text({"data": COLUMNS | order | dict(data), **sections}))
    return "fit study.toml --out out"


def sparse_file(name, size):
    with Path(name).open("wb") as file:
        file.truncate(size)


def large_file():
    sparse_file("data.csv", 3 * 10**9)
    return study(None, {"file": "data.csv"})


def large_study_file():
    sparse_file("study.toml", 10**9)
    return "check study.toml"


def long_parquet():
    table = pyarrow.table(dict.fromkeys(("id", "t", "choice"), np.zeros(10**6, np.int64)))
    with pyarrow.parquet.ParquetWriter("data.parquet", table.schema) as writer:
        for _ in range(70):
            writer.write_table(table)
    return study(None)


def long_text():
    Path("data.csv").write_text("id,t,choice\n" + "a,1,b\n" * 11_000_000)
    return study(None, {"file": "data.csv"})


def far_cell():
    book = openpyxl.Workbook()
    book.active.append(["id", "t", "choice"])
    book.active["XFD1000000"] = 1
    book.save("data.xlsx")
    return study(None, {"file": "data.xlsx"})


def plan(command, **population):
    Path("plan.toml").write_text(toml_text({"population": {"options": {"a": 1, "b": 0}} | population}))
    return f"{command} plan.toml --out out"


def formula(text, frame=None):
    return study(rows(1000) if frame is None else frame, model={"formulas": {"updating": text}})


CASES = {
    "limit of 2,000 MB": large_file,
    "limit of 20 MB": large_study_file,
    "parquet has more rows": long_parquet,
    "csv has more rows": long_text,
    "limit exceeded": far_cell,
    "1,000 options": lambda: study(rows(1000, options=1000)),
    "limit of 200,000,000 values": lambda: study(rows(600_000, options=200), {"counts": "n{k}"}),
    "more than 200 terms": lambda: formula("C(t)", rows(100_000)),
    "6 products": lambda: formula("*".join(["x"] * 40)),
    "1,000 characters": lambda: formula("x + " * 100_000),
    "limit of 500,000,000 values": lambda: study(rows(200_000, individuals=100_000)),
    "pairs of an event": lambda: study(rows(100_000, 5000), observation={"audience": "everyone", "window": 5}),
    "tutors × rounds": lambda: plan("simulate", individuals=10**6, rounds=1000),
    "size of a group": lambda: plan("simulate", individuals=10**6, rounds=1),
    "rows × 200 options": lambda: plan(
        "simulate", individuals=2000, groups=100, rounds=1000, options=dict.fromkeys(range(200), 1)
    ),
    "researchers must be": lambda: "urns run --researchers 1000000000",
    "Raise record_every": lambda: "urns run --ticks 1000000000 --record-every 1",
    "more cells": lambda: (
        "urns sweep --out out "
        + " ".join(f"--vary {name}={','.join(map(str, range(1, 1000)))}" for name in ("ticks", "mean", "researchers"))
    ),
    "2,000,000 tasks": lambda: "urns sweep --out out --vary ticks=100000000,200000000 --replicates 100000000",
}


@pytest.mark.parametrize("message", CASES)
def test_refused_in_little_memory_and_time(message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Each of OpenBLAS's threads has a buffer that counts against the cap.
    process = start("-m", "koshima", *CASES[message]().split(), caps=CAPS, OPENBLAS_NUM_THREADS=1)
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == 2 and errors.startswith("Error: ") and message in errors
    assert not (tmp_path / "out").exists()
