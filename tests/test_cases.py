"""Small joins over files as users write them, with results worked out elsewhere."""

import json
from collections import Counter

import pytest
from harness import ROOT, read_table, record, refusal, run
from oracle import as_rows, plans_for, read_arrays, result_of

FOLDER = ROOT / "tests" / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text())
JOINS = [case for case in CASES if "pairs" in case]
DEPENDS_ON_HDF5 = ("refuse_missing_filter", "refuse_newer_datatype")

PUBLIC = ROOT.parent / "shared" / "public"
PUBLIC_TABLES = [
    ("idx-std-1.x.h5:/table", "col1", 50, 110),
    ("ex-noattr.h5:/detector/table", "name", 15, 15),
    ("bug-idx.h5:/table", "path", 297_200, 883_278_400),
    ("iris.hdf5:/table", "sepal_length", 150, 900),
    ("sample_names_1.hdf5:/table", "name", 2, 2),
]


def named(case):
    return case["name"]


def arguments(case):
    return (
        "run",
        FOLDER / case["fact"],
        FOLDER / case["dim"],
        "--on",
        case["on"],
        "--how",
        case["how"],
    )


def check_rows(case, plan, ranks, output):
    done = record(*arguments(case), "--strategy", plan, "--output", output, "--force", ranks=ranks)
    rows = as_rows(read_table(output))
    ids = [
        name
        for name in ("fact_row", "dim_row")
        if name == "fact_row" or case["how"] not in ("semi", "anti")
    ]
    expected = Counter(tuple(pair[: len(ids)]) for pair in case["pairs"])
    assert Counter(tuple(row[name] for name in ids) for row in rows) == expected, plan
    assert done["result"] == result_of(read_arrays(output, "result"))
    payload = case.get("payload")
    for row in rows if payload else []:
        row_id, value = row[f"{payload['side']}_row"], row[payload["column"]]
        value = value.decode() if isinstance(value, bytes) else value
        assert value == (None if row_id is None else payload["values"][str(row_id)]), plan
    return done["result"]


@pytest.mark.parametrize("case", JOINS, ids=named)
def test_one_plan_at_three_ranks_and_all_at_one(case, tmp_path):
    plans = plans_for(case["how"])
    result = check_rows(case, plans[JOINS.index(case) % len(plans)], 3, tmp_path / "result.h5")
    for plan in plans:
        assert record(*arguments(case), "--strategy", plan, "--repeat", 0)["result"] == result, plan


@pytest.mark.huge
@pytest.mark.parametrize("case", JOINS, ids=named)
def test_all_plans_at_one_and_three_ranks(case, tmp_path):
    output = tmp_path / "result.h5"
    results = [
        check_rows(case, plan, ranks, output) for plan in plans_for(case["how"]) for ranks in (1, 3)
    ]
    assert results == results[:1] * len(results)


@pytest.mark.smoke
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("case", [case for case in CASES if "error" in case], ids=named)
def test_refusals(case, ranks):
    if case["name"] in DEPENDS_ON_HDF5 and run(*arguments(case), check=False).returncode == 0:
        pytest.skip("this HDF5 can read the file")
    message = refusal(*arguments(case), ranks=ranks).lower()
    assert all(word.lower() in message for word in case["error"]), message


@pytest.mark.skipif(
    not PUBLIC.is_dir(), reason="the public sample files are not beside the checkout"
)
@pytest.mark.parametrize(("table", "key", "rows", "pairs"), PUBLIC_TABLES)
def test_public_files(table, key, rows, pairs):
    join = ("run", PUBLIC / table, PUBLIC / table, "--on", key, "--repeat", 0)
    assert record(*join, "--how", "semi")["result"]["rows"] == rows
    assert record(*join, ranks=2)["result"]["rows"] == pairs
