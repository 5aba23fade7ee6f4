"""Joins across two hosts made of network namespaces, cgroup limits, and jobs that lose a rank."""

import json
import os
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import JOINBENCH, ROOT, command, environment, execute, read_table, run

TWO_HOSTS = ROOT / "scripts" / "two-hosts"


@pytest.fixture(scope="module")
def small_tables(tmp_path_factory):
    """The file, and the rows of its inner join."""
    random = np.random.default_rng(1)
    fact = {"key": random.integers(0, 400, 3001), "f": np.arange(3001)}
    dim = {"key": random.integers(100, 500, 503), "d": np.arange(503)}
    path = tmp_path_factory.mktemp("hosts") / "small tables.h5"
    with h5py.File(path, "w") as file:
        for table, columns in (("fact", fact), ("dim", dim)):
            for name, values in columns.items():
                file[f"{table}/{name}"] = values
    f, d = np.nonzero(fact["key"][:, None] == dim["key"])
    return path, Counter(zip(fact["key"][f].tolist(), f.tolist(), d.tolist(), strict=True))


@pytest.fixture(scope="module")
def large_tables(tmp_path_factory):
    path = tmp_path_factory.mktemp("hosts") / "large.h5"
    run("generate", path, "--fact-rows", "1Mi", "--dim-rows", "256Ki")
    return path


def join_of(path, *options):
    return ["run", f"{path}:/fact", f"{path}:/dim", "--on", "key", *options]


def across_hosts(*words, ranks_per_host=2, options=()):
    done = execute([TWO_HOSTS, "--ranks-per-host", ranks_per_host, *options, *words, "--json", "-"])
    return json.loads(done.stdout)


def bytes_between_hosts(record):
    ranks = record["per_rank"]
    return sum(
        size
        for sender in ranks
        for receiver, size in zip(ranks, sender["bytes_to"], strict=True)
        if sender["host"] != receiver["host"]
    )


@pytest.mark.parametrize(
    ("strategy", "scope"),
    [
        ("broadcast_hash", "rank"),
        ("broadcast_hash", "node"),
        ("broadcast_nested_loop", "rank"),
        ("broadcast_nested_loop", "node"),
        ("sort_merge", "rank"),
        ("shuffle_hash", "rank"),
        ("cartesian", "rank"),
    ],
)
def test_every_strategy_joins_across_hosts(two_hosts, small_tables, tmp_path, strategy, scope):
    path, expected = small_tables
    options = ["--strategy", strategy, "--broadcast-scope", scope, "--output", tmp_path / "out.h5"]
    record = across_hosts(JOINBENCH, *join_of(path, "--repeat", 1, *options))
    result = read_table(tmp_path / "out.h5")
    assert Counter(zip(result["key"], result["f"], result["d"], strict=True)) == expected
    assert record["result"]["rows"] == expected.total()
    assert (record["ranks"], record["nodes"], record["plan"]["strategy"]) == (4, 2, strategy)
    assert record["bytes"]["off_node"] == bytes_between_hosts(record) > 0
    if strategy.startswith("broadcast"):
        copies = {"rank": 2, "node": 1}[scope]
        assert record["bytes"]["off_node"] == copies * record["tables"]["dim"]["bytes"]


# With a copy per rank and several ranks per host, MPI's tree decides what crosses the link.
@pytest.mark.parametrize(
    ("strategy", "scope", "ranks_per_host"),
    [("sort_merge", "rank", 2), ("broadcast_hash", "node", 2), ("broadcast_hash", "rank", 1)],
)
def test_off_node_bytes_agree_with_the_link(
    two_hosts, large_tables, tmp_path, strategy, scope, ranks_per_host
):
    counters = tmp_path / "counters"
    then_count = (
        '"$@" && if [ "$OMPI_COMM_WORLD_RANK" = 0 ]; then grep eth0 /proc/net/dev >"$0"; fi'
    )
    join = join_of(large_tables, "--strategy", strategy, "--broadcast-scope", scope, "--repeat", 1)
    # The link also counts what TCP sends again on a busy machine, which only ever adds bytes.
    for _ in range(3):
        record = across_hosts(
            *["sh", "-c", then_count, counters, JOINBENCH, *join], ranks_per_host=ranks_per_host
        )
        fields = counters.read_text().split(":")[1].split()
        on_link = int(fields[0]) + int(fields[8])
        first_run_and_repeat = 2 * record["bytes"]["off_node"]
        assert first_run_and_repeat <= on_link
        if on_link <= 1.05 * first_run_and_repeat:
            break
    assert on_link <= 1.05 * first_run_and_repeat


