"""Bloom filters before a shuffle."""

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
