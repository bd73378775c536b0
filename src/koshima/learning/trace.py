"""A fit as a DataTree in ArviZ's schema, which is also the stored format. docs/results.md lists its contents."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from koshima.data.choices import Choices, Demonstrators
from koshima.data.frames import frame_table
from koshima.data.table import Spelling, Table, folded
from koshima.learning.design import Design
from koshima.learning.evidence import initial_columns
from koshima.learning.formulas import INTERCEPT
from koshima.learning.hierarchy import Grouping, Hierarchy
from koshima.learning.posterior import Draws
from koshima.learning.predictors import effect_slices, individual_values
from koshima.learning.summary import typical_values

FORMAT = 1
_SAMPLE = ("chain", "draw")


def variable_name(name: str) -> str:
    return name.replace("/", "_")  # netCDF reads a slash as a path


def _prefix(design: Design, grouping: Grouping) -> str:
    is_individual = folded(grouping.name) == folded(design.data.individual_column)
    return "individual" if is_individual else variable_name(f"by_{grouping.name}")


def correlated_pairs(hierarchy: Hierarchy) -> list[tuple[str, str, str]]:
    """(grouping, first, second), in the order of `Draws.correlation`."""
    return [
        (family.grouping.name, first.name, second.name)
        for family in hierarchy.families
        for at, second in enumerate(family.columns)
        for first in family.columns[:at]
    ]


def pair_names(hierarchy: Hierarchy) -> list[str]:
    return [f"{first} ~ {second} ({by})" for by, first, second in correlated_pairs(hierarchy)]


def posterior_group(design: Design, draws: Draws) -> xr.Dataset:
    hierarchy, typical = design.hierarchy, typical_values(design.rule, design.hierarchy, draws.coefficient)
    variables: dict[str, Any] = {}
    coords: dict[str, Any] = dict(zip(_SAMPLE, map(np.arange, draws.coefficient.shape), strict=False))

    def add(name: str, values: Any, **labels: Any) -> None:
        if values.size:
            variables[name] = (*_SAMPLE, *labels), values
            coords.update({dim: np.array(names, object) for dim, names in labels.items()})

    add("typical", np.moveaxis(np.array(list(typical.values())), 0, -1), parameter=list(typical))
    add("coefficient", draws.coefficient, term=[each.full_name for each in hierarchy.population])
    add("sd", draws.sd, sd_term=[each.full_name for each in hierarchy.varying])
    add("correlation", draws.correlation, pair=pair_names(hierarchy))
    for parameter in hierarchy.formulas:
        if [each.summary_term for each in hierarchy.columns if each.parameter == parameter] == [INTERCEPT]:
            add(variable_name(parameter), typical[parameter])
        else:
            add(
                variable_name(parameter),
                individual_values(design, parameter, draws),
                individual=design.data.individuals,
            )
    spans = dict(zip(hierarchy.varying, effect_slices(hierarchy), strict=True))
    for grouping in hierarchy.groupings:
        columns, prefix = ([each for each in hierarchy.varying if each.grouping is grouping], _prefix(design, grouping))
        effects = draws.effect[..., spans[columns[0]].start : spans[columns[-1]].stop]
        levels = design.data.individuals if prefix == "individual" else grouping.levels
        labels = {f"{prefix}_term": [each.name for each in columns], prefix: levels}
        add(f"{prefix}_effect", effects.reshape(*effects.shape[:2], len(columns), -1), **labels)
    return xr.Dataset(variables, coords)


def draws_in(posterior: xr.Dataset, design: Design) -> Draws:
    shape = posterior.sizes["chain"], posterior.sizes["draw"]

    def values(*names: str) -> Any:
        parts = [posterior[name].to_numpy().reshape(*shape, -1) for name in names if name in posterior]
        return parts[0] if len(parts) == 1 else np.concatenate([np.zeros((*shape, 0)), *parts], axis=-1)

    effects = (f"{_prefix(design, grouping)}_effect" for grouping in design.hierarchy.groupings)
    return Draws(values("coefficient"), values("sd"), values("correlation"), values(*effects))


def population_draws(posterior: xr.Dataset) -> pd.DataFrame:
    chain, iteration = np.indices((posterior.sizes["chain"], posterior.sizes["draw"])).reshape(2, -1) + 1
    columns = {".chain": chain, ".iteration": iteration}
    for name in filter(posterior.__contains__, ("typical", "coefficient", "sd", "correlation")):
        labels, values = (
            posterior[posterior[name].dims[-1]].to_numpy(),
            posterior[name].to_numpy().reshape(len(chain), -1),
        )
        columns |= {f"{name}[{label}]": column for label, column in zip(labels, values.T, strict=True)}
    return pd.DataFrame(columns)


def _covariates(design: Design) -> xr.Dataset:
    """Only the columns that the model uses: a fit that is shared takes no others with it."""
    data, hierarchy, initial = design.data, design.hierarchy, initial_columns(design.data, design.model)
    in_terms = {name for column in hierarchy.columns for name in column.terms.variables}
    naming = {data.individual_column, *(name for grouping in hierarchy.groupings for name in grouping.columns)}
    variables: dict[str, Any] = {}
    for at, name in enumerate(dict.fromkeys([data.individual_column, *design.table_columns])):
        is_numeric = name in initial or (name in in_terms and data.table.is_numeric(name))
        if is_numeric and name not in naming:
            variables[f"column_{at}"] = "row", data.table.numbers(name, needed=False), {"name": name}
        else:
            codes, levels = data.table.labels(name)
            as_numbers = {"decimal": data.table.decimal_mark(name)} if is_numeric else {}
            variables[f"column_{at}"] = "row", codes, {"name": name, "levels": json.dumps(levels)} | as_numbers
    letter_case = data.table.spelling.letter_case
    return xr.Dataset(variables, attrs={"letter_case": letter_case} if letter_case else {})


def _table_in(covariates: xr.Dataset) -> Table:
    columns, decimal = dict[str, Any](), None
    for column in covariates.data_vars.values():
        cells: Any = column.to_numpy()
        if "levels" in column.attrs:
            cells = pd.Categorical.from_codes(cells, json.loads(column.attrs["levels"]))
        if "decimal" in column.attrs:  # names that are also numbers, which a categorical column never is
            cells, decimal = cells.astype("str"), column.attrs["decimal"]
        columns[column.attrs["name"]] = cells
    spelling = Spelling(decimal, letter_case=covariates.attrs.get("letter_case"))
    return frame_table(pd.DataFrame(columns), "the fit's data", spelling)


def data_groups(design: Design) -> dict[str, xr.Dataset]:
    data = design.data
    variables: dict[str, Any] = {"individual_index": ("row", data.individual)}
    coords: dict[str, Any] = {"individual": data.individuals, "option": data.options}
    if data.has_payoffs:
        variables["payoff"] = "row", data.payoff
    if data.time is not None:
        variables["time"] = "row", data.time
    if data.counts is not None:
        variables["counts"] = ("row", "option"), data.counts
    if data.cues:
        variables["cues"], coords["cue"] = (
            (("cue", "row", "option"), np.array(list(data.cues.values()))),
            list(data.cues),
        )
    if data.demonstrators:
        variables["demonstrated"] = ("row", "demonstrator"), data.demonstrators.choice
        if traits := data.demonstrators.traits:
            variables["traits"] = ("trait", "row", "demonstrator"), np.array(list(traits.values()))
            coords["trait"] = list(traits)
    if design.divisors:
        variables["divisor"], coords["scaled"] = (("scaled", list(design.divisors.values())), list(design.divisors))
    about = {"individual_column": data.individual_column, "scale_cues": data.scale_cues, "notes": data.notes}
    labels = {dim: np.array(names, object) for dim, names in coords.items()}
    return {
        "observed_data": xr.Dataset({"choice": ("row", data.choice)}, {"row": np.arange(len(data))}),
        "constant_data": xr.Dataset(variables, labels, {"about": json.dumps(about)}),
        "covariates": _covariates(design),
    }


def choices_in(trace: xr.DataTree) -> Choices:
    constant = trace["constant_data"].to_dataset()
    about = json.loads(constant.attrs["about"])

    def values(name: str) -> Any:
        return constant[name].to_numpy() if name in constant else None

    def by_name(name: str, dim: str) -> Mapping[str, Any]:
        return dict(zip(values(dim).tolist(), values(name), strict=True)) if name in constant else {}

    return Choices(
        individual_column=about["individual_column"],
        individuals=tuple(values("individual").tolist()),
        options=tuple(values("option").tolist()),
        individual=values("individual_index"),
        choice=trace["observed_data"]["choice"].to_numpy(),
        payoff=values("payoff") if "payoff" in constant else np.ones(constant.sizes["row"]),
        has_payoffs="payoff" in constant,
        table=_table_in(trace["covariates"].to_dataset()),
        counts=values("counts"),
        cues=by_name("cues", "cue"),
        demonstrators=Demonstrators(values("demonstrated"), by_name("traits", "trait"))
        if "demonstrated" in constant
        else None,
        time=values("time"),
        scale_cues=about["scale_cues"],
        notes=tuple(about["notes"]),
    )
