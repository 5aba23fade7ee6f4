"""What one long string costs a table of short ones."""

from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from .bench import Bench, Join, Record, at_most, best, heading, row

ROWS, LONG_BYTES, TURNS = 300_000, 200_000, 3
KEYED = ("broadcast_hash", "sort_merge", "shuffle_hash")
LOOPS = ("broadcast_nested_loop", "cartesian")
# A nested loop tests every pair, so it gets few fact rows.
FACT_ROWS = {**dict.fromkeys(KEYED, 4 * ROWS), **dict.fromkeys(LOOPS, 1000)}


def write(path: Path, names: Sequence[bytes], fact_rows: int) -> None:
    picks = np.random.default_rng(1).permutation(max(fact_rows, len(names)))[:fact_rows] % len(
        names
    )
    with h5py.File(path, "w") as file:
        for table, numbers in (("fact", picks), ("dim", np.arange(len(names)))):
            file[f"{table}/id"] = numbers
            values = [names[number] for number in numbers]
            file.create_dataset(f"{table}/name", data=values, dtype=h5py.string_dtype())


def text(bench: Bench) -> None:
    heading(
        f"One string of {LONG_BYTES:,} bytes among {bench.rows(ROWS):,} short ones",
        *("The string is", "Strategy", "Without", "With", "Time", "Memory"),
    )
    short = [b"name%d" % number for number in range(bench.rows(ROWS))]
    for strategy, fact_rows in FACT_ROWS.items():
        paths = [bench.folder / "short.h5", bench.folder / "long.h5"]
        for path, names in zip(paths, (short, [b"x" * LONG_BYTES, *short[1:]]), strict=True):
            write(path, names, bench.rows(fact_rows))
        for role, on in (("payload", "id"), ("key", "name")):
            joins = [Join(f"{path}:/fact", f"{path}:/dim", on) for path in paths]
            turns = [[bench.run(join, strategy) for join in joins] for _ in range(TURNS)]
            runs: list[Record] = [min(each, key=best) for each in zip(*turns, strict=True)]
            without, with_long = map(best, runs)
            memory = runs[1]["bytes"]["peak_memory"] / runs[0]["bytes"]["peak_memory"]
            row(
                role,
                strategy,
                without,
                with_long,
                *(at_most(ratio, 1.5) for ratio in (with_long / without, memory)),
            )
