"""Cues against a slow, obvious twin, and logs as people type them."""

import itertools
import math

import numpy as np
import pandas as pd
import polars
import pytest

import koshima as ks
from koshima.data import audience

NAMES, OPTIONS = ["Ana", "Bo", "Cy", "Dee", "Tutor"], ["bite", "pry", "roll"]
COLUMNS = {"individual": "who", "choice": "act", "time": "time", "payoff": "pay"}
CUES = {
    "pay": ("mean(payoff)", lambda event, own, other, kin: event.pay),
    "kin": ("sum(kin * loud)", lambda event, own, other, kin: kin * event.loud),
    "age": ("mean(abs(actor.age - observer.age)^2)", lambda event, own, other, kin: (other.age - own.age) ** 2),
    "sex": (
        "sum(actor.sex == observer.sex and not actor.sex != 'F')",
        lambda event, own, other, kin: other.sex == own.sex == "F",
    ),
}
WINDOWS = [3, "all", "last 1", "last 4", "previous round", "since own choice", "half-life 2.5"]
AUDIENCES = ["columns", "cell", "everyone", "group", "sessions", "stays", "network"]


def random_audience(kind, log, kin, random):
    """The keywords, and whether an individual is in an event's audience."""
    if kind in ("columns", "cell"):
        drawn = random.choice([*NAMES, "", "Stranger"], (len(log), 3))
        log[["by1", "BY2", "by3"]] = drawn
        log["cell"] = ["; ".join(names) for names in drawn]
        return {"audience": "by*" if kind == "columns" else "cell"}, lambda who, event: who in drawn[event.Index]
    if kind == "everyone":
        return {"audience": "everyone"}, lambda who, event: True
    if kind == "group":
        members = set(zip(log.who, log.session, strict=True))
        return {"group": "session"}, lambda who, event: (who, event.session) in members
    if kind == "network":
        return {"network": "kin"}, lambda who, event: kin.loc[who, event.who] != 0
    start = random.integers(0, 25, 12)
    stays = pd.DataFrame({"who": random.choice(NAMES, 12), "session": random.integers(0, 8, 12)})
    if kind == "sessions":
        present = set(zip(stays.who, stays.session, strict=True))
        return {"presence": stays, "group": "session"}, lambda who, event: (who, event.session) in present
    stays = stays.assign(start=start, end=start + random.integers(0, 9, 12))
    rows = list(stays.itertuples())
    return {"presence": stays}, lambda who, event: any(r.who == who and r.start <= event.time <= r.end for r in rows)


def remembered(events, row, sees, window):
    """The events that count before this choice, each with its weight."""
    earlier = [each for each in events if each.key < row.key]
    seen = [each for each in earlier if each.who != row.who and sees(row.who, each)]
    if window == "previous round":
        previous = max((each.time for each in events if each.time < row.time), default=None)
        seen = [each for each in seen if each.time == previous]
    elif window == "since own choice":
        seen = [each for each in seen if all(own.key <= each.key for own in earlier if own.who == row.who)]
    elif window in ("last 1", "last 4"):
        seen = [each for each in seen if sum(other.key > each.key for other in seen) < int(window[-1])]
    elif window == 3:
        seen = [each for each in seen if row.time - each.time <= 3]
    return [(each, 0.5 ** ((row.time - each.time) / 2.5) if window == "half-life 2.5" else 1) for each in seen]


