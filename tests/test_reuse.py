"""A shuffle that stores rows in its inputs' memory, and reloads them for the next run."""

import h5py
import numpy as np
import pytest
from harness import record, run
from oracle import JOIN_TYPES, join_arrays, read_arrays, result_of, write_tables

SHUFFLES = ["sort_merge", "shuffle_hash:dim", "shuffle_hash:fact"]
LARGE = "--fact-rows 3000000 --dim-rows 2400000 --match-rate 0.9 --dim-duplicates 2"


def peak(done):
    return done["bytes"]["peak_memory"]


@pytest.mark.smoke
@pytest.mark.parametrize("plan", SHUFFLES[:2])
def test_it_saves_the_memory_that_explain_predicts(generated, plan):
    tables = generated(LARGE)
    options = (*tables.join, "--strategy", plan, "--repeat", 1, "--round-size", "1MiB")
    kept, reused = (record("run", *options, "--reuse-inputs", way) for way in ("off", "auto"))
    assert kept["result"] == reused["result"] == tables.expected()
    assert peak(reused) < 0.75 * peak(kept)
    assert kept["seconds"]["reload"] == 0 < reused["seconds"]["reload"]
    for done in (kept, reused):
        way = done["config"]["reuse-inputs"]
        predictions = record("explain", *options, "--reuse-inputs", way)["plan"]["predictions"]
        predicted = predictions[done["plan"]["strategy"]]["bytes"]["peak_memory"]
        assert predicted == pytest.approx(peak(done), rel=0.25)


def mixed_columns(random, rows, keys, prefix):
    """Lanes of every width, which are finished with at different rates."""
    columns = {"key": keys, f"{prefix}text": random.integers(10**11, size=rows).astype("S11")}
    for dtype in ("i1", "u2", "f4", "i8"):
        values = random.integers(100, size=rows).astype(dtype)
        has_nulls = dtype != "f4" and random.random() < 0.5
        columns[prefix + dtype] = (
            np.ma.masked_array(values, random.random(rows) < 0.2) if has_nulls else values
        )
    return columns


@pytest.mark.parametrize("seed", range(len(JOIN_TYPES)))
def test_repeats_and_the_output_find_the_tables_as_loaded(tmp_path, seed):
    random, how = np.random.default_rng(seed), JOIN_TYPES[seed]
    rows, dim_rows = random.integers(150000, 250000, size=2)
    is_hot = random.random(rows) < (0, 0.3, 0.8)[seed // 2]
    keys = np.where(is_hot, random.integers(3, size=rows), random.integers(2 * dim_rows, size=rows))
    fact = mixed_columns(random, rows, keys, "f")
    dim = mixed_columns(random, dim_rows, np.arange(dim_rows), "d")
    tables, output = write_tables(tmp_path / "t.h5", fact=fact, dim=dim), tmp_path / "result.h5"
    least = seed % 2 * 40
    done = record(
        *("run", *tables, "--on", "key", "--how", how, "--strategy", SHUFFLES[seed % 3]),
        *("--fact-filter", f"ff4>={least}", "--repeat", 1, "--output", output),
        ranks=int(random.integers(1, 4)),
    )
    passing = {name: values[fact["ff4"] >= least] for name, values in fact.items()}
    expected = result_of(join_arrays(passing, dim, how))
    assert done["seconds"]["reload"] > 0
    assert done["result"] == expected == result_of(read_arrays(output, "result"))


def test_a_resident_table_makes_room_for_a_streamed_one(generated):
    tables = generated("--fact-rows 2400000 --dim-rows 700000")
    join = ("run", *tables.join, "--strategy", "sort_merge", "--memory-limit", "32MiB")
    kept, reused = (record(*join, "--repeat", 1, "--reuse-inputs", way) for way in ("off", "on"))
    assert [table["streamed"] for table in reused["tables"].values()] == [True, False]
    assert kept["result"] == reused["result"] == tables.expected()
    assert 0 < reused["bytes"]["spill"] < kept["bytes"]["spill"] - 8 * 2**20
    assert peak(reused) <= 32 * 2**20


@pytest.mark.parametrize("storage", ["compressed", "variable-length"])
def test_a_table_that_is_slow_to_read_is_read_once_unless_asked(tmp_path, storage):
    keys = np.arange(200000)
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file.create_dataset("key", data=keys, compression=1 if storage == "compressed" else None)
        file["text"] = keys.astype("S8").astype("S8" if storage == "compressed" else object)
    join = ("run", *[tmp_path / "t.h5"] * 2, "--on", "key", "--strategy", "sort_merge")
    repeated, asked = (record(*join, "--reuse-inputs", way) for way in ("auto", "on"))
    written = record(*join, "--repeat", 0, "--output", tmp_path / "result.h5")
    one_off = record(*join, "--repeat", 0)
    assert repeated["seconds"]["reload"] == written["seconds"]["reload"] == 0
    assert asked["seconds"]["reload"] > 0 == one_off["seconds"]["reload"]
    assert peak(one_off) == peak(asked) < peak(repeated)
    assert one_off["result"] == asked["result"] == repeated["result"]


def test_only_a_run_that_shuffles_reloads(generated):
    join = generated("--fact-rows 400000 --dim-rows 300000").join
    assert "Reload " in run("run", *join, "--strategy", "sort_merge").stdout
    assert "Reload " not in run("run", *join, "--strategy", "broadcast_hash").stdout
    runs = record("compare", *join, "--repeat", 1)["runs"]
    assert [one["seconds"]["reload"] for one in runs] == [0, 0, 0]
