"""Numbers for people to read."""

import math
from collections.abc import Mapping
from typing import Any


def number(value: float) -> str:
    """Three significant figures, and no exponent at ordinary sizes."""
    if math.isnan(value):
        return ""
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def interval(row: Mapping[Any, Any]) -> str:
    return "" if math.isnan(row["lower"]) else f"{number(row['lower'])} to {number(row['upper'])}"
