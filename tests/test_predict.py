"""What predict and explain say of jobs that were not run, against arithmetic and the simulator."""

import json
import shutil
from pathlib import Path

import pytest
from harness import record, refusal, run, simulate, simulated_record

SAMPLES = Path(__file__).parent / "samples"
ONE_NODE = ("--calibration", SAMPLES / "calibration-1.json")
TWO_NODES = ("--calibration", SAMPLES / "calibration-1-nodes.json")
NODES = ("--ranks-per-node", 16, "--node-memory", "256GiB")
NETWORK = ("--network-bandwidth", "100gbit", "--network-latency", "1us")
MIB, GIB = 1 << 20, 1 << 30


def predicted(*options):
    return record("predict", *options)["jobs"][0]["strategies"]


def test_the_crossing_is_where_the_times_cross_up_to_65536_ranks():
    options = (*ONE_NODE, *NODES, *NETWORK, "--fact-rows", "1e9")
    whole = record("predict", *options, "--ranks", "1Ki..64Ki,100,1024")
    assert (whole["kind"], whole["format"], whole["predicted"]) == ("prediction", 1, True)
    assert [job["ranks"] for job in whole["jobs"]] == [100] + [1024 << i for i in range(7)]
    for job in whole["jobs"]:
        crossing, times = job["crossings"]["sort_merge"], job["seconds_by_size"]
        assert crossing["outcome"] == "crosses" and job["extrapolated"]
        assert crossing["low"] < crossing["bytes"] < crossing["high"]
        for size, ours, theirs in zip(
            whole["dim_sizes"], times["broadcast_hash"], times["sort_merge"], strict=True
        ):
            assert size > crossing["low"] or ours < theirs
            assert size < crossing["high"] or ours is None or ours > theirs

    size = whole["jobs"][1]["crossings"]["sort_merge"]["bytes"]
    plan = record("explain", *options, "--ranks", 1024, "--dim-size", size)["plan"]["predictions"]
    assert plan["broadcast_hash"]["seconds"] == pytest.approx(plan["sort_merge"]["seconds"], 0.05)
    text = run("predict", *options, "--ranks", 1024).stdout
    assert "Predicted, not measured" in text and f"{size / MIB:.1f} MiB" in text


def test_a_nodes_ranks_share_its_link():
    options = (*ONE_NODE, "--network-bandwidth", "8mbit", "--fact-rows", "1Mi", "--dim-rows", 0)
    for per_node in (1, 8):
        job = ("--ranks", 4 * per_node, "--ranks-per-node", per_node)
        seconds = predicted(*options, *job)["sort_merge"]["seconds"]
        assert seconds == pytest.approx(16 * MIB / 4 * 3 / 4 / 0.94e6, 0.01)


def test_a_planned_rank_has_its_share_of_a_node():
    big = ("--fact-rows", "1e10", "--dim-size", "6GiB", "--nodes", 256, "--ranks-per-node", 16)
    plans = {
        scope: record("explain", *big, "--node-memory", "80GiB", "--broadcast-scope", scope)
        for scope in ("rank", "node")
    }
    assert plans["rank"]["ranks"] == 4096 and plans["rank"]["memory_limit"] == 4 * GIB - 96 * MIB
    fits = [plan["plan"]["predictions"]["broadcast_hash"]["fits"] for plan in plans.values()]
    assert fits == [False, True]

    alone = record("explain", "--dim-rows", 1)["memory_limit"]
    shared = record("explain", "--dim-rows", 1, "--ranks", 4096, "--nodes", 256)["memory_limit"]
    assert alone / 32 <= shared <= alone / 16


def test_nodes_alone_ask_for_their_ranks():
    assert "--ranks-per-node" in refusal("explain", "--dim-rows", 1, "--nodes", 4, status=2)


def test_a_broadcast_may_win_until_it_does_not_fit():
    options = ("--ranks", 64, *NODES, "--network-bandwidth", "1gbit", "--fact-rows", "1e11")
    job = record("predict", *ONE_NODE, *options, "--memory-limit", "64MiB")["jobs"][0]
    crossing = job["crossings"]["best_shuffle"]
    assert crossing["outcome"] == "wins_while_it_fits" and 8 * MIB < crossing["bytes"] < 64 * MIB
    assert "streamed" in str(job["extrapolated"]) and "refused" not in str(job["extrapolated"])
    assert "would be refused" in run("predict", *ONE_NODE, *options, "--memory-limit", 1).stdout


@pytest.mark.parametrize("command", ["explain", "predict"])
def test_leaving_one_node_without_a_network_is_warned_of(command):
    options = (command, "--dim-rows", 9, "--ranks", 4096, *NODES)
    assert "from one node to 256" in run(*options, *ONE_NODE).stderr
    assert not run(*options, *ONE_NODE, *NETWORK).stderr and not run(*options, *TWO_NODES).stderr


