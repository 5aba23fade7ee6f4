"""Join times beside the peers', workload by workload."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import h5py
import numpy as np

from .bench import Bench, Join, Record, at_least, at_most, best, heading, row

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
    tpch_join: tuple[str, str] | None = None


WORKLOADS = [
    Workload("small", {HASH: 5}, 64 * MI, 65536),
    Workload("threshold", {HASH: 8}, 64 * MI, 655360),
    Workload("dense", {HASH: 1.5}, 64 * MI, 655360, "--keys dense"),
    Workload("large", {MERGE: 6, SHUFFLE: 10}, 64 * MI, 16 * MI),
    Workload("equal", {MERGE: 7, SHUFFLE: 9}, 32 * MI, 32 * MI),
    Workload("zipf", {"best": 8}, 64 * MI, 16 * MI, "--zipf 1.25"),
    Workload("few-matches", {"best": 3}, 64 * MI, 4 * MI, "--match-rate 0.1"),
    Workload("duplicates", {"best": 3}, 16 * MI, 4 * MI, "--dim-duplicates 8"),
    Workload("strings", {"best": 3}, 32 * MI, 2 * MI, "--keys string"),
    Workload("wide", {"best": 3}, 16 * MI, 2 * MI, "--fact-columns 8 --dim-columns 8"),
    Workload("left-nulls", {"best": 3}, 32 * MI, 4 * MI, "--match-rate 0.8", has_nulls=True),
    Workload("orders", {"best": 2}, tpch_join=("orders", "l_orderkey=o_orderkey")),
    Workload("part", {"best": 2}, tpch_join=("part", "l_partkey=p_partkey")),
    Workload(
        "partsupp", {"best": 2}, tpch_join=("partsupp", "l_partkey=ps_partkey,l_suppkey=ps_suppkey")
    ),
]


def add_nulls(path: str) -> None:
    """A tenth of fact's keys and of both payloads."""
    random = np.random.default_rng(1)
    with h5py.File(path, "r+") as file:
        for table, column in (("fact", "key"), ("fact", "f1"), ("dim", "d1")):
            valid = random.integers(10, size=len(file[table][column]), dtype="u1") != 0
            file[f"{table}/_valid/{column}"] = valid.astype("u1")


@contextmanager
def tables_of(bench: Bench, workload: Workload) -> Iterator[Join]:
    if workload.tpch_join:
        dim, on = workload.tpch_join
        yield Join(f"{bench.tpch}/lineitem.h5", f"{bench.tpch}/{dim}.h5", on)
        return
    with bench.generated(workload.fact_rows, workload.dim_rows, workload.options) as join:
        if workload.has_nulls:
            add_nulls(join.fact.rpartition(":")[0])
        yield replace(join, how="left") if workload.has_nulls else join


@dataclass(frozen=True)
class Measured:
    name: str
    target: float
    record: Record
    variants: dict[str, float]
    peers: dict[str, Record]

    def against_peers(self, seconds: float, target: float | None) -> str:
        if not self.peers:
            return "-"
        ratio = min(peer["seconds"] for peer in self.peers.values()) / seconds
        return f"{ratio:.2f}" if target is None else at_least(ratio, target)

    def peer_cells(self, field: str) -> list[object]:
        return [self.peers.get(name, {}).get(field, "-") for name in ("duckdb", "polars")]


def measure(bench: Bench, workload: Workload) -> Iterator[Measured]:
    with tables_of(bench, workload) as join:
        peers: dict[str, Record] = {}
        for strategy, target in workload.targets.items():
            candidates = [HASH, MERGE, SHUFFLE] if strategy == "best" else [strategy]
            record = min((bench.run(join, name, "--bounds") for name in candidates), key=best)
            lesser = {"avx512": ["avx2", "portable"], "avx2": ["portable"]}.get(
                record["machine"]["simd"], []
            )
            variants = {
                simd: best(bench.run(join, record["plan"]["strategy"], "--simd", simd))
                for simd in lesser
            }
            peers = peers or {
                name: bench.peer(name, join, record["result"]["rows"]) for name in bench.peers
            }
            yield Measured(workload.name, target, record, variants, peers)


def print_cold_times(results: list[Measured]) -> None:
    heading(
        "One-off joins",
        "Workload",
        "Strategy",
        "First run",
        "First / median",
        "File to result",
        "DuckDB",
        "Polars",
    )
    for result in results:
        seconds = result.record["seconds"]
        first = seconds["join"]["first"]
        ratio = at_most(first / seconds["join"]["median"], 2)
        row(
            result.name,
            result.record["plan"]["strategy"],
            first,
            ratio,
            seconds["load"] + first,
            *result.peer_cells("from_file"),
        )


def speed(bench: Bench) -> None:
    heading(
        "Join time",
        *(
            "Workload",
            "Fact x dim rows",
            "Strategy",
            "Time",
            "Read bound",
            "Shuffle bound",
            "DuckDB",
            "Polars",
        ),
        *("Times as fast (target)", "With AVX2", "Portable"),
    )
    results = []
    for workload in WORKLOADS:
        if (bench.only and workload.name not in bench.only) or (
            workload.tpch_join and not bench.tpch
        ):
            continue
        for result in measure(bench, workload):
            record = result.record
            shape = " x ".join(f"{record['tables'][side]['rows']:,}" for side in ("fact", "dim"))
            bounds = record["seconds"]["bounds"]
            lesser = [
                result.against_peers(result.variants[simd], None)
                if simd in result.variants
                else "-"
                for simd in ("avx2", "portable")
            ]
            row(
                *(
                    result.name,
                    shape,
                    record["plan"]["strategy"],
                    best(record),
                    bounds["read"],
                    bounds["all_to_all"],
                ),
                *(
                    *result.peer_cells("seconds"),
                    result.against_peers(best(record), result.target),
                    *lesser,
                ),
            )
            results.append(result)
    print_cold_times(results)