@pytest.mark.parametrize(("kind", "window", "ordered"), list(itertools.product(AUDIENCES, WINDOWS, [False, True])))
def test_cues_equal_brute_force(kind, window, ordered):
    random = np.random.default_rng([AUDIENCES.index(kind), WINDOWS.index(window), ordered])
    log = pd.DataFrame({"who": random.choice(NAMES, 90), "time": random.integers(0, 30, 90)})
    log = (log if ordered else log.drop_duplicates()).reset_index(drop=True)
    size = len(log)
    log = log.assign(act=random.choice([*OPTIONS, ""], size), pay=random.normal(size=size), loud=random.random(size))
    log = log.assign(session=random.integers(0, 8, size), rank=random.permutation(size))
    traits = pd.DataFrame({"who": NAMES, "age": random.random(5), "sex": list("FFMFM")})
    kin = pd.DataFrame(random.random((5, 5)) * (random.random((5, 5)) < 0.6), NAMES, NAMES)
    hidden, log = log[log.act == ""], log[log.act != ""].reset_index(drop=True)
    keywords, sees = random_audience(kind, log, kin, random)
    data = ks.read_events(
        pd.concat([log, hidden]).sample(frac=1, random_state=1),
        **COLUMNS | keywords,
        order="rank" if ordered else None,
        window=window,
        cues={name: text for name, (text, _) in CUES.items()},
        attributes=traits,
        relations={"kin": kin},
        tutors="Tutor",
    )
    events = list(log.assign(key=log.time * 1000 + log["rank"] * ordered).itertuples())
    rows = sorted((each for each in events if each.who != "Tutor"), key=lambda each: (each.who, each.key))
    trait = {each.who: each for each in traits.itertuples()}
    assert [data.options[k] for k in data.choice] == [row.act for row in rows]
    assert data.time.tolist() == [row.time for row in rows]
    assert data.table.numbers("age").tolist() == [trait[row.who].age for row in rows]
    assert data.counts.any()
    for at, row in enumerate(rows):
        memory = remembered(events, row, sees, window)
        for k, option in enumerate(OPTIONS):
            seen = [(each, weight) for each, weight in memory if each.act == option]
            count = math.fsum(weight for _, weight in seen)
            assert math.isclose(data.counts[at, k], count)
            for name, (text, value) in CUES.items():
                total = math.fsum(w * value(e, trait[row.who], trait[e.who], kin.at[row.who, e.who]) for e, w in seen)
                assert math.isclose(data.cues[name][at, k], total / count if seen and "mean" in text else total)


LOG = pd.DataFrame({
    "time": [1, 2, 3, 9],
    "who": ["Ana", "Ana", "Bo", "Bo"],
    "act": ["pry", "pry", "bite", "pry"],
    "pay": [1e30, 0.1, 1, 0],
    "by": ["Bo", " Bo ", "Ana", ""],
})  # fmt: skip


def read(log=LOG, **changes):
    return ks.read_events(log, **COLUMNS | {"audience": "by", "window": 2} | changes)


def test_a_huge_value_leaves_no_trace_once_it_is_out_of_the_window():
    assert read(window=1, cues={"pay": "sum(payoff)"}).cues["pay"][:, 1].tolist() == [0, 0, 0.1, 0]


def test_the_edge_of_a_window_is_inside_despite_rounding():
    assert read(LOG.assign(time=[0.1, 0.2, 0.4, 9]), window=0.3).counts[2, 1] == 2


@pytest.mark.parametrize("cell", ["Cy,Bo", "Cy | Bo", "Cy Bo", "Cy/Bo", "Bo;Bo", ["Cy", "Bo"]])
def test_watchers_in_one_cell(cell):
    assert read(LOG.assign(by=[cell] * 4)).counts[2].tolist() == [0, 2]


def test_a_bare_date_is_a_whole_day_beside_rows_with_times():
    log = pd.DataFrame(
        {"time": ["2024-05-01 10:00", "2024-05-01 11:00"], "who": ["B", "A"], "act": ["x", "y"], "pay": 1}
    )
    stays = pd.DataFrame(
        {"who": ["A", "B"], "start": ["2024-05-01", "2024-05-01 09:00"], "end": ["2024-05-01", "2024-05-01 14:00"]}
    )
    assert read(log, audience=None, presence=stays, window="2h").counts.tolist() == [[1, 0], [0, 0]]


def test_a_zone_that_crosses_midnight_keeps_the_order():
    log = pd.DataFrame(
        {"day": "2024-05-01", "at": ["09:55+10:00", "10:05+10:00"], "who": ["A", "B"], "act": ["x", "y"], "pay": 1}
    )
    assert read(log, time=["day", "at"], audience="everyone", window="1h").counts.tolist() == [[0, 0], [1, 0]]
    with pytest.raises(ks.InputError, match="what a round is"):
        read(log, time=["day", "at"], audience="everyone", window="previous round")


