"""The Star Schema Benchmark's 13 queries against DuckDB."""

import pytest
from harness import ROOT, run
from sql_oracle import check, connect

QUERIES = sorted((ROOT / "inputs/ssb").glob("*.sql"))
SETUPS = {
    "default": (1, []),
    "no broadcast": (2, ["--threshold", "-1"]),
    "tight memory": (3, ["--memory-limit", "8MiB", "--threshold", "-1"]),
    "tight memory with broadcasts": (4, ["--memory-limit", "8MiB"]),
}


@pytest.fixture(scope="module")
def ssb(tmp_path_factory):
    path = tmp_path_factory.mktemp("ssb") / "ssb.h5"
    run("generate", path, "--schema", "ssb", "--scale", 0.3, ranks=2)
    return path, connect(path)


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("query", QUERIES, ids=lambda path: path.stem)
def test_a_query_gives_duckdbs_rows(ssb, query, setup):
    path, database = ssb
    ranks, options = SETUPS[setup]
    done = check(
        database, query.read_text(), path, "--repeat", 0, *options, ranks=ranks, ordered=True
    )
    assert done["result"]["rows"] > 0
    assert (done["bytes"]["broadcast"] > 0) == (ranks > 1 and "-1" not in options)
