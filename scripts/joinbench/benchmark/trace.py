"""What --trace adds to a join's time."""

from itertools import product

from .bench import Bench, at_most, best, heading, row
from .speed import MI

TURNS = 5
REPEATS = 7
STRATEGIES = ("broadcast_hash", "sort_merge", "shuffle_hash")
# Fact rows and dim rows. The short join has the least work between two changes of phase.
SIZES = ((MI, MI // 64), (16 * MI, MI))


def trace(bench: Bench) -> None:
    heading(
        "Tracing, in milliseconds",
        *("Rows", "Strategy", "Without", "Without, again", "With", "Added, %"),
    )
    variants = ((), (), ("--trace", bench.folder / "trace.json"))
    for (fact_rows, dim_rows), strategy in product(SIZES, STRATEGIES):
        sizes = ("--fact-rows", bench.rows(fact_rows), "--dim-rows", bench.rows(dim_rows))
        join = ("run", *sizes, "--strategy", strategy, "--repeat", REPEATS)
        turns = [[best(bench.joinbench(*join, *more)) for more in variants] for _ in range(TURNS)]
        # The second column shows the noise that the third has to be read against.
        without, again, traced = (1000 * min(times) for times in zip(*turns, strict=True))
        row(
            *(f"{sizes[1]:,} x {sizes[3]:,}", strategy, without, again, traced),
            at_most(100 * (2 * traced / (without + again) - 1), 2),
        )
