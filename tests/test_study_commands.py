import functools
import hashlib
import http.server
import threading

import numpy as np
import pandas as pd
import pytest

import koshima as ks
from koshima.cli import run
from koshima.data import examples
from koshima.learning.demo import DEMO_STUDY
from koshima.learning.windows import findings_by_window

STUDY = """
[data]
file = "log.csv"
individual = "who"
choice = "act"
time = "round"
payoff = "pay"
attributes = "ages.csv"
[observation]
audience = "everyone"
window = "previous round"
cues = { pay = "mean(payoff)" }
[model.formulas]
default = "1"
updating = "1 + age"
[sampling]
chains = 2
draws = 100
mend = false
"""


@pytest.fixture
def study(tmp_path):
    random = np.random.default_rng(1)
    log = pd.DataFrame({"round": np.arange(120) // 4, "who": list("abcd") * 30, "act": random.choice(["x", "y"], 120)})
    log.assign(pay=random.random(120)).to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "ages.csv").write_text("who,age\na,1\nb,2\nc,3\nd,5\n")
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def test_cues_keeps_the_order_of_the_log_and_never_replaces_it(study):
    assert run(["cues", str(study), "--out", str(study.with_name("log.csv"))]) == 2
    assert run(["cues", str(study), "--out", str(study.with_name("cues.csv"))]) == 0
    log, written = (pd.read_csv(study.with_name(name)) for name in ("log.csv", "cues.csv"))
    pd.testing.assert_frame_equal(written[list(log)], log)
    assert (written["count_x"] + written["count_y"]).tolist() == [0] * 4 + [3] * 116


def test_check_describes_logs_and_wide_tables(study, capsys):
    assert run(["check", str(study)]) == run(["check", str(DEMO_STUDY)]) == 0
    printed = capsys.readouterr().out
    assert "120 choices by 4" in printed and "seen nothing: 4\n" in printed and "1,920 choices" in printed


def test_a_mistyped_key_names_its_section(study):
    study.write_text(STUDY.replace("window", "windwo"))
    with pytest.raises(ks.InputError, match=r"\[observation\].*Did you mean 'window'"):
        ks.read_study(study)


def test_windows(study):
    out = study.with_name("windows.csv")
    assert run(["windows", str(study), "2", "last 3", "--seed", "1", "--out", str(out)]) == 3  # too few draws
    slopes = pd.read_csv(out).query("term == 'age'")
    assert slopes["window"].tolist() == ["2", "last 3"] and slopes["mean"].nunique() == 2
    assert run(["windows", str(study), "2"]) == run(["windows", str(DEMO_STUDY), "1", "2"]) == 2


def test_a_conclusion_depends_on_the_window_if_its_side_changes_or_intervals_part():
    names = pd.DataFrame({"parameter": ["conformity", "bias_pay", "updating"], "term": "typical"})
    names = names.assign(no_effect=[1, 0, None])
    short = names.assign(lower=[1.1, 0.1, 0.1], upper=[2, 1, 0.2])
    long = names.assign(lower=[0.9, 0.5, 0.3], upper=[2, 2, 0.4])
    table = findings_by_window({"short": short, "long": long})
    assert table["finding"].tolist() == ["above 1", "includes 1", "above 0", "above 0", "", ""]
    assert table["depends_on_window"].tolist() == [True, True, False, False, True, True]


def test_vervet_cues(studies, tmp_path):
    assert run(["cues", str(studies / "vervet-events.toml"), "--out", str(tmp_path / "cues.csv")]) == 0
    expected = pd.read_csv(studies.parent / "data/vervets/expected_cues_20min.csv").sort_values("obs_index")
    written = pd.read_csv(tmp_path / "cues.csv").sort_values("obs_index")
    assert len(written) == 3601
    np.testing.assert_allclose(written[list(expected)], expected, rtol=0, atol=1e-8)  # the file has 8 decimals


@pytest.mark.parametrize(
    ("name", "published"),
    [("capuchins", "capuchins-ewa"), ("vervets", "vervet-events"), ("farmers", "farmers"), ("grackles", "grackles")],
)
def test_examples_hold_the_published_choices(name, published, studies, tmp_path, capsys):
    assert run(["example", name, str(tmp_path)]) == run(["check", str(tmp_path / "study.toml")]) == 0
    assert "doi.org" in capsys.readouterr().out
    ours, theirs = (ks.read_study(path).data for path in (tmp_path / "study.toml", studies / f"{published}.toml"))
    assert (ours.individuals, ours.options) == (theirs.individuals, theirs.options)
    if name == "vervets":  # the authors order some choices within one second differently from the raw log
        found, kept = (sorted(zip(d.individual, d.time, d.choice, d.payoff, strict=True)) for d in (ours, theirs))
        assert found == kept and len(found) == 3601
    else:
        for field in ("individual", "choice", "payoff", "counts"):
            np.testing.assert_array_equal(getattr(ours, field), getattr(theirs, field))


@pytest.fixture
def served(tmp_path, monkeypatch):
    """An example whose one file is on a loopback server, and that file."""
    file = tmp_path / "site/owner/repository/abc/Data/birds.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"a,b\r\n")
    checksums = {"Data/birds.csv": hashlib.sha256(file.read_bytes()).hexdigest()}
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(examples, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("KOSHIMA_DATA", raising=False)
        yield examples.Example("grackles", "", "", "owner/repository", "abc", checksums), file
        server.shutdown()


def test_a_download_keeps_edited_files(served, tmp_path):
    example, file = served
    study = tmp_path / "out/study.toml"
    assert examples.write_example(example, study.parent) == []
    assert study.with_name("birds.csv").read_bytes() == file.read_bytes()
    study.write_text("mine")
    assert examples.write_example(example, study.parent) == [study]
    assert study.read_text() == "mine"


@pytest.mark.parametrize("is_missing", [False, True])
def test_a_failed_download_writes_nothing(served, tmp_path, is_missing):
    example, file = served
    file.unlink() if is_missing else file.write_text("changed")
    with pytest.raises(ks.InputError, match="HTTPError" if is_missing else "checksum"):
        examples.write_example(example, tmp_path / "out")
    assert not (tmp_path / "out").exists()
