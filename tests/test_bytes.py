"""Reported bytes against a count taken outside the engine, and against the predictions."""

import numpy as np
import pytest
from harness import JOINBENCH, record

COUNTER = JOINBENCH.parent / "tests" / "libcount_bytes.so"
TABLES = "--fact-rows 200000 --dim-rows 20000 --fact-columns 2"
CONTROL_BYTES = 4096


@pytest.mark.skipif(not COUNTER.exists(), reason="the PMPI counter was not built")
@pytest.mark.parametrize(
    ("plan", "options"),
    [
        ("broadcast_hash", TABLES),
        ("sort_merge", TABLES),
        ("shuffle_hash", TABLES),
        ("shuffle_hash", TABLES + " --zipf 1.5"),
        ("broadcast_nested_loop", "--fact-rows 3000 --dim-rows 2000"),
        ("cartesian", "--fact-rows 3000 --dim-rows 2000"),
    ],
)
def test_reported_bytes_are_those_given_to_mpi(generated, tmp_path, plan, options):
    counts = tmp_path / "counts"
    done = record(
        *("run", *generated(options).join, "--strategy", plan, "--repeat", 0),
        ranks=4,
        wrapper=("env", f"LD_PRELOAD={COUNTER}", f"COUNT_BYTES={counts}"),
        env={"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"},
    )
    broadcast, exchanged, passed = sum(np.loadtxt(f"{counts}.{rank}", int) for rank in range(4))
    reported = done["bytes"]
    shuffled = reported["shuffle_fact"] + reported["shuffle_dim"]
    assert 0 <= broadcast + exchanged + passed - reported["broadcast"] - shuffled < CONTROL_BYTES
    assert 0 <= broadcast + exchanged + passed - reported["transferred"] < CONTROL_BYTES
    if done["skew"]["hot_key_count"] == 0:
        assert shuffled == exchanged + passed
    traffic = np.array([rank["bytes_to"] for rank in done["per_rank"]])
    assert traffic.sum() == reported["broadcast"] + shuffled == reported["received"] > 0
    assert traffic.trace() == reported["off_node"] == 0


def test_a_broadcast_moves_the_dimension_and_no_fact_byte(generated):
    moved = record("run", *generated(TABLES).join, ranks=3)["bytes"]
    assert (moved["broadcast"], moved["shuffle_fact"], moved["shuffle_dim"]) == (
        2 * 20000 * 16,
        0,
        0,
    )


def test_predictions_are_within_five_percent(generated):
    join = generated("--fact-rows 30000 --dim-rows 10000 --dim-columns 3").join
    predicted = record("explain", *join, "--ranks", 3)["plan"]["predictions"]
    runs = record("compare", *join, "--strategies", ",".join(predicted), "--repeat", 1, ranks=3)[
        "runs"
    ]
    assert len(runs) == 6
    for one in runs:
        for kind in ("broadcast", "shuffle_fact", "shuffle_dim"):
            expected = predicted[one["plan"]["strategy"]]["bytes"][kind]
            assert one["bytes"][kind] == pytest.approx(expected, rel=0.05)


@pytest.mark.skipif(not COUNTER.exists(), reason="the PMPI counter was not built")
def test_a_gathered_broadcast_counts_every_hop(generated, tmp_path):
    counts = tmp_path / "counts"
    moved = record(
        *("run", *generated(TABLES).join, "--strategy", "broadcast_hash", "--repeat", 0),
        ranks=9,
        wrapper=("env", f"LD_PRELOAD={COUNTER}", f"COUNT_BYTES={counts}"),
        env={"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"},
    )["bytes"]
    given = sum(np.loadtxt(f"{counts}.{rank}", int).sum() for rank in range(9))
    assert 0 <= given - moved["transferred"] < 2 * CONTROL_BYTES
    assert moved["transferred"] > moved["broadcast"] == 8 * 20000 * 16
