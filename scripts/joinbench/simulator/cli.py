"""The command line of joinbench-simulate."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from .. import __version__
from ..launch import Parser
from . import cluster, engine, memory, sizing, units

COMMANDS = ("run", "query", "compare", "sweep", "calibrate")
INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
USUAL_NODE_MEMORY = "256GiB"
EXAMPLES = """\
examples:
  joinbench-simulate --nodes 64 --ranks-per-node 16 run --fact-rows 4Mi --dim-size 256KiB
  joinbench-simulate --ranks-per-node 16,16,8 --network-bandwidth 10gbit --compute off \\
      sweep --fact-rows 4Mi --dim-sizes 64KiB..16MiB --results results/simulated
  joinbench-simulate --nodes 8 --ranks-per-node 8 query --schema ssb --file inputs/ssb/q2.1.sql
  joinbench-simulate --platform fat-tree.xml --hostfile hosts calibrate --output fat-tree.json
"""


def make_parser() -> Parser:
    parser = Parser(
        "joinbench-simulate",
        "%(prog)s --nodes N --ranks-per-node K [options] COMMAND [its options]",
        "Runs joinbench on generated tables, on a cluster that SimGrid simulates on this machine.",
        EXAMPLES,
    )
    add = parser.add_argument
    add("--nodes", metavar="N", type=units.count, help="[as many as --ranks-per-node lists]")
    add(
        "--ranks-per-node",
        metavar="K",
        type=units.counts,
        default=[1],
        help="a list such as 16,8 is repeated over the nodes [1]",
    )
    add(
        "--node-memory",
        metavar="SIZE",
        type=units.size,
        default=USUAL_NODE_MEMORY,
        help="of a simulated node, which sets the default --memory-limit [%(default)s]",
    )
    add("--network-bandwidth", metavar="RATE", type=units.rate, help="of a node's link [100gbit]")
    add("--network-latency", metavar="TIME", type=units.seconds, help="of a node's link [1us]")
    add(
        "--compute",
        choices=["on", "off"],
        default="on",
        help="off counts communication alone, so that times repeat exactly [on]",
    )
    add(
        "--platform",
        metavar="FILE",
        type=Path,
        help="a SimGrid platform, in place of --nodes and the network",
    )
    add("--hostfile", metavar="FILE", type=Path, help="its hosts to use: NAME[:RANKS] on each line")
    add(
        "--host-memory",
        metavar="SIZE",
        type=units.size,
        help="the most to use on this machine [nine tenths of what is free]",
    )
    add("--version", action="version", version=f"%(prog)s {__version__}")
    add("command", metavar="COMMAND", choices=COMMANDS, help=", ".join(COMMANDS))
    add("options", nargs=argparse.REMAINDER, help="as for joinbench; see COMMAND --help")
    return parser


def make_cluster(asked: argparse.Namespace, folder: Path) -> cluster.Cluster:
    pattern = asked.ranks_per_node
    if asked.platform or asked.hostfile:
        if not (asked.platform and asked.hostfile):
            raise argparse.ArgumentTypeError("--platform and --hostfile go together")
        if asked.nodes or asked.network_bandwidth or asked.network_latency or len(pattern) > 1:
            raise argparse.ArgumentTypeError(
                "--platform and --hostfile give the nodes and the network, so leave out --nodes, "
                "--network-bandwidth, --network-latency and any list in --ranks-per-node"
            )
        return cluster.from_files(asked.platform, asked.hostfile, pattern[0])
    if not asked.nodes and len(pattern) == 1:
        raise argparse.ArgumentTypeError("--nodes is missing")
    nodes = asked.nodes or len(pattern)
    if nodes < len(pattern):
        raise argparse.ArgumentTypeError(
            f"--ranks-per-node lists {len(pattern)} nodes, but --nodes is {nodes}"
        )
    return cluster.switched(
        [pattern[node % len(pattern)] for node in range(nodes)],
        asked.network_bandwidth or units.rate("100gbit"),
        asked.network_latency or units.seconds("1us"),
        folder,
    )


def describe(asked: argparse.Namespace, simulated: cluster.Cluster) -> dict[str, object]:
    """A record's `machine.simulation`. The label leaves out the nodes, which a series varies."""
    loads = list(simulated.hosts.values())
    label = f"{simulated.network_text}, compute {asked.compute}"
    if asked.node_memory != units.size(USUAL_NODE_MEMORY):
        label += f", {units.size_text(asked.node_memory)} a node"
    return {
        "label": label,
        "nodes": len(loads),
        "ranks_per_node": loads[0] if len(set(loads)) == 1 else loads,
        "node_memory": asked.node_memory,
        "compute": asked.compute == "on",
        **simulated.network,
    }


def simulate(asked: argparse.Namespace, folder: Path) -> int:
    engine.find()
    arguments = [asked.command, *asked.options]
    most_memory = asked.host_memory or memory.available()
    if {"--help", "-h"} & set(asked.options):
        alone = cluster.one_rank(folder)
        return engine.run(alone, describe(asked, alone), arguments, folder, most_memory)
    simulated = make_cluster(asked, folder)
    if simulated.ranks > units.MOST_RANKS:
        raise argparse.ArgumentTypeError(
            f"{simulated.ranks:,} ranks are more than the {units.MOST_RANKS:,} that it can simulate"
        )
    if simulated.ranks == 1 and asked.compute == "off":
        raise argparse.ArgumentTypeError("one rank sends nothing, so --compute off has no times")
    description = describe(asked, simulated)
    arguments = sizing.with_defaults(arguments, simulated.ranks)
    sizing.check(simulated, description, arguments, folder, most_memory)
    return engine.run(simulated, description, arguments, folder, most_memory)


def interrupt(number: int, _: object) -> None:
    for other in INTERRUPTS:
        signal.signal(other, signal.SIG_IGN)  # a second one must not cut the cleaning short
    raise engine.Interrupt(number)


def main() -> int:
    parser = make_parser()
    asked = parser.parse_args()
    for number in INTERRUPTS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        with tempfile.TemporaryDirectory(prefix="joinbench-simulate-") as folder:
            return simulate(asked, Path(folder))
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    except engine.Failure as error:
        message = str(error)
    except OSError as error:
        message = f"cannot use {error.filename or 'a temporary file'}: {error.strerror}"
    except engine.Interrupt as received:
        signal.signal(received.args[0], signal.SIG_DFL)
        signal.raise_signal(received.args[0])
        raise
    print(f"{parser.prog}: {message}", file=sys.stderr)
    return 1
