"""Sweeps: their sizes, their folder, resuming, sharing, and the answer."""

import csv
import json
import subprocess
import time

import pytest
from harness import command, environment, record, refusal, run
from oracle import join_arrays, result_of

QUICK = ("--fact-rows", 20000, "--repeat", 1, "--refine", "off")


def rows_of(folder):
    with open(folder / "sweep.csv") as file:
        return list(csv.DictReader(file))


def records_of(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


def start(*args):
    return subprocess.Popen(
        command("sweep", *args),
        env=environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


@pytest.mark.smoke
def test_a_range_crosses_the_threshold(generated, tmp_path):
    sizes = ("--dim-sizes", "16KiB..64KiB", "--threshold", "40KiB")
    done = run("sweep", *QUICK, "--repeat", 9, *sizes, "--results", tmp_path, ranks=2)
    rows = rows_of(tmp_path)
    picks = {int(row["dim_bytes"]): row["strategy"] for row in rows if row["chosen"] == "1"}
    assert picks == {
        **dict.fromkeys([16384, 32768, 40960], "broadcast_hash"),
        **dict.fromkeys([40976, 65536], "sort_merge"),
    }
    assert len(rows) == 15 and "5/5" in done.stderr
    expected = generated("--fact-rows 20000 --dim-size 64KiB").expected()
    assert {row["checksum"] for row in rows[-3:]} == {expected["checksum"]}
    for row, saved in zip(rows, records_of(tmp_path), strict=True):
        samples = sorted(saved["seconds"]["join"]["samples"])
        # Of nine samples, the second and the eighth hold the median 96% of the time.
        assert [float(row[f"seconds_{name}"]) for name in ("low", "median", "high")] == samples[
            1::3
        ]
    visible = sorted(path.name for path in tmp_path.iterdir() if path.name != ".lock")
    assert visible == ["runs.jsonl", "summary.json", "sweep.csv"]


@pytest.mark.parametrize("options", ["--how semi", "--dim-columns 3 --dim-select d2"])
def test_sizes_count_only_the_columns_that_the_join_carries(tmp_path, options):
    sizes = ("--dim-sizes", "2KiB..4KiB", "--threshold", "3KiB")
    run("sweep", *QUICK, *options.split(), *sizes, "--results", tmp_path)
    picks = [row for row in rows_of(tmp_path) if row["chosen"] == "1"]
    assert [row["strategy"] for row in picks] == ["broadcast_hash"] * 2 + ["sort_merge"] * 2
    assert [picks[i]["dim_bytes"] for i in (0, 1, 3)] == ["2048", "3072", "4096"]


def test_lists_make_one_series_for_each_combination(tmp_path):
    lists = ("--zipf", "0,1.5", "--match-rate", "0.5,1", "--dim-columns", "1,3")
    summary = record("sweep", *QUICK, *lists, "--dim-sizes", "4KiB", "--results", tmp_path)
    assert len(summary["series"]) == len({row["point_id"] for row in rows_of(tmp_path)}) == 8
    assert {row["dim_rows"] for row in rows_of(tmp_path)} == {"256", "128"}


def test_prefixes_of_the_users_table(generated, tmp_path):
    tables = generated("--fact-rows 5000 --dim-rows 500")
    run(
        "sweep",
        *tables.join,
        "--how",
        "left",
        "--refine",
        "off",
        "--dim-sizes",
        "1600,1MiB",
        "--results",
        tmp_path,
    )
    prefix = {name: values[:100] for name, values in tables.columns("dim").items()}
    expected = [
        result_of(join_arrays(tables.columns("fact"), prefix, "left")),
        tables.expected("left"),
    ]
    assert [saved["result"] for saved in records_of(tmp_path)[::3]] == expected


def test_a_killed_sweep_resumes_and_cleans_up(tmp_path):
    options = (*QUICK, "--fact-rows", 300000, "--dim-sizes", "1KiB..1MiB", "--results", tmp_path)
    job = start(*options)
    while not (tmp_path / "sweep.csv").exists() and job.poll() is None:
        time.sleep(0.002)
    job.kill()
    job.wait()
    kept = records_of(tmp_path)
    assert 3 <= len(kept) < 33
    assert "already measured" in run("sweep", *options).stderr
    assert records_of(tmp_path)[: len(kept)] == kept and len(rows_of(tmp_path)) == 33
    assert not list(tmp_path.glob(".joinbench-scratch*"))


def test_jobs_that_share_a_folder_lose_nothing(tmp_path):
    jobs = [
        start(*QUICK, "--seed", seed, "--dim-sizes", "1KiB..32KiB", "--results", tmp_path)
        for seed in (1, 2, 3, 3)
    ]
    assert [job.wait() for job in jobs] == [0] * 4
    assert len(rows_of(tmp_path)) == len(records_of(tmp_path)) == 3 * 6 * 3


def test_the_crossing_is_refined_where_a_broadcast_stops_fitting(tmp_path):
    """No timing can be relied on, but a broadcast that does not fit has lost."""
    options = (
        *QUICK,
        "--refine",
        "on",
        "--memory-limit",
        "8MiB",
        "--dim-sizes",
        "1KiB,8MiB",
        "--results",
        tmp_path,
    )
    (series,) = record("sweep", *options)["series"]
    rows = rows_of(tmp_path)
    assert [row["status"] for row in rows[3:6]] == ["no_memory", "ok", "ok"] and rows[3][
        "seconds_median"
    ] == ""
    crossing = series["crossings"]["sort_merge"]
    assert crossing["outcome"] != "broadcast_always_wins"
    assert (series["refined_sizes"] > 0) == (crossing["outcome"] == "crossing")
    run("sweep", *options)
    assert rows_of(tmp_path) == rows


@pytest.mark.parametrize("sizes", ["", "1MiB..1KiB", "0", "1MiB,,2MiB", "lots"])
def test_bad_sizes_are_refused_before_anything_is_written(tmp_path, sizes):
    assert "--dim-sizes" in refusal(
        "sweep", "--dim-sizes", sizes, "--results", tmp_path / "new", status=2
    )
    assert not (tmp_path / "new").exists()


def test_a_foreign_runs_file_is_left_alone(tmp_path):
    (tmp_path / "runs.jsonl").write_text("notes\n")
    assert "line 1" in refusal("sweep", *QUICK, "--dim-sizes", "1KiB", "--results", tmp_path)
    assert (tmp_path / "runs.jsonl").read_text() == "notes\n"
