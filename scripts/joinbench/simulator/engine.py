"""Finds the engine that was built for SimGrid, and runs it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from . import memory, units
from .cluster import Cluster

HOST_PROGRAM = "joinbench-smpi"

# Variables by which the engine would take itself for a part of the real job around it.
FOREIGN = ("SLURM_", "PMI_", "PMIX_", "OMPI_", "JOINBENCH_ARGUMENT_")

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
    "contexts/stack-size": "8192",  # KiB, as a real rank has, for deeply nested SQL
    "debug/verbose-exit": "no",
}


class Failure(Exception):
    """Ends the command with a message and status 1."""


class Interrupt(BaseException):
    """Ends the command by the signal that is its argument, once it has cleaned up."""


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
    cluster: Cluster,
    description: Mapping[str, object],
    arguments: Sequence[str],
    folder: Path,
    most_memory: int,
    output: IO[bytes] | None = None,
) -> int:
    """Returns the engine's exit status. Ends it if it comes to hold more than `most_memory`.

    With `output`, the engine prints to that, and its messages are dropped.
    """
    program, hostfile, log = find(), folder / "hosts", folder / "log"
    hostfile.write_text("".join(f"{name}\n" * ranks for name, ranks in cluster.hosts.items()))
    # SimGrid splits a setting at spaces and commas, which the folder's own name may have.
    handle = os.open(folder, os.O_RDONLY)
    alias = f"/proc/self/fd/{handle}"
    settings = {
        **SETTINGS,
        "smpi/simulate-computation": "yes" if description["compute"] else "no",
        "smpi/np": cluster.ranks,
        "smpi/hostfile": f"{alias}/{hostfile.name}",
        "smpi/tmpdir": alias,
    }
    # SimGrid would take some of the engine's arguments, such as --help, for its own.
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)},
        **{f"JOINBENCH_ARGUMENT_{i}": word for i, word in enumerate(arguments, 1)},
        "JOINBENCH_SIMULATION": json.dumps(description),
    }
    words = [str(program), f"{program}.so", str(cluster.platform)]
    words += [f"--cfg={name}:{value}" for name, value in settings.items()]
    words += ["--log=root.thres:error", "--log=root.fmt:%m%n"]
    words += [f"--log=root.app:file:{alias}/{log.name}"]
    messages = subprocess.DEVNULL if output else None
    with subprocess.Popen(
        words, env=environment, stdout=output, stderr=messages, pass_fds=[handle]
    ) as engine:
        os.close(handle)
        try:
            status = _wait(engine, most_memory)
        finally:
            engine.terminate()
    complaint = _first_complaint(log)
    if complaint:
        raise Failure(f"SimGrid stopped: {complaint}")
    if status == -signal.SIGPIPE:
        raise Interrupt(signal.SIGPIPE)
    if status < 0:
        raise Failure(f"the simulation ended by {signal.Signals(-status).name}")
    return status


def _wait(engine: "subprocess.Popen[bytes]", most_memory: int) -> int:
    while True:
        try:
            return engine.wait(timeout=0.05)
        except subprocess.TimeoutExpired:
            if memory.held_by(engine.pid) > most_memory:
                raise Failure(
                    f"stopped, since the simulation outgrew the {units.size_text(most_memory)} "
                    f"that it may use on this machine; {memory.WAY_OUT}"
                ) from None


def _first_complaint(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    first = next((line for line in lines if line.strip()), "")
    return re.sub(r"^Uncaught exception \S+( by \S+)?: ", "", first)
