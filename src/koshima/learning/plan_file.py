"""The plan file: a population to simulate, its model and true values, and a grid of designs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from koshima.learning.model import Model
from koshima.learning.population import Population
from koshima.learning.study import study_model
from koshima.learning.term_keys import dotted
from koshima.settings import convert
from koshima.toml_files import keywords, read_sections, within

FORMAT = 1


class StudyPlan(NamedTuple):
    population: Population
    model: Model
    parameters: dict[str, Any]
    grid: dict[str, Any]
    rivals: dict[str, Model] | None
    sampling: dict[str, Any]


def _flat_grid(grid: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads the key updating.age as a table of lists, where a factor of named bundles is a table of tables."""
    return dotted(grid, lambda inner: all(isinstance(each, list) for each in inner.values()))


def read_plan(path: Path) -> StudyPlan:
    sections = read_sections(path, FORMAT, StudyPlan._fields)
    with within(path, "population"):
        population = Population(**keywords(sections.get("population", {})))
    with within(path, "model"):
        model = study_model(sections.get("model", {}))
    with within(path, "rivals"):
        stated = convert("rivals", sections.get("rivals", {}), Mapping[str, Mapping[str, Any]])
        rivals = {name: study_model(each) for name, each in stated.items()} if "rivals" in sections else None
    grid, sampling = _flat_grid(sections.get("grid", {})), keywords(sections.get("sampling", {}))
    return StudyPlan(population, model, sections.get("parameters", {}), grid, rivals, sampling)
