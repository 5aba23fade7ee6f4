"""The simulated cluster: its hosts, SimGrid's platform file, and how records describe it."""

import hashlib
from argparse import ArgumentTypeError
from dataclasses import dataclass
from pathlib import Path

from . import units

# A copy between two ranks of a node. Copies do not slow each other down.
COPY_BANDWIDTH = 10e9
COPY_LATENCY = 200e-9

PLATFORM = """\
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-{last}" core="{cores}" speed="1Gf"
           bw="{bandwidth!r}Bps" lat="{latency!r}s" sharing_policy="SPLITDUPLEX"
           loopback_bw="{copy_bandwidth!r}Bps" loopback_lat="{copy_latency!r}s"/>
</platform>
"""


@dataclass(frozen=True)
class Cluster:
    hosts: dict[str, int]  # the ranks of each, in the order of the ranks
    platform: Path
    network: dict[str, float | str]  # fields of a record
    network_text: str

    @property
    def ranks(self) -> int:
        return sum(self.hosts.values())


def switched(ranks_by_node: list[int], bandwidth: float, latency: float, folder: Path) -> Cluster:
    """Nodes that each have a full-duplex link to one switch, which is never the bottleneck."""
    network = {
        "bandwidth": bandwidth,
        "latency": latency,
        "copy_bandwidth": COPY_BANDWIDTH,
        "copy_latency": COPY_LATENCY,
    }
    platform = folder / f"platform-{sum(ranks_by_node)}.xml"
    platform.write_text(
        PLATFORM.format(last=len(ranks_by_node) - 1, cores=max(ranks_by_node), **network)
    )
    hosts = {f"node{i}": ranks for i, ranks in enumerate(ranks_by_node)}
    text = f"{units.rate_text(bandwidth)}, {units.seconds_text(latency)}"
    return Cluster(hosts, platform, {**network}, text)


def one_rank(folder: Path) -> Cluster:
    """For what needs no network."""
    return switched([1], COPY_BANDWIDTH, COPY_LATENCY, folder)


def from_files(platform: Path, hostfile: Path, default_ranks: int) -> Cluster:
    """`hostfile` has a line `NAME` or `NAME:RANKS` for each host. Repeated names add up."""
    hosts: dict[str, int] = {}
    lines = hostfile.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        name, colon, ranks = (part.strip() for part in line.partition("#")[0].partition(":"))
        try:
            if name:
                hosts[name] = hosts.get(name, 0) + (units.count(ranks) if colon else default_ranks)
        except ArgumentTypeError as error:
            raise ArgumentTypeError(f"line {number} of {hostfile}: {error}") from None
    if not hosts:
        raise ArgumentTypeError(f"{hostfile} names no host")
    digest = hashlib.sha256(platform.read_bytes()).hexdigest()
    name = platform.name.encode(errors="replace").decode()
    network: dict[str, float | str] = {"platform": name, "platform_sha256": digest}
    return Cluster(hosts, platform.absolute(), network, f"platform {digest[:8]}")
