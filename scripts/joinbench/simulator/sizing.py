"""Predicts what a simulation will take of this machine, and refuses one that it cannot hold."""

import json
import math
from argparse import ArgumentTypeError
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from . import cluster, engine, memory, units

MIB = 2**20

# What --plan-for counts for a real rank's libraries, of which simulated ranks share one copy.
REAL_OVERHEAD = 96 * MIB
# SimGrid's own needs, with a rank's stack and its copy of the engine.
FIXED_BYTES, RANK_BYTES, PAIR_BYTES = 32 * MIB, MIB // 2, 256
MAPPINGS_PER_RANK = 12

# calibrate sizes its tables by the memory limit, and fills it on the first node. The others only
# time their links.
CALIBRATED_LINKS_SHARE = 1 / 4
CALIBRATION_BYTES, LEAST_CALIBRATION_LIMIT, MOST_CALIBRATION_LIMIT = 2048 * MIB, 32 * MIB, 768 * MIB


def _given(arguments: Sequence[str], option: str) -> str | None:
    words = [part for word in arguments for part in word.split("=", 1)]
    values = [value for name, value in pairwise(words) if name == option]
    return values[-1] if values else None


def with_defaults(arguments: Sequence[str], ranks: int) -> list[str]:
    """A node's whole memory would have calibrate fill this machine's many times over."""
    if arguments[0] != "calibrate" or _given(arguments, "--config"):
        return [*arguments]
    limit = min(max(CALIBRATION_BYTES // ranks, LEAST_CALIBRATION_LIMIT), MOST_CALIBRATION_LIMIT)
    return [arguments[0], f"--memory-limit={limit}", *arguments[1:]]


def _rank_bytes(
    job: cluster.Cluster, description: Mapping[str, object], arguments: Sequence[str], folder: Path
) -> float:
    """By the engine's own plan. 0 where it has none: the job itself will then say why."""
    if arguments[0] == "calibrate":
        try:
            limit = units.size(_given(arguments, "--memory-limit") or "")
            return limit * max(1 / len(job.hosts), CALIBRATED_LINKS_SHARE)
        except ArgumentTypeError:
            return 0
    per_node = math.ceil(job.ranks / len(job.hosts))
    planning = [
        arguments[0],
        f"--node-memory={description['node_memory']}",
        *arguments[1:],
        f"--plan-for={len(job.hosts)}x{per_node}",
        "--json=-",
    ]
    with (folder / "plan.json").open("w+b") as plan:
        alone = cluster.one_rank(folder)
        if engine.run(alone, description, planning, folder, memory.available(), plan) != 0:
            return 0
        plan.seek(0)
        return float(json.load(plan)["predicted"]["memory_per_node"] / per_node - REAL_OVERHEAD)


def check(
    job: cluster.Cluster,
    description: Mapping[str, object],
    arguments: Sequence[str],
    folder: Path,
    most_memory: int,
) -> None:
    most_mappings = int(Path("/proc/sys/vm/max_map_count").read_text())
    if job.ranks * MAPPINGS_PER_RANK > most_mappings:
        raise engine.Failure(
            f"{job.ranks:,} ranks need about {job.ranks * MAPPINGS_PER_RANK:,} memory mappings, "
            f"and this machine allows {most_mappings:,}; raise the sysctl vm.max_map_count, or "
            "use joinbench predict"
        )
    rank = _rank_bytes(job, description, arguments, folder)
    own = FIXED_BYTES + job.ranks * (RANK_BYTES + job.ranks * PAIR_BYTES)
    if job.ranks * rank + own > most_memory:
        raise engine.Failure(
            f"this would take about {units.size_text(job.ranks * rank + own)} of memory "
            f"({job.ranks:,} ranks of {units.size_text(rank)}, and {units.size_text(own)} for "
            f"SimGrid), and may use {units.size_text(most_memory)} on this machine; "
            f"{memory.WAY_OUT}"
        )