def test_a_cue_reads_a_column_of_payoffs_that_the_model_ignores():
    log = pd.DataFrame({"time": [1, 2], "who": ["A", "B"], "act": ["x", "y"], "payoff": [5, 7]})
    data = read(log, payoff=None, audience="everyone", cues={"pay": "mean(payoff)"})
    assert (data.cues["pay"][1, 0], data.payoff.tolist()) == (5, [1, 1])


def test_polars_lists_of_watchers():
    log = polars.DataFrame(LOG.to_dict("list") | {"by": [["Bo"], ["Bo", "Ana"], [], []]})
    assert read(log).counts[2].tolist() == [0, 2]


def test_unknown_watchers_are_reported_and_can_be_corrected():
    log = LOG.assign(by=["Boo", "Boo", "Ana", "NA"])
    assert "'Boo' (2; nearest 'Bo')." in read(log).notes[0]
    assert read(log, aliases={"Boo": "Bo"}).counts[2, 1] == 2


def test_actors_without_attributes():
    log = LOG.assign(who=["Anna", "Ana", "Bo", "Bo"])
    given = {"attributes": pd.DataFrame({"who": ["Ana", "Bo"], "age": [4, 6]}), "cues": {"age": "mean(actor.age)"}}
    with pytest.raises(ks.InputError, match=r"row 1.*'Anna' \(1; nearest 'Ana'\).*unknown_actors"):
        read(log, **given)
    for policy, count in (("drop", 1), ("keep", 2)):
        data = read(log, **given, unknown_actors=policy)
        assert (data.counts[-2, 1], data.cues["age"][-2, 1], len(data)) == (count, 4, 2 + count)
        assert "1 events by actors with no attributes" in data.notes[0]


def test_a_flagged_tutor_needs_no_payoff():
    data = read(LOG.assign(shown=["TRUE", "yes", "0", ""], pay=[None, None, 1, 0]), tutor="shown")
    assert (data.individuals, data.counts[0, 1]) == (("Bo",), 2)


def test_several_raw_logs(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Day,Clock,who,code,by1\n,,,,\n31.05.18,23:59:00,Ana,sp ,Bo\n31.05.18,23:59:10,Ana,x,\n"
    )
    (tmp_path / "b.csv").write_text(
        "WHO;day;clock;code;By1;by2\nBo;01.06.18;00:00:30;ab;;Ana\nBo;01.06.18;00:00:40;ab;;\n"
    )
    data = ks.read_events(
        [tmp_path / "a.csv", tmp_path / "b.csv"],
        **{"individual": "who", "choice": "code", "time": ["day", "clock"], "dates": "day-first"},
        **{"audience": "by*", "window": "1min 30s", "skip_rows": {"b.csv": [3]}},
        recode={"sp": {"choice": "pry", "payoff": 1}, "ab": {"choice": "bite", "payoff": 0}},
    )
    assert (data.counts.tolist(), data.payoff.tolist()) == ([[0, 0], [0, 1]], [1, 0])
    assert "skip_rows" in data.notes[0] and "'x' (1)" in data.notes[1]


def test_a_relation_as_a_list_of_pairs():
    pairs = pd.DataFrame({"actor": ["Ana"], "observer": ["Bo"], "bond": [0.5]})
    assert read(relations={"bond": pairs}, cues={"bond": "sum(bond)"}).cues["bond"][2, 1] == 1


@pytest.mark.parametrize("cue", ["sum(act == observer.taught)", "sum(observer.taught == act)"])
def test_two_columns_of_text_are_compared_whatever_their_case(cue):
    taught = pd.DataFrame({"who": ["Ana", "Bo"], "taught": "pry"})
    clean, shouted = (
        read(attributes=each, cues={"x": cue}).cues["x"] for each in (taught, taught.assign(taught="PRY"))
    )
    assert clean.any() and (clean == shouted).all()


