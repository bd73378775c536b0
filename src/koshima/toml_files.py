"""Read and write the TOML files that hold studies, plans and scenarios."""

import tomllib
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import tomli_w

from koshima.errors import InputError, SettingError, prefixed
from koshima.files import read_text
from koshima.settings import check_keys, convert

MOST_TOML_BYTES = 20_000_000


def within(path: Path | None, section: str = "", errors: type[InputError] = InputError) -> AbstractContextManager[None]:
    """Say where in which file an error arose."""
    return prefixed(f"{path}{section and f', [{section}]'}" if path else "", errors)


def keywords(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys are read in any letter case, and with - for _."""
    named = {key.strip().lower().replace("-", "_"): value for key, value in table.items()}
    if len(named) < len(table):
        raise SettingError("A key is given twice, in different spellings. Keep one.")
    return named


def read_toml(path: Path, latest_format: int) -> dict[str, Any]:
    """The top-level keywords, without `format`."""
    try:
        # Text that is pasted from a web page often has no-break spaces.
        document = tomllib.loads(read_text(path, MOST_TOML_BYTES).replace("\u00a0", " "))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, true and false are lower case, "
            "and a path needs / or single quotes."
        ) from None
    with within(path):
        document = keywords(document)
        if convert("format", document.pop("format", latest_format), int) > latest_format:
            raise InputError("It is in the format of a later koshima. Upgrade koshima to read it.")
    return document


def read_sections(path: Path, latest_format: int, known: Sequence[str]) -> dict[str, dict[str, Any]]:
    document = read_toml(path, latest_format)
    with within(path):
        check_keys(document, known, "section")
        return {name: convert(name, section, Mapping[str, Any]) for name, section in document.items()}


def toml_text(document: Mapping[str, Any]) -> str:
    """Keys become text, and None is left out, since TOML has neither."""

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(key): plain(each) for key, each in value.items() if each is not None}
        return [plain(each) for each in value] if isinstance(value, list | tuple) else value

    return tomli_w.dumps(plain(document))
