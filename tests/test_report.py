import itertools
import re

import numpy as np
import pytest
import twin
from helpers import short_fit
from matplotlib.figure import Figure

import koshima as ks
from koshima.cli import run
from koshima.plot.style import plain_log_axis

NAMES = {"sim01": "<script>alert(1)</script>", "sim02": "=1+1", "sim03": "$x_{$", "sim04": "幸島", "bite": "<b>"}


def test_a_log_axis_always_shows_its_scale():
    axes = Figure(figsize=(2.2, 2)).add_subplot()
    for low, span in itertools.product((0.11, 0.21, 0.51, 0.99), (1.1, 4.5, 5.1, 35, 89, 101, 1e6)):
        axes.set_xlim(low, low * span)
        plain_log_axis(axes, axes.xaxis)
        assert 2 <= sum(low <= tick <= low * span for tick in axes.get_xticks()) <= 7


def test_the_report_is_self_contained_and_names_stay_text(demo_frame, read_demo, tmp_path, browser_page):
    frame = demo_frame.replace(NAMES).rename(columns=lambda name: name.replace("bite", "<b>"))
    short_fit(read_demo(frame, cues={"<i>": "seen_payoff_{k}"}), ks.ewa_ilv(age="age")).save_folder(tmp_path)
    assert run(["report", str(tmp_path)]) == 0
    assert "\n'=1+1,updating," in (tmp_path / "individuals.csv").read_text(encoding="utf-8")
    requests = []
    browser_page.on("request", lambda request: requests.append(request.url))
    browser_page.goto((tmp_path / "report.html").as_uri())
    text = browser_page.text_content("body")
    assert all(name in text for name in (*NAMES.values(), "bias_<i>", "DO NOT TRUST", "did NOT converge"))
    assert browser_page.locator("script, i, td b").count() == 0
    assert [url for url in requests if not url.startswith("data:")] == [(tmp_path / "report.html").as_uri()]
    assert browser_page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 9


@pytest.mark.parametrize("seed", [0, 3, 7, 11])
def test_any_model_can_be_reported(seed, tmp_path):
    design = twin.random_design(seed)
    page = ks.report(short_fit(design.data, design.model), tmp_path).read_text(encoding="utf-8")
    words = re.sub(r'src="[^"]*"', "", page)
    assert all(f"<th>{name}</th>" in words for name in design.hierarchy.formulas) and not re.search(r"\bnan\b", words)


def test_conformity_is_shown_with_its_pseudo_count(tmp_path):
    model = ks.Model(formulas={"default": "1"}, pseudo_count=2)
    values = {"sensitivity": 3, "updating": 0.2, "social_weight": 0.6, "conformity": 2}
    study = ks.simulate(ks.Population(options={"a": 1, "b": "Bernoulli(0.6)"}, watched=4), model, values, seed=1)
    fit = ks.fit(study.choices, model, seed=1, progress=False)
    share, copied = ks.plot.conformity(fit).axes[0].lines[-1].get_data()
    exponent = fit.trace.posterior.typical.sel(parameter="conformity")
    assert np.interp(0.75, share, copied) == pytest.approx(float((1 / (1 + (3 / 5) ** exponent)).mean()), abs=0.015)
    page = ks.report(fit, tmp_path / "report.html").read_text()
    assert "Each count, with 2 added" in page and "more than in proportion" not in page


def test_plots_show_the_fits_own_numbers(demo_fit):
    medians = demo_fit.individuals().query("parameter == 'sensitivity'")["median"]
    np.testing.assert_array_equal(ks.plot.individuals(demo_fit).axes[0].lines[0].get_xdata(), np.sort(medians))

    coefficient = demo_fit.trace.posterior.coefficient
    age, weight = ks.plot.against(demo_fit, "AGE").axes[0].lines[-1].get_data()
    linear = coefficient.sel(term="social_weight: Intercept") + age[0] * coefficient.sel(term="social_weight: age")
    assert weight[0] == pytest.approx(1 / (1 + np.exp(-float(linear.median()))), abs=0.01)

    share, copied = ks.plot.conformity(demo_fit).axes[0].lines[-1].get_data()
    exponent = demo_fit.trace.posterior.typical.sel(parameter="conformity")
    assert copied[75] == pytest.approx(float((1 / (1 + (1 / share[75] - 1) ** exponent)).mean()), abs=0.015)

    shown = ks.plot.choices(demo_fit, "sim02").axes[0].images[0].get_array()
    np.testing.assert_allclose(shown.T, demo_fit.predict(draws=100).probability[80:160])
    predicted, observed = ks.plot.calibration(demo_fit).axes[0].lines[-1].get_data()
    assert np.corrcoef(predicted, observed)[0, 1] > 0.97
