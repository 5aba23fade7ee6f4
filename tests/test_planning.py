"""Planning as the user sees it. tests/unit/test_planner.c checks the rules against Spark's."""

import numpy as np
import pytest
from harness import record, refusal, run
from oracle import join_arrays, result_of, write_tables

SMALL = "--fact-rows 20000 --dim-rows 1000"


@pytest.mark.smoke
@pytest.mark.parametrize(("rows", "strategy"), [(655360, "broadcast_hash"), (655361, "sort_merge")])
def test_the_plan_flips_one_row_above_ten_mebibytes(generated, rows, strategy):
    plan = record("explain", *generated(f"--fact-rows 700000 --dim-rows {rows}").join)["plan"]
    assert (plan["strategy"], plan["estimated_bytes"]["dim"]) == (strategy, 16 * rows)


@pytest.mark.parametrize(
    ("options", "nodes"),
    [
        ("", ["BroadcastHashJoin", "BroadcastExchange", "at or below the threshold"]),
        ("--threshold -1", ["SortMergeJoin", "Sort\n", "Exchange hashpartitioning"]),
        ("--hint shuffle_hash:fact", ["ShuffledHashJoin [key], inner, build fact"]),
        ("--on key<key", ["BroadcastNestedLoopJoin", "BroadcastExchange"]),
        ("--on key<key --threshold 0", ["CartesianProduct", "Rules passed over"]),
        ("--dim-filter d1<0", ["Filter [d1<0]", "no statistics"]),
        ("--ranks 4096 --hint merge", ["hashpartitioning(4096)", "Predicted"]),
    ],
)
def test_explain_prints_the_tree_and_the_reasons(generated, options, nodes):
    text = run("explain", *generated(SMALL).join, *options.split()).stdout
    assert all(node in text for node in nodes), text


def test_a_misspelt_hint_gets_a_suggestion(generated):
    assert "did you mean 'broadcast'" in refusal(
        "run", *generated(SMALL).join, "--hint", "brodcast", status=2
    )


def test_a_hint_that_cannot_be_honoured_is_reported(generated):
    done = run("run", *generated(SMALL).join, "--how", "full", "--hint", "broadcast")
    assert "broadcast:dim is ignored" in done.stderr and "full join" in done.stderr
    assert "SortMergeJoin" in done.stdout


@pytest.mark.parametrize(
    ("options", "initial", "final"),
    [
        ("--dim-estimate 1GiB --fact-estimate 2GiB", "sort_merge", "broadcast_hash"),
        ("--dim-estimate 1GiB --fact-estimate 2GiB --adaptive off", "sort_merge", "sort_merge"),
        ("--threshold 1KiB --adaptive-threshold 30MiB", "sort_merge", "broadcast_hash"),
        ("--threshold 1KiB --adaptive-threshold 30MiB --hint merge", "sort_merge", "sort_merge"),
        ("--threshold 1KiB --dim-estimate 1", "broadcast_hash", "sort_merge"),
        (
            "--threshold 1KiB --dim-estimate 1 --adaptive-threshold 1MiB",
            "broadcast_hash",
            "broadcast_hash",
        ),
        ("--adaptive-threshold 1KiB", "broadcast_hash", "broadcast_hash"),
        ("--threshold 1KiB --hint broadcast", "broadcast_hash", "broadcast_hash"),
        ("--threshold -1", "sort_merge", "sort_merge"),
    ],
)
def test_adaptation(generated, options, initial, final):
    tables = generated(SMALL)
    done = record("run", *tables.join, *options.split())
    assert (done["plan"]["initial_strategy"], done["plan"]["strategy"]) == (initial, final)
    assert done["result"] == tables.expected()


def test_a_filter_that_leaves_one_percent_of_100_mib_ends_in_a_broadcast(tmp_path):
    keys = np.arange(100 * 2**20 // 16)
    fact, dim = {"key": keys[::7], "f": keys[::7]}, {"key": keys, "region": keys % 100}
    join = (
        *write_tables(tmp_path / "t.h5", fact=fact, dim=dim),
        "--on",
        "key",
        "--dim-filter",
        "region=3",
    )
    done = record("run", *join, "--repeat", 0, ranks=2)
    assert (done["plan"]["initial_strategy"], done["plan"]["strategy"]) == (
        "sort_merge",
        "broadcast_hash",
    )
    assert done["plan"]["measured_bytes"]["dim"] == done["bytes"]["broadcast"] == 2**20
    assert done["bytes"]["shuffle_fact"] == 0
    assert done["result"] == result_of(join_arrays(fact, {n: v[3::100] for n, v in dim.items()}))
    text = run("run", *join, "--repeat", 0).stdout
    assert "Initial plan" in text and "estimated 100.0 MiB, measured 1.0 MiB" in text


def test_compare_marks_the_pick_and_prints_its_cost(generated):
    join = generated(SMALL).join
    runs = record("compare", *join, "--hint", "merge")["runs"]
    chosen = {one["plan"]["strategy"]: one["chosen"] for one in runs}
    assert chosen == {"broadcast_hash": False, "sort_merge": True, "shuffle_hash": False}
    text = run("compare", *join, "--on", "key<key", "--fact-filter", "f1<-9e18").stdout
    assert all(word in text for word in ("* broadcast_nested_loop", "cartesian", "cost"))


def test_a_long_nested_loop_is_announced(generated):
    join = generated("--fact-rows 700000 --dim-rows 655360").join
    done = run("run", *join, "--on", "key!=key", "--how", "semi", "--repeat", 0)
    assert "will take very long" in done.stderr


@pytest.mark.parametrize(
    ("sparks", "ours"),
    [
        ("--how left_anti --hint SHUFFLE_HASH", "--how anti --hint shuffle_hash"),
        ("--how LeftOuter --hint MERGEJOIN:DIM", "--how left --hint merge"),
        ("--hint BROADCAST:fact", "--hint broadcast:fact"),
    ],
)
def test_sparks_spellings(generated, sparks, ours):
    first, second = (record("run", *generated(SMALL).join, *o.split()) for o in (sparks, ours))
    assert (first["plan"], first["result"]) == (second["plan"], second["result"])
    assert first["config"]["how"] == second["config"]["how"]


def test_a_tables_name_is_not_taken_for_a_misspelt_side(generated):
    message = refusal("run", *generated(SMALL).join, "--hint", "broadcast:part", status=2)
    assert "did you mean" not in message and "dim, for the second" in message


@pytest.mark.parametrize(
    ("second", "strategy"), [("broadcast", "sort_merge"), ("broadcast:fact", "broadcast_hash")]
)
def test_the_first_hint_on_a_side_counts(generated, second, strategy):
    plan = record("run", *generated(SMALL).join, "--hint", "merge", "--hint", second)["plan"]
    assert plan["strategy"] == strategy and len(plan["ignored_hints"]) == 1
