"""Predictive checks: does the model behave as the real learners did?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from koshima.arrays import Flags, Floats, Ints
from koshima.data.choices import Choices
from koshima.errors import InputError
from koshima.learning.design import Design
from koshima.learning.diagnostics import DEFAULT_INTERVAL
from koshima.learning.draws import flattened, prior_draws
from koshima.learning.model import Model
from koshima.learning.results import Fit
from koshima.learning.stepping import along_observed, running_free
from koshima.provenance import chosen_seed
from koshima.settings import check_range, checked

MOST_SIMULATED_CHOICES = 200_000_000
_CHOICES_AT_ONCE = 10_000_000


class Check(NamedTuple):
    table: pd.DataFrame  # each statistic as observed, and the middle 95% of its simulated values
    choices: Ints  # [row, draw], as places in `data.options`
    data: Choices
    title: str
    seed: int


def _statistics(data: Choices, choice: Ints, history: tuple[Ints, Floats]) -> dict[str, Floats]:
    """The arrays are [row, draw]. `history` is the choices and payoffs that each of `choice` came after."""
    previous, paid = np.roll(history[0], 1, axis=0), np.roll(history[1], 1, axis=0)

    def share(hits: Flags, among: Flags) -> Floats:
        hits, among = np.broadcast_arrays(hits, among)
        return np.asarray((hits & among).sum(axis=0) / np.where(among.any(axis=0), among.sum(axis=0), np.nan))

    later, repeats, good = (data.trial > 0)[:, None], choice == previous, paid > data.payoff.mean()
    found = {f"chose {name}": (choice == at).mean(axis=0) for at, name in enumerate(data.options)}
    found["repeated the last choice"] = share(repeats, later)
    found["repeated after a high payoff"] = share(repeats, later & good)
    found["repeated after a low payoff"] = share(repeats, later & ~good)
    if data.counts is not None:
        most = data.counts.max(axis=1, keepdims=True)
        found["chose the option seen most"] = share(
            np.take_along_axis(data.counts, choice, 1) == most, later & (most > 0)
        )
    by_option = (np.add.reduceat(choice == at, data.first_row[:-1], dtype=int) for at in range(len(data.options)))
    found["chose own favourite"] = np.max(list(by_option), axis=0).sum(axis=0) / len(data)
    return found


@checked
def predictive_check(
    subject: Fit | Choices,
    model: Model | None = None,
    *,
    prior: bool = False,
    free: bool = False,
    draws: int | None = None,
    seed: int | None = None,
) -> Check:
    """Simulate the study's choices from a fit's posterior; or from the prior, given `prior` or data and a model.

    One step ahead, each choice follows the real ones before it. With `free`, it follows the simulated ones.
    By default there are 400 `draws`, falling to 20 on the largest data.
    """
    if isinstance(subject, Fit) and model is not None:
        raise InputError("A fit has its own model. To check another's prior, pass fit.data with that model.")
    design = subject.design if isinstance(subject, Fit) else Design(subject, model or Model())
    data, seed = design.data, chosen_seed(subject.seed if seed is None and isinstance(subject, Fit) else seed)
    draws = min(400, max(20, _CHOICES_AT_ONCE // len(data))) if draws is None else draws
    check_range("draws", draws, 1, MOST_SIMULATED_CHOICES // len(data))
    random, prior = np.random.default_rng(seed), prior or not isinstance(subject, Fit)
    values = (
        flattened(subject.draws, draws)
        if isinstance(subject, Fit) and not prior
        else prior_draws(design.hierarchy, draws, random)
    )
    real = data.choice[:, None], data.payoff[:, None]
    if free:
        choices, payoffs = running_free(design, values, random)
    else:
        choices = np.vstack([outcome.drawn for _, outcome in along_observed(design, values, random)])
    observed = _statistics(data, real[0], real)
    step = max(1, _CHOICES_AT_ONCE // len(data))
    simulated = pd.concat(
        pd.DataFrame(_statistics(data, choices[:, some], (choices[:, some], payoffs[:, some]) if free else real))
        for some in (slice(start, start + step) for start in range(0, choices.shape[1], step))
    )
    table = pd.DataFrame({
        "observed": pd.DataFrame(observed).iloc[0],
        "mean": simulated.mean(),
        "lower": simulated.quantile((1 - DEFAULT_INTERVAL) / 2),
        "upper": simulated.quantile((1 + DEFAULT_INTERVAL) / 2),
    }).dropna().rename_axis("statistic").reset_index()  # fmt: skip
    table["outside"] = (table["observed"] < table["lower"]) | (table["observed"] > table["upper"])
    title = f"{'Prior' if prior else 'Posterior'} predictions, {'running free' if free else 'one step ahead'}"
    return Check(table, choices, data, title, seed)
