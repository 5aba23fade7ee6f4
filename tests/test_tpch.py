"""TPC-H's 22 queries as DuckDB gives them, on its data, against its rows."""

import os

import pytest
from harness import ROOT, tool
from sql_oracle import check, duckdb

SCALE = float(os.environ.get("JOINBENCH_TPCH_SCALE", "0.1"))
BY_COST = ["--planner", "cost", "--calibration", ROOT / "tests/samples/calibration-1.json"]
SETUPS = {
    "default": (1, []),
    "no broadcast": (2, ["--threshold", "-1"]),
    "by cost": (3, BY_COST),
    "16 MiB": (1, ["--memory-limit", "16MiB", "--threshold", "-1"]),
    "16 MiB with broadcasts": (4, ["--memory-limit", "16MiB"]),
}


@pytest.fixture(scope="module")
def tpch(tmp_path_factory):
    folder, database = tmp_path_factory.mktemp("tpch"), duckdb.connect()
    database.execute(f"CALL dbgen(sf={SCALE})")
    for (table,) in database.execute("SHOW TABLES").fetchall():
        database.execute(f"COPY {table} TO '{folder / table}.parquet'")
        tool("joinbench-import", folder / f"{table}.parquet", folder / f"{table}.h5")
    return folder, database, dict(database.execute("FROM tpch_queries()").fetchall())


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("number", range(1, 23))
def test_a_query_gives_duckdbs_rows_without_a_nested_loop(tpch, number, setup):
    folder, database, queries = tpch
    ranks, options = SETUPS[setup]
    done = check(
        database, queries[number], folder, "--repeat", 0, *options, ranks=ranks, ordered=True
    )
    assert done["result"]["rows"] > 0
    assert {join["strategy"] for join in done["joins"]} <= {
        "broadcast_hash",
        "sort_merge",
        "shuffle_hash",
    }
    assert done["bytes"]["peak_memory"] <= done["memory_limit"]
