"""Broadcasts: their collectives, their way through nodes, and the table that a node shares."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import JOINBENCH, execute, record, refusal, simulated_record
from oracle import JOIN_TYPES
from test_bytes import CONTROL_BYTES, COUNTER
from test_hosts import TWO_HOSTS

SMALL = "--fact-rows 3000 --dim-rows 600 --match-rate 0.7 --dim-duplicates 2"
LARGE = "--fact-rows 20000 --dim-rows 300000 --dim-columns 3"
BROADCAST = ("--strategy", "broadcast_hash:dim")
BY_NODE = {
    "OMPI_MCA_rmaps_base_mapping_policy": "node",
    "PRTE_MCA_rmaps_default_mapping_policy": "node:oversubscribe",
}
SHARED = (*BROADCAST, "--broadcast-scope", "node")


@pytest.mark.skipif(not COUNTER.exists(), reason="the PMPI counter was not built")
@pytest.mark.parametrize(
    ("plan", "rank_counts"), [(BROADCAST, (9, 14)), (("--strategy", "cartesian"), (2, 5))]
)
def test_collectives_do_not_grow_with_the_ranks(generated, tmp_path, plan, rank_counts):
    tables, calls = generated(SMALL), []
    for ranks in rank_counts:
        counts = tmp_path / f"counts{ranks}"
        done = record(
            *("run", *tables.join, *plan, "--repeat", 1),
            ranks=ranks,
            wrapper=("env", f"LD_PRELOAD={COUNTER}", f"COUNT_BYTES={counts}"),
            env={"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"},
        )
        assert done["result"] == tables.expected()
        calls += [int(Path(f"{counts}.calls.{rank}").read_text()) for rank in range(ranks)]
    assert min(calls) == max(calls) > 0


@pytest.mark.parametrize(
    ("how", "options"),
    list(
        zip(
            JOIN_TYPES,
            [
                "--keys dense",
                "--keys dense --dim-duplicates 3",
                "--dim-columns 3 --dim-duplicates 2",
                "--keys dense --dim-columns 2",
                "--dim-duplicates 500",
                "",
            ],
            strict=True,
        )
    ),
)
def test_a_nodes_ranks_build_one_table(generated, how, options):
    tables = generated(f"--fact-rows 2000 --dim-rows 30000 --match-rate 0.6 {options}")
    done = record("run", *tables.join, *SHARED, "--how", how, "--repeat", 1, ranks=3)
    assert done["result"] == tables.expected(how)


@pytest.mark.parametrize("scope", ["rank", "node"])
@pytest.mark.parametrize("options", [SMALL, LARGE], ids=["one piece", "two pieces"])
def test_a_table_reaches_uneven_nodes(generated, options, scope):
    sizes = [2, 1, 3, 1, 2]
    done = simulated_record(
        *("run", *options.split(), *BROADCAST, "--broadcast-scope", scope),
        *("--how", "full", "--repeat", 0),
        ranks_per_node=sizes,
    )
    assert done["result"] == generated(options).expected("full")
    moved, table = done["bytes"], done["tables"]["dim"]["bytes"]
    copies = sum(sizes) if scope == "rank" else len(sizes)
    assert moved["broadcast"] == moved["received"] == (copies - 1) * table
    assert moved["broadcast"] < moved["transferred"] < (copies + 1) * table


@pytest.mark.parametrize("scope", ["rank", "node"])
def test_a_nodes_ranks_need_not_be_consecutive(two_hosts, generated, tmp_path, scope):
    tables, counts = generated(SMALL), tmp_path / "counts"
    words = [
        *(
            TWO_HOSTS,
            "--ranks-per-host",
            2,
            "env",
            f"LD_PRELOAD={COUNTER}",
            f"COUNT_BYTES={counts}",
        ),
        *(JOINBENCH, "run", *tables.join, *BROADCAST, "--broadcast-scope", scope),
        *("--how", "full", "--repeat", 0, "--json", "-"),
    ]
    done = json.loads(execute(words, BY_NODE).stdout)
    hosts = [rank["host"] for rank in done["per_rank"]]
    assert hosts[0] == hosts[2] != hosts[1]
    assert done["result"] == tables.expected("full")
    given = sum(np.loadtxt(f"{counts}.{rank}", int).sum() for rank in range(4))
    assert 0 <= given - done["bytes"]["transferred"] < CONTROL_BYTES


@pytest.mark.parametrize("limited", ["true", '[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 0 ]'])
def test_a_window_that_one_rank_cannot_get_ends_the_job(generated, limited):
    wrapper = ("sh", "-c", f'if {limited}; then ulimit -f 20000; fi; exec "$@"', "sh")
    message = refusal("run", *generated(LARGE).join, *SHARED, ranks=3, wrapper=wrapper)
    assert "File too large; use --broadcast-scope rank" in message


def test_a_window_needs_no_folder_of_mpis(generated):
    tables, missing = generated(SMALL), {"OMPI_MCA_osc_sm_backing_directory": "/missing"}
    assert record("run", *tables.join, *SHARED, ranks=2, env=missing)["result"] == tables.expected()
