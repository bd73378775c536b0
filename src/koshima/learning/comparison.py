"""Models side by side, by how well they predict."""

import gc
import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

from koshima.arrays import Floats
from koshima.data.choices import Choices
from koshima.errors import InputError
from koshima.learning.results import FIT_FILE, Fit, load
from koshima.learning.scoring import Method, Score, score_by_choice, score_by_refitting
from koshima.progress import progress_bar
from koshima.provenance import chosen_seed, versions
from koshima.settings import AnyPath, check_range, checked

# A lead in elpd is clear if it is above both of these.
LEAST_LEAD, LEAST_STANDARD_ERRORS = 4, 2


def _fingerprint(data: Choices) -> bytes:
    """Of who chose what, in what order."""
    labels = json.dumps([data.individuals, sorted(data.options)]).encode()
    rank = np.argsort(np.argsort(data.options))
    return hashlib.sha256(labels + data.individual.tobytes() + rank[data.choice].tobytes()).digest()


def _names(fits: Sequence[Fit | AnyPath]) -> list[str]:
    """A saved fit is named after its folder, or its file if that is not fit.nc."""
    paths = [None if isinstance(each, Fit) else Path(each).resolve() for each in fits]
    paths = [
        path and (path.parent if path.name == FIT_FILE else path if path.is_dir() else path.with_suffix(""))
        for path in paths
    ]
    for depth in range(1, 20):
        names = ["/".join(path.parts[-depth:]) if path else f"model {at + 1}" for at, path in enumerate(paths)]
        if len(set(names)) == len(names):
            return names
    raise InputError("The same fit is given twice. Give each once.")


def _stacking_weights(pointwise: Floats) -> Floats:
    """The mixture of the models that predicts best (Yao, Vehtari, Simpson & Gelman 2018)."""
    chance = np.exp(pointwise - pointwise.max(axis=0))

    def loss(logits: Floats) -> tuple[float, Floats]:
        weights = special.softmax(logits)
        mixed = weights @ chance + 1e-300
        return -np.log(mixed).sum(), weights * (chance.shape[1] - (chance / mixed).sum(axis=1))

    return np.asarray(special.softmax(optimize.minimize(loss, np.zeros(len(chance)), jac=True, method="BFGS").x))


def comparison_table(scores: Mapping[str, Score], method: Method) -> pd.DataFrame:
    pointwise = np.array([score.pointwise for score in scores.values()])
    behind, count = pointwise[pointwise.sum(axis=1).argmax()] - pointwise, pointwise.shape[1]
    spare = int(count > 1)
    table = pd.DataFrame({
        "model": list(scores),
        "elpd": pointwise.sum(axis=1),
        "se": np.sqrt(count * pointwise.var(axis=1, ddof=spare)),
        "difference": behind.sum(axis=1),
        "difference_se": np.sqrt(count * behind.var(axis=1, ddof=spare)),
        "weight": _stacking_weights(pointwise),
    })  # fmt: skip
    table["clearly_worse"] = table["difference"] > np.maximum(
        LEAST_LEAD, LEAST_STANDARD_ERRORS * table["difference_se"]
    )
    table = table.join(pd.DataFrame([score.extras for score in scores.values()]))
    if "waic" in table:
        table["waic_weight"] = special.softmax(-table["waic"].to_numpy() / 2)
    about: dict[str, Any] = {
        "doubtful": [each.doubtful for each in scores.values()],
        "converged": [each.converged for each in scores.values()],
    }
    return table.assign(**about, points=count, method=method).sort_values(
        "elpd", ascending=False, ignore_index=True, kind="stable"
    )


@checked
def compare(
    fits: Mapping[str, Fit | AnyPath] | Sequence[Fit | AnyPath],
    method: Method = "loo",
    *,
    folds: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """One row for each fit or saved fit, best first. docs/checking.md says which question each method answers.

    "individuals" and "future" refit each model `folds` times, by default 10 and 5. `seed` is for those.
    `threads`, by default all cores, never changes the result.
    """
    named = dict(fits) if isinstance(fits, Mapping) else dict(zip(_names(fits), fits, strict=True))
    if not named:
        raise InputError("There are no fits to compare.")
    folds, seed = (10 if method == "individuals" else 5) if folds is None else folds, chosen_seed(seed)
    check_range("folds", folds, 1 + (method == "individuals"), 10_000)

    def opened(name: str) -> Fit:
        """One at a time, to save memory."""
        given = named[name]
        gc.collect()  # a DataTree's nodes refer to each other, so nothing else frees the last one
        return given if isinstance(given, Fit) else load(given)

    about = {
        name: (_fingerprint(data), repr(data).split(";")[0], data.time)
        for name in named
        for data in [opened(name).data]
    }
    first, *_ = named
    for name, (fingerprint, size, time) in about.items():
        if fingerprint != about[first][0]:
            raise InputError(
                f"{name} and {first} were fitted to different choices ({size}, and {about[first][1]}), so their "
                "scores cannot be compared. Fit each model to the same rows."
            )
        if method == "future" and not np.array_equal(np.asarray(time), np.asarray(about[first][2])):
            raise InputError(f"{name} and {first} have different clocks, and so different futures. Read both one way.")
    with progress_bar(progress) as report:
        if method in ("loo", "waic"):
            scores = {name: score_by_choice(opened(name), method, report, threads) for name in named}
            return comparison_table(scores, method)
        scores = {name: score_by_refitting(opened(name), method, folds, seed, report, threads) for name in named}
    table = comparison_table(scores, method).assign(folds=folds, seed=seed)
    table.attrs["versions"] = versions("nutpie")
    return table
