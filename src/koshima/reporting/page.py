"""One self-contained HTML page: it loads nothing and runs no script."""

import base64
import io
import json
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure

from koshima import plot
from koshima.data.overview import chosen_and_paid
from koshima.errors import InputError
from koshima.files import write_files
from koshima.learning.checks import predictive_check
from koshima.learning.equations import formula_lines, prior_lines, rule_equations
from koshima.learning.results import REPORT_FILE, Fit
from koshima.plot.estimates import covariates
from koshima.plot.style import drawing
from koshima.readable import interval, number
from koshima.reporting.wording import REFERENCES, estimates, findings, methods
from koshima.settings import AnyPath, checked

_DOTS_PER_INCH = 130
_MOST_COVARIATE_PLOTS, _MOST_LISTED_INDIVIDUALS = 6, 500


def _picture(figure: Figure) -> dict[str, object]:
    png = io.BytesIO()
    with drawing():
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, pil_kwargs={"compress_level": 3})
    return {"png": base64.b64encode(png.getvalue()).decode(), "width": round(figure.get_figwidth() * 96)}


def _page(fit: Fit) -> str:
    design, data = fit.design, fit.data
    ahead, free = (predictive_check(fit, free=each) for each in (False, True))
    pictures = {
        "prior_posterior": plot.prior_posterior(fit),
        "individuals": plot.individuals(fit),
        "choices": plot.choices(fit),
        "calibration": plot.calibration(fit),
        "frequencies": plot.frequencies(ahead),
        "ahead": plot.statistics(ahead),
        "free": plot.statistics(free),
    }
    if "conformity" in design.rule.links:
        pictures["conformity"] = plot.conformity(fit)
    summary, individuals = estimates(fit), fit.individuals().groupby("individual", sort=False)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"number": number, "interval": interval, "count": "{:,.0f}".format}
    return environment.get_template("report.html").render(
        data=data,
        lengths=np.quantile(np.diff(data.first_row), [0, 0.5, 1]),
        options=zip(data.options, *chosen_and_paid(data), strict=True),
        notes=design.notes,
        verdict=fit.verdict,
        verdict_lines=str(fit.verdict).splitlines(),
        findings=findings(summary, design),
        summary=summary,
        parameters=list(design.hierarchy.formulas),
        individuals=[(name, rows.to_dict("records")) for name, rows in individuals]
        if len(individuals) <= _MOST_LISTED_INDIVIDUALS
        else [],
        equations=rule_equations(design.model, design.rule),
        formulas=formula_lines(design),
        priors=prior_lines(design),
        pictures={name: _picture(figure) for name, figure in pictures.items()},
        against={name: _picture(plot.against(fit, name)) for name in covariates(fit)[:_MOST_COVARIATE_PLOTS]},
        ahead=ahead.table,
        methods=methods(fit),
        references=REFERENCES,
        versions=json.loads(fit.trace.attrs["versions"]),
    )


@checked
def report(fit: Fit, path: AnyPath | None = None) -> Path:
    """Write the report, and give its path. That is by default report.html, beside the fit if it was saved or loaded."""
    path = Path(fit.folder or "." if path is None else path)
    path = path / REPORT_FILE if path.is_dir() or not path.suffix else path
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so end {path} with .html. A browser can print it as PDF.")
    write_files({path: _page(fit)})
    return path
