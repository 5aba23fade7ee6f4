"""A sweep's folder only grows at its end, and is whole again after any interruption."""

import fcntl
import json
import re
import shutil
import time

import numpy as np
import pytest
from harness import ROOT, run, simulate, simulated_record, tool
from test_sweep import records_of, rows_of, start

TINY = ("--fact-rows", 100, "--repeat", 1, "--refine", "off")


def sweep(folder, sizes="1KiB,2KiB", **options):
    return run("sweep", *TINY, "--dim-sizes", sizes, "--results", folder, **options)


def assert_whole(folder, points):
    records, rows = records_of(folder), rows_of(folder)
    runs = [(r["point"]["id"], r["plan"]["strategy"]) for r in records]
    assert len(runs) == len(set(runs)) == 3 * points
    assert [(row["point_id"], row["strategy"]) for row in rows] == runs
    assert {row["simulated"] for row in rows} == {"0"}
    summary = json.loads((folder / "summary.json").read_text())
    assert sum(series["sizes"] for series in summary["series"]) == points


@pytest.fixture(scope="module")
def two_points(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    sweep(folder)
    return folder


@pytest.fixture
def folder(two_points, tmp_path):
    return shutil.copytree(two_points, tmp_path / "sweep")


def bytes_moved(original, sizes):
    """What a sweep reads and writes on a copy of a folder, as the kernel counts it."""
    copy = shutil.copytree(original, original.with_name(f"{original.name}-{sizes}"))
    counts = sweep(copy, sizes, wrapper=("bash", "-c", '"$@" >/dev/null; cat /proc/$$/io', "-"))
    return sum(map(int, re.findall(r"[rw]char: (\d+)", counts.stdout)))


def test_a_point_costs_no_more_in_a_large_folder(folder):
    large = shutil.copytree(folder, folder.with_name("large"))
    text = (folder / "runs.jsonl").read_text()
    ids = re.compile(r'("(?:series_)?id":")')
    (large / "runs.jsonl").write_text("".join(ids.sub(rf"\g<1>{i}-", text) for i in range(200)))
    small_cost, large_cost = (
        bytes_moved(path, "4KiB..64KiB") - bytes_moved(path, "4KiB") for path in (folder, large)
    )
    assert large_cost < 1.2 * small_cost < (large / "runs.jsonl").stat().st_size / 2
    assert_whole(large.with_name("large-4KiB..64KiB"), 405)


@pytest.mark.parametrize(
    ("lines", "rest", "kept"),
    [(0, 9, 0), (3, 99, 3), (4, 0, 3), (5, 0, 3), (5, 999, 3), (4, -1, 3), (6, -1, 6)],
)
def test_a_kill_within_a_write_costs_only_that_point(folder, lines, rest, kept):
    before = records_of(folder)
    text = (folder / "runs.jsonl").read_text()
    end = sum(map(len, text.splitlines(keepends=True)[:lines])) + rest
    (folder / "runs.jsonl").write_text(text[:end])
    (folder / "sweep.csv").write_text((folder / "sweep.csv").read_text()[:-70])
    for name in ("sweep.csv.partial-12", "summary.json.partial-3", "sweep.csv.partial-notes"):
        (folder / name).touch()
    assert sweep(folder, "1KiB..4KiB").stderr.count("already measured") == kept // 3
    assert records_of(folder)[:kept] == before[:kept]
    assert_whole(folder, 3)
    assert [path.name for path in folder.glob("*partial*")] == ["sweep.csv.partial-notes"]


def test_a_released_folder_keeps_its_lines_and_gains_the_column(tmp_path):
    stored = ROOT / "tests/samples/sweep-1"
    folder = shutil.copytree(stored, tmp_path / "sweep")
    sweep(folder)
    assert (folder / "runs.jsonl").read_text().startswith((stored / "runs.jsonl").read_text())
    assert_whole(folder, len(records_of(stored)) // 3 + 2)


def test_a_write_that_fails_leaves_whole_points(folder):
    point_bytes = (folder / "runs.jsonl").stat().st_size // 2
    sweep(folder, "1KiB..128KiB")
    limited = ("bash", "-c", f'ulimit -f {int(9.5 * point_bytes) // 1024}; exec "$@"', "-")
    done = sweep(folder, "16,32", wrapper=limited, check=False)
    assert done.returncode == 1 and "runs.jsonl: File too large" in done.stderr
    assert_whole(folder, 9)


@pytest.mark.parametrize(("edited", "points"), [("runs.jsonl", 11), ("sweep.csv", 12)])
def test_a_running_job_notices_an_edit(folder, edited, points):
    job = start(*TINY, "--fact-rows", 300000, "--dim-sizes", "1KiB..512KiB", "--results", folder)
    while len(rows_of(folder)) <= 6 and job.poll() is None:
        time.sleep(0.002)
    with open(folder / ".lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert job.poll() is None
        lines = (folder / edited).read_text().splitlines(keepends=True)
        (folder / edited).write_text("".join(lines[3:]))
    assert job.wait() == 0
    assert_whole(folder, points)


MANY_RANKS = {"ranks_per_node": [24, 20, *[18] * 12]}
SMALL_JOIN = ("--fact-rows", 5000, "--repeat", 1)


@pytest.fixture(scope="module")
def many_ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    sizes = ("--dim-sizes", 4096, "--refine", "off", "--strategies", "sort_merge")
    simulate("sweep", *SMALL_JOIN, *sizes, "--results", folder, **MANY_RANKS)
    return folder


def test_above_256_ranks_traffic_is_by_node(many_ranks):
    [saved] = records_of(many_ranks)
    matrix, totals = np.array(saved["node_traffic"]["bytes_to"]), saved["bytes"]
    assert matrix.shape == (14, 14) and matrix.sum(axis=1).argmax() == 0
    assert matrix.sum() == totals["shuffle_fact"] + totals["shuffle_dim"]
    assert matrix.sum() - matrix.trace() == totals["off_node"]
    assert sum(rank["rows_out"] for rank in saved["per_rank"]) == 5000
    assert saved["simulated"] and rows_of(many_ranks)[0]["simulated"] == "1"


@pytest.mark.huge
def test_a_sweeps_records_are_compact_and_can_be_reported(many_ranks):
    [compact] = records_of(many_ranks)
    join = (*SMALL_JOIN, "--dim-size", 4096, "--strategy", "sort_merge")
    single = simulated_record("run", *join, **MANY_RANKS)
    assert compact["node_traffic"] == single["node_traffic"]
    for short, whole in zip(compact["per_rank"], single["per_rank"], strict=True):
        assert short.keys() == whole.keys() - {"host", "cpus", "numa_node", "bound"}
        assert (short["node"], short["rows_out"]) == (whole["node"], whole["rows_out"])
    assert len(json.dumps(compact["per_rank"])) < 0.6 * len(json.dumps(single["per_rank"]))
    tool("joinbench-report", many_ranks)
