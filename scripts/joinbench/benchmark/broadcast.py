"""How a broadcast join's communication grows with the nodes, in the simulator."""

from .bench import Bench, at_most, best, heading, row
from .speed import MI

FEW_NODES, MANY_NODES, RANKS_PER_NODE = 4, 64, 16


def simulated_milliseconds(bench: Bench, nodes: int) -> float:
    tables = ("--fact-rows", bench.rows(4 * MI), "--dim-size", "256KiB")
    options = ("--strategy", "broadcast_hash:dim", "--repeat", 1)
    return 1000 * best(bench.simulated(nodes, RANKS_PER_NODE, "run", *tables, *options))


def broadcast(bench: Bench) -> None:
    counts = (FEW_NODES, MANY_NODES)
    heading(
        "A broadcast of 256 KiB, simulated, in milliseconds of communication",
        *(f"{nodes} x {RANKS_PER_NODE} ranks" for nodes in counts),
        "Ratio",
    )
    few, many = (simulated_milliseconds(bench, nodes) for nodes in counts)
    row(few, many, at_most(many / few, 3.5))
