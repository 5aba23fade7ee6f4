"""sweep --query: the plans that it finds, its advice, and its hints."""

import csv
import json
import shutil

import pytest
from harness import record, refusal, run
from star import SQL, make_star


@pytest.fixture(scope="module")
def star(tmp_path_factory):
    path = tmp_path_factory.mktemp("star") / "star.h5"
    return path, make_star(path)


def sweep(path, folder, *options, sql=SQL, ranks=2):
    words = ("sweep", "--query", sql, "--tables", path, "--results", folder, "--repeat", 3)
    return record(*words, *options, ranks=ranks)["series"][-1]


@pytest.fixture(scope="module")
def swept(star, tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept")
    return folder, sweep(star[0], folder)


def runs_in(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


def choices(made):
    return [(join["strategy"], join["build_side"]) for join in made["joins"]]


def with_times(folder, copy, seconds):
    runs = runs_in(folder)
    for made, time in zip(runs, seconds, strict=True):
        made["seconds"]["query"] |= {"median": time, "low": 0.95 * time, "high": 1.05 * time}
    (copy / "runs.jsonl").write_text("".join(json.dumps(made) + "\n" for made in runs))
    return record("advise", copy)["series"][0]


def test_the_plan_changes_where_a_filtered_table_fits_and_the_hints_give_each_plan(star, swept):
    (path, frames), (folder, series) = star, swept
    shops, goods = 16 * (frames["shops"].region < 3).sum(), 10 * 4000
    assert [r["from_threshold"] for r in series["points"][0]["ranges"]] == [-1, shops, goods]
    runs = runs_in(folder)
    assert len({made["result"]["checksum"] for made in runs}) == 1
    for made in runs:
        hinted = made["point"]["hinted_sql"]
        assert "/*+" in hinted and "SET" not in hinted
        assert choices(record("query", hinted, "--tables", path, "--repeat", 0)) == choices(made)
    assert len({str(choices(made)) for made in runs}) == 3
    with open(folder / "sweep.csv") as file:
        assert [row["plan"] for row in csv.DictReader(file)] == [m["point"]["plan"] for m in runs]


@pytest.mark.parametrize(
    ("seconds", "threshold", "best"),
    [
        ((3, 2, 1), 10 << 20, (40000, None)),
        ((3, 1, 2), 30 << 10, (704, 39999)),
        ((1, 1.02, 2), 30 << 10, (-1, 39999)),
        ((1, 2, 3), 700, (-1, 703)),
    ],
)
def test_the_advice_is_the_nearest_threshold_among_the_best(
    swept, tmp_path, seconds, threshold, best
):
    series = with_times(swept[0], tmp_path, seconds)
    [point] = series["points"]
    assert (point["best"]["from_threshold"], point["best"]["to_threshold"]) == best
    assert series["recommended_threshold"] == threshold
    assert point["loss"]["ratio"] == pytest.approx(seconds[2] / min(seconds))
    assert "do not transfer to Spark" in series["verdict"]["sentences"][-1]


def test_advice_is_withheld_on_a_tie_on_one_rank_and_without_a_choice(star, swept, tmp_path):
    assert "tie" in with_times(swept[0], tmp_path, (1, 1.01, 1.02))["verdict"]["reason"]
    assert "one rank" in sweep(star[0], tmp_path / "a", ranks=1)["verdict"]["reason"]
    series = sweep(star[0], tmp_path / "a", sql="SELECT count(*) FROM sales")
    assert series["recommended_threshold"] is None and "same plan" in series["verdict"]["reason"]


def test_a_sweep_that_was_cut_short_measures_only_what_is_missing(star, swept, tmp_path):
    lines = (swept[0] / "runs.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "runs.jsonl").write_text(lines[0] + lines[1][:100])
    assert "not been timed" in record("advise", tmp_path)["series"][0]["verdict"]["reason"]
    sweep(star[0], tmp_path)
    assert (tmp_path / "runs.jsonl").read_text().startswith(lines[0])
    assert [m["point"]["id"] for m in runs_in(tmp_path)] == [
        m["point"]["id"] for m in runs_in(swept[0])
    ]


def test_a_scaled_table_moves_its_threshold_and_keeps_the_rows_that_match(star, tmp_path):
    series = sweep(
        star[0], tmp_path, "--grow", "g", "--resize", "scale", "--dim-sizes", "50000,500000"
    )
    assert [point["dim_rows"] for point in series["points"]] == [5000, 50000]
    assert 400_000 in [r["from_threshold"] for r in series["points"][1]["ranges"]]
    assert len({made["result"]["checksum"] for made in runs_in(tmp_path)}) == 1


def test_a_prefix_of_a_table_loses_matches(star, tmp_path):
    sweep(star[0], tmp_path, "--grow", "goods", "--dim-sizes", "5000,1MiB", ranks=1)
    rows = {m["point"]["dim_rows"]: m["joins"][1]["rows_out"] for m in runs_in(tmp_path)}
    assert list(rows) == [500, 5000] and 8 < rows[5000] / rows[500] < 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--grow", "nothing", "--dim-sizes", "1KiB"], "no table of that name"),
        (["--dim-sizes", "1KiB"], "need --grow"),
        (["--on", "id"], "leave out --on"),
        (["--grow", "g", "--resize", "scale", "--dim-sizes", "1KiB"], "another filter or join"),
    ],
)
def test_what_makes_no_sense_is_refused(star, tmp_path, options, cause):
    sql = SQL.replace("WHERE", "WHERE g.id > 5 AND")
    words = ("sweep", "--query", sql, "--tables", star[0], "--results", tmp_path / "new")
    assert cause in refusal(*words, *options, status=2)
    assert not (tmp_path / "new").exists()


def test_a_folder_holds_queries_or_joins_and_diff_pairs_its_plans(swept, tmp_path):
    copy = shutil.copytree(swept[0], tmp_path / "copy")
    assert "holds a sweep of a query" in refusal("sweep", "--dim-sizes", "1KiB", "--results", copy)
    assert "Of 3 pairs: 0 slower" in run("diff", swept[0], copy).stdout
