"""joinbench diff: on real records, and on the released ones with times of a known truth."""

import copy
import json
import math
import random
import shutil
import statistics

import pytest
from harness import ROOT, refusal, run, simulate

SAMPLES = ROOT / "tests/samples"
STORED = [json.loads(line) for line in (SAMPLES / "sweep-1/runs.jsonl").read_text().splitlines()]
STRATEGIES = [item["plan"]["strategy"] for item in STORED[:3]]


def diff(*args, **options):
    done = run("diff", *args, "--json", "-", check=False, **options)
    assert done.returncode in (0, 3), done.stderr
    found = json.loads(done.stdout)
    assert found["slower"] == (done.returncode == 3)
    return found


def verdicts(found):
    return [pair["verdict"] for pair in found["pairs"]]


def made_up(seed=0, sizes=4, repeats=7, noise=0.01, drift=0, spikes=0, factor=None, **setup):
    """A sweep. `drift` moves all repeats of a run together, and `factor` is the real change."""
    rng, runs = random.Random(seed), []
    for size in range(sizes):
        for stored in STORED[:3]:
            item = {name: copy.deepcopy(stored[name]) for name in stored if name != "per_rank"}
            typical = 0.01 * (1 + size) * math.exp(rng.gauss(0, drift))
            typical *= factor(size, item["plan"]["strategy"]) if factor else 1
            samples = [
                typical * math.exp(rng.gauss(0, noise) + (rng.random() < spikes) * rng.random())
                for _ in range(repeats)
            ]
            median = statistics.median(samples)
            item["seconds"]["join"] = {"first": typical, "median": median, "samples": samples}
            item["seconds"]["phases"] = {
                "build": {"mean": 0.005},
                "probe": {"mean": median - 0.005},
            }
            item["tables"]["dim"]["rows"] = 1000 + size
            item["ranks"], item["config"]["label"] = setup.get("ranks", 2), setup.get("label")
            item["point"]["id"] = f"{size} {setup}"
            runs.append(item)
    return runs


@pytest.fixture
def folders(tmp_path):
    def write(before, after):
        for name, runs in (("before", before), ("after", after)):
            (tmp_path / name).mkdir(exist_ok=True)
            lines = (json.dumps(item) + "\n" for item in runs)
            (tmp_path / name / "runs.jsonl").write_text("".join(lines))
        return tmp_path / "before", tmp_path / "after"

    return write


@pytest.mark.parametrize("seed", range(16))
def test_noise_alone_is_not_slower(folders, seed):
    rng = random.Random(seed)
    kind = {
        "sizes": rng.choice([12, 30, 80]),
        "repeats": rng.choice([1, 2, 3, 7, 15]),
        "noise": rng.choice([0.03, 0.1, 0.3]),
        "drift": rng.choice([0, 0.1, 0.2]),
        "spikes": rng.choice([0.05, 0.15]),
    }
    found = diff(*folders(made_up(2 * seed, **kind), made_up(2 * seed + 1, **kind)))
    assert max(pair["ratio"] for pair in found["pairs"]) > 1.1
    assert not found["slower"]


def test_one_slower_point_among_many_is_found_with_its_phase(folders):
    def factor(size, strategy):
        return 1.6 if (size, strategy) == (17, "sort_merge") else 1

    paths = folders(made_up(1, 30, noise=0.03), made_up(2, 30, noise=0.03, factor=factor))
    found = diff(*paths)
    (pair,) = (pair for pair in found["pairs"] if pair["verdict"] == "slower")
    assert (pair["join"]["dim_rows"], pair["after"]["strategy"]) == (1017, "sort_merge")
    assert found["slower"] and 1.1 < pair["low"] < 1.6 < pair["high"]
    assert [phase["phase"] for phase in pair["phases"]] == ["probe"]
    assert not diff(*paths, "--tolerance", 0.7)["slower"]
    back = diff(*reversed(paths))
    assert not back["slower"] and back["counts"]["faster"] == 1


def test_many_points_together_show_what_none_shows_alone(folders):
    after = made_up(2, 40, 1, 0.1, factor=lambda _, name: 1.3 if name == "shuffle_hash" else 1)
    found = diff(*folders(made_up(1, 40, 1, 0.1), after))
    assert found["slower"] and set(verdicts(found)) == {"unknown"}
    assert [found["strategies"][name]["verdict"] for name in STRATEGIES] == ["same"] * 2 + [
        "slower"
    ]


def test_a_spike_does_not_hide_that_every_repeat_is_slower(folders):
    before, after = made_up(repeats=3)[:1], made_up(repeats=3)[:1]
    after[0]["seconds"]["join"].update(median=0.021, samples=[0.02, 0.021, 0.2])
    assert verdicts(diff(*folders(before, after))) == ["slower"]


