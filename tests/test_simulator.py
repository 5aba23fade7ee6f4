"""joinbench-simulate: results against the oracle, the platform's model, and the command itself."""

import json
import signal
import subprocess
import sys
import time

import oracle
import pytest
from harness import (
    ROOT,
    environment,
    execute,
    record,
    run,
    simulate,
    simulate_command,
    simulated_record,
    tool,
)

DATA = ["--fact-rows=3000", "--dim-rows=900", "--match-rate=0.7", "--dim-duplicates=2", "--zipf=1"]
EVEN = {"nodes": 8, "ranks_per_node": 8}
UNEVEN = {"ranks_per_node": [19, 1, 12, 7, 16, 3, 9]}
SMALL = {"nodes": 2, "ranks_per_node": 2}
SWEEP = ["sweep", "--fact-rows=20000", "--dim-sizes=16KiB,1MiB", "--repeat=2", "--refine=off"]
STRATEGIES = [
    "broadcast_hash",
    "sort_merge",
    "shuffle_hash",
    "broadcast_nested_loop",
    "cartesian",
    "broadcast_range",
]

PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="h" suffix="" radical="0-3" core="2" speed="9Tf" bw="1MBps" lat="1us"/>
</platform>
"""


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulator") / "tables.h5"
    run("generate", path, *DATA)
    return [oracle.read_arrays(path, group) for group in ("/fact", "/dim")]


def refusal(*args, status=2, **options):
    done = simulate(*args, check=False, **options)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def join_seconds(*args, **options):
    return simulated_record("run", *args, "--repeat=1", **options)["seconds"]["join"]["median"]


def on_platform(folder, hosts, text=PLATFORM):
    (folder / "my platform.xml").write_text(text)
    (folder / "hosts").write_text(hosts)
    return ["--platform", folder / "my platform.xml", "--hostfile", folder / "hosts"]


@pytest.mark.parametrize("how", oracle.JOIN_TYPES)
def test_every_strategy_and_join_type_matches_the_oracle(tables, how):
    cluster = EVEN if how in ("left", "semi") else UNEVEN
    strategies = [name for name in STRATEGIES if name != "cartesian" or how == "inner"]
    options = ["--how", how, "--strategies", ",".join(strategies), "--repeat=1"]
    runs = simulated_record("compare", *DATA, *options, **cluster)["runs"]
    expected = oracle.result_of(oracle.join_arrays(*tables, how))
    assert {r["plan"]["strategy"]: r["result"] for r in runs} == dict.fromkeys(strategies, expected)
    assert runs[0]["ranks"] >= 64


@pytest.mark.huge
@pytest.mark.parametrize("cluster", [EVEN, UNEVEN], ids=["even", "uneven"])
@pytest.mark.parametrize("option", ["--exchange=flat", "--broadcast-scope=node"])
@pytest.mark.parametrize("how", oracle.JOIN_TYPES)
def test_every_build_side_matches_the_oracle(tables, how, option, cluster):
    expected = oracle.result_of(oracle.join_arrays(*tables, how))
    for plan in oracle.plans_for(how):
        options = ["--how", how, "--strategy", plan, option, "--repeat=0"]
        assert simulated_record("run", *DATA, *options, **cluster)["result"] == expected, plan


def test_many_ranks_give_a_real_run_s_checksum():
    """Past 128 ranks, the simulator has a broadcast of its own."""
    options = ["run", *DATA, "--repeat=0", "--keys=string"]
    simulated = simulated_record(*options, nodes=131, compute="on")
    assert simulated["result"] == record(*options)["result"]


def test_a_record_describes_the_simulated_machine_and_not_this_one():
    platform = ["--node-memory=10GiB", "--network-bandwidth=1500mbit", "--network-latency=3us"]
    outer_job = {"SLURM_JOB_ID": 7, "SLURM_MEM_PER_NODE": 100}
    done = simulate(
        "run", *DATA, "--json=-", ranks_per_node=[4, 1, 3], platform=platform, env=outer_job
    )
    found = json.loads(done.stdout)
    machine = found["machine"]
    assert done.stderr == ""
    assert (found["ranks"], found["nodes"], found["simulated"]) == (8, 3, True)
    assert found["memory_limit"] == (2048 - 96) * 2**20
    assert [machine[name] for name in ("timings_suspect", "slurm_job")] == [None, None]
    assert machine["nodes"][0]["memory"] == 10 * 2**30
    expected = {"bandwidth": 187.5e6, "latency": 3e-6, "ranks_per_node": [4, 1, 3]}
    assert expected.items() <= machine["simulation"].items()
    real = record("run", *DATA)
    assert real["simulated"] is False and "simulation" not in real["machine"]


def test_a_link_is_full_duplex_and_shared_by_its_node_s_ranks():
    options = ["--fact-rows=256Ki", "--dim-rows=1Ki", "--strategy=sort_merge"]
    one_way = 256 * 1024 * 16 / 4 / 1.25e6
    for ranks in (1, 4):
        slow = ["--network-bandwidth=10mbit"]
        seconds = join_seconds(*options, nodes=2, ranks_per_node=ranks, platform=slow)
        assert 0.98 * one_way < seconds < 1.25 * one_way


def test_times_repeat_exactly_without_computation_and_grow_with_it():
    options = ["run", "--fact-rows=1Mi", "--dim-rows=1Ki"]
    first, second = (simulated_record(*options, **SMALL)["seconds"] for _ in range(2))
    assert first == second
    assert first["load"] < 1e-4 and first["phases"]["probe"]["max"] == 0
    timed = simulated_record(*options, compute="on", **SMALL)["seconds"]
    assert timed["phases"]["probe"]["min"] > 0 and timed["load"] > first["load"]


def test_a_user_s_platform_sets_the_network_and_the_hosts(tmp_path):
    platform = on_platform(tmp_path, "\ufeffh3:2\r\n# a comment\nh1\n\nh1\n")
    found = simulated_record("run", "--fact-rows=1Ki", "--dim-size=1MiB", platform=platform)
    assert (found["machine"]["hosts"], found["ranks"]) == (["h3", "h1"], 4)
    assert found["machine"]["simulation"]["platform"] == "my platform.xml"
    assert found["seconds"]["join"]["median"] > 1024 * 16 / 2 / 1e6


@pytest.mark.parametrize(
    ("hosts", "text", "status", "cause"),
    [
        ("h0\nh9\n", PLATFORM, 1, "h9"),
        ("h0\nh1\n", "junk", 1, "Invalid XML"),
        ("h0\nh1:x\n", PLATFORM, 2, "line 2 of"),
        ("", PLATFORM, 2, "names no host"),
    ],
    ids=["host", "xml", "count", "empty"],
)
def test_a_bad_platform_gets_one_message(tmp_path, hosts, text, status, cause):
    platform = on_platform(tmp_path, hosts, text)
    assert cause in refusal("run", *DATA, platform=platform, status=status)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--nodes 2 run a.h5 b.h5 --on key", "no HDF5"),
        ("--nodes 2 run --fact-rows 9 --output out.h5", "no HDF5"),
        ("--nodes 2 run --fact-rows 9 --cfg=smpi/np:1", "--cfg"),
        ("--nodes 2 generate", "invalid choice"),
        ("--nodes 0 run", "whole number"),
        ("--nodes 1 run", "one rank"),
        ("--nodes 999 --ranks-per-node 999 run", "998,001 ranks"),
        ("--nodes 2 --ranks-per-node 1,2,3 run", "lists 3 nodes"),
        ("--nodes 2 --network-bandwidth 100 run", "such as 100gbit"),
        ("--platform p.xml run", "go together"),
        ("run", "--nodes is missing"),
    ],
)
def test_wrong_usage_gets_one_message(words, cause):
    assert cause in refusal(*words.split())


def test_help_is_printed_once():
    assert simulate("run", "--help", **EVEN).stdout.count("Usage:") == 1


@pytest.mark.parametrize(
    "words",
    [
        "run --fact-rows-per-rank 100Mi",
        "compare --fact-rows 1Ki --dim-size 1GiB",
        "sweep --fact-rows 1Ki --dim-sizes 1KiB..1GiB --results FOLDER",
        "calibrate --memory-limit 1GiB --output FOLDER",
    ],
)
def test_a_job_that_this_machine_cannot_hold_is_refused_beforehand(tmp_path, words):
    words = [tmp_path / "out" if word == "FOLDER" else word for word in words.split()]
    message = refusal(*words, platform=["--host-memory=2GiB"], status=1, **EVEN)
    assert "would take about" in message and "64 ranks of" in message and "2.0 GiB" in message
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_file(tmp_path, number):
    folder = tmp_path / "a b,{c}"
    folder.mkdir()
    words = simulate_command(*SWEEP, "--repeat=10000", "--results", tmp_path / "results", **EVEN)
    env = environment({"TMPDIR": folder})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(words, env=env, preexec_fn=hear_interrupts, **pipes) as job:
        while not (tmp_path / "results").exists() and job.poll() is None:
            time.sleep(0.02)
        job.send_signal(number)
        output = job.communicate(timeout=60)[0]  # ends when no process holds the pipe
    assert job.returncode == -number and b"Traceback" not in output
    assert not list(folder.iterdir())


def test_simulated_points_stay_apart_and_say_what_they_are(tmp_path):
    sweep = [*SWEEP, "--results", tmp_path]
    assert "4 simulated ranks on 2 nodes (100gbit, 1us" in simulate(*sweep, **SMALL).stdout
    simulate(*sweep, **SMALL)  # resumes
    simulate(*sweep, ranks_per_node=[3, 1])
    simulate(*sweep, platform=["--network-bandwidth=1gbit"], **SMALL)
    simulate(*sweep, nodes=1, compute="on")
    run(*sweep)
    series = json.loads((tmp_path / "summary.json").read_text())["series"]
    assert ["simulated" in one for one in series] == [True] * 4 + [False]
    assert [one["study_id"] == series[0]["study_id"] for one in series[1:]] == [True] + [False] * 3


def test_a_report_says_that_it_is_simulated(tmp_path):
    for nodes in (2, 4):
        simulate(*SWEEP, "--results", tmp_path, nodes=nodes, ranks_per_node=2)
    assert tool("joinbench-report", tmp_path).stderr == ""
    assert "<h1>Simulated: " in (tmp_path / "report.html").read_text()
    figures = {path.stem: path.read_text() for path in tmp_path.glob("*.svg")}
    assert {"time", "strong-scaling"} <= set(figures)
    assert [name for name, text in figures.items() if "simulated" not in text] == []


def test_a_calibration_without_computation_can_be_planned_with(tmp_path):
    path = tmp_path / "costs.json"
    done = simulate("calibrate", "--memory-limit=32MiB", "--output", path, nodes=2)
    assert "2 simulated ranks" in done.stdout
    assert json.loads(path.read_text())["machine"]["simulation"]["compute"] is False
    found = record("explain", *DATA, "--planner=cost", "--calibration", path)
    assert found["plan"]["calibrated_ranks"] == 2


def test_a_build_without_simgrid_says_what_to_install(tmp_path):
    command = tmp_path / "bin" / "joinbench-simulate"
    command.parent.mkdir()
    command.write_text((ROOT / "scripts" / command.name).read_text())
    words = [sys.executable, command, "--nodes=2", "run", *DATA]
    done = execute(words, {"PATH": tmp_path, "PYTHONPATH": ROOT / "scripts"}, check=False)
    assert done.returncode == 1 and "libsimgrid-dev" in done.stderr
