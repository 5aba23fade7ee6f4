"""The two exchanges and their overlap: the same rows, and bytes that MPI's monitoring confirms."""

import json

import pytest
from harness import JOINBENCH, ROOT, execute, record, simulated_record

DATA = "--fact-rows 400000 --dim-rows 150000 --match-rate 0.8 --fact-columns 2"
LOGICAL = ("shuffle_fact", "shuffle_dim", "received", "off_node")


def shuffle(strategy, exchange, *options):
    return (
        "run",
        *DATA.split(),
        "--how",
        "full",
        "--strategy",
        strategy,
        "--repeat",
        0,
        "--exchange",
        exchange,
        *options,
    )


@pytest.mark.parametrize("nodes", [[3, 3], [5, 2, 4], [1, 4], [4, 4, 4, 4, 3]])
@pytest.mark.parametrize("round_size", ["auto", "64KiB"])
def test_both_exchanges_deliver_the_same_rows(generated, nodes, round_size):
    flat, node = (
        simulated_record(
            *shuffle("sort_merge", kind, "--round-size", round_size), ranks_per_node=nodes
        )
        for kind in ("flat", "node")
    )
    assert flat["result"] == node["result"] == generated(DATA).expected("full")
    assert (flat["plan"]["exchange"], node["plan"]["exchange"]) == ("flat", "node")
    assert [flat["bytes"][name] for name in LOGICAL] == [node["bytes"][name] for name in LOGICAL]
    assert flat["bytes"]["transferred"] == flat["bytes"]["received"] < node["bytes"]["transferred"]


@pytest.mark.parametrize(("exchange", "simd"), [("flat", "auto"), ("node", "portable")])
def test_many_ranks_with_many_bytes_fill_their_slots_by_chunks(generated, exchange, simd):
    options = "--fact-rows 3500000 --fact-columns 9 --dim-rows 50000"
    join = ("run", *options.split(), "--strategy", "shuffle_hash", "--repeat", 0)
    tuning = ("--exchange", exchange, "--simd", simd, "--round-size", "4MiB")
    done = simulated_record(*join, *tuning, nodes=8, ranks_per_node=8)
    assert done["result"] == generated(options).expected()
    assert sum(rank["rows_probed"] for rank in done["per_rank"]) == 3500000


def test_auto_combines_short_messages_between_nodes_alone():
    join = shuffle("shuffle_hash", "auto")
    assert simulated_record(*join, nodes=8, ranks_per_node=8)["plan"]["exchange"] == "node"
    assert simulated_record(*join, nodes=8, ranks_per_node=1)["plan"]["exchange"] == "flat"
    assert record(*join, ranks=2)["plan"]["exchange"] == "flat"
    assert record("run", "--fact-rows", 10)["plan"]["exchange"] is None


@pytest.mark.parametrize("exchange", ["flat", "node"])
@pytest.mark.usefixtures("two_hosts")
def test_a_rank_that_fails_while_a_round_travels_stops_all(exchange, tmp_path):
    """Without skew handling one rank gets nearly all rows, and it alone fills its spill file."""
    join = "run --fact-rows 2Mi --zipf 3 --skew off --strategy sort_merge --memory-limit 8MiB"
    words = [ROOT / "scripts" / "two-hosts", "--ranks-per-host", 2]
    words += ["sh", "-c", 'ulimit -f 20000; exec "$0" "$@"', JOINBENCH, *join.split()]
    done = execute([*words, "--exchange", exchange, "--spill-dir", tmp_path], check=False)
    assert done.returncode == 1
    assert done.stderr.count("joinbench: error:") == 1
    assert "spill" in done.stderr


@pytest.mark.parametrize("exchange", ["flat", "node"])
@pytest.mark.usefixtures("two_hosts")
def test_mpis_monitoring_sees_the_transferred_bytes(generated, tmp_path, exchange):
    data = "--fact-rows 2Mi --dim-rows 512Ki"
    monitoring = {
        "pml": "ob1,monitoring",
        "pml_monitoring_enable": 2,
        "pml_monitoring_enable_output": 3,
        "pml_monitoring_filename": tmp_path / "sent",
    }
    words = [ROOT / "scripts" / "two-hosts", "--ranks-per-host", 2, "env"]
    words += [f"OMPI_MCA_{name}={value}" for name, value in monitoring.items()]
    words += [JOINBENCH, "run", *data.split(), "--strategy", "sort_merge", "--repeat", 0]
    done = json.loads(execute([*words, "--exchange", exchange, "--json", "-"]).stdout)
    assert done["result"] == generated(data).expected()

    lines = [line.split() for path in tmp_path.glob("sent.*") for line in path.open()]
    seen = sum(int(line[3]) for line in lines if line and line[0] in "EI" and line[1] != line[2])
    assert seen == pytest.approx(done["bytes"]["transferred"], rel=0.002)
