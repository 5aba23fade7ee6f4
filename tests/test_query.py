"""joinbench query: plans, records, limits and big inputs. test_sql.py has the language."""

import json

import h5py
import numpy as np
import pytest
from harness import ROOT, read_table, record, refusal, run, simulated_record, tool
from star import SQL, expected_rows, make_star, written_rows

SSB = ("--schema", "ssb", "--scale", 0.02)


@pytest.fixture(scope="module")
def star(tmp_path_factory):
    path = tmp_path_factory.mktemp("star") / "star.h5"
    return path, make_star(path)


def query(sql, path, *options, **settings):
    return record("query", sql, "--tables", path, "--repeat", 0, *options, **settings)


def strategies(made):
    return [join["strategy"] for join in made["joins"]]


def test_a_star_is_one_pass_over_fact_and_the_record_says_so(star, tmp_path):
    path, frames = star
    made = query(SQL, path, "--repeat", 2, "--output", tmp_path / "out.h5", ranks=2)
    assert written_rows(tmp_path / "out.h5") == expected_rows(frames)
    assert (made["format"], made["kind"], made["result"]["rows"]) == (1, "query", 12)
    assert len(made["seconds"]["query"]["samples"]) == 2
    assert [join["tables"] for join in made["joins"]] == [
        {"left": ["s"], "right": ["h"]},
        {"left": ["s", "h"], "right": ["g"]},
    ]
    [stage] = [s for s in made["stages"] if "BroadcastHashJoin" in s["steps"]]
    assert stage["steps"].count("BroadcastHashJoin") == 2 and stage["end"] == "HashAggregate"
    assert made["joins"][1]["rows_out"] == sum(row[3] for row in expected_rows(frames))
    assert made["joins"][0]["measured_bytes"]["right"] == 16 * (frames["shops"].region < 3).sum()


def test_the_result_depends_on_neither_ranks_nor_plan_nor_kernels(star):
    setups = [
        (1, []),
        (3, ["--threshold", "-1", "--simd", "portable"]),
        (2, ["--strategy", "shuffle_hash", "--exchange", "node"]),
        (2, ["--broadcast-scope", "node"]),
    ]
    assert len({query(SQL, star[0], *o, ranks=n)["result"]["checksum"] for n, o in setups}) == 1


def test_explain_speaks_sparks_vocabulary_and_runs_nothing(star):
    shown = run("query", f"EXPLAIN {SQL}", "--tables", star[0], "--threshold", "2KiB").stdout
    for word in ("BroadcastHashJoin", "BroadcastExchange", "SortMergeJoin", "HashAggregate"):
        assert word in shown
    assert "Exchange hashpartitioning" in shown and "is above the threshold" in shown
    assert "seconds" not in query(SQL, star[0], "--explain", "--ranks", 512)


def test_a_join_is_planned_again_on_what_a_filter_leaves(star):
    sql = "SELECT count(*) FROM sales s JOIN goods g ON s.good = g.id WHERE g.id < 5000000"
    made = query(sql, star[0], "--threshold", "1KiB")
    assert [made["joins"][0][n] for n in ("initial_strategy", "strategy")] == [
        "sort_merge",
        "broadcast_hash",
    ]
    assert {"Initial plan:", "Final plan:"} <= set(made["plan"]["text"])
    assert strategies(
        query(f"SET spark.sql.adaptive.enabled = false; {sql}", star[0], "--threshold", "1KiB")
    ) == ["sort_merge"]


def test_hints_come_from_the_text_or_the_options_and_say_why_they_are_ignored(star):
    hinted = SQL.replace("SELECT", "SELECT /*+ mergejoin(h) */")
    assert strategies(query(hinted, star[0], "--hint", "shuffle_hash:g")) == [
        "sort_merge",
        "shuffle_hash",
    ]
    sql = "SELECT /*+ BROADCAST(s), MERGE(shops) */ * FROM sales s LEFT JOIN shops h ON shop = h.id"
    warnings = " ".join(query(sql, star[0], "--explain")["warnings"])
    assert "only the right side of a left" in warnings and "goes by the alias" in warnings