def test_names_kept_apart_by_case_stay_apart_in_a_cue():
    data = read(LOG.replace("Bo", "ANA"), letter_case="keep", cues={"others": "sum(actor != observer)"})
    assert data.counts.any() and (data.cues["others"] == data.counts).all()


def test_a_cue_may_name_an_option_that_nobody_chose():
    options, cues = [*LOG.act.str.upper().unique(), "kick"], {"x": "sum(act == 'kick')", "y": "sum(act == 'PRY')"}
    data = read(options=options, cues=cues)
    assert not data.cues["x"].any() and data.cues["y"].any()


def test_a_mother_in_another_case_is_someone_else_if_case_is_kept():
    mothers = pd.DataFrame({"who": ["Ana", "Bo"], "mother": ["Bo", "ANA"]})
    merged, kept = (
        read(attributes=mothers, window="all", cues={"x": "sum(actor == observer.mother)"}, letter_case=case)
        for case in (None, "keep")
    )
    assert (merged.cues["x"].sum(), kept.cues["x"].sum()) == (4, 0)


@pytest.mark.parametrize("column", ["who", "actor"])
@pytest.mark.parametrize(
    ("ana", "slip", "bo"),
    [
        ("Ana", "Anna", "Bo"),
        (1, 11, 2),
        ("007", "070", "008"),
        ("1E2", "12", "A7"),
        ("98200012345678901", "1.10", "1.1"),
    ],
)
def test_aliases_and_numbered_names_reach_every_cue(column, ana, slip, bo):
    data = read(
        LOG.assign(who=[ana, slip, bo, bo], by=[bo, bo, ana, ana]).rename(columns={"who": column}),
        individual=column,
        window="all",
        aliases={slip: ana},
        attributes=pd.DataFrame({column: [ana, bo], "mother": [bo, slip]}),
        cues={"named": f"sum(actor == '{ana}')", "own": f"sum({column} == '{ana}')"}
        | {"mother": "sum(actor == observer.mother)", "other": "sum(actor != observer)"},
    )
    assert data.counts.sum() == 4 and all((cue == data.counts).all() for cue in data.cues.values())


@pytest.mark.parametrize(("bo", "kin"), [("10", 4), ("8", 0)])
@pytest.mark.parametrize("cue", ["sum(actor == observer.mother)", "sum(observer.mother == actor.who)"])
def test_a_name_that_lost_its_zeros_is_found_unless_it_is_another(cue, bo, kin):
    log, mothers = LOG.assign(who=["08", "08", bo, bo], by=[bo, bo, "08", "08"]), [bo, "8"]
    data = read(log, window="all", attributes=pd.DataFrame({"who": ["08", bo], "mother": mothers}), cues={"x": cue})
    assert data.cues["x"].sum() == kin


def test_an_uncertain_actor_can_be_dropped():
    known = {"attributes": pd.DataFrame({"who": ["Ana", "Bo"], "age": 1}), "unknown_actors": "drop"}
    assert len(read(LOG.assign(who=["Ana", "Ana?", "Bo", "Bo"]), **known)) == 3


def test_an_alias_leaves_options_of_the_same_names_apart():
    log = LOG.assign(who=[1, 2, 3, 3], act=[1, 2, 1, 2], by=[3, 3, 1, 1])
    data = read(log, aliases={2: 1}, window="all", cues={"x": "sum(act == 1)"})
    assert data.counts.any(axis=0).all() and (data.cues["x"] == data.counts * [1, 0]).all()


@pytest.mark.parametrize("cells", [("+1", "-1"), ("1", "0,5"), ("TRUE", "FALSE"), (True, False)])
def test_options_are_numbers_as_any_cell_is(cells):
    log = LOG.assign(act=cells * 2, good=cells * 2)
    data = read(log, window="all", cues={"same": "sum(act == good)", "own": "sum(act)", "other": "sum(good)"})
    assert (data.cues["same"] == data.counts).all() and (data.cues["own"] == data.cues["other"]).all()
    assert data.cues["own"].any()


