"""Targets other than speed against the peers: scaling, memory, skew and loading."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from .bench import (
    RANKS,
    REPEATS,
    Bench,
    BenchmarkError,
    Join,
    at_least,
    at_most,
    best,
    heading,
    row,
)
from .speed import HASH, MERGE, MI, SHUFFLE


def best_in_turns(*timers: Callable[[], float]) -> list[float]:
    """The timers take turns, so that a slow spell of the machine hits them all."""
    rounds = [[timer() for timer in timers] for _ in range(REPEATS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def two_ranks_against_one(bench: Bench) -> None:
    with bench.generated(64 * MI, 65536) as join:
        one, two = best_in_turns(
            lambda: best(bench.run(join, HASH, ranks=1)), lambda: best(bench.run(join, HASH))
        )
    row("small: speed at 2 ranks / at 1", f"{two:.3f} s and {one:.3f} s", at_least(one / two, 1.6))


def read_with_h5py(join: Join) -> float:
    start = time.perf_counter()
    with h5py.File(join.fact.rpartition(":")[0]) as file:
        columns = [dataset[()] for table in file.values() for dataset in table.values()]
    seconds = time.perf_counter() - start
    del columns
    return seconds


def loading(bench: Bench, join: Join) -> None:
    ours, theirs = best_in_turns(
        lambda: bench.run(join, SHUFFLE, "--repeat", 0, ranks=1)["seconds"]["load"],
        lambda: read_with_h5py(join),
    )
    row(
        "large: load time at 1 rank / h5py's",
        f"{ours:.3f} s and {theirs:.3f} s",
        at_most(ours / theirs, 1),
    )


def memory(bench: Bench) -> None:
    with bench.generated(64 * MI, 16 * MI) as join:
        loading(bench, join)
        free = bench.run(join, MERGE)
        peak = free["bytes"]["peak_memory"]
        held = sum(table["bytes"] for table in free["tables"].values()) / RANKS
        row(
            "large, sort_merge: peak memory / a rank's input",
            f"{peak / MI:.0f} MiB",
            at_most(peak / held, 2.5),
        )
        rows = free["result"]["rows"]
        peer = (
            bench.peer("limited duckdb", join, rows, mebibytes=128, folder=str(bench.folder))
            if "duckdb" in bench.peers
            else None
        )
        for strategy in (MERGE, SHUFFLE):
            tight = bench.run(
                join, strategy, "--memory-limit", "64MiB", "--spill-dir", bench.folder
            )
            if tight["result"] != free["result"]:
                raise BenchmarkError(f"{strategy} gives another result in 64 MiB")
            times = f"{best(tight):.2f} s" + (
                f" and {peer['seconds']:.2f} s in {peer['mebibytes']} MiB" if peer else ""
            )
            row(
                f"large, {strategy} in 2 x 64 MiB: speed / DuckDB's",
                times,
                at_least(peer["seconds"] / best(tight), 1) if peer else "-",
            )


def growth(bench: Bench) -> None:
    with bench.generated(16 * MI, 4 * MI) as tenth, bench.generated(160 * MI, 40 * MI) as whole:
        turns = {
            strategy: [
                [bench.run(join, strategy) for join in (tenth, whole)] for _ in range(REPEATS)
            ]
            for strategy in (MERGE, SHUFFLE)
        }
    for strategy, rounds in turns.items():
        small, large = (min(records, key=best) for records in zip(*rounds, strict=True))
        name = f"{strategy}: 160Mi x 40Mi / 16Mi x 4Mi"
        peaks = [record["bytes"]["peak_memory"] / MI for record in (large, small)]
        row(
            f"{name}, time",
            f"{best(large):.3f} s and {best(small):.3f} s",
            at_most(best(large) / best(small), 13),
        )
        row(
            f"{name}, memory",
            f"{peaks[0]:.0f} and {peaks[1]:.0f} MiB",
            at_most(peaks[0] / peaks[1], 10),
        )


def awkward_keys(bench: Bench) -> None:
    """Linear time gives 4, quadratic 16. Equal keys get a semi join, whose result is linear."""
    patterns: dict[str, Callable[[int], object]] = {
        "all equal": lambda rows: np.zeros(rows, "i8"),
        "sorted": np.arange,
        "multiples of 2^32": lambda rows: np.arange(rows) << 32,
    }
    path = bench.folder / "awkward.h5"
    for name, keys in patterns.items():
        join, times = Join(str(path), str(path), how="semi" if name == "all equal" else "inner"), []
        for rows in (bench.rows(4 * MI), bench.rows(16 * MI)):
            with h5py.File(path, "w") as file:
                file["key"], file["payload"] = keys(rows), np.arange(rows)
            times.append(
                [best(bench.run(join, strategy, "--skew", "off")) for strategy in (MERGE, SHUFFLE)]
            )
        ratio, small, large = max((b / a, a, b) for a, b in zip(*times, strict=True))
        row(
            f"keys {name}: time for 16Mi / 4Mi rows a side",
            f"{large:.3f} s and {small:.3f} s",
            at_most(ratio, 8),
        )
    path.unlink()


def own_instructions(profile: Path, program: Path) -> int:
    """Leaves out the libraries: MPI's waiting loops would count time instead."""
    total, is_ours, is_a_call = 0, False, False
    for line in profile.read_text().splitlines():
        if line.startswith("ob="):
            is_ours = line == f"ob={program.resolve()}"
        elif line[:1].isdigit() and is_ours and not is_a_call:
            total += int(line.split()[1])
        is_a_call = line.startswith("calls=")
    return total


def count_instructions(bench: Bench, join: Join, skew: str) -> int:
    profiles = bench.folder / f"callgrind-{skew}"
    valgrind = ["valgrind", "--tool=callgrind", "--compress-strings=no", "--compress-pos=no"]
    valgrind += ["--toggle-collect=jb_step_run", f"--callgrind-out-file={profiles}.%p"]
    options = ("--strategy", SHUFFLE, "--skew", skew, "--repeat", 0)
    bench.joinbench("run", *join.arguments, *options, launcher=[*bench.launcher(), *valgrind])
    paths = bench.folder.glob(f"{profiles.name}.*")
    return sum(own_instructions(path, bench.program) for path in paths)


def skew(bench: Bench) -> None:
    with bench.generated(64 * MI, 16 * MI, "--zipf 1.25") as join:
        on, off = (
            bench.run(join, SHUFFLE, "--skew", s, "--repeat", 0, ranks=8)["skew"]["imbalance"]
            for s in ("on", "off")
        )
    row(
        "zipf at 8 ranks: largest `rows_probed` / mean",
        f"{off:.2f} with `--skew off`",
        at_most(on, 1.15),
    )
    if not shutil.which("valgrind"):
        row("uniform keys: extra instructions for `--skew on`, %", "needs valgrind", "-")
        return
    with bench.generated(8 * MI, 2 * MI) as join:
        on, off = (count_instructions(bench, join, setting) for setting in ("on", "off"))
    row(
        "uniform 8Mi x 2Mi: extra instructions for `--skew on`, %",
        f"{on:,} and {off:,}",
        at_most(100 * (on / off - 1), 3),
    )


def limits(bench: Bench) -> None:
    heading("Scaling, memory and skew", "What", "Measured", "Figure (target)")
    for check in (two_ranks_against_one, memory, growth, awkward_keys, skew):
        check(bench)
