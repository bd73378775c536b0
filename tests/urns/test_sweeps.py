import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import koshima as ks
from koshima.cli import run as command
from koshima.urns import sweeping

BASE = ks.urns.Scenario(ticks=60)
GRID = {"social": ["none", "visits"], "mean": [0.5, 1, 2]}
LONG = ks.urns.Scenario(researchers=100, ticks=30_000, social="moran"), {"social_rate": [0.1, 0.2, 0.3, 0.4]}


def sweep(scenario=BASE, grid=GRID, **settings):
    return ks.sweep(scenario, grid, **({"seed": 1, "replicates": 30, "progress": False} | settings))


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr(sweeping, "_STEPS_IN_A_TASK", 8000)


def wait_for_parts(folder, count):
    deadline = time.monotonic() + 180
    while len(list(folder.glob("parts/*.parquet"))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_table_is_tidy_and_each_row_replays(small_tasks):
    table = sweep(record_every=20).table()
    assert list(table)[:6] == ["social", "mean_setting", "replicate", "seed", "tick", "accuracy"]
    assert len(table) == 6 * 30 * 3 and table.seed.nunique() == 6 * 30
    row = table.iloc[-5]
    scenario = ks.urns.Scenario(ticks=60, social=row.social, mean=row.mean_setting)
    assert (
        ks.urns.run(scenario, replicates=1, seed=row.seed, progress=False).accuracy.sel(tick=row.tick) == row.accuracy
    )


def test_neither_threads_nor_the_size_of_tasks_matter(request):
    whole = sweep(threads=1).table()
    request.getfixturevalue("small_tasks")
    pd.testing.assert_frame_equal(whole, sweep(threads=3).table(), check_exact=True)


def test_intervals_are_scipys(small_tasks):
    result = sweep()
    cells = result.table().query("mean_setting == 2").groupby("social").accuracy
    visits, none = cells.get_group("visits"), cells.get_group("none")
    mean = result.summary("accuracy").iloc[-1]
    np.testing.assert_allclose([mean.lower, mean.upper], stats.ttest_1samp(visits, 0).confidence_interval())
    gap = result.differences("social", measure="accuracy").iloc[-1]
    np.testing.assert_allclose(
        [gap.lower, gap.upper], stats.ttest_ind(visits, none, equal_var=False).confidence_interval()
    )


def test_shares_and_measures_that_some_replicates_lack(small_tasks, tmp_path):
    result = sweep(grid={"target_accuracy": [None, 0.62, 1.0]})
    table, summary = result.table(), result.summary().set_index(["target_accuracy", "measure"])
    times = table.query("target_accuracy == '0.62'").time_to_target
    assert 0 < times.count() < 30
    np.testing.assert_allclose(
        summary.loc[("0.62", "time_to_target"), ["n", "mean", "sd"]].tolist(), times.agg(["count", "mean", "std"])
    )
    assert summary.loc[("1.0", "reached_target"), "upper"] == pytest.approx(
        stats.binomtest(0, 30).proportion_ci(method="wilson").high
    )
    for name, read in {"table.csv": pd.read_csv, "table.parquet": pd.read_parquet}.items():
        result.save_table(tmp_path / name)
        np.testing.assert_allclose(read(tmp_path / name).time_to_target, table.time_to_target)


def test_fixed_arms_can_be_swept():
    result = sweep(ks.urns.FixedArms(epsilon=0.01, trials=10), {"network": ["complete", "cycle"]}, replicates=1500)
    assert result.differences("network", measure="success").lower.item() > 0


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"seed": 2}, "seed"),
        ({"replicates": 31}, "replicates"),
        ({"record_every": 5}, "record_every"),
        ({"scenario": ks.urns.Scenario(ticks=61)}, "ticks"),
        ({"grid": GRID | {"mean": [0.5, 1, 3]}}, "mean"),
    ],
)
def test_it_refuses_to_resume_under_changed_settings(changes, named, tmp_path):
    before = sweep(out=tmp_path).table()
    with pytest.raises(ks.InputError, match=f"other settings .{named}"):
        sweep(out=tmp_path, **changes)
    pd.testing.assert_frame_equal(sweep(out=tmp_path, seed=None).table(), before)


def test_it_refuses_to_resume_under_other_versions(tmp_path):
    sweep(out=tmp_path)
    next(tmp_path.glob("parts/*")).unlink()
    with pytest.raises(ks.InputError, match="unfinished"):
        ks.load_sweep(tmp_path).summary()
    manifest = json.loads((tmp_path / "sweep.json").read_text())
    manifest["versions"]["koshima"] = "0.0.1"
    (tmp_path / "sweep.json").write_text(json.dumps(manifest))
    with pytest.raises(ks.InputError, match="same versions"):
        sweep(out=tmp_path)


@pytest.fixture(scope="module")
def unbroken():
    return sweep(*LONG, replicates=72, threads=1).table()


