"""The paper's claim: attachment and discounting together succeed where either alone is slow."""

from typing import NamedTuple

import pandas as pd

from koshima.settings import checked
from koshima.sweeps.results import Sweep
from koshima.urns.scenario import Scenario
from koshima.urns.sweeping import sweep

CONDITIONS = {
    "isolated": {},
    "attachment": {"social": "attachment"},
    "discounting": {"discount": 0.99},
    "both": {"social": "attachment", "discount": 0.99},
}
SCENARIO = Scenario(researchers=10, ticks=5000, social_rate=0.1)
ORIGINAL = "original code"
_ALTERNATIVES = [
    ("efficiency", "coloured"),
    ("efficiency", "wins"),
    ("rewire", "keep"),
    ("rewire", "compare"),
    ("clone_age", "inherit"),
    ("copy_from", "anyone"),
]
_RULES: dict[str, dict[str, str]] = {ORIGINAL: {}} | {
    f"{name} = {value}": {name: value} for name, value in _ALTERNATIVES
}


class Claim(NamedTuple):
    sweep: Sweep
    verdicts: pd.DataFrame  # by rule: the lead of "both" over its nearest rival, and whether the claim survives


@checked
def claim(
    *, replicates: int = 100, seed: int | None = None, threads: int | None = None, progress: bool = True
) -> Claim:
    """10 researchers for 5,000 ticks, in four conditions, under the original rules and each alternative.

    The claim survives if the 95% interval of the lead of "both" is above 0 against each other condition.
    """
    result = sweep(
        SCENARIO,
        {"rule": _RULES, "condition": CONDITIONS},
        replicates=replicates,
        seed=seed,
        record_every=100,
        threads=threads,
        progress=progress,
    )
    gaps = result.differences("condition", baseline="both", measure="accuracy")
    nearest = gaps.loc[gaps["upper"].fillna(float("inf")).groupby(gaps["rule"], sort=False).idxmax()]
    verdicts = pd.DataFrame({
        "rule": nearest["rule"],
        "nearest": nearest["condition"],
        "lead": -nearest["difference"],
        "lower": -nearest["upper"],
        "upper": -nearest["lower"],
        "survives": nearest["upper"] < 0,
    })  # fmt: skip
    return Claim(result, verdicts.reset_index(drop=True))
