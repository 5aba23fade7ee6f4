"""--resize: what a scaled sweep holds, seen in its results and compared with the given tables."""

import json

import h5py
import numpy as np
import pytest
from harness import record, refusal, run
from oracle import write_tables

KEYS, FACT_ROWS = 1500, 12000


def sweep(folder, tables, sizes, *options, resize="scale", ranks=1, strategies="shuffle_hash"):
    """One record for each size, and the progress lines."""
    done = run(
        *("sweep", *tables, "--resize", resize, "--dim-sizes", ",".join(map(str, sizes))),
        *("--repeat", 1, "--refine", "off", "--strategies", strategies, "--results", folder),
        *options,
        ranks=ranks,
    )
    lines = (folder / "runs.jsonl").read_text().splitlines()
    return list({r["point"]["id"]: r for r in map(json.loads, lines)}.values()), done.stderr


def rows_of(records):
    return [r["result"]["rows"] for r in records]


def drawn_keys(keys=KEYS):
    """Sorted, so that no prefix is typical. Odd keys have three rows; fact has the lowest 60%."""
    random = np.random.default_rng(1)
    dim = np.repeat(np.arange(keys), 1 + 2 * (np.arange(keys) % 2))
    fact = random.integers(0, keys * 6 // 10, FACT_ROWS)
    misses = random.random(FACT_ROWS) < 0.25
    fact[misses] = random.integers(keys, 2 * keys, misses.sum())  # just where copies would go
    return np.sort(fact), dim


def texts(keys, long=False):
    words = [f"k{k}" + "x" * (3000 if long and k % 97 == 0 else 0) for k in keys]
    return np.array(words, h5py.string_dtype() if long else "S5")


FORMS = {
    "int16": lambda k, side: {"key": k.astype("i2")},
    "sparse": lambda k, side: {"key": k.astype("u8") * np.uint64(0x9E3779B97F4A7C15)},
    "float": lambda k, side: {"key": (k / 4).astype("f4" if side else "f8")},
    "mixed": lambda k, side: {"key": k.astype("u2" if side else "f8")},
    "string": lambda k, side: {"key": texts(k)},
    "long": lambda k, side: {"key": texts(k, True), "note": texts(k + 1, True)},
    "pair": lambda k, side: {"name": texts(k // 50), "key": (k % 50).astype("i1")},
}


def tables_of(tmp_path, form="int16", keys=KEYS):
    fact, dim = drawn_keys(keys)
    columns = [FORMS[form](k, side) for side, k in enumerate((fact, dim))]
    columns[1]["zone"] = (dim * 4 // keys).astype("i8")
    on = ("--on", "name,key" if form == "pair" else "key")
    return fact, dim, (*write_tables(tmp_path / "t.h5", fact=columns[0], dim=columns[1]), *on)


def own_size(tables, *options):
    return record("explain", *tables, *options)["tables"]["dim"]["bytes"]


@pytest.mark.parametrize("form", FORMS)
def test_matches_and_duplicates_are_held_exactly(tmp_path, form):
    fact, dim, tables = tables_of(tmp_path, form)
    own, before = own_size(tables), (tmp_path / "t.h5").read_bytes()
    sizes = [own // 20, own * 2 // 3, own, own * 5 // 2]
    records, progress = sweep(tmp_path / "a", tables, sizes)
    assert rows_of(records) == [np.bincount(dim, minlength=2 * KEYS)[fact].sum()] * 4
    rate = np.isin(fact, dim).mean()
    assert [r["point"]["measured_match_rate"] for r in records] == pytest.approx([rate] * 4)
    assert [r["point"]["dim_bytes"] for r in records] == pytest.approx(sizes, rel=0.02)
    assert progress.count(f"{100 * rate:.3g}% match") == 4 and "note:" not in progress
    assert records[2]["result"] == record("run", *tables, "--repeat", 1)["result"]
    assert (tmp_path / "t.h5").read_bytes() == before


@pytest.mark.parametrize("form", ["int16", "long"])
def test_the_rows_do_not_depend_on_the_ranks(tmp_path, form):
    tables = (*tables_of(tmp_path, form)[2], "--how", "full")
    sizes = [own_size(tables) * n // 3 for n in (1, 8)]
    both = "broadcast_hash,sort_merge"
    one, three = (sweep(tmp_path / str(n), tables, sizes, ranks=n, strategies=both) for n in (1, 3))
    assert [r["result"] for r in one[0]] == [r["result"] for r in three[0]]


@pytest.mark.parametrize("dim_filter", ["zone<=1", f"key<{KEYS // 2}"])
def test_filtered_and_unmatched_shares_of_dim_are_held(tmp_path, dim_filter):
    fact, dim, tables = tables_of(tmp_path)
    options = ("--how", "right", "--dim-filter", dim_filter)
    records, _ = sweep(tmp_path / "a", tables, [3000, 75000], *options)
    pairs = np.bincount(dim[dim < KEYS // 2], minlength=2 * KEYS)[fact].sum()
    for r in records:
        assert r["plan"]["measured_bytes"]["dim"] / r["point"]["dim_bytes"] == pytest.approx(
            0.5, abs=0.01
        )
        assert 0 <= r["result"]["rows"] - pairs <= 0.03 * r["point"]["dim_rows"]


def test_null_keys_and_unmatched_rows_keep_their_shares(tmp_path):
    fact, dim = drawn_keys()
    fact, dim = (np.ma.masked_array(k, np.arange(len(k)) % 10 == 0) for k in (fact, dim))
    tables = (*write_tables(tmp_path / "t.h5", fact={"key": fact}, dim={"key": dim}), "--on", "key")
    records, _ = sweep(tmp_path / "a", tables, [4000, 60000], "--how", "right")
    pairs = np.bincount(dim.compressed(), minlength=2 * KEYS)[fact.compressed()].sum()
    unmatched = 1 - np.isin(dim.compressed(), fact.compressed()).sum() / len(dim)
    for r in records:
        assert (r["result"]["rows"] - pairs) / r["point"]["dim_rows"] == pytest.approx(
            unmatched, abs=0.03
        )


def test_a_narrow_key_is_widened_and_sizes_stay_right(tmp_path):
    fact, dim = (k.astype("u1") for k in drawn_keys(100))
    tables = (*write_tables(tmp_path / "t.h5", fact={"key": fact}, dim={"key": dim}), "--on", "key")
    records, _ = sweep(tmp_path / "a", tables, [100, 4000, 800000], "--how", "anti")
    assert rows_of(records) == [np.isin(fact, dim, invert=True).sum()] * 3
    assert [(r["point"]["dim_bytes"], r["point"]["dim_rows"]) for r in records] == [
        (100, 100),
        (4000, 2000),
        (800000, 200000),
    ]


def test_hot_keys_keep_their_shares_and_dense_keys_stay_dense(tmp_path):
    random = np.random.default_rng(2)
    fact = random.integers(0, 5000, 60000)
    fact[:24000] = np.repeat([77, 4321], [15000, 9000])
    columns = {"fact": {"key": random.permutation(fact)}, "dim": {"key": random.permutation(5000)}}
    tables = (*write_tables(tmp_path / "t.h5", **columns), "--on", "key")
    records, _ = sweep(tmp_path / "a", tables, [2000, 400000], ranks=2, strategies="sort_merge")
    for r in records:
        hot = r["skew"]["hot_keys"]
        assert [key["share"] for key in hot] == pytest.approx([0.25, 0.15], abs=0.04)
        assert all(0 <= int(key["key"]) < r["point"]["dim_rows"] for key in hot)


def test_tables_and_keys_beyond_the_memory_limit(tmp_path):
    keys = np.random.default_rng(3).permutation(150000)
    wide = {f"c{i}": keys for i in range(5)}
    columns = {"fact": {"key": keys + 50000, **wide}, "dim": {"key": keys}}
    tables = (*write_tables(tmp_path / "t.h5", **columns), "--on", "key")
    (tight,), _ = sweep(tmp_path / "a", tables, ["2MiB"], "--memory-limit", "16MiB")
    (roomy,), _ = sweep(tmp_path / "b", tables, ["2MiB"])
    assert tight["tables"]["fact"]["streamed"] and tight["bytes"]["peak_memory"] <= 16 << 20
    assert tight["result"] == roomy["result"] and tight["result"]["rows"] == 100000


def test_prefixes_show_their_match_rate_and_are_another_series(tmp_path):
    fact, dim, tables = tables_of(tmp_path)
    options = ("--how", "left", "--fact-filter", "key>=100")
    records, progress = sweep(
        tmp_path / "a", tables, [3000, 9000, 30000], *options, resize="prefix"
    )
    rates = [np.isin(fact[fact >= 100], dim[:rows]).mean() for rows in (300, 900, 3000)]
    assert [r["point"]["measured_match_rate"] for r in records] == pytest.approx(rates)
    assert progress.count("--resize scale holds it") == 1 and progress.count("% match") == 3
    assert "resize" not in records[0]["point"]["options"]
    records, _ = sweep(tmp_path / "a", tables, [3000], *options)
    assert records[3]["point"]["series_id"] != records[0]["point"]["series_id"]
    assert records[3]["point"]["measured_match_rate"] == pytest.approx(rates[2])
    assert "already measured" in sweep(tmp_path / "a", tables, [3000], *options)[1]


def test_a_plan_counts_the_grown_sizes_and_bad_requests_are_refused(tmp_path):
    *tables, _, _ = tables_of(tmp_path)[2]
    scale = ("sweep", "--resize", "scale", "--results", tmp_path / "a", "--dim-sizes")
    plan = record(
        *scale, "1MiB..4MiB", *tables, "--on", "key", "--plan-for", "2x2", "--refine", "off"
    )
    assert plan["predicted"]["points"] == 3
    assert "no equality" in refusal(*scale, "1MiB", *tables, "--on", "key<key", status=2)
    assert "only once" in refusal(*scale, "1MiB", *tables, "--on", "key,key<zone", status=2)
    assert "for given tables" in refusal(*scale, "1MiB", "--fact-rows", 100, status=2)
    assert "more than a table's" in refusal(*scale, "100TiB", *tables, "--on", "key", status=2)
    with h5py.File(tmp_path / "t.h5", "r+") as file:
        file["fact/key"].attrs["units"], file["dim/key"].attrs["units"] = "hours", "days"
    assert "stored alike" in refusal(*scale, "1MiB", *tables, "--on", "key", status=2)
    assert not (tmp_path / "a").exists()
