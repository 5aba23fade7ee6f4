"""How close the cost planner's picks come to the best strategy."""

import csv
import statistics
from collections import defaultdict
from collections.abc import Sequence

from .bench import REPEATS, SCRIPTS, Bench, Record, at_most, heading, row
from .speed import MI

DIM_BYTES = [MI // 16, MI // 4, MI, 4 * MI, 16 * MI, 64 * MI, 256 * MI, 512 * MI]


def crossing_text(series: Record) -> str:
    crossing = series["crossings"]["best_shuffle"]
    return f"{crossing['bytes'] / MI:.1f}" if crossing["bytes"] else "none"


def judge(bench: Bench, name: str, launcher: Sequence[object], fact_rows: Sequence[int]) -> None:
    results = bench.folder / name.replace(" ", "-").replace("/", "-")
    calibration = results.with_suffix(".json")
    seconds = bench.joinbench("calibrate", "--output", calibration, launcher=launcher)["seconds"]
    sizes = ",".join(str(bench.rows(size)) for size in DIM_BYTES)
    for rows in fact_rows:
        for columns in (1, 3):
            summary = bench.joinbench(
                *(
                    "sweep",
                    "--fact-rows",
                    bench.rows(rows),
                    "--fact-columns",
                    columns,
                    "--dim-columns",
                    columns,
                ),
                *(
                    "--dim-sizes",
                    sizes,
                    "--refine",
                    "off",
                    "--repeat",
                    REPEATS,
                    "--results",
                    results,
                ),
                *("--planner", "cost", "--calibration", calibration),
                launcher=launcher,
            )
    times, picked = defaultdict(list), {}
    with open(results / "sweep.csv") as file:
        for line in csv.DictReader(file):
            if line["status"] == "ok":
                times[line["point_id"]].append(float(line["seconds_median"]))
            if line["chosen"] == "1":
                picked[line["point_id"]] = float(line["seconds_median"])
    ratios = [picked[point] / min(times[point]) for point in times]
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
