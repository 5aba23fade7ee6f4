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
from .broadcast import broadcast
from .destinations import destinations
from .exchange import exchange, overlap
from .limits import limits
from .planner import network, planner
from .predictions import against_simulator, against_two_hosts
from .queries import PEER_NAMES, SSB_QUERIES, query_planner, ssb, tpch
from .release import LAST_RELEASE, PARTS, release
from .remedies import remedies
from .skew import skew
from .speed import WORKLOADS, speed
from .text import text
from .trace import trace

SUITES = {
    "speed": speed,
    "ssb": ssb,
    "tpch": tpch,
    "query-planner": query_planner,
    "remedies": remedies,
    "limits": limits,
    "text": text,
    "trace": trace,
    "planner": planner,
    "network": network,
    "broadcast": broadcast,
    "exchange": exchange,
    "destinations": destinations,
    "skew": skew,
    "overlap": overlap,
    "predict-simulated": against_simulator,
    "predict-hosts": against_two_hosts,
}
EPILOG = f"""\
The suites print Markdown tables, and mark the targets that they miss:
  speed    join times beside DuckDB and Polars
  ssb      the Star Schema Benchmark at scale 10, beside those and any DataFusion and Spark
  tpch     the 22 queries under the cost planner, the same way (needs --tpch)
  query-planner
           the cost planner against the best threshold, on both (needs --tpch)
  remedies Bloom filters, buckets and range joins
  limits   scaling, memory, skew and loading
  text     one long string among short ones
  trace    what --trace adds to the time of a join
  planner  the cost planner on this host
  network  the same across two namespace hosts at 1 Gbit/s (needs root)
  broadcast, exchange, skew
           each on up to 1,024 simulated ranks (need SimGrid)
  destinations
           what a row costs a rank that shuffles to 8 to 4,096 others
  overlap  what overlapping rounds gains across two hosts at 10 Gbit/s (needs root)
  predict-simulated
           predictions against the simulator, on 64 to 1,024 ranks (needs SimGrid and 6 GiB)
  predict-hosts
           predictions from one host against two, at 500 Mbit/s to 5 Gbit/s (needs root)
  release [COMMIT]
           builds COMMIT (default: {LAST_RELEASE}) and compares results, plans, record fields and
           speed with the working tree's; fails on a difference, or if over 10% slower

Example, with the peers:
  micromamba create -p build/peers -c conda-forge python-duckdb polars pyarrow h5py pandas
  JOINBENCH_PYTHON=build/peers/bin/python scripts/benchmark speed
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        epilog=EPILOG, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="+", metavar="SUITE")
    program = os.environ.get("JOINBENCH", SCRIPTS.parent / "build" / "joinbench")
    parser.add_argument("--joinbench", type=Path, default=program, help="the program to measure")
    parser.add_argument(
        "--tpch", type=Path, help="a folder of TPC-H tables, as docs/tpch.md makes them"
    )
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="NAME", help="these workloads, or queries as q05"
    )
    parser.add_argument(
        "--shrink", type=int, default=1, metavar="N", help="divide all row counts, for a trial"
    )
    parser.add_argument("--without", nargs="+", choices=PEER_NAMES, default=[], metavar="PEER")
    parser.add_argument("--simd", help="the kernels to measure [the best that the CPU has]")
    parser.add_argument("--part", choices=PARTS, help="run only this part of release")
    arguments = parser.parse_intermixed_args()
    suites, known = arguments.suites, [*SUITES, "release"]
    arguments.commit = LAST_RELEASE
    if "release" in suites[:-1] and suites[suites.index("release") + 1] not in known:
        arguments.commit = suites.pop(suites.index("release") + 1)
    for suite in suites:
        if suite not in known:
            parser.error(f"unknown suite {suite!r}; choose from {', '.join(known)}")
    names = [workload.name for workload in WORKLOADS]
    folders = [SSB_QUERIES, *([arguments.tpch] if arguments.tpch else [])]
    names += sorted(path.stem for folder in folders for path in folder.glob("q*.sql"))
    for name in arguments.only:
        if name not in names:
            parser.error(f"unknown workload or query {name!r}; choose from {', '.join(names)}")
    for workload in WORKLOADS:
        if workload.tpch_join and workload.name in arguments.only and not arguments.tpch:
            parser.error(f"the workload {workload.name} needs --tpch")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    uses_peers = arguments.suites != ["release"]
    if uses_peers and os.environ.get("JOINBENCH_PYTHON"):
        require(["duckdb", "polars", "pyarrow"])
    peers = [
        name
        for name in PEER_NAMES
        if uses_peers
        and name not in arguments.without
        and all(map(importlib.util.find_spec, (name, "pyarrow")))
    ]
    try:
        with tempfile.TemporaryDirectory(prefix="joinbench-benchmark-") as folder:
            bench = Bench(
                arguments.joinbench.absolute(),
                Path(folder),
                peers,
                arguments.tpch,
                max(1, arguments.shrink),
                arguments.only,
                ["--simd", arguments.simd] if arguments.simd else [],
            )
            machine = bench.joinbench("topology")["machine"]
            others = (
                ", ".join(f"{name} {version(name)}" for name in peers) or "no peers (see --help)"
            )
            mpi = machine["libraries"]["mpi"]
            print(f"{machine['cpu']}, {RANKS} ranks, {mpi}, {others}. Times are in seconds.")
            for suite in arguments.suites:
                if suite == "release":
                    release(bench, arguments.commit, [arguments.part] if arguments.part else PARTS)
                else:
                    SUITES[suite](bench)
    except (BenchmarkError, OSError) as error:
        print(f"benchmark: {error}", file=sys.stderr)
        return 1
    return 0
