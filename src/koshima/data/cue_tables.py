"""Choices as a wide table."""

import numpy as np
import pandas as pd

from koshima.data.choices import Choices
from koshima.data.cues import COUNT
from koshima.data.table import folded
from koshima.errors import InputError


def cue_table(data: Choices) -> pd.DataFrame:
    """The choices in the order of their files, with count_<option> and <cue>_<option> in place of any such columns."""
    social = ({} if data.counts is None else {COUNT: data.counts}) | dict(data.cues)
    added = {}
    for name, values in social.items():
        whole = (values % 1 == 0).all() and np.abs(values).max() < 2**53
        for option, column in zip(data.options, values.T, strict=True):
            added[f"{name}_{option}"] = column.astype(np.int64) if whole else column
    if len(added) < len(social) * len(data.options):
        raise InputError("Two cues and options together spell the same column name. Rename one of the cues.")
    table, taken = data.table, set(map(folded, added))
    kept = [at for at, name in enumerate(table.header) if folded(name) not in taken]
    cells = table.cells.iloc[:, kept].set_axis([table.header[at] for at in kept], axis=1).reset_index(drop=True)
    index = table.cells.index
    rows = np.lexsort((index.get_level_values(1), pd.factorize(index.get_level_values(0), sort=True)[0]))
    return pd.concat([cells, pd.DataFrame(added)], axis=1).iloc[rows].reset_index(drop=True)
