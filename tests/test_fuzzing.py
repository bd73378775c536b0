"""Whatever is typed gives a result or an `InputError`, and never another exception."""

import contextlib
import copy
import re

import numpy as np
import pytest
import twin
from hypothesis import given, settings
from hypothesis import strategies as st

import koshima as ks
from koshima.learning.design import Design
from koshima.learning.identification import check_identified
from koshima.learning.posterior import Density, Posterior
from koshima.toml_files import toml_text

FRAME = twin.random_frame(np.random.default_rng(1), 3, [6, 6, 6, 6]).assign(seen="i0;i1;i2")
COLUMNS = {"individual": "id", "choice": "choice", "payoff": "payoff"}
DATA = ks.read_choices(FRAME, **COLUMNS, order="trial", counts="n{k}")
many = settings(max_examples=300)


def grown(leaves, forms):
    """Valid text from a grammar, in which {} stands for a smaller piece."""

    def larger(inner):
        return st.builds(str.format, st.sampled_from(forms), inner, inner, inner)

    return st.recursive(st.sampled_from(leaves), larger, max_leaves=8)


def mistyped(texts):
    """Half are left as they are."""
    slips = st.sampled_from(["", " ", "(", ")", "`", "|", "**", ", ", "[", ".", "{", "'", "1e999", "-", "None", " age"])
    slipped = st.builds(lambda text, at, slip: text[:at] + slip + text[at + 1 :], texts, st.integers(0, 40), slips)
    return texts | slipped


def understood(data, model):
    design = Design(data, model)
    check_identified(design)
    posterior = Posterior(design)
    value, gradient = Density(posterior, posterior.plain_geometry())(np.full(posterior.size, 0.1))
    assert np.isfinite(value) and np.isfinite(gradient).all()
    return design


TERMS = grown(
    ["age", "hunger", "site", "C(trial)", "scale(age)", "poly(hunger, 2)", "I(age ** 2)", "I(site == 'north')"],
    ["{} + {}", "{} + {}", "{}:{}", "{} * {}", "{} / {}", "({})"],
)
FORMULAS = st.builds(str.format, st.sampled_from(["{}", "0 + {}", "{} + (1 | id)", "1 + ({} | site/id)"]), TERMS)
CUES = grown(
    ["payoff", "hunger", "actor.age", "(observer.site == 'north')", "(actor != observer)", "2", "0", "True"],
    ["{} + {}", "{} / {}", "{} ** {}", "({} < {})", "({} and {})", "(not {})", "-{}", "log({})", "where({}, {}, {})"],
)


def fuzz(texts, use):
    """Enough must be accepted for the code behind the parser to have been tried."""
    accepted = []

    @many
    @given(texts)
    def attempt(text):
        with contextlib.suppress(ks.InputError):
            use(text)
            accepted.append(text)

    attempt()
    assert len(accepted) > 50


def test_formulas():
    def use(formula):
        variables = understood(DATA, ks.Model(formulas={"updating": formula})).hierarchy.variables
        assert set(re.findall(r"\b(?:age|hunger|site|trial)\b", formula)) <= set(variables)

    fuzz(mistyped(FORMULAS), use)


@pytest.mark.parametrize("formula", ["1 + age hunger", "age, hunger", "1 age + (1 | id)", "(1 + age hunger | id)"])
def test_no_term_is_passed_over(formula):
    with pytest.raises(ks.InputError, match="something is missing"):
        understood(DATA, ks.Model(formulas={"updating": formula}))


@pytest.mark.parametrize(("formula", "hint"), [("factor(trial)", r"C\(…\)"), ("I(age^2)", r"x \*\* 2")])
def test_habits_from_r_get_a_hint(formula, hint):
    with pytest.raises(ks.InputError, match=hint):
        understood(DATA, ks.Model(formulas={"updating": formula}))


def test_cues():
    def use(cue):
        data = ks.read_events(FRAME, **COLUMNS, time="trial", audience="seen", window=3, cues={"x": cue})
        assert np.isfinite(data.cues["x"]).all()

    fuzz(mistyped(st.builds(str.format, st.sampled_from(["sum({})", "mean({})"]), CUES)), use)


WIDE = {"data": COLUMNS | {"file": "d.csv", "order": "trial", "counts": "n{k}"}, "model": {}, "sampling": {}}
LOG = {
    "data": COLUMNS | {"file": "d.csv", "time": "trial"},
    "observation": {"audience": "seen", "window": 3},
    "model": {},
}
KEYS = {
    "data": [
        *["file", "individual", "choice", "order", "payoff", "counts", "cues", "demonstrators", "options"],
        *["missed", "time"],
        *["attributes", "relations", "recode", "aliases", "tutors", "tutor", "skip_rows", "sheet", "decimal", "source"],
    ],
    "observation": ["audience", "separator", "group", "presence", "network", "window", "cues"],
    "model": ["preset", "age", *vars(ks.Model())],
    "sampling": ["chains", "draws", "mend"],
}  # fmt: skip
words = st.sampled_from(
    ["", "id", "age", "site", "d.csv", "n{k}", "model{d}", "choice", "ewa", "updating", "sd", "*", "1"]
)
values = st.recursive(
    words | st.booleans() | st.sampled_from([0, 1, -1, 2.5, 10**18, float("nan")]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzing")
    FRAME.to_csv(folder / "d.csv", index=False)
    return folder


@settings(max_examples=900)
@given(
    st.sampled_from([WIDE, LOG]), st.sampled_from([(name, key) for name, keys in KEYS.items() for key in keys]), values
)
def test_study_files(folder, study, place, value):
    study = copy.deepcopy(study)
    study.setdefault(place[0], {})[place[1]] = value
    (folder / "study.toml").write_text(toml_text(study))
    with contextlib.suppress(ks.InputError):
        read = ks.read_study(folder / "study.toml")
        understood(read.data, read.model)


@many
@given(
    st.lists(
        st.tuples(
            st.integers(0, 150), st.sampled_from([b"", b",", b";", b'"', b"\n", b"\0", b"\xff", b"-", b" ", b"e"])
        ),
        max_size=5,
    )
)
def test_damaged_tables(folder, edits):
    text = bytearray(
        b"id,trial,choice,payoff,n1,n2\n" + b"".join(b"a,%d,%d,0.5,1,2\n" % (t, 1 + t % 2) for t in range(8))
    )
    for at, replacement in edits:
        text[at : at + 1] = replacement
    (folder / "damaged.csv").write_bytes(text)
    with contextlib.suppress(ks.InputError):
        assert np.isfinite(
            ks.read_choices(folder / "damaged.csv", **COLUMNS, order="trial", counts="n{k}").counts
        ).all()
