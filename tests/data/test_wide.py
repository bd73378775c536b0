import io

import numpy as np
import pandas as pd
import polars
import pytest
import rdata

import koshima as ks

CLEAN = """id,t,k,y,n1,n2,age
NA,2,2,0.5,1,0,3
NA,1,1,1250.25,0,0,3
Zoë,10,1,-2,2,3,4.5
Zoë,9,2,0,0,1,4.5
"""
FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)


def read(source, **changes):
    return ks.read_choices(
        source, **({"individual": "id", "choice": "k", "order": "t", "payoff": "y", "counts": "n{k}"} | changes)
    )


def read_text(tmp_path, text, encoding="utf-8", **changes):
    (tmp_path / "data.csv").write_bytes(text.encode(encoding))
    return read(tmp_path / "data.csv", **changes)


def assert_clean(data):
    assert (data.individuals, data.options) == (("NA", "Zoë"), ("1", "2"))
    assert (data.choice.tolist(), data.payoff.tolist()) == ([0, 1, 1, 0], [1250.25, 0.5, 0, -2])
    assert data.counts.tolist() == [[0, 0], [1, 0], [0, 1], [2, 3]]
    assert data.table.covariate("age").tolist() == [3, 3, 4.5, 4.5]


EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "points for thousands": EUROPEAN.replace("1250", "1.250"),
    "spaces for thousands": EUROPEAN.replace("1250", "1\u00a0250"),
    "commas for thousands": CLEAN.replace("1250.25", '"1,250.25"'),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Field notes, 2020\n\nsep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,,,\n\n"),
    "upper-case header": CLEAN.replace("id,t,k,y,n1,n2,age", "ID, T ,K,Y,N1,N2,Age"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "whole numbers as floats": FRAME.astype({"k": float, "t": float}).to_csv(index=False),
    "full-width digits": CLEAN.replace("2", "２"),
    "typographic minus": CLEAN.replace("-", "−"),
    "R's write.table": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
}


@pytest.mark.parametrize("name", SAVED)
def test_text_as_people_save_it(name, tmp_path):
    assert_clean(read_text(tmp_path, SAVED[name]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, tmp_path):
    assert_clean(read_text(tmp_path, CLEAN, encoding))


def test_other_formats(tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Trials", startrow=2, startcol=1, index=False)
    FRAME.to_parquet(tmp_path / "data.parquet")
    plain = FRAME.astype({"id": object})
    rdata.write_rds(tmp_path / "data.rds", plain)
    rdata.write_rda(tmp_path / "data.RData", {"other": np.arange(3.0), "trials": plain})
    for source in (*tmp_path.iterdir(), FRAME, FRAME.set_index("id"), polars.from_pandas(FRAME)):
        assert_clean(read(source))


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (CLEAN, {"individual": "idd"}, r"data.csv has no column 'idd'. Did you mean 'id'\?"),
        (CLEAN, {"payof": "y"}, "Did you mean 'payoff'"),
        (CLEAN, {"counts": "n"}, r"needs \{k\}"),
        (CLEAN.replace("0.5", "half"), {}, "data.csv, row 2, column 'y': 'half' is not a number"),
        (
            "Title\n" + CLEAN.replace("\nZoë,9", "\n\nZoë,9").replace(",2,0,0,1", ",2,,0,1"),
            {},
            "row 7, column 'y': The empty cell is a gap",
        ),
        (CLEAN.replace("0.5", "NA"), {}, "'NA' is a gap"),
        (CLEAN.replace("0.5", "1e999"), {}, "is beyond"),
        (CLEAN.replace(",2,3,", ",2,-3,"), {}, "row 4, column 'n2': '-3' is negative"),
        (CLEAN.replace("Zoë,10", "Zoë,9"), {}, "row 4 and row 5 both have id = Zoë, t = 9"),
        (CLEAN.replace("NA,2,2", "NA,2,1").replace("9,2", "9,1"), {}, "only '1'"),
        (CLEAN.replace("NA,2,2", "NA,2,NA"), {}, "row 2, column 'k': 'NA' is a gap"),
        (CLEAN.replace("NA,2,2", ",2,2"), {}, "row 2, column 'id'"),
        (CLEAN.replace("Zoë,9", "ZOË,9"), {}, "only in letter case"),
        (CLEAN.replace("age", "n3"), {}, "nobody chose '3'"),
        (CLEAN.replace("age", "y"), {}, "2 columns named 'y'"),
        (CLEAN, {"options": [1, 3]}, "'2' is not one of the options"),
        (CLEAN.replace("0.5", "0,5"), {}, "row 2: there are more cells than headings"),
        (CLEAN.replace("Zoë,9", '"Zoë,9'), {}, "row 5: a quotation mark is never closed"),
        ("id;t;k;y;n1;n2\na;1;1;1,250;0;0\na;2;2;3;0;0", {}, "decimals or thousands"),
        ('id,t,k,y,n1,n2,audience\na,1,1,1.250,0,0,"3,7"\na,2,2,0,0,0,', {}, "decimals or thousands"),
        (CLEAN.replace("NA,2,2", "NA,2,2?"), {}, "row 2, column 'k': '2.' looks like a slip"),
        (CLEAN.splitlines()[0], {}, "no rows of data"),
        ("", {}, "is empty"),
    ],
)
def test_bad_input_is_explained(text, changes, message, tmp_path):
    with pytest.raises(ks.InputError, match=message):
        read_text(tmp_path, text, **changes)


