"""Hot keys: found, named, balanced, and right for every join type."""

import numpy as np
import pytest
from harness import record, run, simulated_record
from oracle import JOIN_TYPES, join_arrays, result_of, write_tables

ZIPF = "--fact-rows 400000 --dim-rows 100000 --zipf 1.25"


def imbalance(done):
    probed = [rank["rows_probed"] for rank in done["per_rank"]]
    assert sum(probed) == done["tables"]["fact"]["rows"]
    return max(probed) / np.mean(probed)


@pytest.mark.parametrize("plan", ["sort_merge", "shuffle_hash"])
def test_zipf_keys_are_balanced_at_eight_ranks(generated, plan):
    tables = generated(ZIPF)
    join = ("run", *tables.join, "--strategy", plan, "--repeat", 0)
    on, off = record(*join, ranks=8), record(*join, "--skew", "off", ranks=8)
    assert on["result"] == off["result"] == tables.expected()
    assert imbalance(on) < 1.15 and imbalance(off) > 1.5


@pytest.mark.parametrize(("plan", "zipf"), [("sort_merge", 1.0), ("shuffle_hash", 1.25)])
def test_zipf_keys_are_balanced_on_many_simulated_ranks(generated, plan, zipf):
    """72 is no power of two, and most hot keys are missing from any one rank's sample."""
    options = f"--fact-rows 300000 --dim-rows 65536 --zipf {zipf}"
    join = ("run", *options.split(), "--strategy", plan, "--repeat", 0)
    done = simulated_record(*join, nodes=9, ranks_per_node=8)
    assert done["result"] == generated(options).expected()
    assert imbalance(done) < 1.25
    keys, counts = np.unique(generated(options).columns("fact")["key"], return_counts=True)
    named = [int(key["key"]) for key in done["skew"]["hot_keys"]]
    assert named[:3] == keys[np.argsort(-counts)[:3]].tolist()


def test_uniform_keys_are_not_hot_on_many_simulated_ranks():
    join = ("run", "--fact-rows", 300000, "--dim-rows", 2048, "--hint", "merge", "--repeat", 0)
    assert simulated_record(*join, nodes=8, ranks_per_node=8)["skew"]["hot_key_count"] == 0


def test_the_hottest_key_is_named_at_two_ranks(generated):
    tables = generated(ZIPF)
    keys, counts = np.unique(tables.columns("fact")["key"], return_counts=True)
    assert str(keys[counts.argmax()]) in run("run", *tables.join, "--hint", "merge", ranks=2).stdout


