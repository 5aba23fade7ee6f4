"""The verdict of a sweep. Real sweeps give the records, and the tests replace their timings."""

import csv
import functools
import itertools
import json
import shlex
import shutil
from pathlib import Path

import pytest
from harness import record, refusal, run

SAMPLE = Path(__file__).parent / "samples" / "sweep-1"
QUICK = ("--fact-rows", 5000, "--repeat", 2, "--refine", "off")
SIZES = "--dim-sizes 1KiB,2KiB,4KiB,8KiB"
CROSSING = [0.75, 3, 16 / 3, 16]


def read(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


def write(folder, records):
    (folder / "runs.jsonl").write_text("".join(json.dumps(saved) + "\n" for saved in records))


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    @functools.cache
    def sweep(options, ranks):
        folder = tmp_path_factory.mktemp("sweep")
        run("sweep", *QUICK, *shlex.split(options), "--results", folder, ranks=ranks)
        return folder

    return lambda options, ranks=2: read(sweep(options, ranks))


def set_seconds(run_, seconds):
    if run_["seconds"]:
        run_["seconds"]["join"].update(median=seconds, low=seconds * 0.8, high=seconds * 1.2)


@pytest.fixture
def answer(tmp_path):
    """The series where sort-merge takes 4 s, and dim's broadcast the given time at each size."""

    def advise(records, broadcast, shuffle_hash=1.5, fact_broadcast=1):
        sizes = sorted({saved["point"]["dim_rows"] for saved in records})
        for saved in records:
            others = {"sort_merge": 4, "shuffle_hash": shuffle_hash}
            own = broadcast[sizes.index(saved["point"]["dim_rows"])]
            set_seconds(saved, others.get(saved["plan"]["strategy"], own))
            if "other_side" in saved:
                set_seconds(saved["other_side"], fact_broadcast)
        write(tmp_path, records)
        [series] = record("advise", tmp_path)["series"]
        assert series["recommended_threshold"] == series["verdict"]["threshold"]
        return series

    return advise


def text_of(series):
    return "\n".join(series["verdict"]["sentences"])


def test_a_crossing(swept, answer, tmp_path):
    series = answer(swept(f"{SIZES} --threshold 1KiB"), CROSSING)
    merge, best = series["crossings"]["sort_merge"], series["crossings"]["best_shuffle"]
    assert (merge["bytes"], merge["low"], merge["high"]) == (round(2048 * 2**0.5), 1024, 8192)
    assert (best["bytes"], best["low"], best["high"]) == (round(1024 * 2**0.5), 1024, 2048)
    assert (series["verdict"]["option"], series["recommended_threshold"]) == (
        "--threshold 3KiB",
        3072,
    )
    # Only 2 KiB had a better plan that a threshold selects.
    assert series["planner_loss"]["seconds"] == pytest.approx(4 - 3)
    assert "at 3 sizes from 2.0 KiB to 8.0 KiB; --hint shuffle_hash:dim" in text_of(series)
    printed = [line.strip() for line in run("advise", tmp_path).stdout.splitlines()]
    assert printed[1:-1] == series["verdict"]["sentences"]


@pytest.mark.parametrize(
    ("in_force", "seconds", "action", "threshold"),
    [
        (512, 1, "set", 8192),
        (512, 9, "keep", 512),
        (10 << 20, 1, "keep", 10 << 20),
        (10 << 20, 9, "set", 1023),
        (10 << 20, 4.2, "withheld", None),
    ],
)
def test_without_a_crossing_it_moves_no_further_than_it_must(
    swept, answer, in_force, seconds, action, threshold
):
    verdict = answer(swept(f"{SIZES} --threshold {in_force}"), [seconds] * 4)["verdict"]
    assert (verdict["action"], verdict["threshold"]) == (action, threshold)
    assert (verdict["option"] is None) == (action != "set")


@pytest.mark.parametrize(
    ("options", "ranks", "reason"),
    [
        (SIZES, 1, "one rank"),
        (f"{SIZES} --strategies broadcast_hash,shuffle_hash", 2, "sort-merge"),
        (f"{SIZES} --how full", 2, "full join"),
        (f"{SIZES} --hint merge", 2, "hint"),
        ("--dim-sizes 8MiB --how left --memory-limit 8MiB", 2, "memory"),
    ],
)
def test_advice_is_withheld_with_the_reason(swept, answer, options, ranks, reason):
    series = answer(swept(options, ranks), CROSSING)
    assert series["verdict"]["action"] == "withheld" and reason in series["verdict"]["reason"]
    assert "--threshold" not in text_of(series)


@pytest.mark.parametrize(
    ("strategies", "seconds", "counts", "said"),
    [
        ("", 9, (4, 4), "rule lost 20.00 s"),
        ("", 4.2, (4, 0), "rule lost nothing that can be told from noise"),
        (" --strategies broadcast_hash,shuffle_hash", 9, (0, 0), None),
    ],
)
def test_a_loss_is_told_only_beyond_noise(swept, answer, strategies, seconds, counts, said):
    series = answer(swept(SIZES + strategies), [seconds] * 4)
    loss = series["planner_loss"]
    assert (loss["compared_sizes"], loss["clear_sizes"]) == counts
    assert said in text_of(series) if said else " lost " not in text_of(series)


def test_sort_merge_alone_is_not_told_again_as_the_best_shuffle(swept, answer):
    records = swept(f"{SIZES} --threshold 1KiB")
    records = [r | {"runs_in_point": 2} for r in records if r["plan"]["strategy"] != "shuffle_hash"]
    assert text_of(answer(records, CROSSING)).count("broadcast stops winning") == 1


def test_one_repeat_is_no_evidence(swept, tmp_path):
    write(tmp_path, swept(f"{SIZES} --repeat 1"))
    [series] = record("advise", tmp_path)["series"]
    assert series["recommended_threshold"] is None and "--repeat" in series["verdict"]["reason"]
    assert series["clear_sizes"]["sort_merge"] == 0


@pytest.mark.parametrize("adaptive", ["on", "off"])
def test_advice_is_in_the_bytes_that_the_planner_compares(swept, answer, adaptive):
    join = ("--dim-filter", "d1>8000000000000000000", "--adaptive", adaptive)
    series = answer(swept(f"--dim-sizes 8KiB,64KiB {shlex.join(join)}"), [1, 16])
    assert ("after filters" in text_of(series)) == (adaptive == "on")
    advised = shlex.split(series["verdict"]["option"])
    for size, strategy in [("8KiB", "broadcast_hash"), ("64KiB", "sort_merge")]:
        done = record("run", "--fact-rows", 5000, "--dim-size", size, *join, *advised)
        assert done["plan"]["strategy"] == strategy


@pytest.mark.parametrize(
    "options",
    [
        "--prefer-sort-merge off --dim-size 8KiB --dim-filter d1>0",
        "--how right --dim-size 8KiB",
        "--fact-filter f1>0 --adaptive-threshold 1KiB --dim-size 64KiB",
    ],
)
def test_the_picks_are_those_of_a_run(swept, answer, options):
    [point] = answer(swept(options.replace("--dim-size", "--dim-sizes")), [1])["points"]

    def picked(threshold):
        join = ("--fact-rows", 5000, *options.split(), "--threshold", threshold, "--repeat", 0)
        plan = record("run", *join, ranks=2)["plan"]
        return ":".join(filter(None, [plan["strategy"], plan["build_side"]]))

    picks = point["picks"]
    assert len(picks) > 1 and picks[0]["from_threshold"] == -1
    for before, pick in itertools.pairwise(picks):
        edge = pick["from_threshold"]
        assert (picked(edge - 1), picked(edge)) == (before["plan"], pick["plan"])


def test_where_fact_is_smaller_its_broadcast_is_timed_and_counts(swept, answer):
    records = swept("--dim-sizes 8KiB,256KiB")
    assert ["other_side" in saved for saved in records] == [False] * 3 + [True, False, False]
    series = answer(records, [1, 30], fact_broadcast=2)
    assert series["points"][1]["seconds"]["broadcast_hash:fact"]["median"] == 2
    assert series["verdict"]["action"] == "keep" and series["planner_loss"]["best_seconds"] == 3
    assert "dim's broadcast stops winning" in text_of(series)
    assert 8192 < answer(records, [1, 1], fact_broadcast=30)["recommended_threshold"] < 80000

    del records[3]["other_side"]
    series = answer(records, [1, 30])
    assert series["verdict"]["action"] == "keep" and series["planner_loss"]["best_seconds"] == 1


@pytest.mark.parametrize(("rates", "is_said"), [((0.04, 1), True), ((0.5, 0.52), False)])
def test_a_moving_match_rate_is_pointed_out(generated, answer, tmp_path, rates, is_said):
    join = generated("--fact-rows 5000 --dim-rows 500").join
    run("sweep", *join, *QUICK[2:], "--dim-sizes", "320,8000", "--results", tmp_path)
    records = read(tmp_path)
    for number, saved in enumerate(records):
        saved["point"]["measured_match_rate"] = rates[number // 3]
    series = answer(records, [1, 1])
    assert tuple(point["match_rate"] for point in series["points"]) == rates
    assert ("--resize scale" in text_of(series)) == is_said


def test_advise_leaves_a_released_folder_as_it_is(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "old")
    with open(folder / "runs.jsonl", "a") as file:
        file.write('{"format":1,"con')
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    stored = json.loads(before["summary.json"])["series"]
    series = record("advise", folder)["series"]
    assert [len(entry["points"]) for entry in series] == [entry["sizes"] for entry in stored]
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert record("advise", folder / "runs.jsonl")["series"] == series
    assert "is a file" in refusal("advise", folder / "sweep.csv")
    assert "holds no sweep" in refusal("advise", tmp_path / "missing")
    assert not (tmp_path / "missing").exists()


def test_points_of_another_set_up_are_pointed_out(tmp_path):
    sweep = ("sweep", *QUICK, "--dim-sizes", "1KiB,2KiB", "--results", tmp_path)
    run(*sweep)
    assert "already holds" not in run(*sweep).stderr
    other = {"OMPI_MCA_btl_tcp_links": "2"}
    warning = run(*sweep, env=other).stderr
    assert warning.count("other MPI settings") == 1
    assert "btl_tcp_links was unset" in warning and "--label" in warning

    records = read(tmp_path)
    for saved in records:
        del saved["machine"]["build"], saved["machine"]["mpi_settings"]
        saved["machine"]["libraries"]["commit"] = "older"
    write(tmp_path, records)
    warning = run(*sweep, env=other).stderr
    assert 'commit was "older"' in warning and "MPI settings" not in warning
    assert "already" not in run(*sweep, "--label", "new", env=other).stderr


@pytest.mark.parametrize(
    ("label", "cell"), [('a,"b"\n\x1b[2J', 'a,"b"\n\x1b[2J'), ("=1+1", "'=1+1"), (" @x", "' @x")]
)
def test_the_users_text_stays_text(tmp_path, label, cell):
    folder = tmp_path / "it's $HOME"
    done = run("sweep", *QUICK, "--dim-sizes", "1KiB", "--label", label, "--results", folder)
    with open(folder / "sweep.csv", newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)] == [cell] * 3
    assert "\x1b" not in done.stdout
    assert shlex.split(done.stdout.split("joinbench-report")[1])[0] == str(folder)


@pytest.mark.parametrize("options", ["", "--how semi"])
def test_too_large_a_size_is_blamed_on_its_own_option(tmp_path, options):
    sizes = ("--dim-sizes", "100T", *options.split())
    assert "--dim-sizes" in refusal("sweep", *sizes, "--results", tmp_path / "new", status=2)