def test_the_cost_planner_samples_no_column_that_the_query_does_without(star):
    unread = "SELECT count(*) AS n FROM shops WHERE region = 1 AND id IN (SELECT id FROM sales)"
    by_cost = ("--planner", "cost", "--calibration", ROOT / "tests/samples/calibration-1.json")
    made = query(f"SELECT sum(id) FROM shops, ({unread}) u", star[0], *by_cost, ranks=2)
    assert made["result"]["first_rows"] == [["4950"]]


def test_a_table_that_is_joined_twice_is_broadcast_once(star):
    sql = """SELECT a.region, b.region
             FROM sales JOIN shops a ON shop = a.id JOIN shops b ON amount = b.id"""
    made = query(sql, star[0], ranks=2)
    assert [join["reused"] for join in made["joins"]] == [False, True]
    assert made["bytes"]["broadcast"] == 100 * 16
    assert any("ReusedExchange" in line for line in made["plan"]["text"])


def test_joins_groups_and_sorts_spill_and_survive_a_hot_key(tmp_path):
    frames = make_star(tmp_path / "big.h5", 900_000, hot_share=0.5)
    sql = """SELECT s.id, max(amount) AS most FROM sales s JOIN goods g ON good = g.id
             GROUP BY s.id ORDER BY most DESC, s.id"""
    options = ("--threshold", "-1", "--memory-limit", "8MiB", "--output", tmp_path / "out.h5")
    made = query(sql, tmp_path / "big.h5", *options, ranks=2)
    expected = frames["sales"].sort_values(["amount", "id"], ascending=[False, True])
    with h5py.File(tmp_path / "out.h5") as file:
        assert np.array_equal(file["result/id"], expected.id)
    assert made["joins"][0]["hot_key_count"] > 0
    assert made["bytes"]["spill"] > 0 and made["bytes"]["peak_memory"] <= 8 << 20


def test_long_text_enums_and_packed_numbers_group_and_sort_by_their_values(tmp_path):
    texts = ["x" * 5000 + str(i % 7) if i % 50 == 0 else f"t{i % 3}" for i in range(3000)]
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["text"] = np.array(texts, h5py.string_dtype())
        file["level"] = np.array(np.arange(3000) % 2, h5py.enum_dtype({"low": 0, "high": 1}, "i1"))
        file["heat"] = np.full(3000, 3, "i2")
        file["heat"].attrs["scale_factor"] = 0.5
    sql = """SELECT a.text, level, sum(heat)
             FROM t a JOIN (SELECT DISTINCT text FROM t) b USING (text)
             WHERE level = 'low' GROUP BY 1, 2 ORDER BY 1"""
    query(sql, tmp_path / "t.h5", "--threshold", "-1", "--output", tmp_path / "out.h5", ranks=2)
    expected = [(t.encode(), 1.5 * texts[::2].count(t)) for t in sorted(set(texts[::2]))]
    assert [(row[0], row[2]) for row in written_rows(tmp_path / "out.h5")] == expected


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT " + "(" * 300 + "1" + ")" * 300, "200 levels"),
        ("SELECT 1" + " + 1" * 5000, "200 levels"),
        ("SELECT 1 -- " + "x" * 2**20, "1 MiB"),
        ("SELECT 1 FROM " + ", ".join(f"shops t{i}" for i in range(65)), "64 tables"),
    ],
    ids=["parentheses", "operators", "length", "tables"],
)
def test_a_query_past_a_limit_is_refused(star, tmp_path, sql, cause):
    (tmp_path / "q.sql").write_text(sql)
    assert cause in refusal("query", "--file", tmp_path / "q.sql", "--tables", star[0], status=2)


def test_a_folder_in_place_of_a_table_points_to_the_importer(tmp_path):
    assert "joinbench-import" in refusal("query", "SELECT * FROM t", "--tables", f"t={tmp_path}")


