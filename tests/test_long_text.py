"""Strings of very different lengths: right rows under every plan, at the cost of their bytes."""

import json
import random

import h5py
import numpy as np
import pytest
from harness import JOINBENCH, ROOT, execute, read_table, record, refusal, run
from oracle import as_rows, bag, holds, join_rows, result_of

TWO_HOSTS = ROOT / "scripts" / "two-hosts"
KEYED = ("broadcast_hash:dim", "broadcast_hash:fact", "sort_merge", "shuffle_hash")
HOWS = ("inner", "left", "right", "full", "semi", "anti")


def save(path, valid=None, **columns):
    with h5py.File(path, "w") as file:
        for name, values in columns.items():
            is_text = isinstance(values, list) and isinstance(values[0], bytes)
            file.create_dataset(name, data=values, dtype=h5py.string_dtype() if is_text else None)
        for name, mask in (valid or {}).items():
            file[f"_valid/{name}"] = np.array(mask, "u1")
    return path


def words(rng, count, lengths):
    """Long ones share their starts, and some fill 8 or 16 bytes and end as an id does."""
    made = [b"1234567\xff", b"123456789abcdef\xff", b""]
    while len(made) < count:
        length = rng.choice(lengths)
        made.append((b"x" * length + b"%d" % rng.randrange(10**4))[-length:])
    return made


