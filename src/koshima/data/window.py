"""How far back an individual remembers, as users write it."""

import re
from dataclasses import dataclass
from typing import Literal

from koshima.data.dates import DAY
from koshima.errors import SettingError, shortened

_SECONDS = {
    name: seconds
    for names, seconds in {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "m min minute": 60,
        "h hr hour": 3600,
        "d day": DAY,
        "w wk week": 7 * DAY,
    }.items()
    for name in names.split()
}
_AMOUNT = r"(\d{1,15}(?:\.\d+)?|\.\d+) ?([a-z]*)"


@dataclass(frozen=True)
class Window:
    kind: Literal["time", "last", "previous round", "since own choice", "half-life"]
    size: float = float("inf")
    unit: Literal["seconds", "as given"] | None = None


def _span(kind: Literal["time", "half-life"], text: str) -> Window | None:
    if found := re.fullmatch(r"(\d{1,15}(?:\.\d+)?|\.\d+)(?: ?rounds?)?", text):
        return Window(kind, float(found[1]), "as given")
    parts = re.findall(_AMOUNT, text)
    units = [_SECONDS.get(unit) or _SECONDS.get(unit.removesuffix("s"), 0) for _, unit in parts]
    if parts and all(units) and not re.sub(_AMOUNT, "", text).strip():
        return Window(kind, sum(float(size) * unit for (size, _), unit in zip(parts, units, strict=True)), "seconds")
    return None


def parse_window(window: str | float) -> Window:
    text = " ".join(re.sub(r"_|(?<=[a-z])-(?=[a-z])", " ", shortened(str(window)).lower()).split())
    parsed: Window | None
    if not isinstance(window, str):
        parsed = Window("time", window, "as given")
    elif text == "all":
        parsed = Window("time")
    elif text in ("previous round", "last round"):
        parsed = Window("previous round")
    elif re.fullmatch("since (own )?(last )?choice", text):
        parsed = Window("since own choice")
    elif found := re.fullmatch(r"last (\d{1,15})(?: events?)?|(\d{1,15}) events?", text):
        parsed = Window("last", int(found[1] or found[2]))
    elif found := re.fullmatch(r"half ?life (.+)", text):
        parsed = _span("half-life", found[1])
    else:
        parsed = _span("time", text)
    if parsed is None or not parsed.size > 0:
        raise SettingError(
            f'window cannot be {shortened(str(window))!r}. Give a time above 0 such as "20min", or "last 5", '
            '"previous round", "since own choice", "half-life 10min" or "all".'
        )
    return parsed
