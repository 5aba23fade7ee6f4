"""broadcast_range, and inequalities among the rows of a hot key."""

import os

import h5py
import numpy as np
import oracle
import pytest
from harness import read_table, record, run

CONDITIONS = {
    "point in interval": [("a", ">=", "x"), ("a", "<", "y")],
    "overlap": [("a", "<=", "y"), ("b", ">", "x")],
    "band": [("a", "<", "x"), ("b", ">=", "x")],
    "dominance": [("a", "<", "x"), ("b", "<=", "y")],
    "single": [("a", ">", "x")],
    "unequal": [("a", "!=", "x")],
    "three": [("a", "!=", "y"), ("b", ">", "x"), ("a", "<=", "y")],
}
TYPES = [("i8", "i8"), ("u8", "i4"), ("f8", "i8"), ("f4", "f8"), ("S20", "S11"), ("i1", "u2")]


def column(chance, dtype, values):
    if dtype[0] == "S":
        made = np.array([b"prefixed%03d" % value for value in values], dtype)
    else:
        made = values.astype(dtype)
        if dtype == "i8":
            made[: len(made) // 50] = chance.choice([-(2**63), 2**63 - 1], len(made) // 50)
    return np.ma.masked_array(made, chance.random(len(values)) < 0.05)


@pytest.mark.parametrize("seed", range(int(os.environ.get("JOINBENCH_PROPERTY_SEEDS", 42))))
def test_a_random_range_join(tmp_path, seed):
    chance = np.random.default_rng(seed)
    terms, how = list(CONDITIONS.values())[seed % 7], oracle.JOIN_TYPES[seed // 7 % 6]
    tables = {}
    for name, (low, high), dtype in zip(
        ("fact", "dim"), ("ab", "xy"), TYPES[chance.integers(6)], strict=True
    ):
        starts = chance.integers(0, 100, chance.choice([130, 260]))
        ends = starts + np.where(
            chance.random(len(starts)) < 0.03, 20, chance.integers(0, 4, len(starts))
        )
        keys = np.where(chance.random(len(starts)) < 0.8, 0, chance.integers(0, 4, len(starts)))
        tables[name] = {
            f"{name}_key": keys,
            low: column(chance, dtype, starts),
            high: column(chance, dtype, ends),
        }
    plan = chance.choice(oracle.RANGE_PLANS if chance.random() < 0.5 else oracle.KEYED_PLANS)
    terms = terms if "range" in plan else [("fact_key", "=", "dim_key"), *terms]
    names = oracle.write_tables(tmp_path / "t.h5", **tables)
    words = ["--on", ",".join(map("".join, terms)), "--how", how, "--strategy", plan, "--repeat", 0]
    run("run", *names, *words, "--output", tmp_path / "out.h5", ranks=int(chance.choice([1, 1, 3])))
    rows = [oracle.as_rows(read_table(tmp_path / "t.h5", name)) for name in tables]
    found = read_table(tmp_path / "out.h5")
    expected = [
        [{**(fact or {}), **(dim or {})}.get(name) for name in found]
        for fact, dim in oracle.join_rows(*rows, terms, how)
    ]
    assert oracle.bag(zip(*found.values(), strict=True)) == oracle.bag(expected)


@pytest.mark.parametrize(
    ("on", "how", "plan", "share"),
    [
        ("key,a>b", "anti", "broadcast_hash:dim", 1),
        ("key,a>b", "anti", "sort_merge", 1),
        ("key,a<b", "semi", "shuffle_hash:fact", 1),
        ("a<b", "semi", "broadcast_range:fact", 1),
        ("a>b", "inner", "broadcast_range:dim", 0),
    ],
)
def test_a_million_rows_of_one_key_are_not_tested_in_pairs(tmp_path, on, how, plan, share):
    """In pairs they would take hours, and say so."""
    rows = np.random.default_rng(1).permutation(10**6)
    keys = np.zeros(len(rows), "i8")
    names = oracle.write_tables(
        tmp_path / "t.h5", fact={"key": keys, "a": rows}, dim={"key": keys, "b": rows + len(rows)}
    )
    done = run("run", *names, "--on", on, "--how", how, "--strategy", plan, "--repeat", 0, ranks=2)
    assert f"Result     {share * len(rows):,} rows" in done.stdout and "square" not in done.stderr


def test_long_strings_and_blocks_that_do_not_fit_give_the_same_rows(tmp_path):
    names = [f"{i:06}" + "x" * 3000 * (i % 997 == 0) for i in range(200_000)]
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["fact/a"] = np.array(names[::7], h5py.string_dtype())
        file["dim/x"] = np.array(names[:-2], h5py.string_dtype())
        file["dim/y"] = np.array(names[2:], h5py.string_dtype())
    join = (
        "run",
        f"{tmp_path}/t.h5:/fact",
        f"{tmp_path}/t.h5:/dim",
        "--on",
        "a>=x,a<y",
        "--repeat",
        0,
    )
    made = record(*join, "--hint", "range", "--how", "left", "--memory-limit", "16MiB", ranks=2)
    assert made["result"]["rows"] == 2 * len(names[::7]) - 1


def test_sparks_rules_keep_the_loop_and_explain_points_to_the_hint():
    words = ("explain", "--fact-rows", "1Mi", "--dim-rows", "64Ki", "--on", "key<key")
    shown = run(*words).stdout
    assert "BroadcastNestedLoopJoin" in shown and "--hint range" in shown
    assert record(*words, "--hint", "range")["plan"]["strategy"] == "broadcast_range"
    sql = """SELECT {} count(*) FROM date a, date b
             WHERE a.d_datekey BETWEEN b.d_datekey - 1 AND b.d_datekey + 1"""
    loop, searched = (
        record("query", sql.format(hint), "--schema", "ssb", "--repeat", 0)
        for hint in ("", "/*+ RANGE(b) */")
    )
    assert any("RANGE(table)" in line for line in loop["plan"]["text"])
    assert (
        searched["joins"][0]["strategy"] == "broadcast_range"
        and searched["result"] == loop["result"]
    )


def test_a_join_that_stays_quadratic_is_announced(tmp_path):
    values = np.arange(17_000)
    oracle.write_tables(tmp_path / "t.h5", t={"key": values * 0, "a": values})
    sql = "SELECT count(*) FROM t x JOIN t y ON x.key = y.key AND x.a + y.a < 0"
    assert (
        run("query", sql, "--tables", tmp_path / "t.h5", "--repeat", 0).stderr.count("square") == 1
    )
