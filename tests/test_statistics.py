"""`joinbench analyze`, the estimates that follow from it, and the file that holds its results."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import record, refusal, run
from oracle import OPERATORS

SAMPLE = Path(__file__).parent / "samples" / "statistics-1.json"
ROWS = 300_000


def write(path, group="/", **columns):
    """Masked arrays get a `_valid` dataset."""
    path.parent.mkdir(exist_ok=True)
    with h5py.File(path, "a") as file:
        table = file.require_group(group)
        for name, values in columns.items():
            table[name] = np.ma.getdata(values)
            if np.ma.is_masked(values):
                table[f"_valid/{name}"] = (~values.mask).astype(np.uint8)
    return path


def analyze(table, *options, ranks=1):
    columns = record("analyze", table, *options, ranks=ranks)["columns"]
    return {column["name"]: column for column in columns}


def explain(table, *options, ranks=1):
    return record("explain", table, table, "--on", "key", *options, ranks=ranks)["plan"]


def state(table, *options):
    return explain(table, "--dim-filter", "key<10", *options)["statistics"]["dim"]


def kept_share(table, condition, *options, ranks=1):
    plan = explain(table, "--dim-filter", condition, *options, ranks=ranks)
    return plan["estimated_bytes"]["dim"] / plan["estimated_bytes"]["fact"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A table that is larger than the sample: its file, its columns and their statistics."""
    random = np.random.default_rng(1)
    place = random.zipf(1.5, ROWS) % 5000
    columns = {
        "key": np.arange(ROWS),
        "huge": random.permutation(ROWS).astype(np.uint64) + np.uint64(2**64 - ROWS),
        "small": np.ma.array(random.integers(-5, 5, ROWS, np.int8), mask=random.random(ROWS) < 0.3),
        "real": random.lognormal(0, 2, ROWS).astype(np.float32),
        "skewed": random.zipf(1.3, ROWS),
        "city": np.array([b"city%d" % i for i in range(5000)])[place],
        "url": np.array([b"x" * 70 + b"%d" % i for i in range(5000)])[place],
    }
    path = write(tmp_path_factory.mktemp("large") / "large.h5", **columns)
    return path, columns, analyze(path)


@pytest.fixture
def small(tmp_path):
    return write(tmp_path / "data" / "small.h5", key=np.arange(100))


def test_counts_ranges_and_lengths(large):
    _, columns, statistics = large
    for name, values in columns.items():
        distinct, found = np.unique(np.ma.compressed(values)), statistics[name]
        assert found["nulls"] == np.ma.count_masked(values)
        assert found["distinct"] == pytest.approx(len(distinct), rel=0.03)
        if values.dtype.kind == "S":
            assert found["mean_bytes"] == pytest.approx(np.char.str_len(values).mean())
        if name != "url":
            ends = np.array([found["min"], found["max"]]).astype(values.dtype)
            assert ends.tolist() == distinct[[0, -1]].tolist()


def test_heavy_hitters_and_histogram(large):
    _, columns, statistics = large
    assert statistics["key"]["heavy_hitters"] == []
    for value, hitter in enumerate(statistics["skewed"]["heavy_hitters"][:3], start=1):
        assert hitter["value"] == value
        assert hitter["rows"] == pytest.approx(np.sum(columns["skewed"] == value), rel=0.03)
    depths, _ = np.histogram(columns["real"], statistics["real"]["histogram"])
    assert np.allclose(depths, ROWS / 128, rtol=0.15)


def test_any_rank_count_gives_the_same_statistics(large, tmp_path):
    path, _, statistics = large
    assert analyze(path, "--statistics", tmp_path / "s.json", ranks=3) == statistics


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("key", [("<", 3000)]),
        ("key", [(">=", 150_000), ("<", 153_000)]),
        ("key", [(">", 200_000), ("<", 100_000)]),
        ("key", [("=", 2.5)]),
        ("key", [("=", 77)]),
        ("huge", [(">", 2**64 - 30_000)]),
        ("small", [("!=", 0)]),
        ("small", [("<=", -3.5)]),
        ("real", [(">", 0.5), ("<=", 2)]),
        ("skewed", [("=", 1)]),
        ("skewed", [(">", 2), ("!=", 3), ("<", 1000)]),
        ("city", [("=", "city2")]),
        ("city", [("=", "nowhere")]),
        ("city", [(">=", "city3"), ("<", "city5")]),
        ("url", [("=", "x" * 70 + "1")]),
    ],
)
def test_a_filter_shrinks_the_estimate(large, name, terms):
    path, columns, _ = large
    kept = np.ones(ROWS, bool)
    for sign, literal in terms:
        value = literal.encode() if isinstance(literal, str) else literal
        kept &= np.ma.filled(OPERATORS[sign](columns[name], value), False)
    condition = ",".join(f"{name}{sign}{literal}" for sign, literal in terms)
    assert kept_share(path, condition) == pytest.approx(kept.mean(), rel=0.03, abs=1e-5)


def test_columns_multiply_on_several_ranks(large):
    assert kept_share(large[0], "key<150000,small>=0", ranks=2) == pytest.approx(0.175, rel=0.03)


def test_true_and_false_shrink_the_estimate(tmp_path):
    path = write(tmp_path / "flags.h5", key=np.arange(100), flag=np.arange(100) < 10)
    analyze(path)
    assert kept_share(path, "flag=true") == pytest.approx(0.1, abs=0.011)
    assert kept_share(path, "flag=False") == pytest.approx(0.9, abs=0.011)


