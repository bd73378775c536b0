"""A simulated study, to fit and to save."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from koshima.data.choices import Choices
from koshima.errors import InputError
from koshima.files import csv_text, write_files
from koshima.learning.model import Model
from koshima.learning.population import Population
from koshima.provenance import versions
from koshima.settings import AnyPath, checked
from koshima.toml_files import toml_text


@dataclass(frozen=True, repr=False)
class Simulated:
    events: pd.DataFrame  # the log
    choices: Choices  # what `read_events` makes of it
    truth: pd.DataFrame
    population: Population
    model: Model
    seed: int

    def __repr__(self) -> str:
        return f"Simulated, with seed {self.seed}: {self.choices}"

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords with which `read_events` reads the log."""
        population, traits = self.population, self.population.traits
        columns = {
            "individual": self.choices.individual_column,
            "choice": "choice",
            "time": "round",
            "payoff": "payoff",
        }
        watched = {"choice": "watched{d}", "traits": {name: f"watched{{d}}_{name}" for name in traits or ()}}
        return (
            columns
            | {"tutor": "tutor", "options": population.option_names, "scale_cues": False}
            | ({"letter_case": "keep"} if population.spelling.letter_case else {})
            | ({} if traits is None else {"demonstrators": watched})
            | {"audience": "audience", "window": population.window, "cues": population.cues}
        )

    @checked
    def save(self, folder: AnyPath) -> None:
        """Write events.csv, truth.csv, and a study.toml that fits them. It replaces only an earlier simulation's."""
        events, truth, study_file = (Path(folder, name) for name in ("events.csv", "truth.csv", "study.toml"))
        is_simulated = study_file.is_file() and study_file.read_bytes().startswith(b"# SIMULATED data, from:")
        for path in (events, truth, study_file):
            if path.exists() and not is_simulated:
                raise InputError(f"{path} is not from a simulation, and would be lost. Choose another folder.")
        data = {"file": "events.csv"} | self.reading
        observation = {name: data.pop(name) for name in ("audience", "window", "cues")}
        study = {"data": data, "observation": observation, "model": self.model.stated_settings()}
        about = {"seed": self.seed, "versions": versions(), "population": vars(self.population)}
        comments = "".join(f"# {line}\n" for line in ["SIMULATED data, from:", *toml_text(about).splitlines()] if line)
        write_files({
            events: csv_text(self.events),
            truth: csv_text(self.truth),
            study_file: comments + toml_text(study),
        })  # fmt: skip
