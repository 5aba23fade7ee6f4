"""Join times beside the peers', workload by workload."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from statistics import median

import h5py
import numpy as np

from .bench import JOIN_PEERS, REPEATS, Bench, Join, Record, at_least, at_most, best, heading, row

MI = 2**20
HASH, MERGE, SHUFFLE = "broadcast_hash", "sort_merge", "shuffle_hash"


@dataclass(frozen=True)
class Workload:
    name: str
    targets: dict[str, float]  # by strategy, or "best"
    fact_rows: int = 0
    dim_rows: int = 0
    options: str = ""
    has_nulls: bool = False
    has_long_keys: bool = False
    tpch_join: tuple[str, str] | None = None
    usual_best: str = HASH  # stands for "best" where there is no time to search


WORKLOADS = [
    Workload("small", {HASH: 5}, 64 * MI, 65536),
    Workload("threshold", {HASH: 8}, 64 * MI, 655360),
    Workload("dense", {HASH: 2.5}, 64 * MI, 655360, "--keys dense"),
    Workload("large", {MERGE: 6, SHUFFLE: 10}, 64 * MI, 16 * MI),
    Workload("equal", {MERGE: 7, SHUFFLE: 9}, 32 * MI, 32 * MI),
    Workload("zipf", {"best": 14}, 64 * MI, 16 * MI, "--zipf 1.25", usual_best=SHUFFLE),
    Workload("few-matches", {"best": 3}, 64 * MI, 4 * MI, "--match-rate 0.1"),
    Workload("duplicates", {"best": 3}, 16 * MI, 4 * MI, "--dim-duplicates 8", usual_best=SHUFFLE),
    Workload("strings", {"best": 3}, 32 * MI, 2 * MI, "--keys string", usual_best=SHUFFLE),
    Workload(
        "long-text",
        {"best": 2.5},
        4 * MI,
        MI,
        "--keys dense",
        has_long_keys=True,
        usual_best=SHUFFLE,
    ),
    Workload("wide", {"best": 3}, 16 * MI, 2 * MI, "--fact-columns 8 --dim-columns 8"),
    Workload(
        "left-nulls",
        {"best": 3},
        32 * MI,
        4 * MI,
        "--match-rate 0.8",
        has_nulls=True,
        usual_best=SHUFFLE,
    ),
    Workload("orders", {"best": 2}, tpch_join=("orders", "l_orderkey=o_orderkey")),
    Workload("part", {"best": 2}, tpch_join=("part", "l_partkey=p_partkey")),
    Workload(
        "partsupp", {"best": 2}, tpch_join=("partsupp", "l_partkey=ps_partkey,l_suppkey=ps_suppkey")
    ),
]


def chosen_workloads(bench: Bench) -> list[Workload]:
    named = [workload for workload in WORKLOADS if not bench.only or workload.name in bench.only]
    return [workload for workload in named if bench.tpch or not workload.tpch_join]


def add_nulls(path: str) -> None:
    """A tenth of fact's keys and of both payloads."""
    random = np.random.default_rng(1)
    with h5py.File(path, "r+") as file:
        for table, column in (("fact", "key"), ("fact", "f1"), ("dim", "d1")):
            valid = random.integers(10, size=len(file[table][column]), dtype="u1") != 0
            file[f"{table}/_valid/{column}"] = valid.astype("u1")


def lengthen_keys(path: str) -> None:
    """To strings of 40 bytes, and one in a hundred of 190."""
    with h5py.File(path, "r+") as file:
        for table in ("fact", "dim"):
            numbers = file[table].pop("key")[()].tolist()
            keys = [
                (b"%020d" % (n * 0x9E3779B97F4A7C15 % 2**64) * 10)[: 40 if n % 100 else 190]
                for n in numbers
            ]
            file[table].create_dataset("key", data=keys, dtype=h5py.string_dtype())


@contextmanager
def tables_of(bench: Bench, workload: Workload) -> Iterator[Join]:
    if workload.tpch_join:
        dim, on = workload.tpch_join
        yield Join(f"{bench.tpch}/lineitem.h5", f"{bench.tpch}/{dim}.h5", on)
        return
    with bench.generated(workload.fact_rows, workload.dim_rows, workload.options) as join:
        if workload.has_nulls:
            add_nulls(join.fact.rpartition(":")[0])
        if workload.has_long_keys:
            lengthen_keys(join.fact.rpartition(":")[0])
        yield replace(join, how="left") if workload.has_nulls else join


