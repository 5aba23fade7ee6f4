"""Hot keys: found, named, balanced, and right for every join type."""

import numpy as np
import pytest
from harness import record, run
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


def test_the_hottest_key_is_named_at_two_ranks(generated):
    tables = generated(ZIPF)
    keys, counts = np.unique(tables.columns("fact")["key"], return_counts=True)
    assert str(keys[counts.argmax()]) in run("run", *tables.join, "--hint", "merge", ranks=2).stdout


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
