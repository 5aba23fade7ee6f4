"""The memory limit: streaming, spilling, falling back, and what happens when the disk fills."""

import os
import re
import sys

import numpy as np
import pytest
from harness import record, refusal, run
from oracle import JOIN_TYPES, join_arrays, result_of, write_tables

MIB = 2**20
SHUFFLES = ["sort_merge", "shuffle_hash"]
LARGE = "--fact-rows 3000000 --dim-rows 2400000 --match-rate 0.9 --dim-duplicates 2"
MEDIUM = "--fact-rows 900000 --dim-rows 700000 --match-rate 0.8"
TIGHT = ("--memory-limit", "8MiB", "--repeat", 0)
PEAK_RSS = """import resource, subprocess, sys
subprocess.run(sys.argv[2:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open(sys.argv[1], "w"))"""
BYTES_READ = '"$@" && grep rchar /proc/$$/io >> "$0"'


@pytest.mark.parametrize("plan", SHUFFLES)
def test_inputs_of_ten_times_the_limit(generated, tmp_path, plan):
    tables, rss = generated(LARGE), tmp_path / "rss"
    spill = tmp_path / "spill"
    spill.mkdir()
    done = record(
        *("run", *tables.join, "--strategy", plan, *TIGHT, "--spill-dir", spill),
        wrapper=(sys.executable, "-c", PEAK_RSS, rss),
    )
    assert done["result"] == tables.expected()
    assert done["bytes"]["peak_memory"] <= 8 * MIB
    assert done["bytes"]["spill"] > 70 * MIB and done["seconds"]["phases"]["spill"]["max"] > 0
    assert done["seconds"]["join_includes_io"]
    assert not list(spill.iterdir())
    if not os.environ.get("JOINBENCH_SANITIZED"):
        assert int(rss.read_text()) * 1024 <= (8 + 96) * MIB


@pytest.mark.smoke
@pytest.mark.parametrize("how", JOIN_TYPES)
def test_every_join_type_spills_and_a_broadcast_is_recorded_as_too_large(generated, how):
    tables = generated(MEDIUM)
    runs = record("compare", *tables.join, "--how", how, *TIGHT, "--repeat", 1, ranks=2)["runs"]
    assert [one["status"] for one in runs] == ["no_memory", "ok", "ok"]
    for one in runs[1:]:
        assert one["result"] == tables.expected(how) and one["bytes"]["spill"] > 0


def test_wide_rows_and_a_filter_under_the_least_limit_that_is_named(generated):
    tables = generated(
        "--fact-rows 100000 --dim-rows 80000 --fact-columns 20 --dim-columns 30 --keys string"
    )
    join = ("run", *tables.join, "--how", "full", "--fact-filter", "f2>0", "--repeat", 0)
    least = re.search(
        r"minimum .* is (\d+MiB)", refusal(*join, "--memory-limit", "1KiB", status=2, ranks=3)
    )
    fact = tables.columns("fact")
    kept = {name: values[fact["f2"] > 0] for name, values in fact.items()}
    expected = result_of(join_arrays(kept, tables.columns("dim"), "full"))
    for plan in SHUFFLES:
        done = record(*join, "--strategy", plan, "--memory-limit", least[1], ranks=3)
        assert done["result"] == expected and done["bytes"]["spill"] > 0


@pytest.mark.parametrize("plan", ["sort_merge", "shuffle_hash:dim", "shuffle_hash:fact"])
@pytest.mark.parametrize(("how", "skew"), [("full", "off"), ("full", "on"), ("anti", "off")])
def test_keys_whose_rows_exceed_the_limit_on_either_side(tmp_path, plan, how, skew):
    def keys(giant, partner, first):
        return np.concatenate(
            [np.full(700000, giant), [partner] * 2, np.arange(first, first + 999)]
        )

    fact, dim = {"key": keys(-1, -2, 0)}, {"key": keys(-2, -1, 500)}
    fact["f"], dim["d"] = np.arange(len(fact["key"])), np.arange(len(dim["key"]))
    tables = write_tables(tmp_path / "t.h5", fact=fact, dim=dim)
    options = ("--on", "key", "--how", how, "--skew", skew, "--strategy", plan)
    done = record("run", *tables, *options, *TIGHT, ranks=2)
    assert done["result"] == result_of(join_arrays(fact, dim, how))


