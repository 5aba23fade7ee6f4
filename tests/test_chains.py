"""One join's result is the next one's input, in memory or spilled, with no table written."""

import json

import pytest
from harness import JOINBENCH, MPIEXEC, execute
from oracle import join_arrays, result_of

DRIVER = JOINBENCH.parent / "tests" / "chain_joins"
FACT_ROWS, DIM_ROWS, SECOND_DIM_ROWS = 300_001, 30_000, 17_001


def chain(how, strategy, limit, ranks):
    launcher = [*MPIEXEC, "--bind-to", "none", "-n", ranks] if ranks > 1 else []
    words = [DRIVER, how, strategy, limit, FACT_ROWS, DIM_ROWS, SECOND_DIM_ROWS]
    return json.loads(execute([*launcher, *words]).stdout)


@pytest.mark.parametrize(
    ("how", "strategy", "ranks"),
    [
        ("inner", "broadcast_hash", 1),
        ("full", "sort_merge", 2),
        ("left", "shuffle_hash", 3),
        ("anti", "sort_merge", 1),
    ],
)
def test_a_result_is_joined_again(generated, how, strategy, ranks):
    data = f"--keys string --match-rate 0.5 --dim-duplicates 2 --fact-rows {FACT_ROWS} --dim-rows"
    first, second = generated(f"{data} {DIM_ROWS}"), generated(f"{data} {SECOND_DIM_ROWS}")
    between = join_arrays(first.columns("fact"), first.columns("dim"), how)
    dim = second.columns("dim")
    expected = result_of(join_arrays(between, {"key": dim["key"], "d1_dim": dim["d1"]}, how))

    roomy, tight = chain(how, strategy, "1GiB", ranks), chain(how, strategy, "10MiB", ranks)
    assert roomy["result"] == tight["result"] == expected
    assert (roomy["resident_rows"], roomy["spilled_rows"]) == (len(between["key"]), 0)
    assert tight["resident_rows"] > 0
    assert tight["spilled_rows"] > 0
    assert tight["peak_memory"] <= 10 * 2**20


def test_the_engine_links_without_hdf5():
    assert "hdf5" in execute(["ldd", JOINBENCH]).stdout
    assert "hdf5" not in execute(["ldd", DRIVER]).stdout