def test_dense_keys_unmatched_rows_and_node_scope_count(tmp_path):
    def curve(build, probe):
        return [{"table_bytes": 1, "per_build_row": build * 1e-9, "per_probe_row": probe * 1e-9}]

    costs = json.loads(TWO_NODES[1].read_text())
    costs["kernels"] = {name: [curve(8, 4)] * 2 for name in costs["kernels"]}
    costs["unmatched"] = {name: curve(8, 1) for name in costs["kernels"]}
    costs["dense_keys"] = curve(6, 2)
    (tmp_path / "costs.json").write_text(json.dumps(costs))
    job = ("--ranks", 32, *NODES, "--fact-rows", 32000, "--dim-rows", 1600)
    for options, nanoseconds in [
        ((), 1600 * 8 + 1000 * 4),
        (("--keys", "dense"), 1600 * 6 + 1000 * 2),
        (("--match-rate", 0.25), 1600 * 8 + 250 * 4 + 750),
        (("--broadcast-scope", "node"), 100 * 8 + 1000 * 4),
    ]:
        time = predicted("--calibration", tmp_path / "costs.json", *job, *options)["broadcast_hash"]
        assert time["seconds"] - time["communication_seconds"] == pytest.approx(nanoseconds * 1e-9)


SLOW = {
    "ranks_per_node": 2,
    "platform": ("--network-bandwidth", "2gbit", "--network-latency", "5us"),
}
KEYED = ("--strategies", "broadcast_hash,shuffle_hash", "--repeat", 1)


def test_a_calibration_finds_the_simulated_link(tmp_path):
    path = tmp_path / "machine.json"
    uneven = {**SLOW, "ranks_per_node": [2, 1]}
    simulate("calibrate", "--memory-limit", "32MiB", "--output", path, **uneven)
    network = record("predict", "--calibration", path, "--ranks", 8)["network"]
    assert network["bytes_per_second"] == pytest.approx(2e9 / 8, 0.05)
    assert network["latency"] == pytest.approx(5e-6, 0.05)


def test_a_fitted_network_predicts_another_job(tmp_path):
    sizes = ("--fact-rows", "256Ki", "--dim-sizes", "1KiB,512KiB", "--refine", "off")
    simulate("sweep", *sizes, *KEYED, "--results", tmp_path, nodes=4, **SLOW)
    data = ("--fact-rows", "1Mi", "--dim-size", "192KiB")
    options = (*ONE_NODE, "--fit", tmp_path, "--ranks", 32, "--ranks-per-node", 2, *data)
    fitted = record("predict", *options)
    assert fitted["network"]["bytes_per_second"] == pytest.approx(2e9 / 8, 0.2)
    assert fitted["network"]["fit"]["records"] == 4 and fitted["network"]["fit"]["simulated"]
    for done in simulated_record("compare", *data, *KEYED, nodes=16, **SLOW)["runs"]:
        time = fitted["jobs"][0]["strategies"][done["plan"]["strategy"]]["communication_seconds"]
        assert time == pytest.approx(done["seconds"]["join"]["median"], 0.25)
    held = record("predict", *options, "--network-latency", "3us")["network"]
    assert (held["latency"], held["bandwidth_from"]) == (pytest.approx(3e-6), "fit")

    first, *others = map(json.loads, (tmp_path / "runs.jsonl").read_text().splitlines())
    for phase in first["seconds"]["phases"].values():
        phase["mean"] *= 4
    (tmp_path / "runs.jsonl").write_text("".join(json.dumps(r) + "\n" for r in (first, *others)))
    assert "fit is poor" in run("predict", *options).stdout and "fit is poor" not in str(fitted)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "--ranks"),
        ("--ranks 65537", "limit of 65,536"),
        ("--ranks 0..4", "from 1"),
        ("--ranks 8..4", "64..4096"),
        ("--ranks 4,", "64..4096"),
        ("--ranks 4 --network-bandwidth 100", "100gbit"),
        ("--ranks 4 --network-bandwidth 10gbps", "100gbit"),
        ("--ranks 4 --network-bandwidth 1gbit --network-latency -1us", "2us"),
        ("--ranks 4 --network-latency 1us", "needs --network-bandwidth"),
        ("--ranks 64Ki --fact-rows-per-rank 1e9", "fact-rows-per-rank"),
    ],
)
def test_wrong_options_are_refused(options, words):
    assert words in refusal("predict", *ONE_NODE, *options.split(), status=2)


def test_sweeps_that_cannot_be_fitted_are_refused(tmp_path):
    options = ("predict", *ONE_NODE, "--ranks", 4, "--fit")
    assert "a sweep's folder" in refusal(*options, tmp_path)
    assert "several nodes" in refusal(*options, SAMPLES / "sweep-1")
    shutil.copy(SAMPLES / "record-1.json", tmp_path / "runs.jsonl")
    assert "line 1 of" in refusal(*options, tmp_path)