@pytest.mark.parametrize(
    ("plan", "how", "giant_rows", "ranks"),
    [
        ("sort_merge", "semi", (600000, 700000), 1),
        ("shuffle_hash:dim", "anti", (600000, 700000), 1),
        ("shuffle_hash:fact", "semi", (600000, 700000), 3),
        ("sort_merge", "anti", (700000, 600000), 3),
    ],
)
def test_keys_huge_on_both_sides_take_no_pass_for_each_block(
    tmp_path, plan, how, giant_rows, ranks
):
    def keys(rows, first):
        return np.concatenate([np.arange(rows) // 7 % 2 - 2, np.arange(first, first + 999)])

    fact, dim = {"key": keys(giant_rows[0], 0)}, {"key": keys(giant_rows[1], 500)}
    tables, log = write_tables(tmp_path / "t.h5", fact=fact, dim=dim), tmp_path / "read"
    done = record(
        *("run", *tables, "--on", "key", "--how", how, "--strategy", plan),
        *("--memory-limit", "7MiB", "--repeat", 0),
        ranks=ranks,
        wrapper=("sh", "-c", BYTES_READ, log),
    )
    assert done["result"] == result_of(join_arrays(fact, dim, how))
    read = sum(map(int, re.findall(r"\d+", log.read_text())))
    assert read < 5 * 8 * sum(giant_rows)


@pytest.mark.parametrize("options", ["--hint broadcast", "--threshold 1GiB"])
def test_a_broadcast_that_does_not_fit_falls_back(generated, options):
    tables = generated(MEDIUM)
    done = record("run", *tables.join, *options.split(), *TIGHT, ranks=2)
    assert (done["plan"]["initial_strategy"], done["plan"]["strategy"]) == (
        "broadcast_hash",
        "sort_merge",
    )
    assert "memory limit" in done["plan"]["reason"]
    assert done["result"] == tables.expected()


def test_a_forced_broadcast_that_does_not_fit_is_refused(generated):
    message = refusal(
        "run", *generated(MEDIUM).join, "--strategy", "broadcast_hash", *TIGHT, ranks=2
    )
    assert "--memory-limit" in message


@pytest.mark.parametrize("how", JOIN_TYPES)
def test_a_nested_loop_broadcasts_in_blocks(generated, how):
    tables = generated("--fact-rows 300 --dim-rows 700000 --match-rate 0.5")
    scope = "node" if how in ("full", "anti") else "rank"
    options = ("--how", how, "--strategy", "broadcast_nested_loop:dim", "--broadcast-scope", scope)
    done = record("run", *tables.join, *options, *TIGHT, ranks=3)
    assert done["result"] == tables.expected(how)
    assert done["bytes"]["peak_memory"] <= 8 * MIB


@pytest.mark.smoke
def test_a_node_shares_one_copy(generated):
    tables = generated(MEDIUM)
    join = ("run", *tables.join, "--strategy", "broadcast_hash", "--how", "full", "--repeat", 1)
    private, shared = (
        record(*join, "--broadcast-scope", scope, ranks=4) for scope in ("rank", "node")
    )
    assert private["result"] == shared["result"] == tables.expected("full")
    assert shared["bytes"]["broadcast"] == 0
    assert shared["bytes"]["peak_memory"] < private["bytes"]["peak_memory"] / 2


def test_the_default_limit_is_a_share_of_the_slurm_job(generated):
    join = ("explain", *generated(MEDIUM).join)
    limit = record(*join, ranks=2, env={"SLURM_MEM_PER_NODE": 1000})["memory_limit"]
    assert limit == (1000 * 4 // 5 // 2 - 96) * MIB


def test_a_spill_that_fails_on_one_rank_stops_all(generated):
    """A limit on file size stands in for a full disk; it is above what MPI's own files need."""
    limit = 'if [ "${PMIX_RANK:-$PMI_RANK}" = 1 ]; then ulimit -f 40000; fi; exec "$@"'
    message = refusal(
        "run", *generated(LARGE).join, *TIGHT, ranks=2, wrapper=("sh", "-c", limit, "sh")
    )
    assert "cannot write a spill file" in message and "--spill-dir" in message


def test_a_missing_spill_folder_is_refused_at_once(generated, tmp_path):
    assert "absent" in refusal("run", *generated(MEDIUM).join, "--spill-dir", tmp_path / "absent")


def test_the_summary_says_that_a_streamed_input_is_read_inside_the_join(generated):
    assert "inside the join time" in run("run", *generated(MEDIUM).join, *TIGHT).stdout


def test_a_result_of_4001_columns_keeps_to_the_bound(tmp_path):
    ramp = np.arange(300.0)
    fact, dim = ({"key": ramp, **{f"{s}{i}": ramp + i for i in range(2000)}} for s in "fd")
    tables, rss = write_tables(tmp_path / "t.h5", fact=fact, dim=dim), tmp_path / "rss"
    done = record(
        *("run", *tables, "--on", "key", "--repeat", 0, "--memory-limit", "64MiB"),
        *("--output", tmp_path / "r.h5"),
        wrapper=(sys.executable, "-c", PEAK_RSS, rss),
    )
    assert done["result"] == result_of(fact | dim)
    if not os.environ.get("JOINBENCH_SANITIZED"):
        assert int(rss.read_text()) * 1024 <= (64 + 96) * MIB