def test_status_3_is_on_every_rank(folders, tmp_path):
    paths = folders(made_up(), made_up(factor=lambda size, _: 2**size))
    note_status = f'"$@"; echo $? >> {tmp_path}/statuses'
    done = run("diff", *paths, ranks=3, wrapper=("sh", "-c", note_status, "sh"))
    assert done.stdout.count("AFTER is slower") == 1 and "9 slower" in done.stdout
    assert (tmp_path / "statuses").read_text().split() == ["3"] * 3


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([(2, "a"), (4, "a")], [(2, "b"), (8, "b")], {(2, "a", 2, "b")}),
        ([(2, None), (4, None)], [(8, None)], {(4, None, 8, None)}),
        ([(2, "a"), (2, "b")], [(2, "b"), (2, "a")], {(2, "a", 2, "a"), (2, "b", 2, "b")}),
        ([(2, "a")], [(2, "b"), (2, "c")], {(2, "a", 2, "b"), (2, "a", 2, "c")}),
    ],
)
def test_each_run_is_paired_with_the_closest_set_up(folders, before, after, expected):
    sides = (
        [item for ranks, label in side for item in made_up(sizes=1, ranks=ranks, label=label)]
        for side in (before, after)
    )
    found = diff(*folders(*sides))
    paired = [
        tuple(pair[side][name] for side in ("before", "after") for name in ("ranks", "label"))
        for pair in found["pairs"]
    ]
    assert set(paired) == expected and len(paired) == 3 * len(expected)
    assert len(found["after"]["unpaired"]) == 3 * (len(after) - len({p[2:] for p in expected}))


def test_other_results_and_lack_of_memory_are_flagged(folders):
    after = made_up(label="\x1b[2J")
    after[0].update(status="no_memory", result=None, seconds=None)
    after[4]["result"]["rows"] += 1
    paths = folders(made_up(), after)
    found = diff(*paths)
    assert verdicts(found) == ["no_memory"] + ["same"] * 11 and not found["slower"]
    assert [i for i, pair in enumerate(found["pairs"]) if pair["results_differ"]] == [4]
    text = run("diff", *paths).stdout
    assert "RESULTS DIFFER" in text and "1 of them fitted" in text and "\x1b" not in text


def test_a_released_sweep_pairs_with_a_run_of_other_settings(tmp_path):
    join = ("--fact-rows", "64Ki", "--dim-rows", 1024, "--on", "key", "--zipf", "0.0")
    path = tmp_path / "run.json"
    run("run", *join, "--simd", "portable", "--json", path)
    found = diff(SAMPLES / "sweep-1", path)
    (pair,) = found["pairs"]
    assert pair["before"]["point_id"] == STORED[0]["point"]["id"] and not pair["results_differ"]
    fields = {item["field"]: (item["before"], item["after"]) for item in found["differences"]}
    assert fields["ranks"] == (2, 1) and fields["config.simd"] == ("auto", "portable")
    assert "machine.build.commit" in fields and not found["before"]["has_mpi_settings"]


def test_runs_pair_across_moved_tables_strategies_and_mpi_settings(tmp_path):
    shutil.copy(SAMPLES / "generated-1.h5", tmp_path / "moved.h5")
    join = ("run", "moved.h5:/fact", "moved.h5:/dim", "--on", "key", "--json")
    run(*join, "a.json", cwd=tmp_path)
    run(*join, "b.json", cwd=tmp_path, env={"UCX_TLS": "tcp"})
    (pair,) = diff(SAMPLES / "record-1.json", tmp_path / "a.json")["pairs"]
    assert [pair[side]["strategy"] for side in ("before", "after")] == STRATEGIES[1::-1]
    assert diff("a.json", "b.json", cwd=tmp_path)["differences"] == [
        {"field": "machine.mpi_settings.UCX_TLS", "before": None, "after": "tcp", "pairs": 1}
    ]


def test_each_side_of_a_broadcast_pairs_with_its_like(tmp_path):
    sizes = ("--fact-rows", 1000, "--dim-sizes", "1KiB,64KiB", "--refine", "off")
    run("sweep", *sizes, "--results", tmp_path)
    pairs = diff(tmp_path, tmp_path / "runs.jsonl")["pairs"]
    assert all(pair["before"] == pair["after"] and pair["ratio"] == 1 for pair in pairs)
    broadcasts = [p["after"] for p in pairs if p["after"]["strategy"] == "broadcast_hash"]
    assert [item["build_side"] for item in broadcasts] == ["dim", "dim", "fact"]


def test_simulated_times_need_no_repeats(tmp_path):
    for name, rate in (("fast", "100gbit"), ("slow", "1gbit")):
        words = ("compare", "--fact-rows", "64Ki", "--repeat", 1, "--json", tmp_path / name)
        simulate(*words, nodes=2, ranks_per_node=2, platform=("--network-bandwidth", rate))
    found = diff(tmp_path / "fast", tmp_path / "slow")
    assert verdicts(found) == ["slower"] * 3
    assert any("bandwidth" in item["field"] for item in found["differences"])


def test_microseconds_are_not_shown_as_nothing():
    shown = run("diff", *[SAMPLES / "compare-1.json"] * 2).stdout
    assert " us " in shown and "0.00 ms" not in shown


def test_refusals_name_the_cause_and_change_nothing(folders, tmp_path):
    other = made_up()
    for item in other:
        item["config"]["seed"] = 2
    before, after = folders(made_up(), other)
    with open(before / "runs.jsonl", "a") as file:
        file.write('{"cut short')
    kept = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    assert "differ in seed" in refusal("diff", before, after)
    assert "no sweep's runs" in refusal("diff", before, tmp_path)
    assert "no timed join" in refusal("diff", SAMPLES / "calibration-1.json", after)
    assert "an input" in refusal("diff", before, before, "--json", before / "runs.jsonl", "--force")
    assert "AFTER" in refusal("diff", before, status=2)
    assert "negative" in refusal("diff", before, before, "--tolerance", -1, status=2)
    assert kept == {path: path.read_bytes() for path in tmp_path.glob("*/*")}
