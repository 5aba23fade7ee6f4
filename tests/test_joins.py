"""Results against NumPy, over rank counts, kernel variants and awkward keys."""

import numpy as np
import pytest
from harness import record, run
from oracle import JOIN_TYPES, KEYED_PLANS, join_arrays, result_of, write_tables

MIXED = "--fact-rows 150001 --dim-rows 60000 --dim-duplicates 3 --match-rate 0.8"


def results(*args, **options):
    runs = record("compare", *args, "--repeat", 1, **options)["runs"]
    assert len(runs) >= 3
    return [one["result"] for one in runs]


@pytest.mark.smoke
@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("simd", ["portable", "avx2", "avx512"])
def test_every_variant_at_every_rank_count(generated, ranks, simd):
    tables = generated(MIXED)
    if "cannot run" in run("explain", *tables.join, "--simd", simd, check=False).stderr:
        pytest.skip(f"this CPU has no {simd}")
    assert results(*tables.join, "--simd", simd, ranks=ranks) == [tables.expected()] * 3


@pytest.mark.parametrize("ranks", [2, 3, 4, 7])
@pytest.mark.parametrize("round_size", [1, 1000])
def test_tiny_exchange_rounds(generated, ranks, round_size):
    tables = generated("--fact-rows 3001 --dim-rows 700 --dim-duplicates 2 --match-rate 0.8")
    found = results(*tables.join, "--how", "full", "--round-size", round_size, ranks=ranks)
    assert found == [tables.expected("full")] * 3


@pytest.mark.parametrize("how", JOIN_TYPES)
@pytest.mark.parametrize(
    "options",
    [
        "--keys dense --fact-rows 90000 --dim-rows 80000 --match-rate 0.5",
        "--keys string --fact-rows 50000 --dim-rows 90000 --dim-duplicates 2 --match-rate 0.7",
        "--fact-rows 40000 --dim-rows 30000 --fact-columns 12 --dim-columns 0 --match-rate 0.9",
    ],
)
def test_join_types_on_each_kind_of_generated_table(generated, options, how):
    tables = generated(options)
    assert results(*tables.join, "--how", how, ranks=2) == [tables.expected(how)] * 3


@pytest.mark.parametrize("how", ["inner", "left"])
@pytest.mark.parametrize("dim_columns", [0, 1, 4])
def test_batches_in_which_nearly_all_rows_match(generated, dim_columns, how):
    options = f"--fact-rows 70001 --dim-rows 9000 --dim-columns {dim_columns} --match-rate 0.95"
    tables = generated(options)
    assert results(*tables.join, "--how", how, ranks=2) == [tables.expected(how)] * 3


def test_partitioning_follows_small_caches(generated):
    tables = generated("--fact-rows 400000 --dim-rows 300000 --match-rate 0.7")
    machine = {"HWLOC_SYNTHETIC": "pack:1 l3:1(size=32768) l2:2(size=8192) core:1 pu:1"}
    runs = record("compare", *tables.join, "--how", "full", "--repeat", 1, ranks=2, env=machine)
    for one in runs["runs"]:
        assert one["machine"]["caches"]["l2"] == 8192
        assert one["result"] == tables.expected("full")


@pytest.mark.parametrize(
    ("ranks", "options", "limit"),
    [
        (1, "--match-rate 0.7", "1GiB"),
        (3, "--match-rate 0.7", "1GiB"),
        (2, "--zipf 1.25", "1GiB"),
        (2, "--zipf 0.9 --fact-columns 4 --dim-columns 2", "1GiB"),
        (2, "--fact-columns 8", "12MiB"),
    ],
)
def test_senders_partition_for_the_receivers(generated, ranks, options, limit):
    """These caches call for several partitions, and hold a chunk for each."""
    tables = generated(f"--fact-rows 500000 --dim-rows 100000 {options}")
    machine = {"HWLOC_SYNTHETIC": "pack:1 l3:1(size=1048576) l2:2(size=524288) core:1 pu:1"}
    for plan in ("sort_merge", "shuffle_hash"):
        join = (*tables.join, "--how", "full", "--strategy", plan, "--memory-limit", limit)
        done = record("run", *join, "--repeat", 1, ranks=ranks, env=machine)
        assert done["result"] == tables.expected("full")
        assert sum(rank["rows_probed"] for rank in done["per_rank"]) == 500000