def test_a_long_tail_of_hot_keys_gets_a_closer_look(tmp_path):
    """A rank's first 16,384 rows show the 100 heavy keys, but under a third of the 300 light."""
    rows = 2 * 256 * 32768
    hot = np.repeat(np.arange(400), [20 * rows // 16384] * 100 + [5 * rows // 16384] * 300)
    key = np.arange(400, 400 + rows, dtype="i4")
    key[np.random.default_rng(4).choice(rows, len(hot), replace=False)] = hot
    dim = {"key": np.arange(400, dtype="i4")}
    tables = write_tables(tmp_path / "t.h5", fact={"key": key}, dim=dim)
    done = record("run", *tables, "--on", "key", "--hint", "merge", "--repeat", 0, ranks=2)
    assert done["result"] == result_of({"key": hot.astype("i4")})
    assert 320 <= done["skew"]["hot_key_count"] <= 400


def test_where_most_rows_are_hot_a_key_that_repeats_in_a_sample_is_hot_too(tmp_path):
    """A rank samples 32,768 rows, and each of the 2,000 light keys 3 times on average."""
    rows = 2 * 256 * 32768
    hot = np.repeat(np.arange(2100), [rows // 200] * 100 + [3 * 512] * 2000)
    key = np.arange(2100, 2100 + rows, dtype="i4")
    key[: len(hot)] = hot
    np.random.default_rng(4).shuffle(key)
    dim = {"key": np.arange(50, 3000, dtype="i4"), "d": np.arange(50, 3000)}
    tables = write_tables(tmp_path / "t.h5", fact={"key": key}, dim=dim)
    done = record("run", *tables, "--on", "key", "--hint", "merge", "--repeat", 0, ranks=2)
    matched = key[(key >= 50) & (key < 3000)]
    assert done["result"] == result_of({"key": matched, "d": matched.astype("i8")})
    assert 1900 <= done["skew"]["hot_key_count"] <= 2100


@pytest.mark.parametrize("dim_rows", [50, 3000, 100000])
def test_uniform_keys_are_not_hot(generated, dim_rows):
    join = generated(f"--fact-rows 400000 --dim-rows {dim_rows}").join
    assert (
        record("run", *join, "--hint", "merge", "--repeat", 0, ranks=3)["skew"]["hot_key_count"]
        == 0
    )


@pytest.mark.smoke
@pytest.mark.parametrize("how", JOIN_TYPES)
def test_keys_hot_on_either_side_with_and_without_partners(tmp_path, how):
    random = np.random.default_rng(2)

    def keys(hot, lonely, partner):
        values = [
            np.full(4000, hot),
            np.full(3000, lonely),
            [partner] * 3,
            random.integers(0, 4000, 3000),
        ]
        return random.permutation(np.concatenate(values))

    fact, dim = (
        {"key": keys(-1, -3, -2), "f": np.arange(10003)},
        {"key": keys(-2, -4, -1), "d": np.arange(10003)},
    )
    tables = write_tables(tmp_path / "t.h5", fact=fact, dim=dim)
    for one in record("compare", *tables, "--on", "key", "--how", how, "--repeat", 1, ranks=3)[
        "runs"
    ][1:]:
        assert one["result"] == result_of(join_arrays(fact, dim, how))
        named = {(key["key"], key["side"]) for key in one["skew"]["hot_keys"]}
        assert named == {("-1", "fact"), ("-3", "fact"), ("-2", "dim"), ("-4", "dim")}


def mix(words):
    """The engine's hash, used only to find keys that collide in it."""
    for factor in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        words = (words ^ words >> np.uint64(32)) * np.uint64(factor)
    return words ^ words >> np.uint64(32)


@pytest.mark.parametrize("how", JOIN_TYPES)
@pytest.mark.parametrize("hot_side", ["fact", "dim"])
def test_a_side_that_is_mostly_hot_with_keys_of_equal_code(tmp_path, hot_side, how):
    """Keys 0 to 3 share a code, and key 3 has no partner. Key 4 is hot without one too."""
    second = np.arange(3000, dtype="u8")
    first = np.where(second < 4, mix(second), second).view("i8")
    many = np.concatenate([np.repeat(np.arange(5), 3000), np.arange(5, 2000)])
    few = np.concatenate([[0, 1, 1, 2], np.arange(1000, 3000)])
    random = np.random.default_rng(3)
    keys = (many, few) if hot_side == "fact" else (few, many)
    fact, dim = (
        {"key": random.permutation(key), name: np.arange(len(key))}
        for key, name in zip(keys, "fd", strict=True)
    )
    fact["a"], dim["a"] = first[fact["key"]], first[dim["key"]]
    tables = write_tables(tmp_path / "t.h5", fact=fact, dim=dim)

    del dim["a"]
    expected = join_arrays(fact, dim, how)
    expected["a"] = first[np.asarray(expected["key"])]
    for one in record("compare", *tables, "--on", "a,key", "--how", how, "--repeat", 1, ranks=2)[
        "runs"
    ]:
        assert one["result"] == result_of(expected)
        if one["plan"]["strategy"] in ("sort_merge", "shuffle_hash"):
            assert one["skew"]["hot_key_count"] == 2


@pytest.mark.parametrize("how", JOIN_TYPES)
@pytest.mark.parametrize(("hot_side", "payloads"), [("fact", 1), ("fact", 3), ("dim", 1)])
def test_hot_keys_that_share_a_slot_of_their_cache(tmp_path, hot_side, payloads, how):
    """Six of twelve hot keys have slot 0, by the engine's hash. Every fifth key has no partner."""
    random, keys = np.random.default_rng(6), np.arange(60_000)
    crowded = keys[keys * 0x9E3779B1 % 2**32 >> 22 == 0][:6]
    hot = np.concatenate([crowded, np.arange(1, 7)])
    many = {"key": random.permutation(np.concatenate([np.repeat(hot, 3000), keys[:5003]]))}
    many["m"] = np.arange(len(many["key"]))
    few = {"key": keys[keys % 5 != 1]}
    few |= {f"p{i}": random.integers(1000, size=len(few["key"])) for i in range(payloads)}
    fact, dim, built = (many, few, "dim") if hot_side == "fact" else (few, many, "fact")
    tables = write_tables(tmp_path / "t.h5", fact=fact, dim=dim)
    words = ("--on", "key", "--how", how, "--strategy", f"shuffle_hash:{built}", "--repeat", 0)
    done = record("run", *tables, *words, ranks=2)
    assert done["result"] == result_of(join_arrays(fact, dim, how))
    assert done["skew"]["hot_key_count"] == 12


@pytest.fixture(scope="module", params=[0, 1], ids=["hot-dim", "cold-dim"])
def long_dimension(request, tmp_path_factory):
    """Fact asks for few of dim's keys. Key -1 is hot without a partner; -2 may be hot in dim."""
    random, rows = np.random.default_rng(5), 1_500_000
    keys = {
        "fact": [random.zipf(1.3, 200_000) % (2 * rows), np.full(5000, -1), np.full(3, -2)],
        "dim": [np.arange(rows), np.arange(50), -2 - request.param * np.arange(rows // 4)],
    }
    fact, dim = ({"key": random.permutation(np.concatenate(keys[side]))} for side in keys)
    fact["f"], dim["d"] = np.arange(len(fact["key"])), np.arange(len(dim["key"]))
    return fact, dim, write_tables(tmp_path_factory.mktemp("cold") / "t.h5", fact=fact, dim=dim)


@pytest.mark.parametrize("how", JOIN_TYPES)
def test_dim_rows_that_no_cold_key_needs_are_held_back(long_dimension, how):
    fact, dim, tables = long_dimension
    expected = result_of(join_arrays(fact, dim, how))
    unwanted = np.count_nonzero(~np.isin(dim["key"], fact["key"]))
    join = ("run", *tables, "--on", "key", "--how", how, "--repeat", 1, "--strategy")
    for ranks, *options in [(2, "shuffle_hash"), (3, "shuffle_hash", "--memory-limit", "16MiB")]:
        done = record(*join, *options, ranks=ranks)
        assert done["result"] == expected
        assert 0.9 * unwanted < done["skew"]["held_back_rows"] <= unwanted
        assert done["bytes"]["shuffle_dim"] < 0.1 * 16 * len(dim["key"])


def test_no_dim_rows_are_held_back_with_bloom_filters_off(long_dimension):
    join = ("run", *long_dimension[2], "--on", "key", "--strategy", "shuffle_hash", "--repeat", 0)
    assert "held back" in run(*join, ranks=2).stdout
    skew = record(*join, "--bloom-filter", "off", ranks=2)["skew"]
    assert skew["hot_key_count"] > 0 and skew["filter_bytes"] == skew["held_back_rows"] == 0


def test_a_sort_merge_join_on_strings_holds_dim_rows_back_too(generated):
    tables = generated("--fact-rows 500000 --dim-rows 400000 --zipf 1.4 --keys string")
    done = record("run", *tables.join, "--strategy", "sort_merge", "--repeat", 0, ranks=2)
    assert done["result"] == tables.expected()
    assert done["skew"]["held_back_rows"] > 350000


@pytest.mark.parametrize("how", JOIN_TYPES)
def test_partners_of_dims_hot_keys_pass_a_bloom_filter(tmp_path, how):
    random = np.random.default_rng(7)
    fact = {"key": random.integers(400_000, size=120_000), "f": np.arange(120_000)}
    fact["key"][::5000] = 7
    dim = {"key": random.permutation(np.concatenate([np.arange(30_000), np.full(8000, 7)]))}
    dim["d"] = np.arange(len(dim["key"]))
    tables = write_tables(tmp_path / "t.h5", fact=fact, dim=dim)
    words = ("--on", "key", "--how", how, "--strategy", "shuffle_hash", "--bloom-filter", "on")
    done = record("run", *tables, *words, "--repeat", 0, ranks=3)
    assert done["result"] == result_of(join_arrays(fact, dim, how))
    assert done["bloom_filter"]["used"] and done["skew"]["hot_key_count"] == 1
