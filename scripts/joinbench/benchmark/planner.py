"""How close the cost planner's picks come to the best strategy."""

import json
import statistics
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from .bench import SCRIPTS, Bench, Record, at_most, heading, row
from .speed import MI

REPEATS = 5
DIM_BYTES = [MI // 16, MI // 4, MI, 4 * MI, 16 * MI, 64 * MI, 256 * MI, 512 * MI]


def crossing_text(series: Record) -> str:
    crossing = series["crossings"]["best_shuffle"]
    return f"{crossing['bytes'] / MI:.1f}" if crossing["bytes"] else "none"


def pick_over_best(runs: Sequence[Record]) -> float:
    times = [(r["chosen"], r["seconds"]["join"]["median"]) for r in runs if r["status"] == "ok"]
    return float(next(time for chosen, time in times if chosen) / min(time for _, time in times))


def judge(bench: Bench, name: str, launcher: Sequence[object], fact_rows: Sequence[int]) -> None:
    results = bench.folder / name.replace(" ", "-").replace("/", "-")
    calibration = results.with_suffix(".json")
    seconds = bench.joinbench("calibrate", "--output", calibration, launcher=launcher)["seconds"]
    options = ("--planner", "cost", "--calibration", calibration, "--repeat", REPEATS)
    points: dict[str, list[Record]] = defaultdict(list)
    for rows, columns in product(fact_rows, (1, 3)):
        row_bytes, widths = 8 * (1 + columns), f"--fact-columns {columns} --dim-columns {columns}"
        swept = ",".join(str(bench.rows(size)) for size in DIM_BYTES if size <= rows * row_bytes)
        summary = bench.joinbench(
            *("sweep", "--fact-rows", bench.rows(rows), *widths.split(), "--dim-sizes", swept),
            *("--refine", "off", "--results", results, *options),
            launcher=launcher,
        )
        # Beyond the fact table's size the planner may broadcast fact, which a sweep never does.
        for size in (size for size in DIM_BYTES if size > rows * row_bytes):
            with bench.generated(rows, size // row_bytes, widths) as join:
                compared = bench.joinbench("compare", *join.arguments, *options, launcher=launcher)
            points[f"{rows} {columns} {size}"] = compared["runs"]
    for record in map(json.loads, (results / "runs.jsonl").read_text().splitlines()):
        points[record["point"]["id"]].append(record)
    ratios = [pick_over_best(runs) for runs in points.values()]
    row(
        *(name, " and ".join(f"{bench.rows(rows):,}" for rows in fact_rows), at_most(seconds, 30)),
        *(at_most(statistics.geometric_mean(ratios), 1.1), at_most(max(ratios), 1.3)),
        ", ".join(crossing_text(series) for series in summary["series"]),
    )


def planner_heading() -> None:
    heading(
        "Cost planner",
        "Job",
        "Fact rows",
        "Seconds to calibrate",
        "Pick / best, geometric mean",
        "Pick / best, worst",
        "Tipping points, MiB",
    )


def planner(bench: Bench) -> None:
    planner_heading()
    judge(bench, "one host", bench.launcher(), [8 * MI, 32 * MI])


def network(bench: Bench) -> None:
    planner_heading()
    judge(bench, "two hosts at 1 Gbit/s", [SCRIPTS / "two-hosts", "--rate", "1gbit"], [MI, 4 * MI])