def test_a_column_of_mostly_numbers_can_be_compared_as_text():
    assert read(LOG.assign(site=["1", "north", "2", "3"]), cues={"x": "sum(site == 'north')"}).cues["x"].sum() == 1


def test_renaming_options_leaves_the_column_of_payoffs_alone():
    log, settings = LOG.assign(payoff=[2, 3, 4, 5]), {"payoff": None, "cues": {"x": "sum(payoff)"}}
    recode = {"bite": {"choice": "a"}, "pry": {"choice": "b"}}
    assert read(log, recode=recode, **settings).cues["x"].sum() == read(log, **settings).cues["x"].sum() == 5


def test_marks_match_as_other_names_do():
    assert len(read(pd.concat([LOG, LOG[:2].assign(act=["N/A", "n/a"])]))) == 4
    assert len(read(pd.concat([LOG, LOG[:1].assign(act="Hid")]), missed=["hid", "HID"])) == 4
    watched = {"demonstrators": {"choice": "m{d}", "absent": "none"}, "letter_case": "ignore"}
    data = read(LOG.assign(m1=["pry", "none", "NONE", "Bite"]), **watched)
    assert data.demonstrators.choice.ravel().tolist() == [1, -1, -1, 0]


def test_a_cue_sees_the_option_after_recode():
    recode = {"p0": {"choice": "pry"}, "p1": {"choice": "PRY"}, "b": {"choice": "bite"}}
    coded, cues = LOG.assign(act=["p0", "p1", "b", "p0"]), {"x": "sum(act == 'pry')"}
    np.testing.assert_array_equal(
        read(coded, recode=recode, letter_case="ignore", cues=cues).cues["x"], read(cues=cues).cues["x"]
    )
    with pytest.raises(ks.InputError, match=r"'PRY' twice.*letter_case"):
        read(coded, recode=recode)


def test_codes_and_marks_that_differ_in_case_are_kept_apart_when_asked():
    recode = {code: {"choice": code.lower(), "payoff": int(code.isupper())} for code in "sScC"}
    coded = LOG.assign(act=list("sScC"))
    assert read(coded, recode=recode, payoff=None, letter_case="keep").payoff.tolist() == [0, 1, 0, 1]
    assert read(LOG.assign(act=list("xXcX")), missed="x", letter_case="keep").options == ("c", "X")
    for settings, message in [
        ({"recode": recode, "payoff": None, "letter_case": "ignore"}, "recode lists 'S' twice"),
        ({"options": list("scS"), "letter_case": "ignore"}, "options lists 'S' twice"),
        ({"options": list("sc"), "letter_case": "keep"}, "'S' is not one of the options"),
    ]:
        with pytest.raises(ks.InputError, match=message):
            read(coded, **settings)


def test_options_that_differ_in_case_need_a_column_each():
    table = LOG.assign(act=list("aAaA"), seen_a=1)
    with pytest.raises(ks.InputError, match="needs a column 'seen_A'"):
        ks.read_choices(table, individual="who", choice="act", order="time", counts="seen_{k}", letter_case="keep")


def test_a_wide_table_takes_attributes():
    columns = {"individual": "who", "choice": "act", "order": "time"}
    ages = pd.DataFrame({"who": ["Bo ", "Ana"], "age": [6, 4]})
    assert ks.read_choices(LOG, **columns, attributes=ages).table.numbers("age").tolist() == [4, 4, 6, 6]
    with pytest.raises(ks.InputError, match="no attributes for 'Ana'"):
        ks.read_choices(LOG, **columns, attributes=ages[:1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("payoff", "must be sum"),
        ("sum(payoff", "cannot be read"),
        ("sum(open('x'))", "not a function"),
        ("sum(payoff.real)", "before a dot"),
        ("sum([x for x in payoff])", "may hold only"),
        ("sum(9 ** 9 ** 9 ** 9)", "no finite value"),
        ("sum('a' * 10 ** 12)", "not a number"),
        ("sum(1 / (time - 1))", "no finite value for the data frame, row 1"),
        ("sum(pay == 1 & time)", "own brackets"),
        ("sum(act == 'prey')", "Did you mean 'pry'"),
        ("sum(act == by)", "never holds"),
        ("sum(act == 1)", "never holds"),
        ("sum(act == time + 1)", "not a number"),
        ("sum(time == '5')", "never holds"),
        ("sum(payof)", "Did you mean 'payoff'"),
        ("sum(observer.pay)", "is unclear"),
        ("sum(" + "-" * 900 + "1)", "limit|cannot be read"),
    ],
)
def test_bad_cues(text, message):
    with pytest.raises(ks.InputError, match=f"The cue 'x'.*({message})"):
        read(cues={"x": text})