def test_a_missing_integer_from_r_is_a_gap():
    with pytest.raises(ks.InputError, match="row 2, column 'y': The empty cell is a gap"):
        read(FRAME.assign(y=np.array([1, -(2**31), 0, 1], np.int32)))


@pytest.mark.parametrize("kind", ["boolean", "Int32", "Float64"])
def test_nullable_columns(kind):
    assert_clean(read(FRAME.convert_dtypes()))
    with pytest.raises(ks.InputError, match="row 2, column 'y': The empty cell is a gap"):
        read(FRAME.assign(y=pd.array([1, None, 0, 1], kind)))


def test_a_logical_column_is_refused_where_r_may_have_lost_its_gaps(monkeypatch):
    monkeypatch.setattr("koshima.reticulate.mend_frames_from_r", lambda: False)
    assert_clean(read(FRAME))
    with pytest.raises(ks.InputError, match="'y' is logical"):
        read(FRAME.assign(y=True))


def test_the_order_of_the_rows_can_be_asked_for():
    assert read(FRAME, order="{row}").payoff.tolist() == FRAME.y.tolist()


def test_doubts_can_be_settled(tmp_path):
    doubtful = "id;t;k;y;n1;n2\na;1;1;1,250;0;0\nA;2;2;3;0;0"
    assert read_text(tmp_path, doubtful, decimal=",", letter_case="ignore").payoff.tolist() == [1.25, 3]
    assert read_text(tmp_path, doubtful, decimal=".", letter_case="keep").payoff.tolist() == [3, 1250]


def test_missed_trials_are_skipped_and_counted(tmp_path):
    data = read_text(tmp_path, CLEAN + "NA,3,0,,,,\nNA,4,,,,,\n", missed=[0, ""])
    assert_clean(data)
    assert data.notes == ("2 missed trials were skipped.",)


def test_none_is_a_name_like_any_other(tmp_path):
    data = read_text(tmp_path, "id,t,k,y,drug\na,1,None,1,None\na,2,bite,1,saline\na,3,,1,None", counts=None, missed="")
    assert (len(data), data.options, list(data.table.covariate("drug"))) == (2, ("bite", "None"), ["None", "saline"])


def test_an_option_that_nobody_chose(tmp_path):
    data = read_text(tmp_path, CLEAN.replace("age", "n3"), options=[1, 2, 3])
    assert data.counts[:, 2].tolist() == [3, 3, 4.5, 4.5]


def test_a_fault_in_an_attribute_is_placed_in_its_own_file(demo_frame, read_demo, tmp_path):
    masses = pd.DataFrame({"forager": demo_frame.forager.unique(), "mass": "3.5"})
    masses.loc[4, "mass"] = "heavy"
    masses.to_csv(tmp_path / "masses.csv", index=False)
    data = read_demo(demo_frame, attributes=tmp_path / "masses.csv")
    with pytest.raises(ks.InputError, match=r"masses.csv, row 6, column 'mass': 'heavy' is not a number"):
        ks.Model(formulas={"updating": "1 + mass"}).describe(data)
