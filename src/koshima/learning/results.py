"""A fit, to read, save and load."""

import functools
import json
from io import IOBase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from koshima.data.choices import Choices
from koshima.errors import InputError
from koshima.files import Content, check_readable, csv_text, write_files
from koshima.learning import trace as traces
from koshima.learning.design import Design
from koshima.learning.diagnostics import DEFAULT_INTERVAL, describe, quantiles
from koshima.learning.draws import carried_over, flattened
from koshima.learning.model import Model
from koshima.learning.posterior import Draws
from koshima.learning.prediction import log_likelihoods, predictions
from koshima.learning.sampling import MOST_STORED_VALUES
from koshima.learning.sensitivity import log_priors, prior_sensitivity
from koshima.learning.summary import summarise
from koshima.learning.verdict import Verdict
from koshima.netcdf import write_netcdf
from koshima.settings import AnyPath, check_range, checked

FIT_FILE, REPORT_FILE = "fit.nc", "report.html"


class Fit:
    """A posterior, with the data, model and settings that made it. All of it is in `trace`."""

    def __init__(self, trace: xr.DataTree) -> None:
        self.trace = trace
        self.folder: Path | None = None  # where it was last saved, or loaded from
        self._summaries: dict[float, pd.DataFrame] = {}
        self._individuals: dict[float, pd.DataFrame] = {}

    def __reduce__(self) -> tuple[type["Fit"], tuple[xr.DataTree]]:
        return Fit, (self.trace,)

    def _attribute(self, name: str) -> Any:
        return json.loads(self.trace.attrs[name])

    @functools.cached_property
    def design(self) -> Design:
        return Design(traces.choices_in(self.trace), Model(**self._attribute("model")))

    @property
    def data(self) -> Choices:
        return self.design.data

    @property
    def model(self) -> Model:
        return self.design.model

    @property
    def draws(self) -> Draws:
        return traces.draws_in(self.trace["posterior"].to_dataset(), self.design)

    @property
    def seed(self) -> int:
        return int(self.trace.attrs["seed"])

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that `fit` was given, with defaults filled in."""
        return dict(self._attribute("settings"))

    @property
    def verdict(self) -> Verdict:
        stored = self._attribute("verdict")
        return Verdict(**stored | {name: tuple(each) for name, each in stored.items() if isinstance(each, list)})

    @property
    def converged(self) -> bool:
        return self.verdict.converged

    @checked
    def summary(self, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
        """Population estimates. `lower` and `upper` bound the central `interval` of the posterior."""
        check_range("interval", interval, 0, 1)
        if interval not in self._summaries:
            draws = self.draws
            self._summaries[interval] = summarise(self.design, draws.coefficient, draws.sd, interval)
        return self._summaries[interval].assign(converged=self.converged)

    @checked
    def individuals(self, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
        """Each individual's parameters on the natural scale, at the mean of its own covariates.

        These are medians: under a log link, one far draw can move a mean or an SD without bound.
        """
        check_range("interval", interval, 0, 1)
        if interval not in self._individuals:
            self._individuals[interval] = self._individual_table(interval)
        return self._individuals[interval].copy()

    def _individual_table(self, interval: float) -> pd.DataFrame:
        names, tables = list(self.data.individuals), []
        for parameter in self.design.hierarchy.formulas:
            values = np.atleast_3d(self.trace["posterior"][traces.variable_name(parameter)].to_numpy())
            estimates = {name: np.broadcast_to(each, len(names)) for name, each in quantiles(values, interval).items()}
            tables.append(pd.DataFrame({"individual": names, "parameter": parameter, **estimates}))
        return pd.concat(tables, ignore_index=True)

    @checked
    def correlations(self, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
        """Among the varying effects of each grouping."""
        check_range("interval", interval, 0, 1)
        pairs = pd.DataFrame(traces.correlated_pairs(self.design.hierarchy), columns=["grouping", "first", "second"])
        return pairs.assign(**describe(self.draws.correlation, interval))

    def draws_table(self) -> pd.DataFrame:
        """A row for each draw, and a column for each population estimate, as R's `posterior` package takes them."""
        return traces.population_draws(self.trace["posterior"].to_dataset())

    def prior_sensitivity(self) -> pd.DataFrame:
        """How much each population estimate owes to its prior."""
        return prior_sensitivity(self.design.hierarchy, self.draws)

    @checked
    def predict(
        self,
        data: Choices | None = None,
        *,
        draws: int = 400,
        interval: float = DEFAULT_INTERVAL,
        threads: int | None = None,
    ) -> xr.Dataset:
        """Each option's probability before each choice, with its own and social parts, and its attraction.

        In new `data`, individuals and groups that the fit knows keep their effects, and others get new ones.
        """
        check_range("draws", draws, 1, 10**7)
        check_range("interval", interval, 0, 1)
        design, values = self.design, flattened(self.draws, draws)
        if data is not None:
            design = design.applied_to(data)
            values = carried_over(values, self.design.hierarchy, design.hierarchy, np.random.default_rng(self.seed))
        return predictions(design, values, interval, threads)

    def full_trace(self) -> xr.DataTree:
        """`trace`, with the groups log_likelihood and log_prior, which are large and quick to make."""
        posterior, draws = self.trace["posterior"].to_dataset(), self.draws
        check_range(
            "In a full trace, choices × draws", len(self.data) * draws.coefficient[..., 0].size, 0, MOST_STORED_VALUES
        )
        pointwise = np.empty((len(self.data), posterior.sizes["chain"], posterior.sizes["draw"]))
        for rows, block in log_likelihoods(self.design, flattened(draws)):
            pointwise[rows] = block.reshape(-1, *pointwise.shape[1:])
        # No parameter changes the chance of most first choices, and ArviZ's PSIS raises an error on equal values.
        pointwise -= np.linspace(0, 1e-10, pointwise[0].size).reshape(pointwise.shape[1:])
        coords = {dim: posterior[dim] for dim in ("chain", "draw")}
        terms = [column.full_name for column in self.design.hierarchy.columns]
        trace = self.trace.copy()
        trace["log_likelihood"] = xr.Dataset({"choice": ((*coords, "row"), np.moveaxis(pointwise, 0, -1))}, coords)
        by_term = {"prior": ((*coords, "prior_term"), log_priors(self.design.hierarchy, draws))}
        trace["log_prior"] = xr.Dataset(by_term, coords | {"prior_term": terms})
        return trace

    def _write(self, file: IOBase) -> None:
        write_netcdf(self.trace, file)

    @checked
    def save(self, path: AnyPath) -> None:
        """Write the trace to a netCDF file."""
        write_files({Path(path): self._write})
        self.folder = Path(path).absolute().parent

    @checked
    def save_folder(self, folder: AnyPath) -> None:
        """Write fit.nc, summary.csv and individuals.csv, and remove the report of any earlier fit."""
        tables = {"summary.csv": self.summary(), "individuals.csv": self.individuals()}
        files: dict[Path, Content] = {Path(folder, name): csv_text(table) for name, table in tables.items()}
        files[Path(folder, FIT_FILE)] = self._write
        write_files(files)
        self.folder = Path(folder).absolute()
        stale = Path(folder, REPORT_FILE)
        if stale.is_file() and b"koshima report</title>" in stale.read_bytes()[:1000]:
            stale.unlink()

    def __repr__(self) -> str:
        table = self.summary()[["parameter", "term", "scale", "mean", "lower", "upper"]]
        return "\n".join(
            [
                repr(self.data),
                *self.design.notes,
                table.to_string(index=False, float_format="{:.3g}".format),
                str(self.verdict),
            ]
        )


@checked
def load(path: AnyPath) -> Fit:
    """Open a saved fit: a netCDF file, or a folder that holds fit.nc. Nothing in it is run as code."""
    path = Path(path, FIT_FILE) if Path(path).is_dir() else Path(path)
    check_readable(path, 50 * 10**9)
    try:
        fitted = Fit(xr.load_datatree(path, engine="h5netcdf"))
        version = int(fitted.trace.attrs["koshima_fit_format"])
        if version > traces.FORMAT:
            raise InputError(f"{path} was saved by a later koshima, in format {version}. Upgrade koshima to open it.")
        _, fitted.folder = (fitted.draws, fitted.verdict), path.absolute().parent
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError):
        raise InputError(f"{path} is damaged, cut short, or not a koshima fit. Copy it again, or fit again.") from None
    return fitted
