"""joinbench bucket, and joins of tables that lie in buckets."""

import os
import shutil

import h5py
import numpy as np
import oracle
import pytest
from harness import read_table, record, refusal, run, simulated_record

DATA = "--fact-rows 120000 --dim-rows 50000 --match-rate 0.8 --dim-duplicates 2"
MERGE = ("--strategy", "sort_merge", "--repeat", 0)


def bucket_of(words, buckets):
    """As docs/buckets.md has it."""
    code = 0
    for word in reversed(words):
        code ^= word % 2**64
        for factor in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
            code = (code ^ code >> 32) * factor % 2**64
        code ^= code >> 32
    return code % 2**32 * buckets >> 32


def shuffled(made):
    return made["bytes"]["shuffle_fact"], made["bytes"]["shuffle_dim"]


@pytest.fixture(scope="module")
def bucketed(generated, tmp_path_factory):
    folder, tables = tmp_path_factory.mktemp("buckets"), generated(DATA)
    for name in ("fact", "dim"):
        words = ("bucket", f"{tables.path}:/{name}", folder / f"{name}.h5", "--by", "key")
        made = record(*words, "--buckets", 4, "--memory-limit", "8MiB", ranks=2)
        assert made["peak_memory"] <= 8 << 20
    return tables, [folder / "fact.h5", folder / "dim.h5"]


