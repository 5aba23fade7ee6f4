"""Dates and times: in filters, in conditions, and in results."""

import numpy as np
import pandas as pd
import pytest
from harness import record, refusal, run, tool

TIMES = pd.date_range("1969-12-20", periods=200, freq="9h")
FRAME = pd.DataFrame({"id": np.arange(200), "at": TIMES, "day": TIMES.normalize()})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("times")
    FRAME.assign(day=TIMES.date).to_csv(folder / "t.csv", index=False)
    tool("joinbench-import", folder / "t.csv", folder / "imported.h5")
    for form in ("fixed", "table"):
        FRAME.to_hdf(folder / f"{form}.h5", key="t", format=form)
    return folder


def filtered(table, text, command="run"):
    return (command, table, table, "--on", "id", "--dim-filter", text)


@pytest.mark.parametrize("table", ["imported.h5", "fixed.h5:/t", "table.h5:/t"])
@pytest.mark.parametrize("column", ["at", "day"])
def test_a_filter_takes_iso_dates(folder, table, column):
    start, end = "1969-12-29", "1970-02-01T09:00"
    done = record(*filtered(folder / table, f"{column}>={start},{column}<{end}"))
    assert done["result"]["rows"] == ((FRAME[column] >= start) & (FRAME[column] < end)).sum()


def test_statistics_estimate_a_filter_on_dates(folder, tmp_path):
    table, statistics = folder / "imported.h5", ("--statistics", tmp_path / "s.json")
    run("analyze", table, *statistics)
    plan = record(*filtered(table, "at<1970-01-04", "explain"), *statistics)["plan"]
    share = plan["estimated_bytes"]["dim"] / plan["estimated_bytes"]["fact"]
    assert share == pytest.approx((FRAME["at"] < "1970-01-04").mean(), abs=0.02)


@pytest.mark.parametrize("text", ["day=1970-02-30", "day=70-01-01", "id=1970-01-01"])
def test_what_is_no_date_is_refused(folder, text):
    assert "not a number" in refusal(*filtered(folder / "imported.h5", text), status=2)


def test_two_units_compare_by_meaning(folder, tmp_path):
    # The importer counts microseconds, and so does pandas from version 3 unless told otherwise.
    FRAME.astype({"at": "datetime64[ns]"}).to_hdf(tmp_path / "nanoseconds.h5", key="t")
    tables = (folder / "imported.h5", f"{tmp_path}/nanoseconds.h5:/t")
    assert record("run", *tables, "--on", "at")["result"]["rows"] == len(FRAME)
    midnights = FRAME["day"].isin(FRAME["at"]).sum()
    assert record("run", *tables, "--on", "day=at")["result"]["rows"] == midnights
