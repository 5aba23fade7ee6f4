"""`joinbench generate`, checked against what each data option promises."""

import h5py
import numpy as np
import pytest
from harness import refusal, run


@pytest.fixture
def generate(tmp_path):
    def tables(fact_rows, dim_rows, *options, ranks=1):
        path = tmp_path / "data.h5"
        sizes = ("--fact-rows", str(fact_rows), "--dim-rows", str(dim_rows))
        run("generate", path, "--force", *sizes, *options, ranks=ranks)
        with h5py.File(path) as file:
            return [{name: file[side][name][:] for name in file[side]} for side in ("fact", "dim")]

    return tables


def as_bytes(tables):
    return [{name: values.tobytes() for name, values in table.items()} for table in tables]


@pytest.mark.parametrize("keys", ["sparse", "dense", "string"])
def test_any_rank_count_writes_the_same_tables(generate, keys):
    spec = (150_001, 2, "--keys", keys, "--zipf", "0.8", "--match-rate", "0.7")
    assert as_bytes(generate(*spec)) == as_bytes(generate(*spec, ranks=3))


def test_the_seed_changes_every_column(generate):
    first, second = generate(100, 100), generate(100, 100, "--seed", "2")
    for one, other in zip(first, second, strict=True):
        assert all(not np.isin(one[name], other[name]).any() for name in one)


def test_payload_columns_are_named_in_order_and_unrelated(generate):
    fact, dim = generate(1000, 1000, "--fact-columns", "11", "--dim-columns", "0")
    assert list(fact) == ["key", *(f"f{i}" for i in range(1, 12))]
    assert list(dim) == ["key"]
    payloads = np.concatenate([fact[name] for name in fact if name != "key"])
    assert payloads.dtype == np.int64
    assert len(np.unique(payloads)) == len(payloads)


@pytest.mark.parametrize("rows", [1, 4096, 70_001])
def test_dense_keys_are_shuffled(generate, rows):
    keys = generate(0, rows, "--keys", "dense")[1]["key"]
    assert np.array_equal(np.sort(keys), np.arange(1, rows + 1))
    if rows > 1:
        assert abs(np.corrcoef(keys, np.arange(rows))[0, 1]) < 0.06
        assert abs(np.corrcoef(keys[1:], keys[:-1])[0, 1]) < 0.06


def test_string_keys_vary_in_length(generate):
    keys = generate(0, 5000, "--keys", "string")[1]["key"]
    assert keys.dtype.itemsize == 24
    assert {len(key) for key in keys} == set(range(12, 25))
    assert all(key.decode("ascii").isprintable() for key in keys)


@pytest.mark.parametrize("keys", ["sparse", "dense", "string"])
def test_duplicates_and_match_rate(generate, keys):
    options = ("--keys", keys, "--dim-duplicates", "3", "--match-rate", "0.25")
    fact, dim = generate(100_000, 3001, *options)
    _, counts = np.unique(dim["key"], return_counts=True)
    assert sorted(counts) == [1] + [3] * 1000
    assert np.mean(dim["key"][1:] == dim["key"][:-1]) < 0.01
    assert np.isin(fact["key"], dim["key"]).mean() == pytest.approx(0.25, abs=0.01)


def test_an_empty_dimension_leaves_fact_keys_spread(generate):
    fact, dim = generate(1000, 0, "--zipf", "1")
    assert len(dim["key"]) == 0
    assert len(np.unique(fact["key"])) > 990


@pytest.mark.parametrize("exponent", [0, 0.5, 1, 1.5, 4, 500])
def test_fact_keys_follow_zipf(generate, exponent):
    rows, distinct = 400_000, 1000
    fact, dim = generate(rows, distinct, "--keys", "dense", "--zipf", str(exponent))
    counts = np.bincount(fact["key"], minlength=distinct + 1)[1:]
    assert len(counts) == distinct
    weights = np.arange(1.0, distinct + 1) ** -exponent
    expected = rows * weights / weights.sum()
    assert np.all(np.abs(np.sort(counts)[::-1] - expected) <= 5 * np.sqrt(expected) + 1)
    if exponent in (0.5, 1, 1.5):
        hottest = np.argsort(counts)[-20:] + 1
        assert hottest.mean() > distinct / 4
        assert np.flatnonzero(np.isin(dim["key"], hottest)).mean() > distinct / 4


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--zipf", "-1"),
        ("--match-rate", "1.5"),
        ("--dim-duplicates", "0"),
        ("--dim-columns", "5000"),
    ],
)
def test_impossible_options_are_refused(tmp_path, option, value):
    sizes = ("--fact-rows", "1", "--dim-rows", "1")
    assert option in refusal("generate", tmp_path / "data.h5", *sizes, option, value, status=2)
    assert not list(tmp_path.iterdir())
