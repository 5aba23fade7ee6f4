"""How much of this machine's memory a simulation may take, and how much it would."""

import os
import re
from pathlib import Path

WAY_OUT = "simulate fewer ranks, smaller tables or, for a broadcast, --broadcast-scope node"


def _cgroup_limits() -> list[int]:
    limits = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controller, group = line.split(":", 2)
        name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
        for folder in (Path(group), *Path(group).parents) if name else ():
            file = Path(f"/sys/fs/cgroup/{controller}{folder}/{name}")
            if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdigit():
                limits.append(int(text))
    return limits


def available() -> int:
    """Nine tenths of what is free now, within the limits of this process's cgroups."""
    free = re.findall(r"MemAvailable: *(\d+) kB", Path("/proc/meminfo").read_text())
    return min([1024 * int(free[0]), *_cgroup_limits()]) // 10 * 9


def held_by(process: int) -> int:
    resident_pages = Path(f"/proc/{process}/statm").read_text().split()[1]
    return int(resident_pages) * os.sysconf("SC_PAGE_SIZE")
