"""Check what users type, in Python or in TOML, against the annotations of what receives it."""

import functools
import inspect
import math
import numbers
import os
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar

from koshima.errors import SettingError, listing, shortened, suggestion

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

AnyPath = Path | str

_DESCRIPTIONS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a finite number",
    str: "text",
    Path: "a path",
    Mapping: "a table of names and values",
    Sequence: "a list",
}


class _Mismatch(Exception):
    pass


def _describe(kind: Any) -> str:
    origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin is Literal:
        return "one of " + listing(parts)
    if origin in (types.UnionType, typing.Union):
        return " or ".join(dict.fromkeys(_describe(part) for part in parts if part is not types.NoneType))
    if origin in (Mapping, Sequence) and parts[-1] is not Any:
        return f"{_DESCRIPTIONS[origin]} (each {_describe(parts[-1])})"
    return _DESCRIPTIONS.get(origin) or f"a {origin.__name__}"


def _convert(value: Any, kind: Any) -> Any:
    origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
    if kind is Any:
        return value
    if origin in (types.UnionType, typing.Union):
        for part in parts:
            try:
                return _convert(value, part)
            except _Mismatch:
                continue
    elif origin is Literal:
        if isinstance(value, str) and value.strip().lower() in parts:
            return value.strip().lower()
    elif origin in (int, float):
        # R hands over whole numbers as doubles.
        is_number = (
            isinstance(value, numbers.Real)
            and not isinstance(value, bool)
            and -1e300 < typing.cast(float, value) < 1e300
        )
        if is_number and (origin is float or value == math.floor(value)):
            return origin(value)
    elif origin is Path:
        if isinstance(value, str | os.PathLike):
            return Path(value).expanduser()
    elif origin is Mapping:
        if isinstance(value, list) and not value:  # R's empty list
            return {}
        if isinstance(value, Mapping):
            return {_convert(key, parts[0]): _convert(each, parts[1]) for key, each in value.items()}
    elif origin is Sequence:
        if isinstance(value, str | numbers.Real):  # R has no vector of length 1 that differs from its element
            return (_convert(value, parts[0]),)
        if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
            return tuple(_convert(each, parts[0]) for each in value)
    elif isinstance(value, origin):
        return value
    raise _Mismatch


def convert(name: str, value: Any, kind: Any) -> Any:
    """`value` as the annotated type, or an error that says what `name` takes."""
    try:
        return _convert(value, kind)
    except _Mismatch:
        raise SettingError(f"{name} must be {_describe(kind)}, not {shortened(repr(value))}.") from None


def check_keys(given: Iterable[str], known: Iterable[str], what: str = "setting") -> None:
    known = list(known)
    for key in given:
        if key not in known:
            raise SettingError(f"Unknown {what} {shortened(str(key))!r}. {suggestion(str(key), known)}")


def check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise SettingError(f"{name} must be from {least:,} to {most:,}, not {value:,}.")


@functools.cache
def _annotations(function: Callable[..., Any]) -> tuple[inspect.Signature, dict[str, Any]]:
    return inspect.signature(function), typing.get_type_hints(function)


def _converted_arguments(function: Callable[..., Any], args: Any, kwargs: Any) -> inspect.BoundArguments:
    signature, kinds = _annotations(function)
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
        named = [name for name, each in signature.parameters.items() if each.kind != each.POSITIONAL_ONLY]
        check_keys(kwargs, (name for name in named if name != "self"))
    bound = signature.bind_partial(*args, **kwargs)
    for name, parameter in signature.parameters.items():
        if name in bound.arguments:
            if (
                parameter.kind != parameter.VAR_KEYWORD
                and name in kinds
                and bound.arguments[name] is not parameter.default
            ):
                bound.arguments[name] = convert(name, bound.arguments[name], kinds[name])
        elif parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD:
            raise SettingError(f"The setting {name!r} is needed.")
    return bound


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Refuse unknown, missing and ill-typed arguments with an `InputError`."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        bound = _converted_arguments(function, args, kwargs)
        return function(*bound.args, **bound.kwargs)

    return call


def checked_fields(kind: type[Result]) -> type[Result]:
    """`checked`, for the fields of a dataclass."""
    kind.__init__.__annotations__.update(typing.get_type_hints(kind))
    kind.__init__ = checked(kind.__init__)  # type: ignore[method-assign]
    return kind
