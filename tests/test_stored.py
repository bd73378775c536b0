"""Files that a released version wrote. Never make them again: add a new folder for each new format."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import koshima as ks
from koshima.learning.equations import prior_lines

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
