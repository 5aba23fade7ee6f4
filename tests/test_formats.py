"""What a release stored still opens. Never rewrite a file in samples/: add one for a new format."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from harness import read_table, record, run, tool
from oracle import join_arrays, read_arrays, result_of

SAMPLES = Path(__file__).parent / "samples"
JOIN = (f"{SAMPLES}/generated-1.h5:/fact", f"{SAMPLES}/generated-1.h5:/dim", "--on", "key")


def fields_of(value, path=""):
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, f"{path}[]")}
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields_of(item, f"{path}.{key}")}
    return {path}


def csv_rows(folder):
    with open(folder / "sweep.csv") as file:
        return list(csv.DictReader(file))


def test_generated_tables_join():
    tables = [read_arrays(SAMPLES / "generated-1.h5", side) for side in ("fact", "dim")]
    assert record("run", *JOIN)["result"] == result_of(join_arrays(*tables, "inner"))


@pytest.mark.parametrize(("name", "group"), [("imported-1.h5", "/"), ("result-1.h5", "/result")])
def test_every_value_of_a_stored_table_is_read(tmp_path, name, group):
    table, copy = f"{SAMPLES / name}:{group}", tmp_path / "copy.h5"
    run("run", table, table, "--on", "sale_id", "--how", "semi", "--output", copy)
    stored, copied = read_table(SAMPLES / name, group), read_table(copy)
    assert list(copied) == list(stored) and None in stored["store_id"]
    assert sorted(zip(*copied.values(), strict=True)) == sorted(zip(*stored.values(), strict=True))


def test_a_record_repeats_its_run_and_loses_no_field():
    stored = json.loads((SAMPLES / "record-1.json").read_text())
    repeated = record("run", "--config", "record-1.json", ranks=2, cwd=SAMPLES)
    assert repeated["result"] == stored["result"]
    assert repeated["plan"]["strategy"] == stored["plan"]["strategy"] == "sort_merge"
    assert fields_of(stored) <= fields_of(repeated)


@pytest.mark.parametrize("name", ["calibration-1.json", "calibration-1-nodes.json"])
def test_a_calibration_predicts(name):
    options = ("--planner", "cost", "--calibration", SAMPLES / name)
    plan = record("explain", *JOIN, *options, "--ranks", 2)["plan"]
    seconds = {name: item["seconds"] for name, item in plan["predictions"].items()}
    assert seconds[plan["strategy"]] == min(filter(None, seconds.values()))


def test_a_prediction_is_made_again_and_loses_no_field():
    stored = json.loads((SAMPLES / "prediction-1.json").read_text())
    again = record("predict", "--config", "prediction-1.json", cwd=SAMPLES)
    assert [job["ranks"] for job in again["jobs"]] == [job["ranks"] for job in stored["jobs"]]
    assert fields_of(stored) <= fields_of(again)


def test_a_diff_is_made_again_and_loses_no_field():
    stored = json.loads((SAMPLES / "diff-1.json").read_text())
    again = record("diff", "--config", "diff-1.json", cwd=SAMPLES)
    assert [pair["ratio"] for pair in again["pairs"]] == [pair["ratio"] for pair in stored["pairs"]]
    assert fields_of(stored) <= fields_of(again)


def test_a_trace_loses_no_field(tmp_path):
    run("run", *JOIN, "--trace", tmp_path / "trace.json")
    stored, again = (
        json.loads(p.read_text()) for p in (SAMPLES / "trace-1.json", *tmp_path.iterdir())
    )
    assert fields_of(stored) <= fields_of(again)


def test_a_sweep_folder_is_reported_and_added_to(tmp_path):
    stored, folder = SAMPLES / "sweep-1", tmp_path / "sweep"
    shutil.copytree(stored, folder)
    tool("joinbench-report", folder)
    assert "--threshold" in (folder / "report.html").read_text()

    run("sweep", "--fact-rows", 1000, "--dim-sizes", "1KiB", "--results", folder)
    old, new = csv_rows(stored), csv_rows(folder)
    assert len(new) == len(old) + 3
    assert all(a.items() <= b.items() for a, b in zip(old, new, strict=False))
    before, after = (json.loads((f / "summary.json").read_text()) for f in (stored, folder))
    assert fields_of(before) <= fields_of(after)
    (kept,) = (s for s in after["series"] if s["series_id"] == before["series"][0]["series_id"])
    for rival, crossing in before["series"][0]["crossings"].items():
        assert crossing.items() <= kept["crossings"][rival].items()


def test_a_querys_record_is_repeated_and_its_sweep_is_read(tmp_path):
    stored = json.loads((SAMPLES / "query-1.json").read_text())
    again = record("query", "--config", "query-1.json", ranks=2, cwd=SAMPLES)
    assert again["result"] == stored["result"] and fields_of(stored) <= fields_of(again)
    summary = json.loads((SAMPLES / "query-sweep-1/summary.json").read_text())
    advised = record("advise", SAMPLES / "query-sweep-1")
    assert fields_of(summary) <= fields_of(advised)
    assert advised["series"][0]["hinted_sql"] == summary["series"][0]["hinted_sql"]


def test_a_bucketed_table_is_still_in_place():
    made = record("run", SAMPLES / "buckets-1.h5", *JOIN[1:], "--threshold", "-1", ranks=2)
    assert made["result"] == record("run", *JOIN)["result"]
    assert made["plan"]["in_buckets"]["fact"] and made["bytes"]["shuffle_fact"] == 0
