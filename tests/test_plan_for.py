"""--plan-for: checking and sizing a job without running it."""

import json
import math
import os

import pytest
from harness import record, refusal, run
from test_formats import SAMPLES, fields_of

CALIBRATED = ("--calibration", SAMPLES / "calibration-1.json")


def test_a_sweep_too_large_for_any_disk_is_sized_and_nothing_is_written(tmp_path):
    sweep = ("--fact-rows-per-rank", "16Mi", "--dim-sizes", "1MiB,1GiB", "--results", "a/b")
    plan = record("sweep", *sweep, "--memory-limit", "4GiB", "--plan-for", "256x64", cwd=tmp_path)
    predicted = plan["predicted"]
    assert (plan["kind"], plan["ranks"], plan["nodes"]) == ("job_plan", 16384, 256)
    assert predicted["shared_scratch"] == 16384 * (16 << 20) * 16 + (1 << 30)
    assert (predicted["points"], predicted["runs"]) == (2 + 6, 8 * 3 * 8)
    assert 64 << 30 < predicted["memory_per_node"] < 64 * (4096 + 96) << 20
    assert predicted["time_limit"] is predicted["node_hours"] is None
    assert not os.listdir(tmp_path)


def test_the_time_is_explains_for_each_run():
    join = ("--fact-rows", "1e9", "--memory-limit", "4GiB", *CALIBRATED)
    explained = record("explain", *join, "--ranks", 32, "--nodes", 4)["plan"]
    seconds = explained["predictions"][explained["strategy"]]["seconds"]
    predicted = record("run", *join, "--repeat", 4, "--plan-for", "4x8")["predicted"]
    assert predicted["join_seconds"] == pytest.approx(5 * seconds)
    minutes = math.ceil(2 + 2 * (predicted["join_seconds"] + predicted["file_seconds"]) / 60)
    assert predicted["time_limit"] == 60 * minutes
    assert predicted["node_hours"] == pytest.approx(4 * minutes / 60)


def test_it_says_when_no_network_was_measured():
    plan = ("run", "--fact-rows", "1Mi", *CALIBRATED, "--plan-for")
    assert "as shared memory" in run(*plan, "4x8").stdout
    assert "as shared memory" not in run(*plan, "1x8").stdout


def test_a_sweep_counts_the_broadcast_of_a_small_fact():
    sweep = ("sweep", "--fact-rows", "1Ki", "--dim-sizes", "1MiB", "--refine", "off", "--repeat", 1)
    assert record(*sweep, "--results", "none", "--plan-for", "1x2")["predicted"]["runs"] == 4 * 2


def test_it_foresees_what_does_not_fit_and_what_spills():
    join = ("--fact-rows", "1Mi", "--dim-size", "16MiB", "--memory-limit", "16MiB", "--repeat", 1)
    predicted = record("compare", *join, "--plan-for", "1x1")["predicted"]
    runs = record("compare", *join)["runs"]
    assert predicted["unfit_strategies"] == [r["status"] for r in runs].count("no_memory") == 1
    assert 0.5 < predicted["spill_per_node"] / runs[1]["bytes"]["spill"] < 2


def test_a_plan_as_a_config_runs_the_job(tmp_path):
    text = run("run", "--fact-rows", 50, "--plan-for", "2x2", "--json", tmp_path / "plan").stdout
    assert text.startswith("Predicted, not measured")
    assert json.loads((tmp_path / "plan").read_text())["predicted"]["points"] == 1
    assert record("run", "--config", tmp_path / "plan")["result"]["rows"] == 50


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("run --output taken", 1),
        ("compare --repeat 0", 2),
        ("compare --memory-limit 1MiB", 2),
        ("sweep --dim-sizes 1KiB --results taken/a", 1),
        ("sweep --dim-sizes 1KiB --results new --scratch-dir taken", 1),
        ("sweep --dim-sizes 1KiB --results .", 1),
        ("sweep --dim-sizes 1KiB --results new --on nothing", 1),
    ],
)
def test_it_refuses_what_a_run_refuses(tmp_path, words, status):
    for name in ("taken", "runs.jsonl"):
        (tmp_path / name).write_text("notes\n")
    job = (*words.split(), "--fact-rows", 10)
    planned = run(*job, "--plan-for", "1x1", cwd=tmp_path, check=False)
    assert sorted(os.listdir(tmp_path)) == ["runs.jsonl", "taken"]
    refusal(*job, status=planned.returncode, cwd=tmp_path)
    assert planned.returncode == status


@pytest.mark.parametrize("size", ["", "4", "0x4", "4x", "2x2x2", "65536x65536"])
def test_a_wrong_size_is_refused(size):
    assert "--plan-for" in refusal("run", "--fact-rows", 10, "--plan-for", size, status=2)


def test_a_stored_plan_runs_and_loses_no_field():
    stored = json.loads((SAMPLES / "job-plan-1.json").read_text())
    job = ("compare", "--config", "job-plan-1.json")
    assert record(*job, cwd=SAMPLES)["runs"][0]["result"]["rows"] == 1000
    assert fields_of(stored) <= fields_of(record(*job, "--plan-for", "4x8", cwd=SAMPLES))


def test_the_limit_is_a_ranks_share_of_the_node():
    plan = record("run", "--fact-rows", 10, "--plan-for", "2x64", "--node-memory", "320GiB")
    assert plan["memory_limit"] == (4096 - 96) << 20
    assert not plan["predicted"]["assumes_this_machine"]
