"""Seeds for replicates, each of which can be run again alone."""

import numpy as np

from koshima.arrays import Ints

# 49 bits make at most 15 digits, which survive a spreadsheet, R and JavaScript.
_SPARE_BITS = np.uint64(15)


def replicate_seeds(seed: int, replicates: int) -> Ints:
    """The first is `seed` itself. Asking for more keeps the earlier ones."""
    return np.append(seed, cell_seeds(seed, 0, 1, replicates))


def cell_seeds(seed: int, cell: int, first: int, end: int) -> Ints:
    """Of the replicates from `first` to before `end`. Cells are independent."""
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(cell,))).advance(first)
    return (stream.random_raw(end - first) >> _SPARE_BITS).astype(np.int64)
