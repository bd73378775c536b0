"""What several test files share."""

import pytest

import koshima as ks


def picker(random):
    """Gives a function that picks one of its arguments."""
    return lambda *choices: choices[random.integers(len(choices))]


def quiet_fit(data, model=None, **settings):
    return ks.fit(data, model, **({"seed": 1, "progress": False} | settings))


def short_fit(data, model=None, **settings):
    with pytest.warns(ks.ConvergenceWarning):
        return quiet_fit(data, model, draws=20, warmup=30, mend=False, **settings)
