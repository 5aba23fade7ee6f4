"""--trace, and what a record says of its date, build and MPI settings."""

import json
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from harness import record, refusal, run, simulated_record

DATA = ("--fact-rows", "200000", "--dim-rows", "20000")


def check_spans(spans, seconds):
    """They follow each other from 0, and add up to each phase's time."""
    end, totals = 0, Counter()
    for phase, start, length in spans:
        assert start == pytest.approx(end, abs=1e-8)
        end = start + length
        totals[phase] += length
    assert set(totals) <= set(seconds)
    for phase, expected in seconds.items():
        assert totals[phase] == pytest.approx(expected, abs=1e-9 * (10 + len(spans)))


def check_trace(path, runs):
    events = json.loads(path.read_text())["traceEvents"]
    names = {(e["name"], e["pid"], e["tid"]): e["args"]["name"] for e in events if e["ph"] == "M"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            pid = event["pid"]
            track = names["process_name", pid, pid], names["thread_name", pid, event["tid"]]
            tracks[track].append((event["name"], event["ts"] / 1e6, event["dur"] / 1e6))
    assert len(tracks) == sum(done["ranks"] for done in runs)
    for done in runs:
        for rank in done["per_rank"]:
            spans = tracks[f"rank {rank['rank']} on {rank['host']}", done["plan"]["strategy"]]
            check_spans(spans, rank["seconds"])
        timeline = done["timeline"]
        assert len(set(timeline["ranks"])) == min(64, done["ranks"])
        for rank, spans in zip(timeline["ranks"], timeline["spans"], strict=True):
            assert len(spans) <= 400
            check_spans(spans, done["per_rank"][rank]["seconds"])
    return tracks


def test_a_trace_is_of_the_median_repeat_of_each_strategy(tmp_path):
    path = tmp_path / "trace.json"
    done = record("compare", *DATA, "--repeat", 5, "--trace", path, ranks=3)
    assert done["config"]["trace"] == str(path) and len(done["runs"]) == 3
    check_trace(path, done["runs"])


def test_many_short_spans_are_merged(tmp_path):
    path = tmp_path / "trace.json"
    join = ("--fact-rows", "2Mi", "--strategy", "shuffle_hash", "--round-size", "4KiB")
    done = record("run", *join, "--repeat", 0, "--trace", path, ranks=2)
    assert all(1000 < len(spans) <= 8192 for spans in check_trace(path, [done]).values())


def test_a_simulated_cluster_is_traced(tmp_path):
    path = tmp_path / "trace.json"
    join = ("run", *DATA, "--strategy", "sort_merge", "--repeat", 0)
    done = simulated_record(*join, "--trace", path, nodes=9, ranks_per_node=8)
    check_trace(path, [done])
    assert done["timeline"]["ranks"][-1] == 71 and done["machine"]["mpi_settings"] == {}


def test_a_strategy_that_does_not_fit_has_no_track(tmp_path):
    path = tmp_path / "trace.json"
    join = ("--fact-rows", "400Ki", "--dim-rows", "400Ki", "--memory-limit", "8MiB", "--repeat", 1)
    runs = record("compare", *join, "--trace", path, ranks=2)["runs"]
    assert runs[0]["status"] == "no_memory" and "timeline" not in runs[0]
    check_trace(path, [done for done in runs if done["status"] == "ok"])


def test_a_trace_replaces_only_a_trace(tmp_path):
    (tmp_path / "notes").write_text("mine")
    for options, cause, status in [
        (["notes"], "pass --force", 1),
        (["absent/t.json"], "absent", 1),
        (["t.json", "--json", "t.json"], "choose another name", 1),
        (["-"], "name of a file", 2),
    ]:
        assert cause in refusal("run", *DATA, "--trace", *options, status=status, cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    for _ in range(2):
        run("run", *DATA, "--trace", "timeline", cwd=tmp_path)


def test_a_record_has_its_date_and_build():
    done = record("run", *DATA, env={"TZ": "EAST-9"})
    age = datetime.now(UTC) - datetime.fromisoformat(done["date"])
    assert timedelta(0) <= age < timedelta(minutes=5) and "timeline" not in done
    build = done["machine"]["build"]
    assert build["commit"] in run("--version").stdout and build["compiler"] and build["sources"]


def test_mpi_settings_are_those_chosen_and_not_those_of_the_launch(open_mpi, tmp_path):
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi/mca-params.conf").write_text(
        "# coll_base_verbose = 1\ncoll_tuned_priority = 1\ncoll_tuned_priority = 31\npml = ucx\n"
    )
    env = {"HOME": tmp_path, "UCX_TLS": "tcp", "FI_AUTH_KEY": "hush", "I_MPI_TOKEN": "hush"}
    alone, two, three = (
        record("topology", env=env, ranks=ranks)["machine"]["mpi_settings"] for ranks in (1, 2, 3)
    )
    assert two == three and alone.items() <= two.items()
    chosen = {"UCX_TLS": "tcp", "OMPI_MCA_pml": "ob1", "OMPI_MCA_coll_tuned_priority": "31"}
    assert chosen.items() <= alone.items()
    assert "hush" not in two.values() and "OMPI_MCA_coll_base_verbose" not in two