def test_the_rate_caps_the_link(two_hosts, large_tables):
    words = join_of(large_tables, "--strategy", "broadcast_hash", "--repeat", 1)
    record = across_hosts(JOINBENCH, *words, ranks_per_host=1, options=["--rate", "100mbit"])
    bits_each_way = 8 * record["bytes"]["off_node"] / 2
    assert record["seconds"]["join"]["min"] > 0.8 * bits_each_way / 100e6
    if record["machine"]["nodes"][0]["cores"] > 1 and len(os.sched_getaffinity(0)) > 2:
        assert len(set(record["machine"]["binding"])) == 2


@pytest.mark.parametrize(
    ("group", "limit_file"),
    [
        ("0::/job/step", "job/memory.max"),
        ("0::/job/step", "job/step/memory.high"),
        ("4:memory:/docker/unseen", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_default_memory_limit_follows_the_cgroup(small_tables, tmp_path, group, limit_file):
    if execute(["unshare", "--mount", "true"], check=False).returncode:
        pytest.skip("making namespaces needs root")
    for folder in ("job/step", "memory"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / limit_file).write_text(f"{500 << 20}\n")
    (tmp_path / "groups").write_text(f"{group}\n")
    pretend = (
        'mount --bind "$0" /sys/fs/cgroup && mount --bind "$0/groups" /proc/$$/cgroup && exec "$@"'
    )
    wrapper = ["unshare", "--mount", "sh", "-c", pretend, tmp_path]
    done = run(*join_of(small_tables[0], "--json", "-"), wrapper=wrapper)
    assert json.loads(done.stdout)["memory_limit"] == (400 - 96) << 20


def processes_marked(mark):
    """The environments of the live processes that inherited the mark, by process id."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            variables = path.read_bytes().split(b"\0")
            if os.fsencode(f"JOINBENCH_TEST_MARK={mark}") in variables:
                found[int(path.parent.name)] = variables
    return found


def has_file_open(process, prefix):
    with suppress(OSError):
        links = Path(f"/proc/{process}/fd").iterdir()
        return any(os.readlink(link).startswith(str(prefix)) for link in links)
    return False


def wait_for(condition):
    deadline = time.monotonic() + 15
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


@pytest.mark.parametrize("moment", ["spill", "output"])
@pytest.mark.parametrize(("hosts", "victim"), [(1, 0), (2, 0), (2, 1)])
def test_a_killed_rank_ends_the_job_and_leaves_nothing(request, tmp_path, hosts, victim, moment):
    request.getfixturevalue("two_hosts" if hosts == 2 else "open_mpi")
    folders = {name: tmp_path / name for name in ("spill", "output")}
    for folder in folders.values():
        folder.mkdir()
    # Duplicates make the result slow to write, and repeats keep the job spilling.
    data = ["--fact-rows", "2Mi", "--dim-rows", 1024, "--dim-duplicates", 4]
    run("generate", tmp_path / "data.h5", *data)
    arguments = join_of(
        *[tmp_path / "data.h5", "--strategy", "sort_merge", "--memory-limit", "16MiB"],
        *["--spill-dir", folders["spill"], "--output", folders["output"] / "result.h5"],
        *["--repeat", 200 if moment == "spill" else 1],
    )
    words = [TWO_HOSTS, JOINBENCH, *arguments] if hosts == 2 else command(*arguments, ranks=2)

    def find_victim():
        for process, variables in processes_marked(tmp_path).items():
            is_victim = b"OMPI_COMM_WORLD_RANK=%d" % victim in variables
            if is_victim and has_file_open(process, folders[moment]):
                return process
        return None

    # mpirun's usual pause between SIGTERM and SIGKILL is when the other ranks tidy up.
    marked = {"JOINBENCH_TEST_MARK": tmp_path, "OMPI_MCA_odls_base_sigkill_timeout": 1}
    job = subprocess.Popen(list(map(str, words)), env=environment(marked), stdin=subprocess.DEVNULL)
    try:
        os.kill(wait_for(find_victim), signal.SIGKILL)
        assert job.wait(timeout=10) != 0
        wait_for(lambda: not processes_marked(tmp_path))
    finally:
        job.terminate()
        job.wait()
    wait_for(lambda: not [path for folder in folders.values() for path in folder.iterdir()])


def test_a_partial_output_goes_even_when_no_rank_is_left(generated, tmp_path):
    slow_to_write = generated("--fact-rows 1Mi --dim-rows 1024 --dim-duplicates 16").path
    words = command(*join_of(slow_to_write, "--repeat", 0, "--output", tmp_path / "it's $a *.h5"))
    with subprocess.Popen(words, env=environment(), stdin=subprocess.DEVNULL) as job:
        wait_for(lambda: any(map(os.path.getsize, tmp_path.glob(f"*.partial-{job.pid}"))))
        job.kill()
    wait_for(lambda: not list(tmp_path.glob("*.partial-*")))
