"""A description of choices in which a misread column stands out."""

import numpy as np
import pandas as pd

from koshima.arrays import Floats, Ints
from koshima.data.choices import Choices
from koshima.data.table import NO_LABEL
from koshima.errors import listing


def chosen_and_paid(data: Choices) -> tuple[Ints, Floats]:
    """How often each option was chosen, and its mean payoff."""
    chosen = np.bincount(data.choice, minlength=len(data.options))
    return chosen, np.bincount(data.choice, data.payoff, len(data.options)) / np.where(chosen, chosen, np.nan)


def overview(data: Choices) -> str:
    made, options = np.diff(data.first_row), len(data.options)
    chosen, paid = chosen_and_paid(data)
    columns = {"option": np.array(data.options), "chosen": chosen, "mean payoff": paid}
    lines = [
        repr(data),
        f"Individuals: {listing(data.individuals)}",
        f"Choices by each: {made.min():,} to {made.max():,}, median {np.median(made):,g}",
        f"Payoffs: {data.payoff.min():.6g} to {data.payoff.max():.6g}",
    ]
    if data.time is not None:
        lines.append(f"From the first choice to the last: {np.ptp(data.time):,.10g} (seconds, if the log has dates)")
    if data.counts is not None:
        lines.append(f"Choices made having seen nothing: {(~data.counts.any(axis=1)).sum():,}")
        columns["mean count"] = data.counts.mean(axis=0)
    columns |= {f"mean cue {name}": values.mean(axis=0) for name, values in data.cues.items()}
    if data.demonstrators is not None:
        watched = data.demonstrators.choice
        columns["demonstrators"] = np.bincount(watched[watched != NO_LABEL], minlength=options)
    table = pd.DataFrame(columns).to_string(index=False, float_format="{:.4g}".format, na_rep="")
    return "\n".join([*lines, "", table, ""])
