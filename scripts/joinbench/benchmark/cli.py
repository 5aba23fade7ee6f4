"""The command line of scripts/benchmark."""

import argparse
import importlib.util
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from ..launch import require
from .bench import RANKS, SCRIPTS, Bench, BenchmarkError
from .limits import limits
from .planner import network, planner
from .speed import WORKLOADS, speed

SUITES = {"speed": speed, "limits": limits, "planner": planner, "network": network}
EPILOG = """\
The suites print Markdown tables, and mark the targets that they miss:
  speed    join times beside DuckDB and Polars
  limits   scaling, memory, skew and loading
  planner  the cost planner on this host
  network  the same across two namespace hosts at 1 Gbit/s (needs root)

Example, with the peers:
  micromamba create -p build/peers -c conda-forge python-duckdb polars pyarrow h5py
  JOINBENCH_PYTHON=build/peers/bin/python scripts/benchmark speed
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        epilog=EPILOG, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="+", choices=SUITES)
    program = os.environ.get("JOINBENCH", SCRIPTS.parent / "build" / "joinbench")
    parser.add_argument("--joinbench", type=Path, default=program, help="the program to measure")
    parser.add_argument(
        "--tpch", type=Path, help="a folder of TPC-H tables, as docs/tpch.md makes them"
    )
    names = [workload.name for workload in WORKLOADS]
    parser.add_argument("--only", nargs="+", choices=names, default=[], metavar="WORKLOAD")
    parser.add_argument(
        "--shrink", type=int, default=1, metavar="N", help="divide all row counts, for a trial"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if os.environ.get("JOINBENCH_PYTHON"):
        require(["duckdb", "polars", "pyarrow"])
    peers = [
        name
        for name in ("duckdb", "polars")
        if all(map(importlib.util.find_spec, (name, "pyarrow")))
    ]
    try:
        with tempfile.TemporaryDirectory(prefix="joinbench-benchmark-") as folder:
            bench = Bench(
                arguments.joinbench,
                Path(folder),
                peers,
                arguments.tpch,
                max(1, arguments.shrink),
                arguments.only,
            )
            machine = bench.joinbench("topology")["machine"]
            others = (
                ", ".join(f"{name} {version(name)}" for name in peers) or "no peers (see --help)"
            )
            mpi = machine["libraries"]["mpi"]
            print(f"{machine['cpu']}, {RANKS} ranks, {mpi}, {others}. Times are in seconds.")
            for suite in arguments.suites:
                SUITES[suite](bench)
    except (BenchmarkError, OSError) as error:
        print(f"benchmark: {error}", file=sys.stderr)
        return 1
    return 0
