"""The errors that users are meant to read."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Data, a model or a setting cannot be used. The message says where, why and what to do."""


class SettingError(InputError):
    """A keyword is unknown, missing or of the wrong kind. Whoever read it from a file adds which file."""


class UnidentifiedError(InputError):
    """These data cannot inform some parameter at all."""


class ConvergenceWarning(UserWarning):
    """A fit failed its own checks."""


@contextmanager
def prefixed(
    place: str, caught: type[InputError] = InputError, raised: type[InputError] = InputError
) -> Iterator[None]:
    """Say where an error arose, unless `place` is empty."""
    try:
        yield
    except caught as error:
        raise raised(f"{place}: {error}" if place else str(error)) from None


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quoted names, cut short where there are many."""
    quoted = [repr(shortened(str(name))) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[:most] + "…"


def nearest(name: str, known: Iterable[str]) -> str | None:
    spellings = {shortened(each).casefold(): each for each in known}
    matches = difflib.get_close_matches(shortened(name).casefold(), spellings, n=1, cutoff=0.5)
    return spellings[matches[0]] if matches else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    known = list(known)
    match = nearest(name, known)
    if match is not None:
        return f"Did you mean {match!r}?"
    return f"Choose from {listing(known, 20)}." if known else "There are none to choose from."
