"""A description of choices in which a misread column stands out."""

import numpy as np
import pandas as pd

from koshima.data.choices import Choices
from koshima.data.table import NO_LABEL
from koshima.errors import listing


def overview(data: Choices) -> str:
    made, options = np.diff(data.first_row), len(data.options)
    chosen = np.bincount(data.choice, minlength=options)
    paid = np.bincount(data.choice, data.payoff, options) / np.where(chosen, chosen, np.nan)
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
