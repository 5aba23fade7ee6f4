"""Bloom filters before a shuffle."""

import json

import oracle
import pytest
from harness import ROOT, record, run, simulated_record
from star import SQL, make_star

DATA = "--fact-rows 200000 --dim-rows 50000 --match-rate 0.05"
SHUFFLE = ("--strategy", "sort_merge", "--repeat", 0)
BY_COST = ("--planner", "cost", "--calibration", ROOT / "tests/samples/calibration-1.json")


@pytest.mark.parametrize("how", oracle.JOIN_TYPES)
def test_rows_without_a_partner_stay_where_they_are(generated, how):
    tables = generated(DATA)
    made = record("run", *tables.join, *SHUFFLE, "--how", how, "--bloom-filter", "on", ranks=2)
    bloom = made["bloom_filter"]
    assert made["result"] == tables.expected(how)
    assert 0.04 < made["bytes"]["shuffle_fact"] / (200_000 * 16 / 2) < 0.07
    passed_wrongly = 1 - bloom["dropped_rows"] / (200_000 - tables.expected("semi")["rows"])
    assert bloom["false_positive_rate"] == pytest.approx(passed_wrongly, rel=0.3)
    assert bloom["bytes"] == 100_000 and made["seconds"]["phases"]["bloom"]["max"] > 0


def test_it_switches_itself_off_where_nearly_all_rows_match():
    bloom = record("run", *DATA.replace("0.05", "0.95").split(), *SHUFFLE, "--bloom-filter", "on")[
        "bloom_filter"
    ]
    assert (bloom["used"], bloom["reason"]) == (False, "nearly all rows match")
    assert bloom["sampled_match_rate"] == pytest.approx(0.95, abs=0.03)


def test_auto_is_sparks_rule_or_the_prediction_and_compare_points_to_it(generated):
    join = generated(DATA).join
    assert record("run", *join, *SHUFFLE, "--dim-filter", "key>0")["bloom_filter"] is None
    assert (
        "predicted" in record("run", *join, *SHUFFLE, *BY_COST, ranks=2)["bloom_filter"]["reason"]
    )
    assert (
        "95% of fact's rows found no match" in run("compare", *join, "--repeat", 1, ranks=2).stdout
    )


def test_the_cost_planner_gives_a_broadcast_up_where_few_rows_match(generated, tmp_path):
    slow = json.loads(BY_COST[-1].read_text())
    slow["broadcast"]["per_byte"], slow["all_to_all"]["per_byte"] = 2e-7, 1e-7
    (tmp_path / "slow.json").write_text(json.dumps(slow))
    by_cost = (*BY_COST[:-1], tmp_path / "slow.json", "--repeat", 1)
    few, most = (
        generated(f"--fact-rows 600000 --dim-rows 100000 --match-rate {rate}")
        for rate in (0.02, 0.7)
    )

    done = record("run", *few.join, *by_cost, "--how", "left", ranks=2)
    assert done["result"] == few.expected("left") and done["bloom_filter"]["used"]
    assert "few sampled rows match" in done["plan"]["reason"]
    compared = record("compare", *few.join, *by_cost, "--how", "left", ranks=2)["runs"]
    chosen = next(one for one in compared if one["chosen"])
    assert chosen["plan"]["strategy"] == done["plan"]["strategy"] != "broadcast_hash"

    done = record("run", *most.join, *by_cost, ranks=2)
    assert done["result"] == most.expected() and done["plan"]["strategy"] == "broadcast_hash"
    assert done["bloom_filter"]["sampled_match_rate"] == pytest.approx(0.7, abs=0.06)
    for veto in ("--adaptive=off", "--bloom-filter=off", "--hint=broadcast:dim"):
        done = record("run", *few.join, *by_cost, veto, ranks=2)
        assert done["plan"]["strategy"] == "broadcast_hash" and done["bloom_filter"] is None


def test_in_a_query_it_reaches_the_scan_through_the_joins_between(tmp_path):
    make_star(tmp_path / "star.h5")
    sql = SQL.replace("region < 3 AND kind <> 'k1'", "g.id < 100000000")
    words = ("query", sql, "--tables", tmp_path / "star.h5", "--threshold", "-1", "--repeat", 0)
    on, off = (record(*words, "--bloom-filter", mode, ranks=2) for mode in ("on", "off"))
    assert on["result"] == off["result"]
    assert on["joins"][0]["rows_out"] < 0.03 * off["joins"][0]["rows_out"]
    assert on["joins"][1]["bloom_filter"]["dropped_rows"] > 55_000


def test_it_is_merged_across_uneven_simulated_nodes(generated):
    words = ("run", *DATA.split(), *SHUFFLE, "--how", "left", "--bloom-filter", "on")
    made = simulated_record(*words, ranks_per_node=[19, 1, 12, 7, 16, 9])
    assert made["bloom_filter"]["used"] and made["result"] == generated(DATA).expected("left")