def test_sixty_four_ranks_of_which_some_hold_no_rows(generated):
    tables = generated("--fact-rows 5000 --dim-rows 40 --match-rate 0.5")
    done = record("run", *tables.join, "--how", "full", "--repeat", 1, ranks=64)
    assert done["result"] == tables.expected("full")
    assert sum(rank["rows_out"] for rank in done["per_rank"]) == done["result"]["rows"]


def unmix(codes):
    """The keys that the engine hashes to `codes`, to aim at its worst cases."""
    for factor in (0xD6E8FEB86659FD93, 0x9E3779B97F4A7C15):
        codes = (codes ^ codes >> np.uint64(32)) * np.uint64(pow(factor, -1, 2**64))
    return (codes ^ codes >> np.uint64(32)).view("i8")


COUNT = np.arange(60000)
PATTERNS = {
    "sorted": COUNT,
    "falling with gaps": -3 * COUNT,
    "multiples of 2^32": COUNT << 32,
    "across the sign": COUNT - 30000,
    "one bucket": unmix(COUNT.astype("u8")),
    "the highest codes": unmix(~COUNT.astype("u8")),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns_of_keys(tmp_path, pattern):
    keys, random = PATTERNS[pattern], np.random.default_rng(1)
    fact = {"key": random.choice(keys, 70000), "f": np.arange(70000)}
    dim = {"key": keys[1:50000], "d": np.arange(49999)}
    tables = write_tables(tmp_path / "t.h5", fact=fact, dim=dim)
    expected = result_of(join_arrays(fact, dim, "full"))
    assert results(*tables, "--on", "key", "--how", "full", ranks=2) == [expected] * 3


@pytest.mark.parametrize("plan", KEYED_PLANS)
@pytest.mark.parametrize("keys", [np.full(400000, 7), np.full(400000, b"one long key for all")])
def test_a_semi_join_of_equal_keys_does_not_visit_every_pair(tmp_path, plan, keys):
    fact = {"key": keys, "f": np.arange(len(keys))}
    tables = write_tables(tmp_path / "t.h5", fact=fact, dim={"key": keys})
    done = record("run", *tables, "--on", "key", "--how", "semi", "--strategy", plan, "--repeat", 0)
    assert done["result"] == result_of(fact)


@pytest.mark.parametrize("plan", KEYED_PLANS)
@pytest.mark.parametrize("how", ["full", "semi"])
def test_different_keys_with_one_code_stay_apart(tmp_path, plan, how):
    """A two-word key's code is mix(a ^ mix(b)), so all pairs (x, unmix(x)) have the code 0."""
    a = np.array([1, 2, 1, 3, 2, 1, 4])
    fact = {"a": a, "b": unmix(a.astype("u8")), "f": np.arange(7)}
    dim = {"a": a[1:6], "b": fact["b"][1:6]}
    tables = write_tables(tmp_path / "t.h5", fact=fact, dim=dim)
    joined = join_arrays({"key": a, "f": fact["f"]}, {"key": dim["a"]}, how)
    keys = np.ma.getdata(joined["key"])
    expected = result_of({"a": keys, "b": unmix(keys.astype("u8")), "f": joined["f"]})
    done = record("run", *tables, "--on", "a,b", "--how", how, "--strategy", plan)
    assert done["result"] == expected


def test_the_checksum_sees_which_values_share_a_row_but_not_the_order_of_columns(tmp_path):
    def checksum(fact):
        tables = write_tables(tmp_path / "t.h5", fact=fact, dim={"key": np.arange(2)})
        return record("run", *tables, "--on", "key")["result"]["checksum"]

    key, x, y = np.arange(2), np.array([1.0, 2.0]), np.array([4.0, 8.0])
    plain = checksum({"key": key, "x": x, "y": y})
    assert checksum({"y": y[::-1], "x": x[::-1], "key": key[::-1]}) == plain
    assert checksum({"key": key, "x": x[::-1], "y": y}) != plain
    assert checksum({"key": key, "x": y, "y": x}) != plain
