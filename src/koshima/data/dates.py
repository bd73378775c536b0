"""Dates and times of day as people spell them, in seconds. Day and month are never guessed."""

import datetime
import re
from typing import Literal

import numpy as np
import pandas as pd
from dateutil import parser

from koshima.arrays import Floats
from koshima.data.numbers import CellError, matches

DateOrder = Literal["day-first", "month-first", "year-first"]

DAY = 86400

_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_ZONE = r"Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?"
_CLOCK = re.compile(
    r"(?i)^(?P<date>.*?)(?:(?:^|[T ,]+)(?:at )?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    rf" *(?:(?P<half>[ap])\.?m\.?)? *(?P<zone>{_ZONE})?)?$"
)
_THREE_NUMBERS = re.compile(r"(\d{1,4})[./ -] ?(\d{1,2})[./ -] ?(\d{1,4})\.?")
_FIELDS: dict[DateOrder, tuple[int, int, int]] = {
    "day-first": (2, 1, 0),
    "month-first": (2, 0, 1),
    "year-first": (0, 1, 2),
}
_EPOCH = datetime.date(1970, 1, 1)
_NOT_A_DATE = "is not a date or time. Write it as 2018-05-31 06:55:29."


def seconds_of(moments: pd.Series) -> Floats:
    """From a column that pandas already holds as moments or durations."""
    origin = pd.Timedelta(0) if moments.dtype.kind == "m" else pd.Timestamp(0, tz=moments.dt.tz)
    return np.asarray((moments - origin).dt.total_seconds().to_numpy(float, na_value=np.nan))


def _numeric_day(numbers: tuple[str, ...], order: DateOrder) -> float:
    year, month, day = (numbers[at] for at in _FIELDS["year-first" if len(numbers[0]) == 4 else order])
    century = {2: 1900 if int(year) > 68 else 2000, 4: 0}
    try:
        return (datetime.date(century[len(year)] + int(year), int(month), int(day)) - _EPOCH).days
    except (KeyError, ValueError):
        return np.nan


def _worded_day(text: str, order: DateOrder | None) -> float:
    """A date that names its month. Two defaults give two answers if the text leaves a part out."""
    try:
        first, second = (
            parser.parse(text, default=default, dayfirst=order != "year-first", yearfirst=order == "year-first").date()
            for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
        )
    except (ValueError, OverflowError):
        return np.nan
    return (first - _EPOCH).days if first == second and re.search("[A-Za-z]{3}", text) else np.nan


def _days(dates: pd.Series, order: DateOrder | None) -> Floats:
    codes, distinct = pd.factorize(dates)
    found = [_THREE_NUMBERS.fullmatch(text) for text in distinct]
    worded = [0 if match else _worded_day(text, order) for match, text in zip(found, distinct, strict=True)]
    readings = {
        each: np.array([_numeric_day(match.groups(), each) if match else 0 for match in found]) + worded
        for each in ([order] if order else _FIELDS)
    }
    valid = {each: days for each, days in readings.items() if not np.isnan(days).any()}
    if not valid:
        raise CellError(min((np.isnan(days) for days in readings.values()), key=np.sum)[codes], _NOT_A_DATE)
    # Almost any date with a short year can be read year-first. That is a rival only if it takes fewer years.
    if len(valid) > 1 and "year-first" in valid:
        year_first = valid.pop("year-first")
        if np.ptp(year_first) < min(np.ptp(days) for days in valid.values()) - 366:
            valid["year-first"] = year_first
    days, *rivals = valid.values()
    for rival in rivals:
        if (rival != days).any():
            choices = " or ".join(f'dates = "{each}"' for each in valid)
            raise CellError((rival != days)[codes], f"could be {' or '.join(valid)}. Say which, with {choices}.")
    return np.asarray(days[codes], float)


def _zone_seconds(zone: str) -> int:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (-1 if "-" in zone else 1) * (int(digits[:2]) * 3600 + int(digits[2:]) * 60)


def _check_alike(present: pd.Series, what: str) -> None:
    if present.any() and not present.all():
        rarer = present if present.mean() < 0.5 else ~present
        raise CellError(rarer.to_numpy(), f"differs from other rows in whether it has {what}. Write them all alike.")


def parse_moments(texts: pd.Series, order: DateOrder | None) -> Floats:
    """Dates, times of day, or both."""
    if matches(texts, _ISO).all():
        seconds = seconds_of(pd.to_datetime(texts, format="ISO8601", errors="coerce"))
        if np.isnan(seconds).any():
            raise CellError(np.isnan(seconds), _NOT_A_DATE)
        return seconds
    parts = texts.str.replace("[\\s\u202f\u00a0]+", " ", regex=True).str.slice(0, 80).str.extract(_CLOCK).fillna("")
    hour, minute, second = (
        parts[name].str.replace(",", ".").replace("", "0").to_numpy(float) for name in ("hour", "minute", "second")
    )
    half = parts["half"].str.lower().to_numpy()
    impossible = (minute > 59) | (second >= 61) | (hour > np.where(half == "", 24, 12))
    if impossible.any():
        raise CellError(impossible, _NOT_A_DATE)
    _check_alike(parts["date"] != "", "a date")
    _check_alike(parts["zone"][parts["hour"] != ""].ne("").reindex(parts.index).ffill().bfill().eq(True), "a time zone")
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "p"))
    zone = parts["zone"].map({each: _zone_seconds(each) for each in parts["zone"].unique()}).to_numpy(float)
    days = _days(parts["date"], order) if (parts["date"] != "").all() else 0
    return np.asarray(days * DAY + hour * 3600 + minute * 60 + second - zone)
