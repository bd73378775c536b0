"""What to try when a sample fails its checks."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from koshima.arrays import Flags
from koshima.learning.diagnostics import mixing
from koshima.learning.nuts import Tuning
from koshima.learning.posterior import Draws
from koshima.learning.verdict import LEAST_ESS, Verdict

MOST_LENGTH_FACTOR = 8
ACCEPTANCE_STEPS = (0.95, 0.99, 0.998)
# Longer chains are thinned so as to hold no more values than this, or than the first run did.
MOST_MENDED_VALUES = 16_000_000
# Chains are not lengthened if their ESS would have to grow this much faster than their length.
_HOPELESS = 4


class Remedy(NamedTuple):
    tuning: Tuning | None  # None to give up
    words: str
    keeps_draws: bool = False


def stuck_chains(statistics: dict[str, Any]) -> Flags:
    """Chains that crawl, or that sit where the density is far below another's.

    A chain in a rival mode of like height is not stuck: R-hat must report it.
    """
    step, density = np.median(statistics["step_size"], axis=1), np.median(statistics["lp"], axis=1)
    best = density.argmax()
    far_below = density < density[best] - 20 - 6 * statistics["lp"][best].std()
    return np.asarray(far_below | (step < step[~far_below].max() / 20))


def _was_settling(draws: Draws, verdict: Verdict) -> bool:
    """Whether the chains agree far better without their first halves."""
    later = np.concatenate([draws.coefficient, draws.sd], axis=-1)[:, draws.sd.shape[1] // 2 :]
    return verdict.r_hat > 1.05 and bool(mixing(later)[["ess_bulk", "ess_tail"]].to_numpy().min() > 4 * verdict.ess)


def _lengthened(tuning: Tuning, verdict: Verdict, asked: int, values_a_draw: int) -> Remedy | None:
    longest, most_kept = MOST_LENGTH_FACTOR * asked, max(asked, MOST_MENDED_VALUES // values_a_draw)
    length, thin = min(longest, tuning.length * (4 if verdict.ess < 200 or verdict.r_hat > 1.03 else 2)), tuning.thin
    while length // thin > most_kept:
        thin *= 2
    longer = replace(tuning, draws=length // thin, thin=thin)
    # The ESS of a few draws says little.
    is_hopeless = verdict.draws >= LEAST_ESS and verdict.ess * longest / tuning.length * _HOPELESS < LEAST_ESS
    if longer.length <= tuning.length:
        return None
    if is_hopeless:
        return Remedy(None, f"stopped, since even {longest:,} draws a chain would be far too few for this model")
    kept = f", keeping one in {thin}" * (thin > 1)
    return Remedy(longer, f"drew more ({longer.length:,} a chain{kept})", keeps_draws=True)


def remedy_for(tuning: Tuning, draws: Draws, verdict: Verdict, stuck: Flags, asked: int) -> Remedy | None:
    """`asked` is how many draws the user asked of each chain."""
    if stuck.any():
        words = f"restarted {stuck.sum()} stuck chain{'s' * (int(stuck.sum()) > 1)}"
        return Remedy(replace(tuning, warmup=2 * tuning.warmup), words)
    if verdict.divergences:
        higher = next((step for step in ACCEPTANCE_STEPS if step > tuning.target_accept), None)
        if higher is None:
            return None
        return Remedy(replace(tuning, target_accept=higher), f"took smaller steps (acceptance target {higher})")
    # Only the start of a run can be warm-up. An excursion in the middle of a lengthened one is part of the posterior.
    if tuning.length <= asked and _was_settling(draws, verdict):
        return Remedy(tuning, "took a run as more warm-up, since its chains were still settling")
    return _lengthened(tuning, verdict, asked, sum(each[:, 0].size for each in draws))
