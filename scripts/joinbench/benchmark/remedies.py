"""The ways around a shuffle: Bloom filters, buckets and range joins, also within a hot key."""

from dataclasses import replace

import h5py
import numpy as np
from numpy.typing import NDArray

from .bench import RANKS, Bench, Join, Record, at_least, at_most, best, heading, row

MI = 2**20
TURNS = 3


def _in_turns(bench: Bench, *runs: tuple[Join, list[object]]) -> list[Record]:
    turns = [
        [bench.run(join, "sort_merge", *options) for join, options in runs] for _ in range(TURNS)
    ]
    return [min(each, key=best) for each in zip(*turns, strict=True)]


def _times(*records: Record) -> str:
    return " and ".join(f"{best(record):.3f} s" for record in records)


def _bloom_filter(bench: Bench, join: Join) -> None:
    with h5py.File(join.dim.rpartition(":")[0]) as file:
        bound = int(np.quantile(file["dim/d1"][:MI], 0.05))
    on: list[object] = ["--bloom-filter", "on"]
    few: list[object] = ["--dim-filter", f"d1<{bound}"]
    without, filtered = _in_turns(bench, (join, few), (join, few + on))
    moved = filtered["bytes"]["shuffle_fact"] / without["bytes"]["shuffle_fact"]
    rate = filtered["bloom_filter"]["false_positive_rate"]
    row(
        "Bloom filter, 5% of dim: fact's bytes that move, %",
        f"{rate:.2%} false positives",
        at_most(100 * moved, 7),
    )
    row(
        "The same: speed / without",
        _times(filtered, without),
        at_least(best(without) / best(filtered), 2),
    )
    without, idle = _in_turns(bench, (join, []), (join, on))
    share = idle["seconds"]["phases"]["bloom"]["max"] / idle["seconds"]["join"]["median"]
    row(
        "Bloom filter, all rows match: its share of the time, %",
        _times(idle, without),
        at_most(100 * share, 5),
    )


def _buckets(bench: Bench, join: Join) -> None:
    paths = [bench.folder / f"bucketed-{name}.h5" for name in ("fact", "dim")]
    for table, path in zip((join.fact, join.dim), paths, strict=True):
        bench.joinbench("bucket", table, path, "--by", "key", "--buckets", 32 * RANKS)
    plain, placed = _in_turns(bench, (join, []), (Join(*map(str, paths)), []))
    row(
        "Buckets: speed / sort-merge's",
        _times(placed, plain),
        at_least(best(plain) / best(placed), 2.5),
    )
    for path in paths:
        path.unlink()


def _write(bench: Bench, **tables: dict[str, NDArray[np.int64]]) -> Join:
    path = bench.folder / "tables.h5"
    with h5py.File(path, "w") as file:
        for table, columns in tables.items():
            for name, values in columns.items():
                file[f"{table}/{name}"] = values
    return Join(f"{path}:/fact", f"{path}:/dim")


def _ranges(bench: Bench) -> None:
    chance, points, intervals = np.random.default_rng(1), bench.rows(4 * MI), bench.rows(MI // 2)
    span = 1000 * intervals
    starts = chance.integers(span, size=intervals)
    ends = starts + chance.integers(1, 2000, intervals)
    fact = {"t": chance.integers(span, size=points), "f1": np.arange(points)}
    dim = {"low": starts, "high": ends, "d1": np.arange(intervals)}
    join = replace(_write(bench, fact=fact, dim=dim), on="t>=low,t<high")
    short = bench.run(join, "broadcast_range")
    # On Arrow's tables, whose sizes it does not know, DuckDB would take a nested loop. With the
    # interval over all, it takes minutes.
    peer = bench.peer("duckdb", join, short["result"]["rows"], times_files=False)["seconds"]
    starts[0], ends[0] = 0, span
    _write(bench, fact=fact, dim=dim)
    for name, own in (
        ("Points in short intervals: speed / DuckDB's", short),
        ("With one more over all: speed / DuckDB's without it", bench.run(join, "broadcast_range")),
    ):
        row(name, f"{_times(own)} and {peer:.3f} s", at_least(peer / best(own), 3))


def _hot_key(bench: Bench) -> None:
    for on, how, plan in (
        ("key,a>b", "anti", "broadcast_hash"),
        ("key,a<b", "semi", "broadcast_hash:fact"),
    ):
        runs = []
        for rows in (240_000, 60_000):
            values = np.random.default_rng(1).permutation(rows)
            join = _write(
                bench,
                fact={"key": 0 * values, "a": values},
                dim={"key": 0 * values, "b": values + rows},
            )
            runs.append(bench.run(replace(join, on=on, how=how), plan, "--repeat", 9))
        row(
            f"One key, {how} join: time for 240,000 / 60,000 rows",
            _times(*runs),
            at_most(best(runs[0]) / best(runs[1]), 8),
        )


def remedies(bench: Bench) -> None:
    heading("Ways around the shuffle", "What", "Measured", "Figure (target)")
    with bench.generated(32 * MI, 8 * MI) as join:
        _bloom_filter(bench, join)
        _buckets(bench, join)
    if "duckdb" in bench.peers:
        _ranges(bench)
    _hot_key(bench)
