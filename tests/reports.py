"""Sweeps with known times, and their reports, for the tests of joinbench-report."""

import csv
import json
import sys

from harness import JOINBENCH, ROOT, execute, run

SAMPLES = ROOT / "tests" / "samples"
HOSTILE = "=1+1</script><img src=x>$\\bad{$ &amp; 日本"


def sweep(folder, *options, ranks=2):
    run("sweep", "--results", folder, "--repeat", 3, "--refine", "off", *options, ranks=ranks)


def report(*args, check=True, program=JOINBENCH):
    words = [sys.executable, ROOT / "scripts" / "joinbench-report", *args]
    return execute(words, {"JOINBENCH": program}, check)


def records_in(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


def rewrite(folder, change):
    records = records_in(folder)
    for record in records:
        change(record)
    (folder / "runs.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def set_times(folder, seconds):
    """Gives each run `seconds(record)`, within 2%, which leaves summary.json stale."""

    def change(record):
        time = seconds(record)
        low, high = 0.98 * time, 1.02 * time
        ends = {"min": low, "low": low, "median": time, "high": high, "max": high}
        record["seconds"]["join"].update(ends, samples=[low, time, high])
        if other := record.get("other_side"):
            change(record | {"other_side": None} | other)
        record["machine"].update(oversubscribed=False, timings_suspect=None)

    rewrite(folder, change)


def crossing_at_96_kib(record):
    """Broadcast takes 1 ms a KiB of the side that it sends, and the shuffles 96 and 200 ms."""
    strategy, side = record["plan"]["strategy"], record["plan"]["build_side"]
    if strategy == "broadcast_hash":
        return record["point"][f"{side}_bytes"] / 1024 / 1000
    return 0.096 if strategy == "sort_merge" else 0.2


def sweep_with_crossing(folder):
    """One and two ranks, with the plan flipping at 32 KiB."""
    sizes = ("--dim-sizes", "16KiB..128KiB", "--threshold", "32KiB")
    for ranks in (1, 2):
        sweep(folder, "--fact-rows", 40000, *sizes, ranks=ranks)
    set_times(folder, crossing_at_96_kib)


def verdict_of(folder, ranks=2):
    summary = json.loads(run("advise", folder, "--json", "-").stdout)
    return next(series["verdict"] for series in summary["series"] if series["ranks"] == ranks)


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