def tables(tmp_path, seed, rows, lengths):
    rng = random.Random(seed)
    keys, notes = words(rng, rows // 4, lengths), words(rng, rows // 4, lengths)
    hot = max(keys, key=len)
    paths = []
    for name, count in (("f", rows), ("d", rows // 3)):
        is_hot = [name == "f" and rng.random() < 0.3 for _ in range(count)]
        columns = {
            "key": [hot if heat else rng.choice(keys) for heat in is_hot],
            name: [rng.choice(notes) for _ in range(count)],
        }
        valid = {column: [rng.random() > 0.05 for _ in range(count)] for column in columns}
        paths.append(save(tmp_path / f"{name}.h5", valid, **columns))
    return paths


def expected(fact, dim, terms, how):
    """Of key, f and d."""
    pairs = join_rows(*(as_rows(read_table(path, "/")) for path in (fact, dim)), terms, how)
    rows = [((f or d)["key"], f and f["f"], d and d["d"]) for f, d in pairs]
    return [row[:2] for row in rows] if how in ("semi", "anti") else rows


def checksum_of(rows):
    columns = {}
    for name, values in zip(("key", "f", "d"), zip(*rows, strict=True), strict=False):
        padded = np.array([value or b"" for value in values], "S")
        columns[name] = np.ma.masked_array(padded, [value is None for value in values])
    return result_of(columns)


@pytest.mark.parametrize("seed", range(12))
def test_random_joins_on_long_strings(tmp_path, seed):
    rng = random.Random(seed)
    lengths = rng.choice([[5] * 40 + [3000], [12] * 9 + [70, 400], [40] * 30 + [190], [300, 1500]])
    fact, dim = tables(tmp_path, seed, 1500, lengths)
    how, has_residual = HOWS[seed % len(HOWS)], seed % 4 == 1
    terms = [("key", "=", "key"), *[("f", "<", "d")] * has_residual]
    join = (fact, dim, "--on", "key,f<d" if has_residual else "key", "--how", how, "--repeat", 1)
    rows = expected(fact, dim, terms, how)

    ranks = 1 + seed % 3
    strategies = "broadcast_hash,sort_merge,shuffle_hash,broadcast_nested_loop"
    strategies += ",cartesian" * (how == "inner")
    runs = record("compare", *join, "--strategies", strategies, ranks=ranks)["runs"]
    assert [done["result"] for done in runs] == [checksum_of(rows)] * len(runs)
    output = tmp_path / "out.h5"
    run("run", *join, "--strategy", rng.choice(KEYED), "--output", output, ranks=3 - seed % 3)
    written = read_table(output)
    names = [name for name in ("key", "f", "d") if name in written]
    assert bag(zip(*(written[name] for name in names), strict=True)) == bag(rows)


@pytest.mark.parametrize(
    ("fact_type", "dim_type", "dim_rows"),
    [("S300000", "S8", 5), ("S65", "O", 5), ("O", "S1025", 0)],
)
def test_keys_of_unlike_widths_on_nearly_empty_ranks(tmp_path, fact_type, dim_type, dim_rows):
    keys = [b"1234567\xff", b"x" * 8, b"x" * 65, b"x" * 1025, b"x" * 3000]
    for name, kind, rows in (("f", fact_type, 5), ("d", dim_type, dim_rows)):
        stored = h5py.string_dtype() if kind == "O" else kind
        columns = {"key": np.array(keys[:rows], stored), name: np.array(keys[:rows], stored)}
        save(tmp_path / f"{name}.h5", {"d": [0] * rows} if name == "d" else None, **columns)
    fact, dim = tmp_path / "f.h5", tmp_path / "d.h5"
    runs = record("compare", fact, dim, "--on", "key", "--how", "full", "--repeat", 1, ranks=3)
    result = checksum_of(expected(fact, dim, [("key", "=", "key")], "full"))
    assert [done["result"] for done in runs["runs"]] == [result] * 3


@pytest.mark.parametrize("exchange", ["flat", "node"])
def test_long_strings_cross_hosts_in_short_rounds(two_hosts, tmp_path, exchange):
    fact, dim = tables(tmp_path, 1, 1500, [12] * 5 + [20_000])
    rows = expected(fact, dim, [("key", "=", "key")], "full")
    options = ("--how", "full", "--round-size", "4KiB", "--exchange", exchange, "--repeat", 1)
    words = [TWO_HOSTS, "--ranks-per-host", 2, JOINBENCH, "compare", fact, dim, "--on", "key"]
    done = execute([*words, *options, "--broadcast-scope", "node", "--json", "-"])
    runs = json.loads(done.stdout)["runs"]
    assert len({done["result"]["checksum"] for done in runs}) == 1
    assert runs[0]["result"]["rows"] == len(rows)


@pytest.mark.parametrize("op", ["=", "!=", "<", ">="])
def test_a_filter_compares_whole_values(tmp_path, op):
    values = [b"a" * length + end for length in (3, 15, 2000) for end in (b"", b"b", b"c")]
    values += [b"b"] * 200
    table = save(tmp_path / "t.h5", key=np.arange(len(values)), text=values)
    for literal in (values[1], values[7]):
        done = record(
            "run", table, table, "--on", "key", "--dim-filter", f"text{op}{literal.decode()}"
        )
        assert done["result"]["rows"] == sum(holds(value, op, literal) for value in values)


@pytest.mark.parametrize("strategy", ["sort_merge", "shuffle_hash"])
def test_long_strings_and_their_table_spill(tmp_path, strategy):
    count = 60_000
    notes = [b"%d" % i * (40 + i % 150 if i % 1000 else 900) for i in range(count)]
    fact = save(tmp_path / "f.h5", key=np.arange(count), note=notes)
    dim = save(tmp_path / "d.h5", key=np.arange(0, count, 3))
    join = ("run", fact, dim, "--on", "key", "--strategy", strategy, "--repeat", 0)
    done = record(*join, "--memory-limit", "10MiB", "--output", tmp_path / "out.h5")
    assert done["tables"]["fact"]["streamed"]
    assert done["bytes"]["spill"] > 10 * 2**20 >= done["bytes"]["peak_memory"]
    written = read_table(tmp_path / "out.h5")
    assert dict(zip(written["key"], written["note"], strict=True)) == {
        key: notes[key] for key in range(0, count, 3)
    }


@pytest.mark.parametrize("kind", ["variable", "fixed"])
def test_one_long_value_costs_its_own_bytes(tmp_path, kind):
    count, long = 20_000, b"z" * 4000
    names = [b"name%d" % i for i in range(count)]
    fact = save(tmp_path / "f.h5", key=np.arange(3 * count) % count)
    short = save(tmp_path / "short.h5", key=np.arange(count), name=names)
    names[7] = long
    dim = save(
        tmp_path / "d.h5",
        key=np.arange(count),
        name=names if kind == "variable" else np.array(names),
    )
    real = 8 * count + sum(map(len, names))
    for strategy in ("broadcast_hash", "sort_merge"):
        join = ("--on", "key", "--strategy", strategy, "--repeat", 0)
        without, done = (record("run", fact, table, *join, ranks=2) for table in (short, dim))
        assert done["plan"]["measured_bytes"]["dim"] == real
        for name in ("received", "peak_memory"):
            assert done["bytes"][name] < 1.2 * without["bytes"][name]

    for table in (short, dim):
        run("run", fact, table, "--on", "key", "--output", table.with_suffix(".out"), ranks=2)
    assert dim.with_suffix(".out").stat().st_size < 3 * (real + 32 * count) * 1.2
    with h5py.File(short.with_suffix(".out")) as narrow, h5py.File(dim.with_suffix(".out")) as file:
        assert narrow["result/name"].dtype == "S9"
        assert list(file["result/name"][()]) == [names[key] for key in file["result/key"][()]]


def test_no_room_for_staged_strings_blames_the_output(tmp_path):
    notes = [b"%d" % i * (200_000 if i < 60 else 1) for i in range(3000)]
    table = save(tmp_path / "t.h5", key=np.arange(len(notes)), note=notes)
    join = ("run", table, table, "--on", "key", "--repeat", 0, "--output", tmp_path / "out.h5")
    message = refusal(*join, wrapper=("prlimit", f"--fsize={16 * 2**20}"))
    assert "out.h5: File too large" in message and "--spill-dir" not in message
    assert list(tmp_path.iterdir()) == [table]


def test_zero_bytes_inside_a_long_value_are_kept(tmp_path):
    values = np.array([b"a\0b" * 500, b"a", *[b"c"] * 100])
    table = save(tmp_path / "t.h5", key=np.arange(len(values)), text=values)
    run("run", table, table, "--on", "key,text", "--output", tmp_path / "out.h5", ranks=2)
    assert sorted(read_table(tmp_path / "out.h5")["text"]) == sorted(values.tolist())


def test_a_string_may_have_16_mib(tmp_path):
    longest = b"0123456789abcdef" * 2**20
    table = save(tmp_path / "t.h5", key=[b"a", longest, longest[:-1] + b"g"])
    output = tmp_path / "out.h5"
    for strategy in ("broadcast_hash", "sort_merge"):
        options = ("--strategy", strategy, "--repeat", 0, "--output", output, "--force")
        run("run", table, table, "--on", "key", *options, ranks=2)
        assert sorted(read_table(output)["key"]) == sorted(read_table(table, "/")["key"])
    statistics = record("analyze", table)["columns"][0]
    assert (statistics["distinct"], round(statistics["mean_bytes"])) == (3, (2**25 + 1) // 3)
    table = save(tmp_path / "t2.h5", key=[longest + b"!"])
    assert "limit is 16" in refusal("run", table, table, "--on", "key")