def test_a_killed_sweep_resumes_to_the_same_result(unbroken, tmp_path):
    arguments = "urns sweep --researchers 100 --ticks 30000 --social moran --vary social_rate=0.1,0.2,0.3,0.4"
    arguments = [*arguments.split(), "--replicates", "72", "--seed", "1", "--threads", "1", "--out", str(tmp_path)]
    with subprocess.Popen([sys.executable, "-m", "koshima", *arguments]) as process:
        wait_for_parts(tmp_path, 3)
        process.kill()
    survivors = {path: path.stat().st_mtime_ns for path in tmp_path.glob("parts/*.parquet")}
    assert len(survivors) < 32
    assert command(arguments) == 0
    assert {path: path.stat().st_mtime_ns for path in survivors} == survivors
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "table.parquet"), unbroken, check_exact=True)


def test_a_cluster_that_loses_a_worker_gives_the_same_result(unbroken, tmp_path):
    def start(*arguments):
        local = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            tmp_path / "at.json",
        ]
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *local], cwd=tmp_path, stderr=subprocess.PIPE, text=True
        )

    def read_until(process, words):
        return next(line for line in process.stderr if words in line)

    processes = [start("scheduler", "--port", "0")]
    try:
        address = read_until(processes[0], "Scheduler at:").split()[-1]
        processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        for worker in processes[1:]:
            read_until(worker, "Registered to")
        with ThreadPoolExecutor(1) as background:
            running = background.submit(sweep, *LONG, replicates=72, scheduler=address, out=tmp_path / "out")
            wait_for_parts(tmp_path / "out", 4)
            processes[1].kill()
            assert not running.done()
            pd.testing.assert_frame_equal(running.result(timeout=180).table(), unbroken, check_exact=True)
    finally:
        for process in processes:
            process.kill()
            process.communicate()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"discont": [0.9]}, "Did you mean 'discount'"),
        ({"discount": [0.9, 1.1]}, "In the cell {'discount': 1.1}"),
        ({"discount": None}, "must be a list"),
        ({"discount": [0.9, 0.9]}, "none twice"),
        ({"discount": np.linspace(0, 1, 999), "mean": range(1, 999)}, "more cells than the limit"),
    ],
)
def test_a_bad_grid_is_explained(grid, message):
    with pytest.raises(ks.InputError, match=message):
        sweep(grid=grid)


@pytest.mark.parametrize(("suffix", "mode"), [("csv", "mean"), ("parquet", "researchers"), ("nc", "histogram")])
def test_the_run_command_writes_what_the_library_gives(suffix, mode, tmp_path, capsys):
    (tmp_path / "s.toml").write_text(
        'ticks = 40\nsocial = "moran"\nSocial_Rate = 0.9\nmutation = 0.2\nreplicates = 5\n'
    )
    out, plot = tmp_path / f"out.{suffix}", tmp_path / "plot.png"
    arguments = [
        "urns",
        "run",
        tmp_path / "s.toml",
        "--social",
        "visits",
        "--seed",
        3,
        "--out",
        out,
        "--plot",
        plot,
        "--mode",
        mode,
    ]
    assert command(list(map(str, arguments))) == 0
    assert "95% interval" in capsys.readouterr().out and plot.read_bytes().startswith(b"\x89PNG")
    scenario = ks.urns.Scenario(ticks=40, social="visits", social_rate=0.9, mutation=0.2)
    expected = ks.urns.run(scenario, replicates=5, seed=3, progress=False)
    written = {"csv": pd.read_csv, "parquet": pd.read_parquet, "nc": xr.load_dataset}[suffix](out)
    np.testing.assert_allclose(np.ravel(written.accuracy), np.ravel(expected.accuracy), rtol=1e-12)


def test_flags_add_to_and_override_a_files_grid(tmp_path):
    (tmp_path / "s.toml").write_text("ticks = 5\n[grid]\ndiscount = [0.9, 1]\n")
    flags = "--discount 0.5 --vary newton_at=false --vary newton_at=2 --vary ideologues=True,False --replicates 2"
    assert command(["urns", "sweep", str(tmp_path / "s.toml"), "--out", str(tmp_path / "out"), *flags.split()]) == 0
    result = ks.load_sweep(tmp_path / "out")
    assert list(result.factors) == ["newton_at", "ideologues"]
    assert result.differences("newton_at", baseline=2, measure="researchers").difference.tolist() == [-1, -1]


def test_the_papers_claim():
    claim = ks.urns.claim(seed=1, replicates=60, progress=False)
    means = claim.sweep.summary("accuracy").query("rule == 'original code'")
    assert (np.abs(means["mean"] - [0.70, 0.75, 0.79, 0.86]) < 4 * np.hypot(means.se, 0.013)).all()
    assert claim.verdicts.survives.iloc[0] and len(claim.verdicts) == 7
    assert len(ks.plot.claim(claim).axes) == 2


def test_sweep_plots_show_the_summary():
    result = sweep()
    means = result.summary("arms")["mean"].to_numpy().reshape(2, 3)
    np.testing.assert_array_equal(
        [line.get_ydata() for line in ks.plot.curves(result, measure="arms").axes[0].lines], means
    )
    np.testing.assert_array_equal(
        ks.plot.heat_map(result, "mean", "social", "arms").axes[0].images[0].get_array(), means
    )


def test_a_setting_cannot_be_both_a_flag_and_varied(tmp_path, capsys):
    assert command(["urns", "sweep", "--discount", "0.5", "--vary", "discount=0.9,1", "--out", str(tmp_path)]) == 2
    assert "both set by a flag and varied" in capsys.readouterr().err
