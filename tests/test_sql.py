"""Queries against the rows and the plans that a real Spark gave for them."""

import csv
import math

import h5py
import pytest
from harness import record, run, tool
from spark_queries import PLANS, ROWS, join_text
from sql_files import FOLDER, TABLES, cases_in

CASES = [case for path in sorted(FOLDER.glob("*.sql")) for case in cases_in(path)]
# The cases take turns.
SETUPS = [
    (1, []),
    (1, ["--threshold", "-1", "--simd", "portable"]),
    (1, ["--threshold", "-1", "--prefer-sort-merge", "off", "--adaptive-threshold", "100"]),
    (1, ["--strategy", "shuffle_hash"]),
    (3, ["--threshold", "-1"]),
    (1, ["--strategy", "broadcast_nested_loop"]),
    (2, []),
]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    for name in TABLES:
        tool("joinbench-import", FOLDER / "tables" / f"{name}.csv", folder / f"{name}.h5")
    return folder


def value_of(text):
    """Spark gives a decimal of six places where joinbench gives a double."""
    try:
        return (0, round(float(text), 5)) if math.isfinite(float(text)) else (1, text)
    except ValueError:
        return 1, text


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_query_gives_its_rows_or_its_error(tables, case):
    ranks, options = SETUPS[CASES.index(case) % len(SETUPS)]
    words = ["query", case.sql, "--tables", tables, "--repeat", 0, *options]
    if case.fails:
        done = run(*words, ranks=ranks, check=False)
        assert done.returncode in (1, 2) and done.stderr.count("joinbench: error:") == 1
        assert all(part in done.stderr for part in case.lines), done.stderr
        return
    found = record(*words, ranks=ranks)["result"]["first_rows"]
    rows = [[value_of("NULL" if text is None else text) for text in row] for row in found]
    expected = [[value_of(text) for text in line.split(" | ")] for line in case.lines]
    assert rows == expected if case.is_ordered else sorted(rows) == sorted(expected)


def test_strategies_and_build_sides_are_sparks(tmp_path):
    with h5py.File(tmp_path / "sparse.h5", "w") as file:
        for name, rows in ROWS.items():
            file.create_dataset(f"{name}/id", (rows,), "i8")[-1] = 1  # all before it is a hole
            for column in ["v", *(f"{other}_id" for other in ROWS)]:
                file[f"{name}/{column}"] = file[f"{name}/id"]
    with PLANS.open() as file:
        queries = list(csv.DictReader(file))
    wrong = []
    for query in queries:
        words = [query["sql"], "--tables", tmp_path / "sparse.h5", "--explain"]
        joins = record("query", *words, "--threshold", query["threshold"])["joins"]
        texts = [join_text(*j["tables"].values(), j["strategy"], j["build_side"]) for j in joins]
        if (plan := "; ".join(sorted(texts))) != query["joins"]:
            wrong.append(
                f"{query['threshold']}: {query['sql']}\n  ours  {plan}\n  Spark {query['joins']}"
            )
    assert len(queries) >= 100
    assert not wrong, "\n".join(wrong)