@pytest.mark.parametrize(
    ("log", "changes", "message"),
    [
        (LOG.assign(who=["Ana", "Ana?", "Bo", "Bo"]), {}, "row 2.*slip for 'Ana'"),
        (
            LOG.assign(who=["07", "007", "1", "1"], by="1", mother=7),
            {"cues": {"x": "sum(actor == observer.mother)"}},
            "'7' could be any of the individuals",
        ),
        (LOG.assign(time=45_000 + LOG.time / 24), {"window": "20min"}, "numbers of days"),
        (LOG.assign(observer="Jo"), {"cues": {"x": "sum(observer == 'Bo')"}}, "its own column 'observer'"),
        (LOG.assign(site=list("ACAC")), {"aliases": {"C": "A"}, "cues": {"x": "sum(site == 'A')"}}, "only if they"),
        (LOG, {"aliases": {"An": "Anna", "Anna": "Ana"}}, "its final name"),
        (LOG, {"options": ["pry", "bite", "x"], "missed": "X"}, "also an option"),
        (LOG, {"recode": {"pry": {"choice": ""}, "bite": {"choice": "b"}}}, "no name"),
        (
            LOG,
            {"relations": {"time": pd.DataFrame({"actor": ["Ana"], "observer": ["Bo"]})}, "cues": {"x": "sum(time)"}},
            "both a relation and a column",
        ),
        (LOG, {"window": "soon"}, "window cannot be"),
        (LOG, {"window": "-5min"}, "window cannot be"),
        (LOG, {"window": 0}, "window cannot be"),
        (LOG, {"audience": None}, "Say who saw"),
        (LOG, {"group": "act"}, "in one way"),
        (LOG, {"audience": "seen*"}, "no column that matches"),
        (LOG, {"audience": None, "network": "kin"}, "Unknown relation"),
        (LOG, {"tutors": "Anna"}, "Did you mean 'Ana'"),
        (LOG, {"tutors": ["Ana", "Bo"]}, "every event is by a tutor"),
        (LOG, {"relations": {"kin": LOG}}, "not a relation"),
        (LOG, {"attributes": LOG}, "row 2.*already"),
        (LOG, {"recode": {"pry": {"payoff": 1}}}, "needs a choice"),
        (LOG.assign(time=1), {}, "row 1 and .*row 2.*same time"),
        (LOG.assign(time=[f"10:0{at}" for at in range(4)]), {}, "needs a unit"),
        (LOG.assign(pay=[1, None, 1, 1]), {}, "row 2, column 'pay'"),
        (LOG.assign(by="Zed"), {}, "no watcher is a known"),
        (LOG.assign(act=""), {}, "no event shows"),
    ],
)
def test_bad_input(log, changes, message):
    with pytest.raises(ks.InputError, match=message):
        read(log, **changes)


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(audience, "MOST_PAIRS", 7)
    with pytest.raises(ks.InputError, match="8 pairs"):
        read(audience="everyone")


@pytest.mark.parametrize(("count", "options", "message"), [(201, None, "limit of 200"), (2, [0, 1, 1], "twice")])
def test_recoded_options_are_checked_as_any_are(count, options, message):
    log = pd.DataFrame({"id": "a", "code": range(count), "t": range(count)})
    settings = {"recode": {code: {"choice": code} for code in range(count)}, "options": options}
    with pytest.raises(ks.InputError, match=message):
        ks.read_events(log, individual="id", choice="code", time="t", audience="everyone", window=1, **settings)
