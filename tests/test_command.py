import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import koshima as ks
from koshima.cli import run
from koshima.files import csv_text
from koshima.learning.demo import DEMO_STUDY


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(DEMO_STUDY.parent, tmp_path / "study") / "study.toml"


def test_demo(tmp_path, capsys):
    assert run(["demo", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "SIMULATED" in printed and "true" in printed and "converged" in printed
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert list(summary)[:10] == [
        "parameter",
        "term",
        "mean",
        "sd",
        "lower",
        "upper",
        "mcse",
        "ess_bulk",
        "ess_tail",
        "r_hat",
    ]
    pd.testing.assert_frame_equal(summary, ks.load(tmp_path).summary())


def test_the_demo_leaves_a_study_to_edit_and_never_replaces_it(tmp_path, demo_fit, monkeypatch):
    monkeypatch.setattr(ks, "fit", lambda *_, **__: demo_fit, raising=False)
    monkeypatch.setattr(ks, "report", str, raising=False)
    monkeypatch.setattr(demo_fit, "folder", None)
    (tmp_path / "study.toml").write_text(edited := DEMO_STUDY.read_text() + "# mine\n")
    assert run(["demo", "--out", str(tmp_path)]) == 0
    assert (tmp_path / "study.toml").read_text() == edited and len(ks.read_study(tmp_path / "study.toml").data) == 1920


def test_unknown_flags_are_bad_input():
    with pytest.raises(SystemExit, match="2"):
        run(["fit", "--no-such-flag"])


def test_a_failed_fit_is_saved_marked_and_ends_badly(study, tmp_path, capsys):
    study.write_text(study.read_text() + "[sampling]\ndraws = 20\n")
    assert run(["fit", str(study), "--out", str(tmp_path / "out"), "--no-mend"]) == 3
    assert "DO NOT TRUST" in capsys.readouterr().out
    assert not ks.load(tmp_path / "out").converged


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("individual =", "indvidual =", "study.toml, [data]: Unknown setting 'indvidual'. Did you mean 'individual'?"),
        ("[model.formulas]", "[modle.formulas]", "Unknown section 'modle'. Did you mean 'model'?"),
        ("[model.formulas]", "[model.formula]", "[model]: Unknown setting 'formula'"),
        ("[model.formulas]", "[model]\npreset = 'ewa-ilv'\n[model.formulas]", "'age' is needed"),
        ("[model.formulas]", "[model]\npreset = 'ewa-il'\n[model.formulas]", "Did you mean 'ewa-ilv'?"),
        ('order = "attempt"', "", "'order' is needed"),
        ("false", '"no"', "scale_cues must be true or false"),
        ("false", "False", "not valid TOML"),
        ("simulated_choices", "simulated_choice", "Did you mean 'simulated_choices.csv'?"),
        ("[data]", "format = 2\n[data]", "later koshima"),
    ],
)
def test_a_bad_study_is_explained(old, new, message, study, tmp_path, capsys):
    study.write_text(study.read_text().replace(old, new))
    assert run(["fit", str(study), "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_the_earlier_result_alone(study, tmp_path, demo_fit):
    demo_fit.save_folder(tmp_path / "out")
    before = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    # The child says when the real run has begun.
    script = (
        "from koshima.learning import sampling; from koshima.cli import main; import signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sampling.array_stats = lambda: print('sampling', flush=True); main()"
    )
    arguments = [sys.executable, "-c", script, "fit", str(study), "--out", str(tmp_path / "out"), "--warmup", "1000000"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "sampling\n"
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.strip()) == (130, "Interrupted.")
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_names_stay_text_in_spreadsheets():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-1", "-a", "NA"], "value": -1.5})
    assert csv_text(table) == "'=name,value\n'=1+1,-1.5\n'@x,-1.5\n-1,-1.5\n'-a,-1.5\nNA,-1.5\n"
