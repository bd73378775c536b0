"""A full disk, a kill, a damaged file and a read-only install lose nothing, and explain themselves."""

import os
import signal

import pytest
from caps import posix_only, start

import koshima as ks
from koshima.cli import run
from koshima.learning.demo import DEMO_STUDY

pytestmark = posix_only

# The quickest kernel to compile.
KERNEL = """
import numpy as np
from koshima.compiled.jit import on_first_compilation
from koshima.data.window_sums import sliding_sums
sums = np.zeros((1, 1))
with on_first_compilation(lambda: print("compiled", end=" ")):
    sliding_sums(np.array([2.0, 3.0]), np.array([0, 0]), np.array([0]), np.array([2]), sums)
print(sums.item(), end="")
"""


def full_after(blocks):
    """No file can grow past this many of 512 bytes, which is as a full disk would have it."""
    return [f"-f {blocks}"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def saved(demo_fit, tmp_path):
    demo_fit.save_folder(tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize("blocks", [1, 400])
def test_a_full_disk_keeps_the_earlier_fit_and_shows_the_new_one(blocks, saved):
    before = contents(saved)
    process = start("-m", "koshima", "fit", DEMO_STUDY, "--out", saved, "--seed", 7, caps=full_after(blocks))
    printed, errors = process.communicate()
    assert process.returncode == 2 and "Traceback" not in errors
    assert errors.splitlines()[-1].startswith("Error: Cannot write") and "unchanged" in errors
    assert "social_weight" in printed and "Seed 7" in printed and "Wrote" not in printed
    assert contents(saved) == before


@pytest.mark.parametrize("name", ["runs.nc", "runs.parquet", "runs.csv"])
def test_a_full_disk_under_an_urn_run(name, tmp_path):
    (tmp_path / name).write_text("earlier")
    process = start("-m", "koshima", "urns", "run", "--out", tmp_path / name, caps=full_after(200))
    errors = process.communicate()[1]
    assert process.returncode == 2 and errors.splitlines()[-1].startswith("Error: Cannot write")
    assert contents(tmp_path) == {name: b"earlier"} and "Traceback" not in errors


def test_a_kill_in_mid_write_keeps_the_earlier_fit(saved, demo_fit):
    before = contents(saved)
    script = (
        "import koshima as ks, os, sys\n"
        "def die(self, file): file.write(b'half'); file.flush(); os.kill(os.getpid(), 9)\n"
        "ks.Fit._write = die; ks.load(sys.argv[1]).save_folder(sys.argv[1])"
    )
    with start("-c", script, saved) as process:
        assert process.wait() == -signal.SIGKILL
    assert before.items() < contents(saved).items() and ks.load(saved).converged
    for leftover in saved.glob(".*"):
        os.utime(leftover, (0, 0))
    demo_fit.save_folder(saved)
    assert contents(saved).keys() == before.keys()


def test_any_write_clears_what_a_killed_one_left_long_ago(tmp_path):
    old, recent = (tmp_path / f".runs.nc.{mark * 8}.partial" for mark in "ab")
    old.touch(), recent.touch(), os.utime(old, (0, 0))
    ks.urns.save(ks.urns.run(ks.urns.Scenario(), replicates=1), tmp_path / "runs.nc")
    assert not old.exists() and recent.exists()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_truncated_fit_is_explained(share, saved, capsys):
    os.truncate(saved / "fit.nc", int(share * (saved / "fit.nc").stat().st_size))
    assert run(["report", str(saved)]) == 2
    assert "fit.nc is damaged, cut short" in capsys.readouterr().err


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
def test_damaged_draws_are_never_read_as_numbers(share, saved):
    with (saved / "fit.nc").open("r+b") as file:
        file.seek(int(share * (saved / "fit.nc").stat().st_size))
        file.write(bytes(32_000))
    with pytest.raises(ks.InputError, match="damaged"):
        ks.load(saved)


def test_two_first_runs_at_once_and_then_a_damaged_cache(tmp_path):
    def kernel():
        return start("-c", KERNEL, NUMBA_CACHE_DIR=tmp_path)

    for process in [kernel(), kernel()]:
        assert process.communicate() in [("compiled 5.0", ""), ("5.0", "")]
    assert kernel().communicate() == ("5.0", "")
    for ending in ("nbc", "nbi"):
        (file,) = tmp_path.rglob(f"*.{ending}")
        os.truncate(file, 30)
        assert kernel().communicate() == ("compiled 5.0", "")
    assert kernel().communicate() == ("5.0", "")


def test_compiled_code_that_cannot_be_stored_still_runs(tmp_path):
    # Root may write anywhere, so this stands in for a read-only install and home.
    read_only = "import tempfile; tempfile.TemporaryFile = lambda **_: open('/no/such/file')"
    for process in start("-c", read_only + KERNEL), start("-c", KERNEL, caps=full_after(1), NUMBA_CACHE_DIR=tmp_path):
        printed, errors = process.communicate()
        assert printed == "compiled 5.0" and "NUMBA_CACHE_DIR" in errors and len(errors.splitlines()) == 1