@dataclass(frozen=True)
class Measured:
    name: str
    target: float
    runs: dict[str, list[Record]]  # by --simd; each record has a first and one timed run
    peers: dict[str, Record]
    default_runs: list[Record]  # with no --strategy

    def fastest(self, simd: str = "auto") -> Record:
        return min(self.runs[simd], key=best)

    def against_peers(self, simd: str) -> str:
        if not self.peers or simd not in self.runs:
            return "-"
        ratio = min(peer["seconds"] for peer in self.peers.values()) / best(self.fastest(simd))
        return at_least(ratio, self.target) if simd == "auto" else f"{ratio:.2f}"

    def peer_cells(self, key: str) -> list[object]:
        return [self.peers.get(name, {}).get(key, "-") for name in JOIN_PEERS]


def best_strategy(bench: Bench, join: Join) -> str:
    runs = bench.joinbench("compare", *join.arguments, "--repeat", 2)["runs"]
    return str(min((run for run in runs if run["status"] == "ok"), key=best)["plan"]["strategy"])


def measure(bench: Bench, workload: Workload, variants: list[str]) -> list[Measured]:
    """Our repeats take turns with the peers', so that a slow spell of the machine hits both."""
    with tables_of(bench, workload) as join:
        peers: dict[str, Record] = {}
        default_runs: list[Record] = []
        results = {
            best_strategy(bench, join) if strategy == "best" else strategy: Measured(
                workload.name, target, {simd: [] for simd in variants}, peers, default_runs
            )
            for strategy, target in workload.targets.items()
        }
        for turn in range(REPEATS):
            for (strategy, result), simd in product(results.items(), variants):
                bounds = ["--bounds"] if simd == "auto" else []
                record = bench.run(join, strategy, "--repeat", 1, "--simd", simd, *bounds)
                result.runs[simd].append(record)
            default_runs.append(bench.joinbench("run", *join.arguments, "--repeat", 1))
            for name in [p for p in bench.peers if p in JOIN_PEERS][turn : turn + 1]:
                peers[name] = bench.peer(name, join, record["result"]["rows"])
        return list(results.values())


def print_time(result: Measured) -> None:
    record, runs = result.fastest(), result.runs["auto"]
    default = min(result.default_runs, key=best)
    row(
        result.name,
        " x ".join(f"{record['tables'][side]['rows']:,}" for side in ("fact", "dim")),
        record["plan"]["strategy"],
        best(record),
        default["plan"]["strategy"],
        best(default),
        *(min(run["seconds"]["bounds"][name] for run in runs) for name in ("read", "all_to_all")),
        *result.peer_cells("seconds"),
        *map(result.against_peers, ("auto", "avx2", "portable")),
    )


def print_cold_time(result: Measured) -> None:
    runs = result.runs["auto"]
    typical = median(map(best, runs))
    ratios = [run["seconds"]["join"]["first"] / typical for run in runs]
    row(
        result.name,
        runs[0]["plan"]["strategy"],
        at_most(median(ratios), 2),
        f"{max(ratios):.2f}",
        runs[0]["seconds"]["load"] + runs[0]["seconds"]["join"]["first"],
        *result.peer_cells("from_file"),
    )


def speed(bench: Bench) -> None:
    lesser = {"avx512": ["avx2", "portable"], "avx2": ["portable"]}
    variants = ["auto", *lesser.get(bench.joinbench("topology")["machine"]["best_simd"], [])]
    heading(
        *("Join time", "Workload", "Fact x dim rows", "Forced strategy", "Time"),
        *("Default plan", "Its time", "Read bound"),
        *("Shuffle bound", "DuckDB", "Polars", "Times as fast (target)", "With AVX2", "Portable"),
    )
    results = []
    for workload in chosen_workloads(bench):
        for result in measure(bench, workload, variants):
            print_time(result)
            results.append(result)
    heading(
        *("One-off joins", "Workload", "Strategy", "First run / median", "At worst"),
        *("File to result", "DuckDB", "Polars"),
    )
    for result in results:
        print_cold_time(result)