def test_awkward_values_and_idle_ranks(tmp_path):
    path = write(
        tmp_path / "odd.h5",
        key=np.array([-(2**63), 2**63 - 1, 0]),
        real=np.array([-np.inf, np.nan, np.inf]),
        zero=np.array([-0.0, 0.0, 0.0]),
        raw=np.array([b"\xff\xfe", b"", b"a\0b"]),
        absent=np.full(3, np.nan),
    )
    found = analyze(path, ranks=4)
    assert {name: (c["min"], c["max"], c["nulls"], c["distinct"]) for name, c in found.items()} == {
        "key": (-(2**63), 2**63 - 1, 0, 3),
        "real": ("-inf", "inf", 1, 2),
        "zero": (0, 0, 0, 1),
        "raw": ("", {"hex": "fffe"}, 0, 3),
        "absent": (None, None, 3, 0),
    }
    assert kept_share(path, "absent!=1") < 0.02
    assert 0.1 < kept_share(path, "real>0") < 0.7
    assert "0xfffe" in run("analyze", path).stdout


def test_an_empty_table(tmp_path):
    path = write(tmp_path / "empty.h5", key=np.zeros(0, int))
    assert analyze(path, ranks=2)["key"]["distinct"] == 0
    assert explain(path, "--dim-filter", "key=1")["estimated_bytes"]["dim"] == 0


def test_variable_length_strings_count_their_mean_length(small):
    with h5py.File(small, "a") as file:
        file.create_dataset("note", data=["ab", "x" * 198] * 50, dtype=h5py.string_dtype())
    assert explain(small)["estimated_bytes"]["dim"] == 100 * (8 + 20)
    analyze(small)
    assert explain(small)["estimated_bytes"]["dim"] == 100 * (8 + 100)


def test_stale_statistics_are_not_used(small):
    assert state(small) == "no statistics"
    analyze(small)
    assert state(small) == "used"
    os.utime(small, ns=(0, small.stat().st_mtime_ns + 1000))
    assert state(small) == "stale statistics"
    assert kept_share(small, "key<10") == 1
    analyze(small)
    assert len(json.loads(Path(f"{small}.stats.json").read_text())["tables"]) == 1


def test_a_change_to_a_linked_file_makes_them_stale(small):
    front = write(small.with_name("front.h5"), key=np.arange(100))
    with h5py.File(front, "a") as file:
        file["far"] = h5py.ExternalLink(small.name, "/key")
    analyze(front)
    assert state(front, "--fact-select", "key", "--dim-select", "key") == "used"
    os.utime(small, (1, 1))
    assert state(front) == "stale statistics"


def test_statistics_follow_their_file(small, tmp_path):
    analyze(small)
    moved = small.parent.rename(tmp_path / "moved")
    for suffix in ("", ".stats.json"):
        (moved / f"small.h5{suffix}").rename(moved / f"renamed.h5{suffix}")
    (tmp_path / "link.h5").symlink_to(moved / "renamed.h5")
    assert state(moved / "renamed.h5") == "used"
    assert state(tmp_path / "link.h5") == "used"


def test_one_file_serves_tables_that_look_alike(tmp_path):
    shared, firsts = ("--statistics", tmp_path / "all.json"), {}
    for folder, first in (("a", 0), ("b", 5)):
        path = write(tmp_path / folder / "data.h5", "/fact", key=np.arange(100) + first)
        os.utime(write(path, "/dim", key=np.arange(100) + first + 1), (1, 1))
        firsts |= {f"{path}:/fact": first, f"{path}:/dim": first + 1}
    for table in firsts:
        analyze(table, *shared)
    for table, first in firsts.items():
        assert kept_share(table, "key<10", *shared) == pytest.approx((10 - first) / 100, abs=0.002)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"tables"', '"tab', "not valid JSON"),
        ('"format": 1', '"format": 2', "format 2"),
        ('"nulls": 0', '"nulls": 101', "'nulls'"),
        ('"max": 99', '"max": 5', "'histogram'"),
    ],
)
def test_a_damaged_file_is_refused_and_analyze_replaces_it(small, old, new, words):
    analyze(small)
    saved = Path(f"{small}.stats.json")
    saved.write_text(saved.read_text().replace(old, new))
    message = refusal("explain", small, small, "--on", "key", "--dim-filter", "key<10")
    assert all(part in message for part in (saved.name, words, "joinbench analyze"))
    analyze(small)
    assert state(small) == "used"


def test_analyze_replaces_no_other_file(small, tmp_path):
    notes = tmp_path / "notes.json"
    notes.write_text('{"format": 1}')
    for path, words in ((small, "is an input"), (notes, "not a statistics file")):
        before = path.read_bytes()
        assert words in refusal("analyze", small, "--statistics", path, ranks=2)
        assert path.read_bytes() == before


def test_a_named_file_must_exist(small, tmp_path):
    options = ("--on", "key", "--dim-filter", "key<10", "--statistics", tmp_path / "absent.json")
    assert "absent.json" in refusal("explain", small, small, *options, ranks=2)


def test_format_1_still_loads(small):
    [stamp] = json.loads(SAMPLE.read_text())["tables"][0]["stamps"]
    os.truncate(small, stamp["bytes"])  # pads it: HDF5 ignores what follows its data
    os.utime(small, ns=(0, stamp["modified_ns"]))
    shutil.copy(SAMPLE, f"{small}.stats.json")
    assert kept_share(small, "key<10") == pytest.approx(0.1, abs=0.002)
