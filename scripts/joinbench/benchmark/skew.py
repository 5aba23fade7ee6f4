"""Whether hot keys are caught on many simulated ranks, and what looking for them costs."""

from .bench import Bench, BenchmarkError, Record, at_most, heading, row
from .speed import MERGE, MI, SHUFFLE

RANKS_PER_NODE = 16
SKEWED_NODES, UNIFORM_NODES = 64, 32
# Zipf's exponent, fact rows, dim rows and the strategy.
SKEWED_JOINS = [
    (1.0, 4 * MI, 65536, SHUFFLE),
    (1.0, 16 * MI, MI, MERGE),
    (1.25, 4 * MI, MI, SHUFFLE),
    (1.25, 16 * MI, 65536, MERGE),
]


def simulate(bench: Bench, nodes: int, fact_rows: int, dim_rows: int, *options: object) -> Record:
    """A trial has fewer nodes, with as many rows on each."""
    tables = ["--fact-rows", bench.rows(fact_rows), "--dim-rows", bench.rows(dim_rows)]
    words = ["run", *tables, *options, "--repeat", 0]
    return bench.simulated(bench.rows(nodes), RANKS_PER_NODE, *words)


def balance(bench: Bench) -> None:
    for zipf, fact_rows, dim_rows, strategy in SKEWED_JOINS:
        options = ("--zipf", zipf, "--strategy", strategy)
        done = simulate(bench, SKEWED_NODES, fact_rows, dim_rows, *options)
        rows = [done["tables"][side]["rows"] for side in ("fact", "dim")]
        if done["result"]["rows"] != rows[0]:
            raise BenchmarkError(f"{strategy} gave {done['result']['rows']} rows, not {rows[0]}")
        row(
            f"zipf {zipf}, {rows[0]:,} x {rows[1]:,}, {strategy} at {done['ranks']:,} ranks: "
            "largest `rows_probed` / mean",
            f"{done['skew']['hot_key_count']:,} hot keys",
            at_most(done["skew"]["imbalance"], 1.25),
        )


def search_cost(bench: Bench) -> None:
    on, off = (
        simulate(bench, UNIFORM_NODES, 4 * MI, MI, "--strategy", SHUFFLE, "--skew", setting)
        for setting in ("on", "off")
    )
    searched, plain = (1e3 * done["seconds"]["join"]["first"] for done in (on, off))
    row(
        f"uniform keys at {on['ranks']:,} ranks: communication time with `--skew on` / `off`",
        f"{searched:.3f} ms and {plain:.3f} ms",
        f"{searched / plain:.2f}",
    )


def skew(bench: Bench) -> None:
    heading("Skew on simulated ranks", "What", "Simulated", "Figure (target)")
    balance(bench)
    search_cost(bench)
