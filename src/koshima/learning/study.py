"""The study file: one TOML file that names the data, its columns and the model."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from koshima.data.choices import Choices
from koshima.data.wide import read_choices
from koshima.errors import InputError, SettingError, suggestion
from koshima.learning.model import PRESETS, Model
from koshima.learning.sampling import Sampling
from koshima.settings import AnyPath, check_keys, checked, convert
from koshima.toml_files import keywords, read_sections, within

FORMAT = 1
_SECTIONS = ("data", "observation", "model", "sampling")
_OBSERVATION = ("audience", "separator", "group", "presence", "network", "window", "cues")


@dataclass(frozen=True)
class Study:
    data: Choices
    model: Model
    sampling: dict[str, Any]  # keywords for `fit`
    files: tuple[Path, ...] = ()  # the study file, and all that it names
    with_window: Callable[[str | float], Choices] | None = None  # reads an event log again with another window


def _with_paths(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    def located(name: str, value: Any) -> list[Path]:
        paths = convert(name, value, Path | Sequence[Path])
        return [folder / each for each in ([paths] if isinstance(paths, Path) else paths)]

    found: dict[str, Any] = {
        key: located(key, settings[key]) for key in ("file", "attributes", "presence") if key in settings
    }
    if "relations" in settings:
        relations = convert("relations", settings["relations"], Mapping[str, Any])
        found["relations"] = {name: located(f"relations.{name}", each) for name, each in relations.items()}
    return {**settings, **found}


def study_model(settings: Mapping[str, Any]) -> Model:
    settings = keywords(settings)
    if "preset" not in settings:
        return Model(**settings)
    preset = convert("preset", settings.pop("preset"), str).strip().lower().replace("_", "-")
    if preset not in PRESETS:
        raise InputError(f"Unknown preset {preset!r}. {suggestion(preset, PRESETS)}")
    return PRESETS[preset](**settings)


@checked
def read_study(path: AnyPath) -> Study:
    """Read a study file and its data. Paths in it are relative to the file."""
    path = Path(path)
    document = read_sections(path, FORMAT, _SECTIONS)
    with within(path):
        data, observation, model, sampling = (keywords(document.get(name, {})) for name in _SECTIONS)
    with within(path, "model"):
        stated_model = study_model(model)
    with within(path, "sampling"):
        if "seed" in sampling:
            raise SettingError("The seed belongs to a run, not to a study. Give it as --seed, or to fit.")
        sampling = asdict(Sampling(**sampling))
    with within(path, "data", SettingError):
        if "file" not in data:
            raise SettingError("The setting 'file' is needed, as in file = \"choices.csv\".")
        data = _with_paths(path.parent, data)
        file = data.pop("file")
        files = (path, *file, *data.get("attributes", ()), *itertools.chain(*data.get("relations", {}).values()))
        if "observation" not in document:
            if "time" in data:
                raise SettingError("time belongs to an event log. Add an [observation] section, or use order.")
            return Study(read_choices(file, **data), stated_model, sampling, files)
        for key in data.keys() & {*_OBSERVATION, "counts"}:
            raise SettingError(f"With [observation], cues are built from the log, so {key!r} does not belong here.")
    with within(path, "observation", SettingError):
        check_keys(observation, _OBSERVATION)
        observation = _with_paths(path.parent, observation)
        files += tuple(observation.get("presence", ()))
    from koshima.data.events import read_events  # a wide table has no need of its libraries

    read = functools.partial(read_events, file, **data, **observation)
    with within(path, "", SettingError):
        return Study(read(), stated_model, sampling, files, lambda window: read(window=window))