def test_rows_lie_in_the_documented_order_of_a_plain_table(tmp_path):
    numbers = np.ma.masked_array(np.arange(-300, 300, dtype="i2") // 3, np.arange(600) % 50 == 0)
    texts = np.array([b"a longer name %d" % (i % 7) * (i % 2) for i in range(600)])
    [table] = oracle.write_tables(
        tmp_path / "t.h5", t={"n": numbers, "s": texts, "v": np.arange(600.0)}
    )
    run("bucket", table, tmp_path / "out.h5", "--by", "n,s", "--buckets", 7, ranks=3)

    def place(row):
        words = [int.from_bytes(row[1][i : i + 8], "little") for i in range(0, len(row[1]), 8)]
        return (0, -999, *row[1:]) if row[0] is None else (bucket_of([row[0], *words], 7), *row)

    rows = list(zip(*read_table(tmp_path / "t.h5", "t").values(), strict=True))
    assert list(zip(*read_table(tmp_path / "out.h5", "t").values(), strict=True)) == sorted(
        rows, key=place
    )


@pytest.mark.parametrize(
    ("how", "ranks"), [*zip(oracle.JOIN_TYPES, (1, 2, 3, 4, 3, 2), strict=True)]
)
def test_two_bucketed_tables_are_neither_shuffled_nor_sorted(bucketed, how, ranks):
    tables, files = bucketed
    limit = ("--memory-limit", "7MiB") if how in ("left", "semi") else ()
    made = record("run", *files, "--on", "key", "--how", how, *MERGE, *limit, ranks=ranks)
    assert made["result"] == tables.expected(how) and shuffled(made) == (0, 0)
    assert (
        made["seconds"]["phases"]["sort"]["max"]
        == made["seconds"]["phases"]["partition"]["max"]
        == 0
    )


def test_with_one_only_the_other_moves_and_too_many_ranks_get_a_notice(bucketed):
    tables, (fact, dim) = bucketed
    made = record("run", fact, tables.join[1], "--on", "key", *MERGE, ranks=3)
    assert made["result"] == tables.expected() and shuffled(made)[0] == 0 < shuffled(made)[1]
    done = run("run", fact, dim, "--on", "key", *MERGE, ranks=5)
    assert "fewer than the ranks" in done.stderr and tables.expected()["checksum"] in done.stdout


@pytest.mark.parametrize("edit", ["another bucket", "out of order", "another count"])
def test_a_table_that_was_edited_gets_a_notice_and_the_right_rows(bucketed, tmp_path, edit):
    fact, dim = shutil.copy(bucketed[1][0], tmp_path), bucketed[1][1]
    with h5py.File(fact, "r+") as file:
        keys = file["fact/key"]
        if edit == "another count":
            file["fact"].attrs["bucket_count"] = 3
        else:
            keys[5] = keys[-1] if edit == "another bucket" else keys[9000]
    expected = oracle.join_arrays(oracle.read_arrays(fact, "fact"), oracle.read_arrays(dim, "dim"))
    done = run("run", fact, dim, "--on", "key", *MERGE, ranks=2)
    assert "has changed since it was bucketed" in done.stderr
    assert oracle.result_of(expected)["checksum"] in done.stdout


def test_compare_times_the_join_without_the_buckets_too(bucketed):
    made = record("compare", *bucketed[1], "--on", "key", "--repeat", 1, ranks=2)["buckets"]
    gain = made["seconds_without"] - made["seconds_with"]
    assert made["joins_to_pay"] == (
        pytest.approx(made["bucketing_seconds"] / gain, abs=1) if gain > 0 else None
    )


def test_a_query_joins_and_groups_in_place(bucketed):
    tables, files = bucketed
    sql = """SELECT key, count(*), count(DISTINCT d.d1) FROM fact f JOIN dim d USING (key)
             WHERE f.key % 3 = 0 GROUP BY key"""
    words = ("query", sql, "--threshold", "-1", "--repeat", 0, "--tables")
    plain, placed = (record(*words, source, ranks=3) for source in (tables.path, files[0].parent))
    assert placed["result"]["checksum"] == plain["result"]["checksum"]
    assert placed["bytes"]["shuffle"] == 0 < plain["bytes"]["shuffle"]
    assert placed["plan"]["final"][0]["inputs"][0]["detail"] == "partial"  # with no Exchange above


@pytest.mark.parametrize("seed", range(int(os.environ.get("JOINBENCH_PROPERTY_SEEDS", 18))))
def test_a_random_join_in_buckets(tmp_path, seed):
    chance, how = np.random.default_rng(seed), oracle.JOIN_TYPES[seed % 6]
    types = [("i8", "i8"), ("i2", "i8"), ("u4", "i4"), ("S9", "S20"), ("u8", "u8")][
        chance.integers(5)
    ]
    tables = {}
    for name, dtype in zip(("fact", "dim"), types, strict=True):
        rows = chance.choice([0, 5, 400, 2500])
        keys = chance.integers(0 if "u" in dtype else -50, chance.choice([60, 3000]), rows).astype(
            dtype
        )
        keys = np.ma.masked_array(keys, chance.random(rows) < chance.choice([0, 0.1]))
        tables[name] = {name[0]: keys, f"{name}_value": chance.integers(0, 9, rows)}
    names = oracle.write_tables(tmp_path / "t.h5", **tables)
    terms = [("f", "=", "d"), ("fact_value", "<", "dim_value")][: chance.integers(1, 3)]
    words = ["--on", ",".join(map("".join, terms)), "--how", how, "--fact-filter", "fact_value!=3"]
    words += ["--strategy", chance.choice(["sort_merge", "shuffle_hash:fact", "shuffle_hash"])]
    words += ["--buckets", chance.choice([3, 4, 64]), "--output", tmp_path / "out.h5"]
    made = record("run", *names, *words, "--repeat", 0, ranks=int(chance.choice([1, 1, 3])))
    fact, dim = (oracle.as_rows(read_table(tmp_path / "t.h5", name)) for name in tables)
    pairs = oracle.join_rows([row for row in fact if row["fact_value"] != 3], dim, terms, how)
    found = read_table(tmp_path / "out.h5")
    expected = [
        [{**(left or {}), **(right or {})}.get(name) for name in found] for left, right in pairs
    ]
    assert oracle.bag(zip(*found.values(), strict=True)) == oracle.bag(expected)
    assert made["plan"]["in_buckets"]["joined_in_place"]


def test_buckets_are_tried_on_a_simulated_cluster(generated):
    made = simulated_record(
        "run", *DATA.split(), *MERGE, "--buckets", 100, nodes=8, ranks_per_node=8
    )
    assert made["result"] == generated(DATA).expected() and shuffled(made) == (0, 0)


def test_an_unfit_key_or_output_is_refused(tmp_path):
    [table] = oracle.write_tables(tmp_path / "t.h5", t={"real": np.ones(3), "whole": np.arange(3)})
    words = ("--buckets", 2, "--force", "--by")
    assert "only integers" in refusal(
        "bucket", table, tmp_path / "out.h5", *words, "real", status=2
    )
    assert run("bucket", table, tmp_path / "t.h5", *words, "whole", check=False).returncode != 0
    assert os.listdir(tmp_path) == ["t.h5"] and "real" in read_table(tmp_path / "t.h5", "t")
