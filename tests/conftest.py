import os
import shutil

import field_studies
import pandas as pd
import pytest
from hypothesis import settings

import koshima as ks
from koshima.learning.demo import DEMO_STUDY

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def studies(tmp_path_factory):
    if not os.environ.get("KOSHIMA_DATA"):
        pytest.skip("KOSHIMA_DATA does not name a folder of field data")
    return field_studies.lay_out(tmp_path_factory.mktemp("field"))


@pytest.fixture(scope="session")
def read_demo():
    def read(frame, **changes):
        columns = {"individual": "forager", "choice": "technique", "order": "attempt", "payoff": "payoff"}
        social = {"counts": "seen_{k}", "cues": {"payoff": "seen_payoff_{k}"}}
        return ks.read_choices(frame, **(columns | social | changes))

    return read


@pytest.fixture
def demo_frame():
    return pd.read_csv(DEMO_STUDY.with_name("simulated_choices.csv"))


@pytest.fixture(scope="session")
def demo_fit():
    study = ks.read_study(DEMO_STUDY)
    return ks.fit(study.data, study.model, seed=1, progress=False)


@pytest.fixture
def browser_page():
    """A laptop-sized page in the system's Chromium, on which any script error fails the test."""
    from playwright.sync_api import sync_playwright

    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page, errors = browser.new_page(viewport={"width": 1366, "height": 700}), []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page
        # JupyterLab has errors of its own.
        assert [each for each in errors if "/static/lab/" not in each] == []
