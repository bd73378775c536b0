import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import koshima as ks
from koshima.data.frames import frame_table
from koshima.data.table import Spelling

SPELLINGS = [
    "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%d/%m/%y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S", "%B %d, %Y, %H:%M:%S", "%d-%b-%y %H:%M:%S", "%Y-%m-%d %H:%M:%S+00:00",
]  # fmt: skip


def moments(texts, dates=None):
    return frame_table(pd.DataFrame({"when": texts}), "notes", Spelling(dates=dates)).moments("when").tolist()


@pytest.mark.parametrize("spelling", SPELLINGS)
@given(st.lists(st.integers(1_514_764_800, 1_546_300_000), min_size=1, max_size=5))
def test_dates_as_people_spell_them(spelling, seconds):
    seconds = [*seconds, 1_527_749_729]  # 31 May, which settles the order
    assert (
        moments([datetime.datetime.fromtimestamp(each, datetime.UTC).strftime(spelling) for each in seconds]) == seconds
    )


def test_day_and_month_are_never_guessed():
    with pytest.raises(ks.InputError, match=r"row 1, column 'when': '01/02/2024' could be day-first or month-first"):
        moments(["01/02/2024", "03/02/2024"])
    with pytest.raises(ks.InputError, match="year-first"):
        moments(["18-05-31", "18-06-01", "18-06-14"])
    assert moments(["01/02/2024"], "day-first") == moments(["2024-02-01"])
    assert moments(["01/02/2024"], "month-first") == moments(["2024-01-02"])


def test_zones_and_clock_times():
    assert moments(["2024-03-01 12:00+02:00", "2024-03-01 04:30 -0530"]) == moments(["2024-03-01 10:00"] * 2)
    assert moments(["12:05 am", "1:00:30.5 PM", "6:07"]) == [300, 46830.5, 22020]


@pytest.mark.parametrize("text", ["31/02/2024", "2024-02-30", "May 2024", "13/05/2024 25:00", "soon", "06:00"])
def test_a_bad_date_is_placed(text):
    with pytest.raises(ks.InputError, match="row 3, column 'when'"):
        moments(["13/05/2024", "14/05/2024", text])
