"""Small joins over files as users write them, with results worked out elsewhere."""

import json
from collections import Counter

import h5py
import pytest
from harness import ROOT, read_table, record, refusal, run, tool
from oracle import as_rows, plans_for, read_arrays, result_of


def load(folder):
    cases = json.loads((ROOT / "tests" / folder / "cases.json").read_text())
    return [{**case, "folder": ROOT / "tests" / folder} for case in cases]


CASES = load("cases")
TYPED_CASES = load("typed-cases")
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
    tables = [case["folder"] / case[side] for side in ("fact", "dim")]
    return ("run", *tables, "--on", case["on"], "--how", case["how"], *case.get("options", []))


def has_equality(case):
    return any(not set(term) & set("<>!") for term in case["on"].split(","))


def check_words(words, message):
    assert all(word.lower() in message.lower() for word in words), message


def prepared(case, folder):
    """The case with its tables imported, or None if it is refused in words that it allows."""
    case = dict(case)
    for side in ("fact", "dim"):
        if case[side] not in case.get("import", []):
            continue
        if case[side].endswith(".parquet"):
            pytest.importorskip("pyarrow", reason="importing Parquet needs pyarrow")
        table = f"{folder / side}.h5:/table"
        words = (case["folder"] / case[side], table, *case.get("import_options", []))
        done = tool("joinbench-import", *words, check="or_error" not in case)
        if done.returncode:
            return check_words(case["or_error"], done.stderr)
        case[side] = table
    if "or_error" in case and run(*arguments(case), "--repeat", 0, check=False).returncode:
        return check_words(case["or_error"], refusal(*arguments(case)))
    return case


def check_payload(payload, rows, output):
    with h5py.File(output) as file:
        packing = dict(file["result"][payload["column"]].attrs) if payload.get("unpack") else {}
    for row in rows:
        row_id, value = row[f"{payload['side']}_row"], row[payload["column"]]
        value = value.decode() if isinstance(value, bytes) else value
        if packing and value is not None:
            value = value * packing.get("scale_factor", 1) + packing.get("add_offset", 0)
        assert value == (None if row_id is None else payload["values"][str(row_id)])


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
    if "payload" in case:
        check_payload(case["payload"], rows, output)
    return done["result"]


@pytest.mark.parametrize("case", JOINS, ids=named)
def test_one_plan_at_three_ranks_and_all_at_one(case, tmp_path):
    plans = plans_for(case["how"])
    result = check_rows(case, plans[JOINS.index(case) % len(plans)], 3, tmp_path / "result.h5")
    for plan in plans:
        assert record(*arguments(case), "--strategy", plan, "--repeat", 0)["result"] == result, plan


@pytest.mark.parametrize("case", TYPED_CASES, ids=named)
def test_typed_one_plan_at_three_ranks_and_two_at_one(case, tmp_path):
    turn = TYPED_CASES.index(case)
    if case := prepared(case, tmp_path):
        plans = plans_for(case["how"], has_equality(case))
        first, *others = (plans[(turn + step) % len(plans)] for step in (0, 2, 5))
        result = check_rows(case, first, 3, tmp_path / "result.h5")
        for plan in others:
            assert record(*arguments(case), "--strategy", plan, "--repeat", 0)["result"] == result


@pytest.mark.huge
@pytest.mark.parametrize("case", JOINS + TYPED_CASES, ids=named)
def test_all_plans_at_one_and_three_ranks(case, tmp_path):
    if not (case := prepared(case, tmp_path)):
        return
    plans = plans_for(case["how"], has_equality(case))
    output = tmp_path / "result.h5"
    results = [check_rows(case, plan, ranks, output) for plan in plans for ranks in (1, 3)]
    assert results == results[:1] * len(results)


@pytest.mark.smoke
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("case", [case for case in CASES if "error" in case], ids=named)
def test_refusals(case, ranks):
    if case["name"] in DEPENDS_ON_HDF5 and run(*arguments(case), check=False).returncode == 0:
        pytest.skip("this HDF5 can read the file")
    check_words(case["error"], refusal(*arguments(case), ranks=ranks))


@pytest.mark.skipif(
    not PUBLIC.is_dir(), reason="the public sample files are not beside the checkout"
)
@pytest.mark.parametrize(("table", "key", "rows", "pairs"), PUBLIC_TABLES)
def test_public_files(table, key, rows, pairs):
    join = ("run", PUBLIC / table, PUBLIC / table, "--on", key, "--repeat", 0)
    assert record(*join, "--how", "semi")["result"]["rows"] == rows
    assert record(*join, ranks=2)["result"]["rows"] == pairs
