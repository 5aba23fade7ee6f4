"""How close `joinbench predict` comes to the simulator, and to two hosts on a slow link."""

import statistics
from collections.abc import Sequence
from pathlib import Path

from .bench import SCRIPTS, Bench, Record, at_most, heading, row
from .speed import MI

KI = 1024
PER_NODE = 16
# Nodes, fact rows and dim bytes. The fit sees none of these jobs or sizes.
SIMULATED_JOINS = [
    (4, 4 * MI, 256 * KI),
    (4, 24 * MI, 6 * MI),
    (8, 6 * MI, 3 * MI),
    (16, 5 * MI, 40 * KI),
    (32, 10 * MI, 768 * KI),
    (64, 4 * MI, 256 * KI),
]
FITTED_SWEEP = ("--fact-rows", "2Mi", "--dim-sizes", "16KiB,512KiB", "--refine", "off")
RATES = ["500mbit", "1500mbit", "5gbit"]
HOSTED_JOINS = [(4 * MI, MI), (8 * MI, 24 * MI)]


def predicted(bench: Bench, ranks: int, per_node: int, *options: object) -> Record:
    job = ("--ranks", ranks, "--ranks-per-node", per_node)
    return dict(bench.joinbench("predict", *job, *options)["jobs"][0]["strategies"])


def join_seconds(comparison: Record) -> dict[str, float]:
    runs = comparison["runs"]
    return {run["plan"]["strategy"]: run["seconds"]["join"]["median"] for run in runs}


def error(prediction: float, truth: float) -> float:
    return abs(prediction / truth - 1)


def against_simulator(bench: Bench) -> None:
    calibration, sweep = bench.folder / "simulated-node.json", bench.folder / "simulated-sweep"
    bench.simulated(1, PER_NODE, "calibrate", "--memory-limit", "32MiB", "--output", calibration)
    keyed = ("--strategies", "broadcast_hash,shuffle_hash", "--repeat", 1)
    bench.simulated(3, PER_NODE, "sweep", *FITTED_SWEEP, *keyed, "--results", sweep)
    networks = [("--network-bandwidth", "100gbit", "--network-latency", "1us"), ("--fit", sweep)]
    heading(
        "Predicted against simulated communication, at 100 Gbit/s and 1 us",
        *("Ranks", "Fact rows", "Dim, KiB", "Strategy", "Simulated, ms"),
        *("Error, network given", "Error, network fitted"),
    )
    for nodes, fact_rows, dim_bytes in SIMULATED_JOINS:
        ranks, fact_rows = nodes * PER_NODE, bench.rows(fact_rows)
        data = ("--fact-rows", fact_rows, "--dim-size", dim_bytes)
        options = ("--calibration", calibration, "--node-memory", "256GiB", *data)
        predictions = [predicted(bench, ranks, PER_NODE, *options, *given) for given in networks]
        for name, truth in join_seconds(
            bench.simulated(nodes, PER_NODE, "compare", *data, *keyed)
        ).items():
            errors = [error(each[name]["communication_seconds"], truth) for each in predictions]
            cells = (f"{ranks:,}", f"{fact_rows:,}", dim_bytes // KI, name, 1000 * truth)
            row(*cells, *(at_most(value, 0.25) for value in errors))


def hosted_errors(bench: Bench, calibration: Path, rate: str) -> Sequence[float]:
    errors = []
    for fact_rows, dim_bytes in HOSTED_JOINS:
        fact_rows, dim_bytes = bench.rows(fact_rows), bench.rows(dim_bytes)
        data = ("--fact-rows", fact_rows, "--dim-size", dim_bytes)
        given = ("--calibration", calibration, "--network-bandwidth", rate)
        predictions = predicted(bench, 2, 1, *given, *data)
        launcher = [SCRIPTS / "two-hosts", "--rate", rate]
        for name, truth in join_seconds(
            bench.joinbench("compare", *data, launcher=launcher)
        ).items():
            seconds = predictions[name]["seconds"]
            errors.append(error(seconds, truth))
            cells = (rate, f"{fact_rows:,}", dim_bytes // KI, name, truth, seconds)
            row(*cells, at_most(errors[-1], 0.3))
    return errors


def against_two_hosts(bench: Bench) -> None:
    calibration = bench.folder / "one-host.json"
    bench.joinbench("calibrate", "--output", calibration)
    heading(
        "Predicted from one host, against two",
        *("Rate", "Fact rows", "Dim, KiB", "Strategy", "Measured", "Predicted", "Error"),
    )
    errors = [value for rate in RATES for value in hosted_errors(bench, calibration, rate)]
    print(f"\nThe median error is {statistics.median(errors):.2f}, the worst {max(errors):.2f}.")
