"""The study file: one TOML file that names the data, its columns and the model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from koshima.data.choices import Choices
from koshima.data.wide import read_choices
from koshima.errors import InputError, SettingError, suggestion
from koshima.learning.model import PRESETS, Model
from koshima.learning.sampling import Sampling
from koshima.settings import AnyPath, check_keys, checked, convert, read_toml

FORMAT = 1
_SECTIONS = ("data", "model", "sampling")


@dataclass(frozen=True)
class Study:
    data: Choices
    model: Model
    sampling: dict[str, Any]  # keywords for `fit`


@contextmanager
def _within(path: Path, section: str, errors: type[InputError] = InputError) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise InputError(f"{path}{section and f', [{section}]'}: {error}") from None


def _keywords(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys are read in any letter case, and with - for _."""
    keywords = {key.strip().lower().replace("-", "_"): value for key, value in table.items()}
    if len(keywords) < len(table):
        raise SettingError("A key is given twice, in different spellings. Keep one.")
    return keywords


def study_model(settings: Mapping[str, Any]) -> Model:
    settings = dict(settings)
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
    document = read_toml(path)
    with _within(path, ""):
        document = _keywords(document)
        if convert("format", document.pop("format", FORMAT), int) > FORMAT:
            raise InputError("It is in the format of a later koshima. Upgrade koshima to read it.")
        check_keys(document, _SECTIONS, "section")
        data, model, sampling = (
            _keywords(convert(name, document.get(name, {}), Mapping[str, Any])) for name in _SECTIONS
        )
    with _within(path, "model"):
        stated_model = study_model(model)
    with _within(path, "sampling"):
        sampling = asdict(Sampling(**sampling))
    with _within(path, "data", SettingError):
        if "file" not in data:
            raise SettingError("The setting 'file' is needed, as in file = \"choices.csv\".")
        file = path.parent / convert("file", data.pop("file"), Path)
        return Study(read_choices(file, **data), stated_model, sampling)
