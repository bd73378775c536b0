import pytest
from field_studies import CAPUCHINS, assert_agrees, reference

import koshima as ks


@pytest.mark.parametrize("name", [*CAPUCHINS, "grackles", "vervets"])
def test_converges_and_agrees_with_an_independent_sampler(name, studies):
    study = ks.read_study(studies / f"{name}.toml")
    fit = ks.fit(study.data, study.model, seed=1, progress=False)
    assert fit.converged
    assert_agrees(fit.summary(), reference(name))
