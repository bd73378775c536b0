"""Files that a released version wrote. Never make them again: add a new folder for each new format."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import koshima as ks
from koshima.cli import run
from koshima.learning.equations import prior_lines
from koshima.learning.plan_file import read_plan
from koshima.urns.results import scenario_of

STORED = Path(__file__).with_name("stored")


def test_a_fit_and_its_study_in_format_1():
    fit, study = ks.load(STORED / "fit-1"), ks.read_study(STORED / "study-1/study.toml")
    pd.testing.assert_frame_equal(fit.summary().iloc[:, :6], pd.read_csv(STORED / "fit-1/summary.csv").iloc[:, :6])
    pd.testing.assert_frame_equal(fit.individuals(), pd.read_csv(STORED / "fit-1/individuals.csv"))
    assert prior_lines(fit.design) == json.loads(fit.trace.attrs["priors"])
    assert fit.model == study.model and fit.seed == 1 and not fit.converged
    np.testing.assert_allclose(fit.predict().probability, fit.predict(study.data).probability)


def test_a_sweep_in_format_1():
    sweep = ks.load_sweep(STORED / "sweep-1")
    pd.testing.assert_frame_equal(sweep.summary(), pd.read_csv(STORED / "sweep-1/summary.csv"))
    assert len(sweep.table()) == 6


def test_a_plan_in_format_1(tmp_path):
    plan = read_plan(STORED / "plan-1/plan.toml")
    assert plan.grid == {"individuals": [4, 8], "social_weight.age": [0, -0.5]} and list(plan.rivals) == ["asocial"]
    assert run(["simulate", str(STORED / "plan-1/plan.toml"), "--out", str(tmp_path)]) == 0
    assert len(ks.read_study(tmp_path / "study.toml").data) == 4 * 12


def test_a_scenario_and_its_run_in_format_1():
    scenario, result = ks.urns.read_scenario(STORED / "urns-1/scenario.toml"), xr.load_dataset(STORED / "urns-1/run.nc")
    assert scenario == scenario_of(result) and scenario.changes == ({"tick": 5, "discount": 0.9},)
    table = pd.read_csv(STORED / "urns-1/run.csv")
    assert ks.urns.summary(result)["mean"][0] == pytest.approx(table.query("tick == 10").accuracy.mean())
