"""What combining within nodes gains in the simulator, and what overlap gains on a real link."""

from collections.abc import Sequence
from itertools import product

from .bench import SCRIPTS, Bench, Record, at_least, at_most, best, heading, row
from .speed import MI

EXCHANGES = ("flat", "node", "auto")
SHAPES = ((2, 2), (4, 4), (2, 16), (16, 2), (8, 8), (32, 16))
FACT_ROWS = (MI // 16, MI, 4 * MI, 16 * MI)
HEADLINE = (32, 16, 4 * MI)
TURNS = 3


def simulated(bench: Bench, nodes: int, ranks_per_node: int, rows: int, kind: str) -> Record:
    join = ("--fact-rows", bench.rows(rows), "--dim-size", "256KiB", "--strategy", "shuffle_hash")
    return bench.simulated(nodes, ranks_per_node, "run", *join, "--exchange", kind, "--repeat", 0)


def exchange(bench: Bench) -> None:
    heading(
        "The exchange, simulated, in milliseconds of communication",
        *("Nodes x ranks", "Fact rows", "Flat", "Node", "Auto", "Auto / better", "Flat / auto"),
    )
    for nodes, ranks_per_node in SHAPES:
        for rows in FACT_ROWS:
            runs = [simulated(bench, nodes, ranks_per_node, rows, kind) for kind in EXCHANGES]
            flat, node, auto = (1000 * run["seconds"]["join"]["first"] for run in runs)
            is_headline = (nodes, ranks_per_node, rows) == HEADLINE
            row(
                *(f"{nodes} x {ranks_per_node}", f"{bench.rows(rows):,}", flat, node),
                *(runs[-1]["plan"]["exchange"], at_most(auto / min(flat, node), 1.1)),
                at_least(flat / auto, 3) if is_headline else f"{flat / auto:.2f}",
            )


def best_of_turns(bench: Bench, launcher: Sequence[object], join: Sequence[object]) -> list[float]:
    """Without overlap, and with."""
    turns = [
        [best(bench.joinbench(*join, "--overlap", on, launcher=launcher)) for on in ("off", "on")]
        for _ in range(TURNS)
    ]
    return [min(times) for times in zip(*turns, strict=True)]


def overlap(bench: Bench) -> None:
    heading("Overlap across two hosts", "Link", "Strategy", "Without", "With", "Times as fast")
    sizes = ("--fact-rows-per-rank", bench.rows(16 * MI), "--dim-rows", bench.rows(8 * MI))
    for gigabits, strategy in product((10, 4), ("sort_merge", "shuffle_hash")):
        launcher = (SCRIPTS / "two-hosts", "--rate", f"{gigabits}gbit")
        without, overlapped = best_of_turns(
            bench, launcher, ("run", *sizes, "--strategy", strategy)
        )
        row(f"{gigabits} Gbit/s", strategy, without, overlapped, f"{without / overlapped:.2f}")
