"""The individuals of a study, found by name wherever a file mentions them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from koshima.arrays import Flags, Ints
from koshima.data.numbers import GAPS
from koshima.data.table import NO_LABEL, Labels, LetterCase, label, natural_order
from koshima.errors import InputError, nearest, shortened

MOST_NAMES_SHOWN = 12


class Roster:
    def __init__(self, names: Iterable[str], aliases: Mapping[str, str], letter_case: LetterCase | None) -> None:
        # Unless the user says so, a name in another case is reported as a stranger, and not taken for a known one.
        self._fold = str.casefold if letter_case == "ignore" else str
        self.aliases = {self._fold(label(typed)): label(meant) for typed, meant in aliases.items()}
        for meant in self.aliases.values():
            if self._meant(meant) != meant:
                raise InputError(
                    f"aliases corrects a name to {meant!r}, and that to another. Give each its final name."
                )
        spellings: dict[str, str] = {}
        for name in map(self._meant, names):
            spellings.setdefault(self._fold(name), name)
        self.names = tuple(sorted(spellings.values(), key=natural_order))
        self._codes = {self._fold(name): code for code, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def _meant(self, name: str) -> str:
        return self.aliases.get(self._fold(name), name)

    def codes(self, labels: Labels) -> Ints:
        """Places in `names`. A gap or an unknown name gives NO_LABEL."""
        places = [self._codes.get(self._fold(self._meant(name)), NO_LABEL) for name in labels.names]
        return np.array([*places, NO_LABEL], np.int64)[labels.codes]

    def strangers(self, labels: Labels) -> Counter[str]:
        """How often each unknown name occurs."""
        unknown = tally(labels, self.codes(labels) == NO_LABEL)
        return Counter({name: count for name, count in unknown.items() if name not in GAPS})


def tally(labels: Labels, rows: Flags) -> Counter[str]:
    codes = labels.codes[rows]
    counts, totals = np.bincount(codes[codes != NO_LABEL]), Counter[str]()
    for code in np.flatnonzero(counts):
        totals[labels.names[code]] += int(counts[code])
    return totals


def counted(counts: Counter[str], known: Sequence[str] = ()) -> str:
    """The commonest names, each with its count and the nearest known name."""
    parts = []
    for name, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:MOST_NAMES_SHOWN]:
        match = nearest(name, known)
        parts.append(f"{shortened(name)!r} ({count:,}{f'; nearest {match!r}' if match else ''})")
    more = len(counts) - len(parts)
    return ", ".join(parts) + (f" and {more:,} more" if more else "")
