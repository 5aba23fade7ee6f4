"""Random queries against DuckDB. JOINBENCH_QUERY_SEEDS=FIRST:END runs others, or more."""

import os

import pytest
from harness import ROOT, tool
from random_queries import make_query, make_tables
from sql_oracle import check, connect_to_arrow

SEEDS = range(*map(int, os.environ.get("JOINBENCH_QUERY_SEEDS", "0:250").split(":")))
BY_COST = ["--planner", "cost", "--calibration", ROOT / "tests/samples/calibration-1.json"]
WRONG_IN_DUCKDB = {  # among the first 10,000
    2604: "IN with an empty subquery is null in DuckDB 0.10.2; 1.5.1 gives the engine's rows",
    3839: "DuckDB rounds 0.25 to the scale of a sum in its UNION; Spark gives the engine's rows",
    5754: "as 2604",
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    import pyarrow.parquet

    folder, made = tmp_path_factory.mktemp("random"), make_tables(1)
    for name, table in made.items():
        pyarrow.parquet.write_table(table, folder / f"{name}.parquet")
        tool("joinbench-import", folder / f"{name}.parquet", folder / f"{name}.h5")
    return folder, made


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_query_gives_duckdbs_rows(tables, seed):
    if seed in WRONG_IN_DUCKDB:
        pytest.skip(WRONG_IN_DUCKDB[seed])
    folder, made = tables
    database = connect_to_arrow(made)
    database.execute("PRAGMA disable_optimizer")  # which some of these queries break
    sql, is_ordered, ranks, options = make_query(seed)
    options = ["--repeat", 0, *options, *(BY_COST if seed % 4 == 0 else [])]
    check(database, sql, folder, *options, ranks=ranks, ordered=is_ordered)
