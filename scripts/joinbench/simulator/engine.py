"""Finds the engine that was built for SimGrid, and runs it."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .cluster import Cluster

HOST_PROGRAM = "joinbench-smpi"

SETTINGS = {
    # A message takes its route's latency, and then its fair share of each link. SMPI's own model
    # would scale both by factors that were fitted to one machine.
    "network/model": "CM02",
    "network/crosstraffic": "0",
    "network/TCP-gamma": "0",
    "surf/precision": "1e-12",
    # Open MPI's choice of algorithm, but for those that put a message for every pair of ranks in
    # flight at once, or that take a number of steps that grows with the ranks for a few bytes.
    "smpi/coll-selector": "ompi",
    "smpi/alltoall": "ring",
    "smpi/alltoallv": "ring",
    "smpi/allgather": "bruck",
    "smpi/allgatherv": "ompi_bruck",
    "smpi/allreduce": "rdb",
    "smpi/barrier": "ompi_bruck",
    "smpi/gather": "ompi_binomial",
    "smpi/test": "0",
    "smpi/iprobe": "0",
    "smpi/wtime": "0",
    "smpi/privatization": "dlopen",
    "contexts/stack-size": "1024",  # KiB
    "debug/verbose-exit": "no",
}


class Failure(Exception):
    """Ends the command with a message and status 1."""


def find() -> Path:
    """The host program, near this command or else near the `joinbench` on PATH."""
    commands = [Path(name) for name in (sys.argv[0], shutil.which("joinbench")) if name]
    for command in commands:
        for folder in (command.absolute().parent, command.resolve().parent):
            for place in (folder, folder.parent / "lib" / "joinbench", folder.parent / "build"):
                if (place / HOST_PROGRAM).is_file():
                    return place / HOST_PROGRAM
    raise Failure(
        "joinbench was built without SimGrid, or is not on PATH; install SimGrid "
        "(libsimgrid-dev on Debian and Ubuntu) and build joinbench again"
    )


def run(
    program: Path,
    cluster: Cluster,
    description: Mapping[str, object],
    arguments: Sequence[str],
    folder: Path,
) -> int:
    """Returns the engine's exit status, or minus the signal that ended it."""
    hostfile, log = folder / "hosts", folder / "log"
    hostfile.write_text("".join(f"{name}\n" * ranks for name, ranks in cluster.hosts.items()))
    settings = {
        **SETTINGS,
        "smpi/simulate-computation": "yes" if description["compute"] else "no",
        "smpi/host-speed": "1Gf",
        "smpi/np": cluster.ranks,
        "smpi/hostfile": hostfile,
        "smpi/tmpdir": folder,
    }
    words = [str(program), f"{program}.so", str(cluster.platform)]
    words += [f"--cfg={name}:{value}" for name, value in settings.items()]
    words += ["--log=root.thres:error", f"--log=root.app:file:{log}"]
    # SimGrid would take some of the engine's arguments, such as --help, for its own.
    environment = {f"JOINBENCH_ARGUMENT_{i}": word for i, word in enumerate(arguments, 1)}
    environment["JOINBENCH_SIMULATION"] = json.dumps(description)
    with subprocess.Popen(words, env={**os.environ, **environment}) as engine:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _: engine.send_signal(received))
    if log.exists() and log.read_text():
        print(log.read_text(), file=sys.stderr)
    return engine.returncode
