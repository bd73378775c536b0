"""Columns that a pattern names: one for each option, {k}, or for each demonstrator, {d}."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from koshima.arrays import Flags, Floats
from koshima.data.choices import Demonstrators, Name, as_list, coded_options
from koshima.data.table import NO_LABEL, Table, folded, label
from koshima.errors import InputError
from koshima.settings import checked


def filled(pattern: str, mark: str, values: Sequence[str]) -> list[str]:
    if mark not in pattern.lower():
        raise InputError(f"The pattern {pattern!r} needs {mark} where its columns differ, as in 'seen{mark}'.")
    return [pattern.replace(mark.upper(), mark).replace(mark, value) for value in values]


def fillings(table: Table, pattern: str, mark: str) -> list[str]:
    """What stands in the place of `mark` in the columns that match."""
    before, _, after = folded(filled(pattern, mark, [mark])[0]).partition(mark)
    expression = re.compile(f"{re.escape(before)}(.+){re.escape(after)}")
    return [found[1] for name in table.header if (found := expression.fullmatch(folded(name)))]


def by_option(table: Table, pattern: str, options: Sequence[str]) -> Floats:
    names = filled(pattern, "{k}", options)
    spellings = Counter(map(folded, names))
    for name in names:
        if spellings[folded(name)] > 1 and label(name) not in table.header:
            raise InputError(
                f"{table.source} needs a column {name!r}, in that letter case, since two options differ so."
            )
    return np.column_stack([table.numbers(name) for name in names])


@checked
def read_demonstrators(
    table: Table,
    option_names: Sequence[str],
    /,
    *,
    choice: str,
    absent: Name | Sequence[Name] | None = None,
    traits: Mapping[str, str] | None = None,
) -> Demonstrators:
    places = sorted({each for each in fillings(table, choice, "{d}") if each.isdigit()}, key=int) or ["1"]
    table.spelling.check_marks(as_list(absent), option_names, "demonstrators.absent")
    seen = [coded_options(table, name, option_names, as_list(absent)) for name in filled(choice, "{d}", places)]
    present: list[Flags] = [codes != NO_LABEL for codes in seen]

    def trait(pattern: str) -> Floats:
        columns = zip(filled(pattern, "{d}", places), present, strict=True)
        return np.column_stack([table.numbers(name, needed) * needed for name, needed in columns])

    return Demonstrators(np.column_stack(seen), {name: trait(pattern) for name, pattern in (traits or {}).items()})
