"""Numbers as people spell them."""

from typing import Literal

import numpy as np
import pandas as pd

from koshima.arrays import Flags, Floats

DecimalMark = Literal[".", ","]

GAPS = ("", "NA", "N/A", "#N/A", "NaN", "nan", "n/a", "NULL", "<NA>")

_PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_TRUTH = {"true": "1", "false": "0"}
_GROUPED = {mark: rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+" for mark in ".,"}


class CellError(Exception):
    """A fault in one column, which `Table` then places in its file and row."""

    def __init__(self, faulty: Flags, problem: str) -> None:
        self.faulty, self.problem = faulty, problem


def matches(texts: pd.Series, pattern: str) -> Flags:
    return texts.str.fullmatch(pattern).to_numpy(bool)


def _other(mark: DecimalMark) -> DecimalMark:
    return "," if mark == "." else "."


def _tidied(texts: pd.Series) -> pd.Series:
    texts = texts.str.normalize("NFKC").str.replace("−", "-").str.lower().replace(_TRUTH)
    return texts.str.replace("(\\d)[ \u00a0\u202f'’](\\d{3})", r"\1\2", regex=True)


def looks_numeric(texts: pd.Series) -> Flags:
    return matches(_tidied(texts), r"[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)?")


def proven_marks(texts: pd.Series) -> set[DecimalMark]:
    """The marks that appear where a separator of thousands could not stand."""
    proven: set[DecimalMark] = set()
    mark: DecimalMark
    for mark in (".", ","):
        decimal = rf"([+-]?\d*|{_GROUPED[_other(mark)]})\{mark}\d+([eE][+-]?\d+)?"
        if (matches(texts, decimal) & ~matches(texts, _GROUPED[mark])).any():
            proven.add(mark)
    return proven


def has_doubtful_mark(texts: pd.Series, mark: DecimalMark) -> Flags:
    """Where the mark could be either decimal or a separator of thousands, as in 1,234."""
    return matches(texts, _GROUPED[mark])


def parse_numbers(texts: pd.Series, mark: DecimalMark) -> Floats:
    """Gaps give NaN."""
    gaps = texts.isin(GAPS).to_numpy()
    if mark == "," or not (matches(texts, _PLAIN) | gaps).all():
        texts = _tidied(texts)
        grouped = matches(texts, rf"{_GROUPED[_other(mark)]}(\{mark}\d*)?")
        texts = texts.mask(grouped, texts.str.replace(_other(mark), ""))
        if mark == ",":
            texts = texts.str.translate(str.maketrans(",.", ".,"))
        faulty = ~(matches(texts, _PLAIN) | gaps)
        if faulty.any():
            raise CellError(faulty, f"is not a number with the decimal mark '{mark}'. Type a number there.")
    return np.asarray(texts.mask(gaps, "nan").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan))
