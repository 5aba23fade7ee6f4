"""The gate: the working tree must answer as a release does, and about as fast."""

import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat

from .bench import Bench, BenchmarkError, Join, at_most, best, heading, row
from .builds import build_both
from .checks import GROUPS, Check
from .differences import SLOWEST_RATIO, Outcome, outcome_differences, race
from .speed import chosen_workloads, tables_of

LAST_RELEASE = "6be162d"
PARTS = ["results", "speed"]
CHECK_TIMEOUT_SECONDS = 120
DIFFERENCES_SHOWN = 5  # for each command

# For Open MPI: the checks are many and tiny, so start quickly and share the cores.
QUICK_START = {
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_PLUGINS_PATH": "/nonexistent",
}


def outcome_of(bench: Bench, check: Check) -> Outcome:
    launcher = bench.launcher(check.ranks, may_bind=False) if check.ranks > 1 else []
    words = [*launcher, bench.program, *shlex.split(check.command), "--json", "-"]
    variables = {**QUICK_START, "OMPI_MCA_orte_tmpdir_base": str(bench.folder)}
    done = bench.attempt(["timeout", CHECK_TIMEOUT_SECONDS, *words], bench.folder, **variables)
    if done.returncode != 0:
        return Outcome(done.returncode, message=done.stderr.strip().partition("\n")[0])
    try:
        record = json.loads(done.stdout)
        if check.records_file:
            lines = (bench.folder / check.records_file).read_text().splitlines()
            record = {"printed": record, "runs": [json.loads(line) for line in lines]}
    except (ValueError, OSError) as error:
        record = f"unreadable: {error}"
    return Outcome(0, record)


def compare_results(old: Bench, new: Bench) -> list[str]:
    heading("Results, plans and record fields", "Checks", "Commands", "Differing")
    builds = [replace(old, folder=old.folder / "old"), replace(new, folder=new.folder / "new")]
    for build in builds:
        build.folder.mkdir()
    faults = []
    with ThreadPoolExecutor(len(builds)) as pool:
        for title, group in GROUPS.items():
            checks, differing = list(group()), 0
            for check in checks:
                before, after = pool.map(outcome_of, builds, repeat(check))
                found = outcome_differences(before, after, check.pinned, check.corrected)
                if before.status != 0 and not check.may_fail:
                    found.append(f"the release fails, so nothing is compared: {before.message}")
                differing += bool(found)
                name = f"`{check.command}` with -n {check.ranks}"
                faults += [f"{name}: {text}" for text in found[:DIFFERENCES_SHOWN]]
            row(title, len(checks), f"**{differing}**" if differing else 0)
    return faults


def compare_time(old: Bench, new: Bench, name: str, join: Join, strategy: str) -> list[str]:
    results = set()

    def time_of(bench: Bench) -> float:
        record = bench.run(join, strategy)
        results.add((record["result"]["rows"], record["result"]["checksum"]))
        return best(record)

    times = race(lambda: time_of(old), lambda: time_of(new))
    row(name, strategy, times.old, times.new, at_most(times.ratio, SLOWEST_RATIO), times.rounds)
    faults = [f"takes {times.ratio:.2f} times as long"] if times.is_lost else []
    if len(results) > 1:
        faults.append(f"the results differ: {sorted(results)}")
    return [f"{name}, {strategy}: {fault}" for fault in faults]


def compare_speed(old: Bench, new: Bench) -> list[str]:
    heading(
        *("Join time against the release", "Workload", "Strategy", "Release", "Working tree"),
        *("Ratio (target)", "Rounds"),
    )
    faults = []
    for workload in chosen_workloads(old):
        with tables_of(old, workload) as join:
            for target in workload.targets:
                strategy = workload.usual_best if target == "best" else target
                faults += compare_time(old, new, workload.name, join, strategy)
    return faults


def release(bench: Bench, commit: str, parts: list[str]) -> None:
    """Fails on any difference, after listing them all."""
    print(f"benchmark: building {commit} and the working tree", file=sys.stderr)
    old = replace(bench, program=build_both(bench, commit))
    before, after = (build.joinbench("topology")["machine"]["libraries"] for build in (old, bench))
    for library in ("mpi", "hdf5"):
        if before[library] != after[library]:
            raise BenchmarkError(
                f"{commit} was built with {library} {before[library]}, and the working tree with "
                f"{after[library]}; run this with the working tree's modules or environment"
            )
    print(f"\nThe release is {before['commit']}, and the working tree {after['commit']}.")
    faults = compare_results(old, bench) if "results" in parts else []
    faults += compare_speed(old, bench) if "speed" in parts else []
    if faults:
        print("\n### Differences\n", *(f"- {fault}" for fault in faults), sep="\n")
        raise BenchmarkError(f"the working tree differs from {commit}")