def test_a_file_from_windows_is_read_and_no_table_is_overwritten(star, tmp_path):
    (tmp_path / "q.sql").write_bytes(SQL.replace("\n", "\r\n").encode("utf-8-sig"))
    words = ("query", "--file", tmp_path / "q.sql", "--tables", star[0])
    assert record(*words)["result"]["rows"] == 12
    assert run(*words, "--output", star[0], "--force", check=False).returncode != 0
    assert "amount" in read_table(star[0], "sales")


@pytest.mark.parametrize(
    ("text", "test"),
    [
        ("amount > 900 OR shop IN (1, 2)", lambda t: (t.amount > 900) | t.shop.isin([1, 2])),
        ("amount >= 10 and shop < amount", lambda t: (t.amount >= 10) & (t.shop < t.amount)),
        ("amount + shop > 1000", lambda t: t.amount + t.shop > 1000),
        ("amount<shop", lambda t: t.amount < t.shop),
    ],
)
def test_a_joins_filter_may_be_sql(star, text, test):
    path, frames = star
    join = ("run", f"{path}:/sales", f"{path}:/goods", "--on", "good=id", "--fact-select", "id")
    made = record(*join, "--fact-filter", text, "--dim-filter", "kind LIKE '%3'", "--repeat", 0)
    sales = frames["sales"]
    assert made["result"]["rows"] == (test(sales) & (sales.good // 1_000_003 % 5 == 3)).sum()


def test_a_filter_in_sql_that_is_wrong_or_fails_is_refused(star):
    join = ("run", f"{star[0]}:/sales", f"{star[0]}:/shops", "--on", "shop=id", "--fact-filter")
    assert "did you mean 'amount'?" in refusal(*join, "amuont IN (1, 2)", status=2)
    assert "division by zero" in refusal(*join, "1 / amount > 0 OR id IS NULL", ranks=2)


def test_ssb_is_the_same_at_any_rank_count_and_on_a_simulated_cluster(tmp_path):
    for ranks in (1, 3):
        run("generate", tmp_path / f"{ranks}.h5", *SSB, ranks=ranks)
    with h5py.File(tmp_path / "1.h5") as one, h5py.File(tmp_path / "3.h5") as three:
        assert set(one) == {"lineorder", "customer", "supplier", "part", "date"}
        assert all(np.array_equal(one[t][c], three[t][c]) for t in one for c in one[t])
        assert np.isin(one["lineorder/lo_orderdate"], one["date/d_datekey"]).all()
    words = ("query", "--file", ROOT / "inputs/ssb/q3.1.sql", "--repeat", 0)
    real = record(*words, "--tables", tmp_path / "1.h5")
    simulated = simulated_record(*words, *SSB, "--threshold", "5KiB", nodes=8, ranks_per_node=8)
    assert (
        simulated["simulated"] and simulated["result"] == real["result"] and real["result"]["rows"]
    )


def test_diff_and_the_report_take_records_of_a_query(star, tmp_path):
    before, after = tmp_path / "before.json", tmp_path / "after.json"
    made = query(SQL, star[0], "--repeat", 5)
    made["seconds"]["query"] |= {"median": 1.0, "samples": [0.98, 0.99, 1.0, 1.01, 1.02]}
    before.write_text(json.dumps(made))
    made = query(SQL.lower().replace("select", "select /*+ MERGE(g) */\n"), star[0], "--repeat", 5)
    made["seconds"]["query"] |= {"median": 2.0, "samples": [1.98, 1.99, 2.0, 2.01, 2.02]}
    after.write_text(json.dumps(made))
    done = run("diff", before, after, check=False)
    assert done.returncode == 3 and "broadcast_hash:right -> sort_merge" in done.stdout
    assert "RESULTS DIFFER" not in done.stdout and run("diff", after, before).returncode == 0
    tool("joinbench-report", after, "--formats", "svg")
    page = (tmp_path / "after-report/report.html").read_text()
    assert "SortMergeJoin" in page and "kind &lt;&gt; &#x27;k1&#x27;" in page
