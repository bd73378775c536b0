"""A table that reads its columns as numbers, labels or times, and says where a fault lies."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from koshima.arrays import Flags, Floats, Ints
from koshima.data.dates import DateOrder, parse_moments, seconds_of
from koshima.data.numbers import (
    GAPS,
    CellError,
    DecimalMark,
    has_doubtful_mark,
    looks_numeric,
    parse_numbers,
    proven_marks,
)
from koshima.errors import InputError, listing, shortened, suggestion

LetterCase = Literal["ignore", "keep"]

LARGEST_NUMBER = 1e100
NO_LABEL = -1


def label(value: object) -> str:
    """One spelling for 1, 1.0 and " 1 ", or for a day and its midnight: files and frames turn each into another."""
    text = unicodedata.normalize("NFKC", " ".join(str(value).split()))
    text = re.sub(r"^'(?=[=+@-])", "", text)  # the mark that keeps such text from being a formula
    return re.sub(r"^(?:(-?\d+)[.,](?:0|00|0{4,})|(\d{4}-\d\d-\d\d)[ T]00:00:00)$", r"\1\2", text)


def folded(name: object) -> str:
    return label(name).casefold()


def natural_order(text: str) -> tuple[float, list[str], str]:
    """Sorts numbers by value, and "b2" before "B10"."""
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text), [], text
    return (
        np.inf,
        [part.rjust(20, "0") if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())],
        text,
    )


class Labels(NamedTuple):
    codes: Ints  # into `names`, or NO_LABEL
    names: tuple[str, ...]

    def take(self, rows: Ints) -> "Labels":
        return Labels(self.codes[rows], self.names)


@dataclass(frozen=True)
class Spelling:
    """What the user has said about a file, where the file itself leaves doubt."""

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    letter_case: LetterCase | None = None
    sheet: str | None = None

    @property
    def name_key(self) -> Callable[[str], str]:
        """Equal for two spellings that may be one name."""
        return str if self.letter_case == "keep" else str.casefold

    def places(self, names: Iterable[str], among: Iterable[str]) -> list[int]:
        """Where each name is among others from elsewhere, or NO_LABEL. An exact spelling wins, and none is a guess."""
        exact = {name: at for at, name in enumerate(among)}
        loose: dict[str, int] = {}
        for key, at in zip(map(self.name_key, exact), exact.values(), strict=True):
            loose[key] = NO_LABEL if key in loose else at
        return [exact.get(name, loose.get(self.name_key(name), NO_LABEL)) for name in names]

    def check_marks(self, marks: Sequence[str], options: Iterable[str], setting: str) -> None:
        for mark, place in zip(marks, self.places(marks, options), strict=True):
            if place != NO_LABEL:
                raise InputError(f"{setting} has {mark!r}, which is also an option. Use another mark.")

    def check_distinct(self, names: Iterable[str], setting: str) -> None:
        earlier: dict[str, str] = {}
        for name in names:
            if (first := earlier.get(self.name_key(name))) is not None:
                remedy = "" if first == name else f' It is also {first!r}. If they differ, set letter_case = "keep".'
                raise InputError(f"{setting} lists {name!r} twice.{remedy}")
            earlier[self.name_key(name)] = name

    @property
    def of_side_tables(self) -> "Spelling":
        """`sheet` names the main table only."""
        return replace(self, sheet=None)


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    cells: pd.DataFrame  # columns by position; the index is (source, row as the user would count it)
    spelling: Spelling = field(default_factory=Spelling)
    semicolons: bool = False  # files with this separator mostly come from places with a decimal comma
    # By folded name, for a column that was joined on: where in its own file each row's cell is.
    origins: Mapping[str, pd.Series] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def source(self) -> str:
        return " and ".join(self.cells.index.unique(0))

    def take(self, rows: Ints | Flags) -> "Table":
        return replace(self, cells=self.cells.iloc[rows])

    def _with_column(self, name: str, values: Any) -> "Table":
        cells = self.cells.copy(deep=False)
        for at in self._positions[folded(name)]:
            cells.isetitem(at, values)
        return replace(self, cells=cells)

    def with_labels(self, name: str, labels: Labels) -> "Table":
        """This table with other names in one column."""
        return self._with_column(name, pd.array(list(labels.names), dtype="str").take(labels.codes))

    def with_constant(self, name: str, value: float | str) -> "Table":
        """This table with one value throughout a column."""
        return self._with_column(name, np.full(len(self), value))

    def place(self, row: int) -> str:
        source, number = self.cells.index[row]
        return f"{source}, row {number}"

    @functools.cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for at, name in enumerate(self.header):
            positions.setdefault(folded(name), []).append(at)
        return positions

    def has(self, name: str) -> bool:
        return folded(name) in self._positions

    def column(self, name: str) -> pd.Series:
        if not self.has(name):
            raise InputError(f"{self.source} has no column {name!r}. {suggestion(name, filter(None, self.header))}")
        found = self._positions[folded(name)]
        found = [at for at in found if self.header[at] == label(name)] or found
        if not all(self.cells.iloc[:, at].equals(self.cells.iloc[:, found[0]]) for at in found[1:]):
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename all but one.")
        return self.cells.iloc[:, found[0]]

    def texts(self, name: str) -> pd.Series:
        return _texts(self.column(name))

    def refuse(self, name: str, faulty: Flags, problem: str) -> None:
        """Raise for the first faulty row, if there is one."""
        if faulty.any():
            rows = np.flatnonzero(faulty)
            first = int(rows[np.argmin(self.cells.index.get_level_values(1)[rows])])
            text = _texts(self.column(name).iloc[[first]]).iloc[0]
            cell = repr(shortened(text)) if text else "The empty cell"
            others = f" ({len(rows):,} rows have this fault.)" if len(rows) > 1 else ""
            origin = self.origins[folded(name)].get(self.cells.index[first]) if folded(name) in self.origins else None
            if isinstance(origin, str):  # the count of this table's rows says nothing of that file
                raise InputError(f"{origin}, column {name!r}: {cell} {problem}")
            raise InputError(f"{self.place(first)}, column {name!r}: {cell} {problem}{others}")

    @contextmanager
    def _placing_faults(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as fault:
            self.refuse(name, fault.faulty, fault.problem)

    def decimal_mark(self, name: str) -> DecimalMark:
        return "." if self.column(name).dtype.kind in "biuf" else self._decimal_mark(self.texts(name))

    def _decimal_mark(self, texts: pd.Series) -> DecimalMark:
        if self.spelling.decimal:
            return self.spelling.decimal
        distinct = pd.Series(texts.unique())
        proven = proven_marks(distinct)
        if proven or not (has_doubtful_mark(distinct, ",") | has_doubtful_mark(distinct, ".")).any():
            return "," if proven == {","} else "."
        proven = {mark for _, column in self.cells.head(2000).items() for mark in proven_marks(_texts(column))}
        # Another column may hold lists such as "3,7", so its commas never turn this one's points into thousands.
        points_in_doubt = proven == {","} or (self.semicolons and proven != {"."})
        doubtful = (has_doubtful_mark(texts, ",") & (len(proven) != 1)) | (
            has_doubtful_mark(texts, ".") & points_in_doubt
        )
        if doubtful.any():
            raise CellError(doubtful, 'may have decimals or thousands. Set decimal = "." or decimal = ",".')
        return "," if proven == {","} else "."

    def numbers_with_gaps(self, name: str) -> Floats:
        """A gap is NaN."""
        column = self.column(name)
        if column.dtype.kind in "biuf":
            values = column.to_numpy(float, na_value=np.nan)
        else:
            texts = _texts(column)
            with self._placing_faults(name):
                values = parse_numbers(texts, self._decimal_mark(texts))
        self.refuse(name, np.abs(values) > LARGEST_NUMBER, f"is beyond ±{LARGEST_NUMBER:g}. Use a larger unit.")
        return values

    def numbers(self, name: str, needed: Flags | bool = True) -> Floats:
        """A gap is an error on the rows that are `needed`, and 0 on the others."""
        values = self.numbers_with_gaps(name)
        gaps = np.isnan(values)
        self.refuse(name, gaps & needed, "is a gap where a number is needed. Fill it in, or remove the row.")
        return np.where(gaps, 0.0, values)

    def is_numeric(self, name: str) -> bool:
        """True if most cells are numbers, so that a stray word is an error and does not make a factor."""
        column = self.column(name)
        if column.dtype.kind in "biuf" or isinstance(column.dtype, pd.CategoricalDtype):
            return column.dtype.kind in "biuf"
        counts = _texts(column).value_counts().drop(list(GAPS), errors="ignore")
        return bool(2 * counts[looks_numeric(counts.index.to_series())].sum() >= counts.sum())

    def moments(self, name: str) -> Floats:
        """Numbers as they are, and dates or times in seconds."""
        column = self.column(name)
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            self.refuse(name, column.isna().to_numpy(), "is a gap. Fill it in, or remove the row.")
            return np.asarray(column.cat.codes, float)
        if not self.holds_dates(name):
            return self.numbers(name)
        gaps = column.isna() if column.dtype.kind in "mM" else _texts(column).isin(GAPS)
        self.refuse(name, gaps.to_numpy(), "is a gap where a date or time is needed. Fill it in, or remove the row.")
        if column.dtype.kind in "mM":
            return seconds_of(column)
        with self._placing_faults(name):
            return parse_moments(_texts(column).reset_index(drop=True), self.spelling.dates)

    def holds_dates(self, name: str) -> bool:
        column = self.column(name)
        if column.dtype.kind in "biufmM":
            return column.dtype.kind in "mM"
        dated = r"\d:\d\d|\d+[./ -] ?\d\d?[./ -] ?\d|\d.*[A-Za-z]{3}.*\d|[A-Za-z]{3}.*\d\D+\d"
        return bool(_texts(column.head(1000)).str.contains(dated).mean() > 0.5)

    def labels(self, name: str, gaps: Sequence[str] = ("",)) -> Labels:
        """Trimmed names in natural order, or in a categorical column's own. The `gaps` get NO_LABEL."""
        column = self.column(name)
        codes, distinct = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
        spelt = [label(each) for each in distinct]
        names = list(dict.fromkeys(each for each in spelt if each not in gaps))
        if not isinstance(column.dtype, pd.CategoricalDtype):
            names.sort(key=natural_order)
        key = self.spelling.name_key
        kept: dict[str, str] = {}
        for each in names:
            first = kept.setdefault(key(each), each)
            if first != each and self.spelling.letter_case is None and not {first, each} <= set(GAPS):
                self.refuse(
                    name,
                    np.array([*spelt, ""])[codes] == each,
                    f'differs from {listing([first])} only in letter case. Set letter_case = "ignore" if they are '
                    'the same, or letter_case = "keep" if they are not.',
                )
        code_of = {each: code for code, each in enumerate(kept)}
        recoded = [NO_LABEL if each in gaps else code_of[key(each)] for each in spelt]
        return Labels(np.array([*recoded, NO_LABEL], np.int64)[codes], tuple(kept.values()))

    def complete_labels(self, name: str, gaps: Sequence[str] = ("",)) -> Labels:
        labels = self.labels(name, gaps)
        remedy = "Fill it in, or remove the row."
        if self.column(name).isna().any():
            remedy += " pandas reads the name NA as a gap, unless it is given keep_default_na=False."
        self.refuse(name, labels.codes == NO_LABEL, f"is a gap where a name is needed. {remedy}")
        return labels

    def refuse_slips(self, name: str, labels: Labels, remedy: str) -> None:
        """A name with a stray full stop or question mark would count as another."""
        used = {labels.names[code]: code for code in np.unique(labels.codes[labels.codes != NO_LABEL])}
        for each, code in used.items():
            if (bare := each.rstrip(".,;:?!*")) != each and bare in used:
                self.refuse(name, labels.codes == code, f"looks like a slip for {bare!r}. Correct it, or {remedy}.")

    def covariate(self, name: str) -> "Floats | pd.Categorical[str]":
        if self.is_numeric(name):
            return self.numbers(name)
        codes, names = self.complete_labels(name, GAPS)
        return pd.Categorical.from_codes(codes, pd.Index(names), ordered=True)


def _texts(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip()
